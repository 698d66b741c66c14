/* Watches the state's ConfigMap, so that a process can gate the replacements of another's moves. Nothing
 * here waits. */
#ifndef EBBTIDE_DAEMON_FOLLOWER_H
#define EBBTIDE_DAEMON_FOLLOWER_H

#include "kube/client.h"
#include "state/state.h"

/* For how long a run waits between recording a move and sending it, so that every follower has heard. */
enum {
    FOLLOWER_NOTICE_SECONDS = 1
};

struct follower;

struct follower *follower_new(struct kube_client *client, const char *namespace);
void follower_free(struct follower *follower);

/* Does what is due, and returns the seconds until it should be called again. */
double follower_tend(struct follower *follower);

/* As last heard of, and empty before that. */
const struct state *follower_state(const struct follower *follower);

#endif
