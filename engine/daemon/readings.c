#include "daemon/readings.h"

#include "cluster/samples.h"
#include "daemon/site.h"
#include "kube/prometheus.h"
#include "kube/remote.h"
#include "moves/review.h"

void readings_fetch(struct kube_client *client, struct snapshot *snapshot, const struct value_list *policies,
                    const struct readings_options *options) {
    snapshot_forget(snapshot, SAMPLES_KIND);
    for (size_t i = 0; i < policies->count; i++)
        kube_prometheus_fetch(client, snapshot, policies->items[i], options->prometheus_url);
}

void readings_look_at_state(struct kube_client *client, struct snapshot *snapshot,
                            const struct readings_options *options, struct keeper *keeper) {
    struct error error = {0};
    struct kube_remote remote = {.client = client};
    struct world *world = kube_remote_open(&remote, snapshot);
    keeper->in_memory = false;
    if (site_read_state(client, world, options->state_namespace, keeper, &error)) {
        struct review review = review_moves(&keeper->state, snapshot, world->now(world), world->now(world));
        review_clear(&review);
    } else if (!world->stopped) {
        log_warning(keeper->log, "this knows of no pause, breaker or earlier eviction, since %s",
                    error.message);
    }
    kube_remote_close(&remote);
}
