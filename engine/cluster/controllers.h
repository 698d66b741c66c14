/* Follows owner references while a cluster is indexed. A reference is believed even if its object is
 * absent, and the last one reached is the workload. */
#ifndef EBBTIDE_CLUSTER_CONTROLLERS_H
#define EBBTIDE_CLUSTER_CONTROLLERS_H

#include "cluster/cluster.h"

/* Gives each pod its `owner` and `controller`, and also adds the controllers that want pods and have none. */
void controllers_link(struct cluster *cluster);
/* The first half, for one pod. `previous`, which may be NULL, saves a search if it is a sibling. */
void controllers_link_pod(struct cluster *cluster, struct pod *pod, const struct pod *previous);

/* The owner reference that names the object's controller, or NULL. */
const struct value *controllers_reference(const struct value *object);
const struct value *controllers_among(const struct value *references);

/* Both take a controller's kind and its object, which may be NULL. The first tells whether it makes a new pod
 * while the old one still terminates. KubeVirt answers an eviction with a migration, unless the machine is
 * known not to migrate. */
bool controllers_replace_at_once(const char *kind, const struct value *object);
bool controllers_migrate(const char *kind, const struct value *object);

#endif
