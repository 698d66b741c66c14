/* What a pod's Deployment and spec say about starting a second pod beside it, wherever that would land. */
#ifndef EBBTIDE_CLUSTER_DEPLOYMENTS_H
#define EBBTIDE_CLUSTER_DEPLOYMENTS_H

#include "cluster/cluster.h"

/* The Deployment that controls the pod's ReplicaSet, or that holds the pod. NULL unless the snapshot has the
 * very objects that the references name. */
struct controller *deployment_of(const struct pod *pod);
/* How many pods it may have above its replicas. 0 for the strategy Recreate. */
int64_t deployment_max_surge(const struct controller *deployment);
/* Whether its controller has yet to see its newest spec. */
bool deployment_is_unobserved(const struct controller *deployment);

/* By address, those that want pods of more than their newest revision. The caller clears the map. */
struct map deployments_rolling_out(const struct cluster *cluster);

/* Why the Deployment, or else the pod's spec, allows no second pod; or NULL. The caller frees both. */
char *deployment_why_no_surge(const struct controller *deployment, const struct map *rolling);
char *deployment_why_pod_stands_alone(const struct cluster *cluster, const struct pod *pod);

/* Whether the pod has a hard spread constraint that counts only the pods with its pod-template-hash, or with
 * `by_hash` false, one that counts others too. */
bool deployment_pod_spreads(const struct pod *pod, bool by_hash);

#endif
