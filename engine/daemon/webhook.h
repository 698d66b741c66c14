/* POST /steer: the mutating admission webhook that puts a scheduling gate on the replacement of a move with
 * `steer: exact`. It allows every pod, and changes no other. */
#ifndef EBBTIDE_DAEMON_WEBHOOK_H
#define EBBTIDE_DAEMON_WEBHOOK_H

#include "daemon/server.h"
#include "state/state.h"

struct webhook_use {
    char *move; /* its UID */
    double at;
};

/* The context of the route. Its owner keeps the first two current, and ends with webhook_clear(). */
struct webhook {
    const struct state *state; /* NULL while nothing is to be gated */
    double now;                /* by the cluster's clock */
    struct {
        LIST_OF(struct webhook_use);
    } used; /* the moves for which a pod was gated a moment ago */
};

struct server_route webhook_route(struct webhook *webhook);
void webhook_clear(struct webhook *webhook);

#endif
