/* The API server as a world. */
#ifndef EBBTIDE_KUBE_REMOTE_H
#define EBBTIDE_KUBE_REMOTE_H

#include "cluster/world.h"
#include "kube/lease.h"
#include "kube/mirror.h"

/* Set `client` and what is wanted of the next three, and call kube_remote_open(). It must not move after
 * that. */
struct kube_remote {
    struct world world; /* first, so that the world's functions find the rest */
    struct kube_client *client;
    struct kube_mirror *mirror;     /* without one, it can only be sent requests */
    const struct kube_lease *lease; /* nothing is evicted unless it is held */
    double *stepped_at;             /* is set to clock_monotonic() each time that the world is waited for */

    double offset;  /* of the world's clock from clock_monotonic() */
    double read_at; /* clock_monotonic() when the snapshot was last brought up to date */
    struct {
        LIST_OF(struct errand *);
    } errands;
};

/* It waits for the server only if no reply has told the time yet. */
struct world *kube_remote_open(struct kube_remote *remote, struct snapshot *snapshot);
/* Waits for the answers that are still to come. */
void kube_remote_close(struct kube_remote *remote);

#endif
