#include "observe/telemetry.h"

#include "base/text.h"
#include "base/units.h"
#include "base/version.h"
#include "cluster/marks.h"
#include "observe/metrics.h"
#include "observe/usage.h"

#include <math.h>
#include <string.h>

enum family_id {
    PODS_EVICTED,
    LOOP_DURATION,
    STRATEGY_DURATION,
    BUILD_INFO,
    EVICTIONS,
    HELD,
    OBSERVED,
    MOVES,
    REPLACEMENT_READY,
    BREAKER_OPEN,
    OVERDUE,
    PAUSED,
    GATED_AGE,
    HELD_AGE,
    CORDONED,
    CORDONS,
    RULE_ERRORS,
    RULE_SECONDS,
    CYCLES,
    LAST_SUCCESS,
    RELOADS,
    POLICY_BROKEN,
    INTERVAL,
    CACHE_AGE,
    LEADER,
    DRY_RUN,
    START_TIME,
    PROCESSOR_SECONDS,
    RESIDENT_BYTES,
    OPEN_FILES,
    FAMILY_COUNT,
};

/* The first four are the descheduler's, so that its dashboards go on working. */
static const struct metric_family families[FAMILY_COUNT] = {
    [PODS_EVICTED] = {"descheduler_pods_evicted_total", "Evictions, as the descheduler counts them.",
                      METRIC_COUNTER, .labels = {"result", "strategy", "profile", "namespace", "node"},
                      .lasting_labels = 3, .twin = "descheduler_pods_evicted"},
    [LOOP_DURATION] = {"descheduler_loop_duration_seconds", "How long each cycle took.", METRIC_HISTOGRAM,
                       .buckets = 15, .twin = "descheduler_descheduler_loop_duration_seconds"},
    [STRATEGY_DURATION] = {"descheduler_strategy_duration_seconds",
                           "How long an evicting entry took in each plan.", METRIC_HISTOGRAM,
                           .labels = {"strategy", "profile"}, .buckets = 13,
                           .twin = "descheduler_descheduler_strategy_duration_seconds"},
    [BUILD_INFO] = {"descheduler_build_info", "The version of ebbtide.", METRIC_GAUGE,
                    .labels = {"AppVersion", "DeschedulerVersion", "GitBranch", "GitSha1", "GoVersion"}},
    [EVICTIONS] = {"ebbtide_evictions_total", "Evictions, by what became of them.", METRIC_COUNTER,
                   .labels = {"outcome", "rule"}, .lasting_labels = 1},
    [HELD] = {"ebbtide_held_pods", "Proposals that the newest plan holds back.", METRIC_GAUGE,
              .labels = {"guard", "rule"}, .lasting_labels = 1},
    [OBSERVED] = {"ebbtide_observed_pods", "Pods that an observing entry would evict in the newest plan.",
                  METRIC_GAUGE, .labels = {"rule"}},
    [MOVES] = {"ebbtide_moves_total", "Moves whose replacement landed, by whether it helped or missed.",
               METRIC_COUNTER, .labels = {"result", "rule"}, .lasting_labels = 1},
    [REPLACEMENT_READY] = {"ebbtide_replacement_ready_seconds",
                           "The time from an eviction until its replacement was Ready.", METRIC_HISTOGRAM,
                           .labels = {"rule"}, .buckets = 12, .first_bound = 1},
    [BREAKER_OPEN] = {"ebbtide_breaker_open",
                      "1 while no serving pod goes, since replacements did not start.", METRIC_GAUGE},
    [OVERDUE] = {"ebbtide_overdue_workloads",
                 "Workloads that lost a pod to an eviction, and did not get it back in time.", METRIC_GAUGE},
    [PAUSED] = {"ebbtide_paused_seconds", "For how long evictions have been paused, or 0.", METRIC_GAUGE},
    [GATED_AGE] = {"ebbtide_gated_seconds",
                   "The age of the oldest pod behind ebbtide's scheduling gate, or 0.", METRIC_GAUGE},
    [HELD_AGE] = {"ebbtide_held_seconds", "The longest that a pod has been seen held for a surge, or 0.",
                  METRIC_GAUGE},
    [CORDONED] = {"ebbtide_cordoned_nodes", "Nodes that ebbtide holds cordoned.", METRIC_GAUGE},
    [CORDONS] = {"ebbtide_cordons_total", "Cordons and uncordons of nodes, by what became of them.",
                 METRIC_COUNTER, .labels = {"action", "outcome"}},
    [RULE_ERRORS] = {"ebbtide_rule_errors_total", "Errors of rules, each message once in a cycle.",
                     METRIC_COUNTER, .labels = {"rule"}},
    [RULE_SECONDS] = {"ebbtide_rule_seconds_total", "Time spent on each entry.", METRIC_COUNTER,
                      .labels = {"rule"}},
    [CYCLES] = {"ebbtide_cycles_total", "Cycles, by how they ended.", METRIC_COUNTER, .labels = {"result"}},
    [LAST_SUCCESS] = {"ebbtide_last_success_timestamp_seconds",
                      "When a cycle last ended without a failure, or 0.", METRIC_GAUGE},
    [RELOADS] = {"ebbtide_policy_reloads_total", "Changes of the policy or its rules.", METRIC_COUNTER,
                 .labels = {"result"}},
    [POLICY_BROKEN] = {"ebbtide_policy_broken",
                       "1 while the files do not load, and an earlier policy is in force.", METRIC_GAUGE},
    [INTERVAL] = {"ebbtide_interval_seconds", "The time from the start of one cycle to the next.",
                  METRIC_GAUGE},
    [CACHE_AGE] = {"ebbtide_cache_age_seconds", "The time since the cache was last shown to be current.",
                   METRIC_GAUGE},
    [LEADER] = {"ebbtide_leader", "1 unless this replica stands by.", METRIC_GAUGE},
    [DRY_RUN] = {"ebbtide_dry_run", "1 if nothing is really evicted.", METRIC_GAUGE},
    [START_TIME] = {"process_start_time_seconds", "When the process started.", METRIC_GAUGE},
    [PROCESSOR_SECONDS] = {"process_cpu_seconds_total", "Processor time, that of the planners included.",
                           METRIC_COUNTER},
    [RESIDENT_BYTES] = {"process_resident_memory_bytes", "Resident memory, without a planner's.",
                        METRIC_GAUGE},
    [OPEN_FILES] = {"process_open_fds", "Open file descriptors.", METRIC_GAUGE},
};

static const char *const cycle_results[] = {
    [CYCLE_DONE] = "done", [CYCLE_FAILED] = "failed", [CYCLE_STOPPED] = "stopped"};

static const char *const limit_results[] = {
    [LIMIT_TOTAL] = "maximum number of evicted pods per a descheduling cycle reached",
    [LIMIT_PER_NODE] = "maximum number of evicted pods per node reached",
    [LIMIT_PER_NAMESPACE] = "maximum number of evicted pods per namespace reached",
};

struct telemetry {
    struct metric metrics[FAMILY_COUNT];
    struct map held_since; /* by UID: the second of the first scrape that found the pod held */
};

#define LABELS(...) ((struct metric_labels){{__VA_ARGS__}})

static void add(struct telemetry *telemetry, enum family_id id, struct metric_labels labels, double amount) {
    metric_add(&telemetry->metrics[id], labels, amount, clock_monotonic());
}

static void set(struct telemetry *telemetry, enum family_id id, double value) {
    metric_clear(&telemetry->metrics[id]);
    add(telemetry, id, LABELS(NULL), value);
}

struct telemetry *telemetry_new(void) {
    struct telemetry *telemetry = memory_zeroed(1, sizeof *telemetry);
    for (size_t i = 0; i < FAMILY_COUNT; i++)
        telemetry->metrics[i].family = &families[i];
    const char *release = "ebbtide-" EBBTIDE_VERSION;
    add(telemetry, BUILD_INFO, LABELS(EBBTIDE_VERSION, release, "", "", ""), 1);
    for (size_t i = 0; i < COUNT_OF(cycle_results); i++)
        add(telemetry, CYCLES, LABELS(cycle_results[i]), 0);
    add(telemetry, RELOADS, LABELS("loaded"), 0);
    add(telemetry, RELOADS, LABELS("failed"), 0);
    add(telemetry, CORDONS, LABELS("cordon", "cordoned"), 0);
    add(telemetry, CORDONS, LABELS("cordon", "failed"), 0);
    add(telemetry, CORDONS, LABELS("uncordon", "uncordoned"), 0);
    add(telemetry, CORDONS, LABELS("uncordon", "failed"), 0);
    set(telemetry, LAST_SUCCESS, 0);
    set(telemetry, START_TIME, clock_now());
    return telemetry;
}

void telemetry_free(struct telemetry *telemetry) {
    for (size_t i = 0; i < FAMILY_COUNT; i++)
        metric_clear(&telemetry->metrics[i]);
    map_clear(&telemetry->held_since, free);
    free(telemetry);
}

void telemetry_count_policy(struct telemetry *telemetry, const struct value *policy) {
    VALUE_EACH (entry, value_get(policy, "entries")) {
        const char *name = value_get_text(entry, "name");
        add(telemetry, RULE_ERRORS, LABELS(name), 0);
        if (policy_read_entry(entry).guard)
            continue;
        add(telemetry, EVICTIONS, LABELS("evicted", name), 0);
        add(telemetry, EVICTIONS, LABELS("failed", name), 0);
        add(telemetry, MOVES, LABELS("helped", name), 0);
        add(telemetry, MOVES, LABELS("missed", name), 0);
        metric_start(&telemetry->metrics[REPLACEMENT_READY], LABELS(name), clock_monotonic());
    }
}

void telemetry_count_reload(struct telemetry *telemetry, bool loaded) {
    add(telemetry, RELOADS, LABELS(loaded ? "loaded" : "failed"), 1);
}

/* An entry that was translated from a profile's plugin is named PROFILE/PLUGIN. The caller frees this. */
static char *profile_of(const char *rule) {
    const char *slash = strrchr(rule, '/');
    return text_format("%.*s", slash ? (int)(slash - rule) : 0, rule);
}

static const char *strategy_of(const char *rule) {
    const char *slash = strrchr(rule, '/');
    return slash ? slash + 1 : rule;
}

static void count_as_descheduler(struct telemetry *telemetry, const char *result, const char *rule,
                                 const char *namespace, const char *node) {
    char *profile = profile_of(rule);
    add(telemetry, PODS_EVICTED, LABELS(result, strategy_of(rule), profile, namespace, node), 1);
    free(profile);
}

static void count_timing(struct telemetry *telemetry, const struct value *policy,
                         const struct value *timing) {
    const char *rule = value_get_text(timing, "rule");
    double seconds = value_number(value_get(timing, "seconds"), 0);
    add(telemetry, RULE_SECONDS, LABELS(rule), seconds);
    if (policy_read_entry(value_find(value_get(policy, "entries"), "name", rule)).guard)
        return;
    char *profile = profile_of(rule);
    add(telemetry, STRATEGY_DURATION, LABELS(strategy_of(rule), profile), seconds);
    free(profile);
}

void telemetry_count_plan(struct telemetry *telemetry, const struct value *policy, const struct plan *plan) {
    for (size_t i = 0; i < plan->timings.count; i++)
        count_timing(telemetry, policy, plan->timings.items[i]);
    if (plan->extent != PLAN_WHOLE)
        return;
    metric_clear(&telemetry->metrics[HELD]);
    for (size_t i = 0; i < plan->held.count; i++)
        add(telemetry, HELD, LABELS(plan->held.items[i].by, plan->held.items[i].rule), 1);
    metric_clear(&telemetry->metrics[OBSERVED]);
    for (size_t i = 0; i < plan->observed.count; i++)
        add(telemetry, OBSERVED, LABELS(plan->observed.items[i].rule), 1);
}

void telemetry_count_eviction(struct telemetry *telemetry, const struct move *move) {
    static const char *const results[OUTCOME_COUNT] = {
        [OUTCOME_EVICTED] = "success", [OUTCOME_DRY_RUN] = "success", [OUTCOME_MIGRATING] = "background"};
    add(telemetry, EVICTIONS, LABELS(move_outcome_names[move->outcome], move->rule), 1);
    count_as_descheduler(telemetry, results[move->outcome] ? results[move->outcome] : "error", move->rule,
                         move->namespace, move->node);
}

void telemetry_count_cordon(struct telemetry *telemetry, const struct value *row, bool lifts) {
    add(telemetry, CORDONS, LABELS(lifts ? "uncordon" : "cordon", value_get_text(row, "outcome")), 1);
}

void telemetry_count_landing(struct telemetry *telemetry, const struct move *move) {
    add(telemetry, MOVES, LABELS(move->helped > 0 ? "helped" : "missed", move->rule), 1);
}

void telemetry_count_ready(struct telemetry *telemetry, const struct move *move) {
    add(telemetry, REPLACEMENT_READY, LABELS(move->rule), fmax(move->ready_at - floor(move->sent_at), 0));
}

/* Each limit counts once in a cycle, for the first pod that it holds. */
static void count_limits(struct telemetry *telemetry, const struct hold_list *held) {
    struct map counted = {0};
    for (const struct hold *hold = held->items; hold && hold < held->items + held->count; hold++)
        if (hold->limit && hold->obstacle && ++*map_counter(&counted, hold->obstacle) == 1)
            count_as_descheduler(telemetry, limit_results[hold->limit], hold->rule, hold->namespace,
                                 hold->node);
    map_clear(&counted, free);
}

void telemetry_count_cycle(struct telemetry *telemetry, enum cycle_result result, const struct plan *report,
                           double seconds) {
    add(telemetry, CYCLES, LABELS(cycle_results[result]), 1);
    if (result == CYCLE_DONE)
        set(telemetry, LAST_SUCCESS, clock_now());
    if (!report)
        return;
    add(telemetry, LOOP_DURATION, LABELS(NULL), seconds);
    for (size_t i = 0; i < report->errors.count; i++)
        add(telemetry, RULE_ERRORS, LABELS(value_get_text(report->errors.items[i], "rule")), 1);
    count_limits(telemetry, &report->held);
}

static void measure_marks(struct telemetry *telemetry, const struct telemetry_state *state) {
    struct value_list pods =
        state->snapshot ? snapshot_peek(state->snapshot, "v1/Pod") : (struct value_list){0};
    struct map held_since = {0};
    double gated = 0, held = 0;
    for (size_t i = 0; i < pods.count; i++) {
        const struct value *metadata = value_get(pods.items[i], "metadata");
        if (marks_is_gated(pods.items[i])) {
            int64_t created = timestamp_of(value_get(metadata, "creationTimestamp"), (int64_t)state->now);
            gated = fmax(gated, fmax(state->now - (double)created, 1));
        }
        if (marks_is_held(pods.items[i])) {
            const char *uid = value_get_text(metadata, "uid");
            const int64_t *known = map_get(&telemetry->held_since, uid);
            int64_t since = known ? *known : (int64_t)state->now;
            *map_counter(&held_since, uid) = since;
            held = fmax(held, fmax(state->now - (double)since, 1));
        }
    }
    map_clear(&telemetry->held_since, free);
    telemetry->held_since = held_since;
    set(telemetry, GATED_AGE, gated);
    set(telemetry, HELD_AGE, held);
    set(telemetry, CORDONED, state->snapshot ? (double)marks_count_cordons(state->snapshot) : 0);
}

void telemetry_write(struct telemetry *telemetry, const struct telemetry_state *state, FILE *out) {
    struct usage usage = usage_now();
    set(telemetry, POLICY_BROKEN, state->policy_broken);
    const struct state *kept = state->kept;
    size_t overdue = 0;
    LIST_EACH (move, &kept->moves)
        overdue += move->phase == MOVE_OVERDUE;
    set(telemetry, BREAKER_OPEN, kept->breaker.opened_at > 0);
    set(telemetry, OVERDUE, (double)overdue);
    set(telemetry, PAUSED, state_is_paused(kept, state->now) ? fmax(state->now - kept->pause.since, 1) : 0);
    measure_marks(telemetry, state);
    set(telemetry, INTERVAL, state->interval);
    set(telemetry, CACHE_AGE, state->cache_age);
    set(telemetry, LEADER, state->leads);
    set(telemetry, DRY_RUN, state->dry_run);
    set(telemetry, PROCESSOR_SECONDS, usage.processor_seconds);
    set(telemetry, RESIDENT_BYTES, usage.resident_bytes);
    set(telemetry, OPEN_FILES, usage.open_files);
    for (size_t i = 0; i < FAMILY_COUNT; i++)
        metric_write(&telemetry->metrics[i], out);
}
