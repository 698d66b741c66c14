/* Follows owner references while a cluster is indexed. A reference is believed even if its object is
 * absent, and the last one reached is the workload. */
#ifndef EBBTIDE_CLUSTER_CONTROLLERS_H
#define EBBTIDE_CLUSTER_CONTROLLERS_H

#include "cluster/cluster.h"

/* Gives each pod its `owner` and `controller`, and also adds the controllers that want pods and have none. */
void controllers_link(struct cluster *cluster);

/* The owner reference that names the object's controller, or NULL. */
const struct value *controllers_reference(const struct value *object);
const struct value *controllers_among(const struct value *references);

#endif
