/* Watches the state's ConfigMap, so that a process can gate the replacements of another's moves. Nothing
 * here waits. */
#ifndef EBBTIDE_KUBE_FOLLOWER_H
#define EBBTIDE_KUBE_FOLLOWER_H

#include "kube/client.h"
#include "state/state.h"

/* For how long a run waits between recording a move and sending it, so that every follower has heard. */
enum {
    KUBE_FOLLOWER_NOTICE_SECONDS = 1
};

struct kube_follower;

struct kube_follower *kube_follower_new(struct kube_client *client, const char *namespace);
void kube_follower_free(struct kube_follower *follower);

/* Does what is due, and returns the seconds until it should be called again. */
double kube_follower_tend(struct kube_follower *follower);

/* As last heard of, and empty before that. */
const struct state *kube_follower_state(const struct kube_follower *follower);

#endif
