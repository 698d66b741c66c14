#include "daemon/readings.h"

#include "cluster/samples.h"
#include "kube/prometheus.h"
#include "kube/remote.h"
#include "moves/keeper.h"

void readings_fetch(struct kube_client *client, struct snapshot *snapshot, const struct value_list *policies,
                    const struct readings_options *options) {
    bool moves = false;
    snapshot_forget(snapshot, SAMPLES_KIND);
    for (size_t i = 0; i < policies->count; i++) {
        moves = moves || value_is_true(value_get(policies->items[i], "moves"));
        kube_prometheus_fetch(client, snapshot, policies->items[i], options->prometheus_url);
    }
    struct kube_remote remote = {.client = client};
    struct keeper keeper = {.world = kube_remote_open(&remote, snapshot),
                            .log = kube_client_log(client),
                            .namespace = readings_state_namespace(client, options)};
    if (moves)
        keeper_load(&keeper);
    kube_remote_close(&remote);
}

const char *readings_state_namespace(const struct kube_client *client,
                                     const struct readings_options *options) {
    return options->state_namespace ? options->state_namespace : kube_client_namespace(client);
}
