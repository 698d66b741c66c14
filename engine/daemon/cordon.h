/* Chooses the nodes of a drain, and marks them unschedulable. `names` is an array of their names. */
#ifndef EBBTIDE_DAEMON_CORDON_H
#define EBBTIDE_DAEMON_CORDON_H

#include "cluster/world.h"

/* The nodes that the selector selects, or without one those that are `named`, also as "node/NAME". Fails with
 * ERROR_INPUT if there is no such node. */
const struct value *cordon_choose(const struct snapshot *snapshot, const struct value *named,
                                  const struct value *selector, struct error *error);

/* A copy of the snapshot in which they are cordoned. The caller frees it. */
struct snapshot *cordon_imagine(const struct snapshot *snapshot, const struct value *names);

/* Cordons them all, and waits for the answers. A cordon that was ours becomes the person's. */
bool cordon_nodes(struct world *world, const struct value *names, struct log *log, struct error *error);

/* The name of one that exists and is not cordoned, or NULL. */
const char *cordon_find_open(const struct snapshot *snapshot, const struct value *names);

#endif
