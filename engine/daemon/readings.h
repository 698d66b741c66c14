/* What a plan needs of a live cluster beside its objects: samples from Prometheus, and the back-off records.
 */
#ifndef EBBTIDE_DAEMON_READINGS_H
#define EBBTIDE_DAEMON_READINGS_H

#include "cluster/snapshot.h"
#include "kube/client.h"

struct readings_options {
    const char *prometheus_url;  /* NULL for the policy's */
    const char *state_namespace; /* NULL for the client's */
};

/* Replaces the snapshot's readings with those for these compiled policies. Trouble with one fails only the
 * rules that read it. */
void readings_fetch(struct kube_client *client, struct snapshot *snapshot, const struct value_list *policies,
                    const struct readings_options *options);
const char *readings_state_namespace(const struct kube_client *client,
                                     const struct readings_options *options);

#endif
