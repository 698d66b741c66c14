/* What a plan needs of a live cluster beside its objects: samples from Prometheus, and the state. */
#ifndef EBBTIDE_DAEMON_READINGS_H
#define EBBTIDE_DAEMON_READINGS_H

#include "kube/client.h"
#include "moves/keeper.h"

struct readings_options {
    const char *prometheus_url;  /* NULL for the policy's */
    const char *state_namespace; /* NULL to look for it */
};

/* Replaces the snapshot's samples with those for these compiled policies. Trouble with one fails only the
 * rules that read it. */
void readings_fetch(struct kube_client *client, struct snapshot *snapshot, const struct value_list *policies,
                    const struct readings_options *options);

/* For what evicts nothing: reads the state, and settles its moves in the keeper's copy alone. Trouble is a
 * warning. */
void readings_look_at_state(struct kube_client *client, struct snapshot *snapshot,
                            const struct readings_options *options, struct keeper *keeper);

#endif
