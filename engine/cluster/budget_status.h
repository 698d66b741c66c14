/* The status that Kubernetes' disruption controller would give a budget, for clusters that have none. */
#ifndef EBBTIDE_CLUSTER_BUDGET_STATUS_H
#define EBBTIDE_CLUSTER_BUDGET_STATUS_H

#include "cluster/cluster.h"

/* A pod whose controller's replicas are not known counts for itself. The caller releases the result. */
const struct value *budget_status(struct value_pool *pool, const struct cluster *cluster,
                                  const struct value *budget);

#endif
