#include "daemon/cycle.h"

#include "base/identity.h"
#include "base/units.h"
#include "daemon/site.h"
#include "kube/follower.h"
#include "observe/journal.h"
#include "observe/observer.h"

/* A run that evicted its own pod would be cut short, and its successor would start with fresh limits. */
static const char *own_pod_uid(const struct cycle *cycle) {
    const struct kube_client *client = cycle->remote.client;
    char *name = identity_host();
    const struct value *pod = snapshot_get(cycle->snapshot, "v1/Pod", kube_client_namespace(client), name);
    free(name);
    return kube_client_is_in_pod(client) ? VALUE_TEXT(pod, "metadata", "uid") : NULL;
}

static bool find_state(struct cycle *cycle, struct world *world, struct error *error) {
    return cycle->keeper->namespace ||
           site_read_state(cycle->remote.client, world, cycle->options->readings.state_namespace,
                           cycle->keeper, error) ||
           error_prefix(error, "nothing is evicted, since ");
}

static bool execute(struct cycle *cycle, struct plan *report, struct error *error) {
    const struct daemon_options *options = cycle->options;
    struct world *world = kube_remote_open(&cycle->remote, cycle->snapshot);
    struct observer observer = {.world = world,
                                .log = options->log,
                                .telemetry = cycle->telemetry,
                                .policy = cycle->policy,
                                .chronicle = cycle->dry_run ? NULL : cycle->chronicle};
    char *token = identity_token();
    struct executor_input input = {
        .world = world,
        .question = {.policy = cycle->policy, .pulse = &cycle->stop->pulse, .timed = true},
        .log = options->log,
        .audience = observer_audience(&observer),
        .token = token,
        .own_pod = own_pod_uid(cycle),
        .keeper = cycle->keeper,
        .evictions_per_second = options->evictions_per_second,
        .notice_seconds = options->elects ? KUBE_FOLLOWER_NOTICE_SECONDS : 0,
        .dry_run = cycle->dry_run};
    bool has_state = cycle->dry_run || find_state(cycle, world, error);
    bool done = has_state && executor_run(&input, report, error);
    if (done && !cycle->dry_run && !stop_requested(cycle->stop))
        observer_tell_of_holds(&observer, report);
    report->pool = report->pool ? report->pool : value_pool_new();
    struct error fault = {0};
    if (!has_state && !stop_requested(cycle->stop) && !executor_relieve(&input, report, &fault))
        log_error(options->log, "%s", fault.message);
    observer_finish(&observer, report);
    kube_remote_close(&cycle->remote);
    free(token);
    return done;
}

bool cycle_run(struct cycle *cycle, bool *sent, struct error *error) {
    const struct daemon_options *options = cycle->options;
    struct plan report = {0};
    double began_at = clock_monotonic(), began = kube_client_now(cycle->remote.client);
    readings_fetch(cycle->remote.client, cycle->snapshot,
                   &(struct value_list){.items = &cycle->policy, .count = 1}, &options->readings);
    cycle->keeper->narrates = !policy_read(cycle->policy).on_demand;
    cycle->keeper->makes_do = policy_read(cycle->policy).foreign;
    if (cycle->dry_run)
        readings_look_at_state(cycle->remote.client, cycle->snapshot, &options->readings, cycle->keeper);
    bool done = execute(cycle, &report, error), stopped = stop_requested(cycle->stop);
    double seconds = clock_monotonic() - began_at;
    if (options->logs_holds)
        journal_holds(options->log, &report);
    if (stopped)
        log_warning(options->log, "stopped by %s", stop_cause(cycle->stop));
    journal_prints(options->log, &report.prints);
    if (options->interval > 0)
        journal_cycle(options->log, &report, cycle->number, seconds);
    enum cycle_result unfailed = stopped ? CYCLE_STOPPED : CYCLE_DONE;
    telemetry_count_cycle(cycle->telemetry, done && report.errors.count == 0 ? unfailed : CYCLE_FAILED,
                          &report, seconds);
    options->report(options->context, &report, (int64_t)began, cycle->dry_run);
    *sent = !cycle->dry_run && report.evictions.count + report.cordons.count + report.uncordons.count > 0;
    plan_free(&report);
    return done;
}
