#include "daemon/drain.h"

#include "base/text.h"
#include "base/units.h"
#include "daemon/cordon.h"
#include "daemon/cycle.h"
#include "daemon/site.h"
#include "daemon/survey.h"

#include <math.h>

enum {
    IDLE_CYCLE_SECONDS = 10, /* with nothing to send, a cycle still puts back what a killed run held */
    LONGEST_RETRY_SECONDS = 60,
    REMINDER_SECONDS = 30,
    READ_TRIES = 5,
};

struct drain {
    const struct drain_options *options;
    struct daemon_options run;
    struct stop stop;
    struct kube_client *client;
    struct snapshot *snapshot;
    struct kube_mirror *mirror;
    struct keeper keeper;
    struct chronicle chronicle;
    struct telemetry *telemetry;
    const struct value *policy, *nodes;

    struct plan left;
    struct map first_pods; /* the UIDs of those that were there once the nodes were cordoned */
    struct map moved;      /* the keys of the workloads that have lost a pod */
    char *summary;         /* as last logged */
    uint64_t cycles;
    int fruitless;                                   /* cycles in a row that tried, and evicted nothing */
    double deadline, retry_at, cycled_at, logged_at; /* of clock_monotonic() */
};

static double attend(void *context) {
    struct drain *drain = context;
    double left = drain->deadline - clock_monotonic();
    if (left > 0)
        return left;
    stop_halt(&drain->stop, "the timeout");
    return INFINITY;
}

static struct plan_input question(struct drain *drain, const struct snapshot *snapshot) {
    return (struct plan_input){.snapshot = snapshot,
                               .policy = drain->policy,
                               .now = (int64_t)kube_client_now(drain->client),
                               .state = &drain->keeper.state,
                               .pulse = &drain->stop.pulse};
}

/* A plan with a failed rule may lack pods, and must not pass for an empty node. */
static bool survey(struct drain *drain, const struct snapshot *snapshot, struct error *error) {
    struct plan_input input = question(drain, snapshot);
    plan_free(&drain->left);
    if (!plan_make(&input, &drain->left, error))
        return false;
    const struct value *fault = drain->left.errors.count > 0 ? drain->left.errors.items[0] : NULL;
    return !fault || error_set(error, ERROR_FAILED, "the rule %s failed: %s", value_get_text(fault, "rule"),
                               value_get_text(fault, "message"));
}

static void tell(const struct drain *drain, enum drain_news news) {
    drain->options->tell(drain->options->context, news, drain->nodes, &drain->left);
}

static void take_readings(struct drain *drain) {
    readings_fetch(drain->client, drain->snapshot, &(struct value_list){.items = &drain->policy, .count = 1},
                   &drain->run.readings);
    readings_look_at_state(drain->client, drain->snapshot, &drain->run.readings, &drain->keeper);
}

static bool foresee(struct drain *drain, struct error *error) {
    take_readings(drain);
    struct snapshot *imagined = cordon_imagine(drain->snapshot, drain->nodes);
    bool done =
        survey(drain, imagined, error) && survey_deepen(question(drain, imagined), &drain->left, error);
    snapshot_free(imagined);
    if (done)
        tell(drain, DRAIN_FORESEEN);
    return done;
}

static bool judge_dry_run(const struct drain *drain, struct error *error) {
    LIST_EACH (hold, &drain->left.held)
        if (hold->lasts || survey_lasts(drain->policy, hold))
            return error_set(error, ERROR_FAILED, "the drain would be blocked; nothing was changed");
    return true;
}

static bool advise_on_state(const struct drain *drain, struct error *error) {
    return drain->keeper.denied &&
           error_set(error, ERROR_FAILED, "%s; or give --state-namespace a namespace in which you may",
                     error->message);
}

/* Whoever cannot keep the state must find that out before a node is cordoned. */
static bool check_state(struct drain *drain, struct error *error) {
    struct kube_remote remote = {.client = drain->client};
    bool done = site_read_state(drain->client, kube_remote_open(&remote, drain->snapshot),
                                drain->run.readings.state_namespace, &drain->keeper, error) ||
                error_prefix(error, "nothing is changed, since ") || advise_on_state(drain, error);
    kube_remote_close(&remote);
    return done;
}

static bool cordon(struct drain *drain, struct error *error) {
    struct kube_remote remote = {.client = drain->client};
    bool done = cordon_nodes(kube_remote_open(&remote, drain->snapshot), drain->nodes, drain->run.log, error);
    kube_remote_close(&remote);
    return done;
}

static bool refresh(struct drain *drain, struct error *error) {
    for (int tries = 1; !kube_mirror_refresh(drain->mirror, error); tries++) {
        if (tries == READ_TRIES || stop_requested(&drain->stop))
            return false;
        log_warning(drain->run.log, "%s; trying again in %ds", error->message, 1 << tries);
        stop_sleep_until(&drain->stop, clock_monotonic() + (1 << tries));
    }
    return true;
}

static bool look(struct drain *drain, struct error *error) {
    if (!refresh(drain, error))
        return false;
    const char *open = cordon_find_open(drain->snapshot, drain->nodes);
    if (open)
        return error_set(error, ERROR_FAILED, "stopped, since someone has uncordoned %s", open);
    take_readings(drain);
    return survey(drain, drain->snapshot, error);
}

static bool is_empty(const struct drain *drain) {
    return drain->left.evictions.count == 0 && drain->left.held.count == 0;
}

static void log_what_is_left(struct drain *drain) {
    char *summary = survey_summary(&drain->left, drain->policy);
    if (!text_equal(summary, drain->summary) || clock_monotonic() > drain->logged_at + REMINDER_SECONDS) {
        log_info(drain->run.log, "%s", summary);
        drain->logged_at = clock_monotonic();
    }
    free(drain->summary);
    drain->summary = summary;
}

static void note_first_pods(struct drain *drain) {
    struct value_list pods = snapshot_list(drain->snapshot, "v1/Pod");
    LIST_EACH (pod, &pods)
        *map_place(&drain->first_pods, value_get_text(value_get(*pod, "metadata"), "uid")) = drain;
    free(pods.items);
}

/* A controller that puts its pods on the node itself would otherwise lose one in every cycle. */
static bool check_returns(struct drain *drain, struct error *error) {
    bool done = true;
    LIST_EACH (move, &drain->left.evictions) {
        char *key = move_workload_key(move);
        if (!map_get(&drain->first_pods, move->uid) && map_get(&drain->moved, key))
            done = error_set(error, ERROR_FAILED,
                             "stopped, since %s/%s came to %s despite the cordon, in place of a pod that was "
                             "evicted; keep its controller off that node",
                             move->namespace, move->name, move->node);
        free(key);
    }
    return done;
}

static void on_report(void *context, const struct plan *report, int64_t began, bool dry_run) {
    (void)began, (void)dry_run;
    struct drain *drain = context;
    bool evicted = false;
    LIST_EACH (move, &report->evictions) {
        if (move->outcome != OUTCOME_EVICTED)
            continue;
        char *key = move_workload_key(move);
        *map_place(&drain->moved, key) = drain;
        free(key);
        evicted = true;
    }
    drain->fruitless = evicted ? 0 : drain->fruitless + (report->evictions.count > 0);
    drain->cycled_at = clock_monotonic();
    drain->retry_at =
        drain->cycled_at + (drain->fruitless ? fmin(ldexp(1, drain->fruitless), LONGEST_RETRY_SECONDS) : 0);
}

static bool is_due(const struct drain *drain) {
    double now = clock_monotonic();
    return drain->cycles == 0 || now >= (drain->left.evictions.count > 0
                                             ? drain->retry_at
                                             : fmax(drain->retry_at, drain->cycled_at + IDLE_CYCLE_SECONDS));
}

static bool run_cycle(struct drain *drain, struct error *error) {
    struct cycle cycle = {.options = &drain->run,
                          .remote = {.client = drain->client, .mirror = drain->mirror},
                          .snapshot = drain->snapshot,
                          .policy = drain->policy,
                          .keeper = &drain->keeper,
                          .chronicle = &drain->chronicle,
                          .telemetry = drain->telemetry,
                          .stop = &drain->stop,
                          .number = ++drain->cycles};
    bool sent = false;
    return cycle_run(&cycle, &sent, error) || advise_on_state(drain, error);
}

static bool give_up(struct drain *drain, const char *cause, struct error *error) {
    log_what_is_left(drain);
    if (!survey_deepen(question(drain, drain->snapshot), &drain->left, error))
        return false;
    tell(drain, DRAIN_BLOCKED);
    return error_set(error, ERROR_FAILED, "%s, with %s; the cordon stays, and running it again goes on",
                     cause, drain->summary);
}

static bool empty_nodes(struct drain *drain, struct error *error) {
    while (look(drain, error) && !stop_requested(&drain->stop)) {
        if (is_empty(drain))
            return true;
        if (drain->cycles > 0 && survey_is_stuck(&drain->left, drain->policy, &drain->keeper.state))
            return give_up(drain, "the drain is blocked", error);
        log_what_is_left(drain);
        if (drain->cycles == 0)
            note_first_pods(drain);
        if (!check_returns(drain, error))
            return false;
        if (!is_due(drain))
            stop_sleep_until(&drain->stop, clock_monotonic() + 1);
        else if (!run_cycle(drain, error))
            return false;
    }
    return false;
}

/* The last pod may have gone just in time. */
static bool take_stock(struct drain *drain, struct error *error) {
    drain->deadline = INFINITY;
    stop_halt(&drain->stop, NULL);
    char *cause = text_format("timed out after %s", duration_format(drain->options->timeout).text);
    bool done = look(drain, error) && (is_empty(drain) || give_up(drain, cause, error));
    free(cause);
    return done;
}

static bool carry_out(struct drain *drain, struct error *error) {
    if (!cordon(drain, error))
        return false;
    drain->deadline = drain->options->timeout > 0 ? clock_monotonic() + drain->options->timeout : INFINITY;
    bool done = empty_nodes(drain, error);
    if (!done && drain->stop.halt && !drain->stop.received)
        done = take_stock(drain, error);
    if (done)
        tell(drain, DRAIN_DONE);
    else if (drain->stop.received)
        error_set(error, ERROR_FAILED, "interrupted; the cordon stays, and running it again goes on");
    return done;
}

static bool start(struct drain *drain, struct error *error) {
    const struct drain_options *options = drain->options;
    struct kube_options kube = drain->run.kube;
    kube.pulse = &drain->stop.pulse;
    if (!(drain->client = kube_client_open(drain->run.pool, &kube, drain->run.log, error)))
        return false;
    drain->mirror = kube_mirror_new(drain->client, drain->snapshot);
    kube_mirror_set_needs(drain->mirror, value_get(options->policy, "needs"));
    bool read = kube_mirror_list(drain->mirror, KUBE_CURRENT, error);
    log_progress_end(drain->run.log);
    if (!read || !(drain->nodes = cordon_choose(drain->snapshot, options->named, options->selector, error)))
        return false;
    drain->policy = survey_aim(drain->run.pool, options->policy, drain->nodes);
    return drain->run.dry_run || check_state(drain, error);
}

static void finish(struct drain *drain) {
    plan_free(&drain->left);
    map_clear(&drain->first_pods, NULL);
    map_clear(&drain->moved, NULL);
    free(drain->summary);
    chronicle_clear(&drain->chronicle);
    keeper_clear(&drain->keeper);
    kube_mirror_free(drain->mirror);
    kube_client_close(drain->client);
    snapshot_abandon(drain->snapshot);
    telemetry_free(drain->telemetry);
    stop_close(&drain->stop);
}

bool drain_run(const struct drain_options *options, struct error *error) {
    struct drain drain = {
        .options = options, .run = options->run, .keeper.log = options->run.log, .deadline = INFINITY};
    drain.run.report = on_report;
    drain.run.context = &drain;
    if (!stop_open(&drain.stop, attend, &drain, error))
        return false;
    drain.chronicle.keeper = &drain.keeper;
    drain.snapshot = snapshot_new(drain.run.pool);
    drain.telemetry = telemetry_new();
    telemetry_count_policy(drain.telemetry, options->policy);
    bool done = start(&drain, error) && foresee(&drain, error) &&
                (drain.run.dry_run ? judge_dry_run(&drain, error) : carry_out(&drain, error));
    finish(&drain);
    return done;
}
