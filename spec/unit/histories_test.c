/* Seeded histories of runs on the model, with faults and crashes, against what must always hold.
 * SEEDS=FIRST-LAST chooses them. */
#include "theatre.h"

#include <xxhash.h>

enum {
#ifdef __SANITIZE_ADDRESS__
    USUAL_SEEDS = 300,
#else
    USUAL_SEEDS = 3000,
#endif
    MOST_WORKLOADS = 7,
    MOST_REPLICAS = 4,
    RUNS = 4,
};

/* Only the guard that the clusters call for is left, since each one costs a Lua state in each plan. */
#define GUARDS                                                                                               \
    "disable: [system-namespaces, hypershift-namespaces, cluster-priority, system-critical, static-pods, "   \
    "terminating, daemon-sets, ownerless, local-storage, virtual-machines, run-once, unhealthy-cluster, "    \
    "no-replacement, resource-quota, ordered-start, staged-update, lone-replica, unready]\n"
#define OLD "{use: pod-lifetime, with: {max_age: 1d}}"

static struct script {
    const char *keys;
    int max_unavailable, total, per_node, per_hour; /* 0 where the policy sets none */
    const struct value *policy;
} scripts[] = {
    {GUARDS "rules: [" OLD "]", .max_unavailable = 1},
    {GUARDS "rules: [" OLD "]\npacing: {max_unavailable: 2, timeout: 20s}\nlimits: {total: 5}",
     .max_unavailable = 2, .total = 5},
    {GUARDS "rules: [" OLD "]\npacing: false\nlimits: {per_node: 2}", .per_node = 2},
    {GUARDS "rules: [{use: even-spread}]\nsteer: true\nlimits: {total: 4}", .max_unavailable = 1, .total = 4},
    {GUARDS "rules: [{use: high-node-utilization, with: {thresholds: {cpu: 40}}}]\nsteer: true",
     .max_unavailable = 1},
    {GUARDS "rules: [" OLD ", {use: duplicates}]\nlimits: {total: 6, per_node: 3}", .max_unavailable = 1,
     .total = 6, .per_node = 3},
    {GUARDS "rules: [" OLD "]\nlimits: {windows: [{max: 4, within: 1h}]}", .max_unavailable = 1,
     .per_hour = 4},
    {GUARDS "rules: [" OLD "]\nmethod: surge\nlimits: {total: 6}", .max_unavailable = 1, .total = 6},
    {GUARDS "rules: [{use: even-spread}]\nsteer: exact", .max_unavailable = 1},
    {GUARDS
     "rules: [{use: high-node-utilization, with: {thresholds: {cpu: 40}}}]\nsteer: exact\nmethod: surge",
     .max_unavailable = 1},
    {GUARDS "rules: [{use: even-spread}]\nsteer: true\nmethod: surge", .max_unavailable = 1},
};

static const struct value *idle_policy;
static const char opt_out[] = "karpenter.sh/do-not-disrupt";

struct history {
    uint64_t seed, rolls;
    const struct script *script;
    struct sketch workloads[MOST_WORKLOADS];
    char names[MOST_WORKLOADS][2], nodes[MOST_WORKLOADS][MOST_REPLICAS + 1];
    int evicted, by_node[10]; /* in this run */
    struct model *model;
    struct world *world;
    double times[64]; /* of all evictions */
    size_t time_count;
};

/* So that no invariant holds only because nothing happened. */
static struct {
    size_t evictions, steered, batched, deaths, overdue, in_doubt, opened, surged, nominated, undone;
} seen;

static int roll(struct history *history, int least, int most) {
    history->rolls++;
    return least + (int)(XXH3_64bits_withSeed(&history->rolls, sizeof history->rolls, history->seed) %
                         (uint64_t)(most - least + 1));
}

static void expect(const struct history *history, bool holds, const char *what) {
    if (!holds)
        fail_msg("SEEDS=%llu: %s", (unsigned long long)history->seed, what);
}

static void check_memory(struct history *history, const struct snapshot *cluster, const struct value *pod) {
    struct state state = state_in(history->model);
    const struct move *record = NULL;
    LIST_EACH (move, &state.moves)
        record = text_equal(move->uid, VALUE_TEXT(pod, "metadata", "uid")) ? move : record;
    bool surges = marks_is_held(pod);
    expect(history, record && (surges ? record->claim != NULL : record->phase == MOVE_RECORDED),
           "a move was sent that is not recorded");
    expect(history, surges || !object_is_ready(pod) || !state_overdue(&state, record),
           "an overdue workload lost a pod");
    expect(history, surges || !object_is_ready(pod) || !state.breaker.opened_at || record->probe,
           "a pod went past the breaker");
    state_clear(&state);

    size_t short_of_pods = 0, within_hour = 1;
    for (const struct sketch *workload = history->workloads; workload < history->workloads + MOST_WORKLOADS;
         workload++)
        short_of_pods += workload->name && !surges &&
                         (count_ready(cluster, workload->name, NULL) < (int)strlen(workload->nodes) ||
                          value_is_text(VALUE_PATH(pod, "metadata", "labels", "app"), workload->name));
    expect(history,
           model_settings(history->model)->faults.never_starts < 1 ||
               short_of_pods <= 3 + (history->world->now(history->world) >= NOON + 30 * MINUTE),
           "more than three workloads and a probe were hurt, though nothing starts");
    double now = history->times[history->time_count++ % COUNT_OF(history->times)] =
        history->world->now(history->world);
    for (size_t i = 0; i + 1 < history->time_count && i < COUNT_OF(history->times); i++)
        within_hour += history->times[i] > now - HOUR;
    expect(history, !history->script->per_hour || within_hour <= (size_t)history->script->per_hour,
           "a window was passed");
}

static void check_eviction(void *context, const struct snapshot *cluster, const struct value *pod) {
    struct history *history = context;
    const struct script *script = history->script;
    const struct sketch *workload =
        &history->workloads[VALUE_TEXT(pod, "metadata", "labels", "app")[0] - 'a'];
    int down = (int)strlen(workload->nodes) - count_ready(cluster, workload->name, NULL) + 1;
    expect(history, !workload->annotation, "a guarded pod went");
    if (object_is_ready(pod)) {
        expect(history, !script->max_unavailable || down <= script->max_unavailable,
               "a group fell below its floor");
        expect(history,
               workload->max_unavailable <= 0 || text_equal(workload->kind, "Custom") ||
                   down <= workload->max_unavailable,
               "a budget was broken");
    }
    expect(history, !marks_is_held(pod) || count_ready(cluster, workload->name, NULL) > 1,
           "a surge left a gap");
    seen.surged += marks_is_held(pod);
    check_memory(history, cluster, pod);
    int on_node = ++history->by_node[VALUE_TEXT(pod, "spec", "nodeName")[1] - '0'];
    expect(history, ++history->evicted <= script->total || !script->total, "the total limit was passed");
    expect(history, on_node <= script->per_node || !script->per_node, "a node's limit was passed");
}

static struct snapshot *draw_cluster(struct history *history, struct value_pool *pool) {
    static const char *const kinds[] = {"Deployment", "Deployment", "ReplicaSet", "StatefulSet", "Custom"};
    struct snapshot *snapshot = snapshot_new(pool);
    int nodes = roll(history, 2, 4);
    add_nodes(snapshot, nodes, 16);
    for (int i = 0, count = roll(history, 1, MOST_WORKLOADS); i < count; i++) {
        history->names[i][0] = (char)('a' + i);
        for (int at = roll(history, 1, MOST_REPLICAS); at-- > 0;)
            history->nodes[i][at] = (char)('0' + roll(history, 0, roll(history, 0, nodes - 1)));
        struct sketch *workload = &history->workloads[i];
        *workload = (struct sketch){
            .name = history->names[i], .nodes = history->nodes[i], .kind = kinds[roll(history, 0, 4)]};
        workload->annotation = roll(history, 0, 5) ? NULL : opt_out;
        workload->cores = roll(history, 0, 1);
        workload->max_unavailable = roll(history, -3, 2);
        add_workload(snapshot, *workload);
    }
    return snapshot;
}

static double draw_chance(struct history *history, double most) {
    return roll(history, 0, 2) ? 0 : most * roll(history, 1, 4) / 4;
}

static struct model *draw_model(struct history *history, const struct snapshot *snapshot) {
    struct model_settings settings = {
        .seed = history->seed, .now = NOON, .evicting = check_eviction, .context = history};
    settings.webhook = roll(history, 0, 7) ? "ebbtide" : NULL;
    settings.start_seconds = roll(history, 0, 30);
    settings.stop_seconds = roll(history, 0, 10);
    double *chances[] = {&settings.faults.lost_request, &settings.faults.lost_answer,
                         &settings.faults.throttled,    &settings.faults.conflict,
                         &settings.faults.never_starts, &settings.faults.failed_refresh};
    for (size_t i = 0; i < COUNT_OF(chances); i++)
        *chances[i] = draw_chance(history, 0.3);
    settings.faults.never_starts = roll(history, 0, 5) ? settings.faults.never_starts : 1;
    settings.faults.crashes = draw_chance(history, 0.5);
    settings.faults.death = draw_chance(history, 0.05);
    return model_new(snapshot, &settings);
}

/* A held pod that could not be put back may have been evicted by a request without an answer. */
static size_t count_failed(const struct plan *report) {
    size_t count = 0;
    LIST_EACH (move, &report->evictions)
        count += move->hold && move->outcome == OUTCOME_FAILED;
    return count;
}

/* A last run without faults evicts nothing, and only mends. */
static void check_mending(struct history *history) {
    struct error error = {0};
    model_settings(history->model)->faults = (struct model_faults){0};
    model_idle(history->model, MINUTE);
    struct plan report = run_on(history->model, idle_policy, &error);
    plan_free(&report);
    model_idle(history->model, MINUTE);
    const struct snapshot *truth = model_truth(history->model);
    expect(history, count_marked(truth) == 0, "a pod was left held or gated");
    struct value_list pods = snapshot_list(truth, "v1/Pod");
    size_t wanted = 0;
    for (size_t i = 0; i < MOST_WORKLOADS; i++)
        wanted += strlen(history->nodes[i]);
    expect(history, pods.count == wanted, "a pod was lost or leaked");
    free(pods.items);
}

static void check_report(const struct history *history, const struct plan *report) {
    expect(history, report->errors.count == 0, "a rule failed");
    expect(history,
           model_has_died(history->model) ||
               (size_t)history->evicted <= count_spent(report) + count_failed(report),
           "the report leaves out an eviction");
    for (size_t i = 0; i < report->evictions.count; i++) {
        const struct move *move = &report->evictions.items[i];
        expect(history, move->outcome != OUTCOME_NONE, "a move has no outcome");
        seen.steered += move->taints && move->helped > 0;
        seen.nominated += move->nominated && move->helped > 0;
        seen.undone += move->outcome == OUTCOME_UNDONE;
        seen.batched += move->promised && move_is_spent(move);
        seen.overdue += move->phase == MOVE_OVERDUE;
        seen.in_doubt += move->outcome == OUTCOME_FAILED && move_is_spent(move);
    }
    seen.evictions += (size_t)history->evicted;
}

static void play(uint64_t seed) {
    struct history history = {.seed = seed, .script = &scripts[seed % COUNT_OF(scripts)]};
    struct value_pool *pool = value_pool_new();
    struct snapshot *snapshot = draw_cluster(&history, pool);
    struct model *model = history.model = draw_model(&history, snapshot);
    history.world = model_connect(model);
    for (int run = 0; run < RUNS; run++) {
        history.evicted = 0;
        memset(history.by_node, 0, sizeof history.by_node);
        struct error error = {0};
        struct plan report = run_on(model, history.script->policy, &error);
        check_report(&history, &report);
        seen.deaths += model_has_died(model);
        expect(&history,
               model_has_died(model) || error.kind != ERROR_NONE || count_tainted(model_truth(model)) == 0,
               "a taint was left behind");
        plan_free(&report);
        model_idle(model, roll(&history, 0, 1) * roll(&history, 0, 10 * MINUTE));
    }
    struct state state = state_in(model);
    seen.opened += state.breaker.opened_at > 0;
    state_clear(&state);
    check_mending(&history);
    model_free(model);
    snapshot_free(snapshot);
    expect(&history, value_pool_size(pool) == 0, "values were never released");
    value_pool_free(pool);
}

static void every_history_keeps_every_invariant(void **state) {
    (void)state;
    struct value_pool *pool = value_pool_new();
    EACH_ROW (script, scripts)
        script->policy = compile_policy(pool, script->keys);
    idle_policy = compile_policy(pool, GUARDS "rules: [" OLD "]\nlimits: {total: 0}");
    char *end = NULL;
    const char *range = getenv("SEEDS");
    uint64_t first = range ? strtoull(range, &end, 10) : 1;
    uint64_t last = !range ? USUAL_SEEDS : *end ? strtoull(end + 1, NULL, 10) : first;
    for (uint64_t seed = first; seed <= last; seed++)
        play(seed);
    print_message("%zu evictions: %zu steered, %zu promised, %zu overdue, %zu in doubt; %zu deaths, %zu open "
                  "breakers\n",
                  seen.evictions, seen.steered, seen.batched, seen.overdue, seen.in_doubt, seen.deaths,
                  seen.opened);
    print_message("%zu surged, %zu undone, %zu nominated\n", seen.surged, seen.undone, seen.nominated);
    if (last - first + 1 >= USUAL_SEEDS)
        assert_true(seen.steered && seen.batched && seen.overdue && seen.in_doubt && seen.deaths &&
                    seen.opened && seen.surged && seen.undone && seen.nominated);
    value_pool_free(pool);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(every_history_keeps_every_invariant)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
