/* Finds the namespace of the state. A process in a pod has its own. One on a laptop takes that of the
 * installation, whose ConfigMap is marked, and without any its context's. */
#ifndef EBBTIDE_DAEMON_SITE_H
#define EBBTIDE_DAEMON_SITE_H

#include "kube/client.h"
#include "moves/keeper.h"

/* Unless the keeper has a namespace, gives it one: `chosen` if that is not NULL. Then reads the state. It
 * fails if there are several installations. */
bool site_read_state(struct kube_client *client, struct world *world, const char *chosen,
                     struct keeper *keeper, struct error *error);

#endif
