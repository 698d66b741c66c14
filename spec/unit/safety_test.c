/* Bad days on the model, each run a new process. */
#include "theatre.h"

#define OLD "rules: [{use: pod-lifetime, with: {max_age: 1d}}]\n"

static void add_services(struct scene *scene, int count, const char *nodes) {
    add_nodes(scene->snapshot, 4, 64);
    for (int i = 0; i < count; i++) {
        char name[] = {(char)('a' + (i / 26)), (char)('a' + (i % 26)), 0};
        add_workload(scene->snapshot, (struct sketch){name, .nodes = nodes});
    }
}

static size_t evictions_of(struct scene *scene, const char *keys) {
    run(scene, keys);
    assert_accepted("the run", scene->error.kind == ERROR_NONE, &scene->error);
    return count_spent(&scene->report);
}

static bool is_open(const struct scene *scene) {
    struct state state = state_in(scene->model);
    bool open = state.breaker.opened_at > 0;
    state_clear(&state);
    return open;
}

static void start_pod_of(struct scene *scene, const char *app) {
    struct value_list pods = snapshot_list(model_truth(scene->model), "v1/Pod");
    LIST_EACH (pod, &pods)
        if (value_is_text(VALUE_PATH(*pod, "metadata", "labels", "app"), app))
            model_put(scene->model,
                      value_with(
                          scene->pool, *pod, "status",
                          json_build(scene->pool,
                                     "{'phase':'Running','conditions':[{'type':'Ready','status':'True'}]}")));
    free(pods.items);
}

static void open_the_breaker(struct scene *scene) {
    scene->settings.faults.never_starts = 1;
    add_services(scene, 20, "0");
    assert_int_equal(evictions_of(scene, OLD), 3);
    assert_true(is_open(scene));
    assert_hold(scene, 0,
                "* breaker: the breaker is open, since no replacement started for ReplicaSet shop/aa, *30m*");
    assert_int_equal(evictions_of(scene, OLD), 0);
}

static void the_breaker_closes_when_a_workload_recovers(void **state) {
    struct scene *scene = *state;
    open_the_breaker(scene);
    model_settings(scene->model)->faults.never_starts = 0;
    start_pod_of(scene, "ab");
    assert_int_equal(evictions_of(scene, OLD), 17);
    assert_false(is_open(scene));
}

static void one_probe_is_tried_until_one_succeeds(void **state) {
    struct scene *scene = *state;
    open_the_breaker(scene);
    model_idle(scene->model, 30 * MINUTE);
    assert_int_equal(evictions_of(scene, OLD), 1);
    model_idle(scene->model, 50 * MINUTE);
    assert_int_equal(evictions_of(scene, OLD), 0);
    model_settings(scene->model)->faults.never_starts = 0;
    model_idle(scene->model, 10 * MINUTE);
    assert_int_equal(evictions_of(scene, OLD), 16);
}

static void scale(struct scene *scene, const char *name, int replicas) {
    const struct value *set = snapshot_get(model_truth(scene->model), "apps/v1/ReplicaSet", "shop", name);
    model_put(scene->model, value_with(scene->pool, set, "spec",
                                       value_with(scene->pool, value_get(set, "spec"), "replicas",
                                                  value_new_number(scene->pool, replicas))));
}

static void a_scale_down_is_no_recovery(void **state) {
    struct scene *scene = *state;
    scene->settings.faults.never_starts = 1;
    add_services(scene, 9, "012");
    assert_int_equal(evictions_of(scene, OLD), 3);
    scale(scene, "aa", 2);
    assert_int_equal(evictions_of(scene, OLD), 0);
    assert_true(is_open(scene));
}

static void a_policy_that_only_empties_nodes_probes_too(void **state) {
    struct scene *scene = *state;
    add_workload(scene->snapshot,
                 (struct sketch){"busy", "1", .annotation = "karpenter.sh/do-not-disrupt", .cores = 40});
    open_the_breaker(scene);
    model_settings(scene->model)->faults.never_starts = 0;
    model_idle(scene->model, HOUR);
    assert_true(
        evictions_of(scene,
                     "rules: [{use: high-node-utilization, with: {thresholds: {cpu: 30}}}]\nsteer: true\n"
                     "disable: [lone-replica, unhealthy-cluster]") > 1);
    assert_false(is_open(scene));
}

static void an_unready_pod_is_missed_where_no_controller_counts(void **state) {
    struct scene *scene = *state;
    add_nodes(scene->snapshot, 3, 16);
    add_workload(scene->snapshot, (struct sketch){"kafka", "012", .kind = "Custom"});
    const struct value *sick = snapshot_get(scene->snapshot, "v1/Pod", "shop", "kafka-0");
    add_object(scene->snapshot,
               value_with(scene->pool, sick, "status", json_build(scene->pool, "{'phase':'Running'}")));
    assert_int_equal(evictions_of(scene, OLD "limits: {total: 1}"), 1);
    struct state kept = state_in(scene->model);
    assert_int_equal(kept.moves.count, 1);
    assert_int_equal(kept.moves.items[0].baseline.sound, 3);
    assert_int_equal(kept.moves.items[0].group.down, 1);
    state_clear(&kept);
}

static void an_eviction_that_was_lost_is_made_again_after_a_minute(void **state) {
    struct scene *scene = *state;
    scene->settings.faults.lost_request = 0.5;
    add_services(scene, 1, "0");
    for (scene->settings.seed = 1;
         scene->report.evictions.count == 0 || count_ready(model_truth(scene->model), NULL, NULL) == 0 ||
         !count_spent(&scene->report);
         scene->settings.seed++) {
        if (scene->model)
            model_free(scene->model);
        scene->model = NULL;
        run(scene, OLD);
    }
    assert_outcomes(scene, "aa-0 failed");
    model_settings(scene->model)->faults.lost_request = 0;
    assert_int_equal(evictions_of(scene, OLD), 0);
    model_idle(scene->model, MINUTE);
    assert_int_equal(evictions_of(scene, OLD), 1);
}

static void without_the_breaker_all_go(void **state) {
    struct scene *scene = *state;
    scene->settings.faults.never_starts = 1;
    add_services(scene, 20, "0");
    assert_int_equal(evictions_of(scene, OLD "breaker: false"), 20);
    model_idle(scene->model, HOUR);
    evictions_of(scene, OLD "breaker: false");
    assert_false(is_open(scene));
}

static void slow_start_grows_and_changes_no_wave_number(void **state) {
    struct scene *scene = *state;
    scene->settings.start_seconds = 100;
    add_services(scene, 40, "0");
    assert_int_equal(evictions_of(scene, OLD), 40);
    size_t by_round[5] = {0};
    LIST_EACH (move, &scene->report.evictions) {
        by_round[(size_t)(move->sent_at - NOON) / 100]++;
        assert_int_equal(move->wave, 1);
    }
    assert_memory_equal(by_round, ((size_t[]){3, 9, 27, 1, 0}), sizeof by_round);
}

struct extents {
    int of[PLAN_CUT_SHORT + 1];
    enum plan_extent last;
    struct world *stopped_by_a_cut; /* or NULL */
};

static void count_extent(void *context, const struct plan *plan) {
    struct extents *extents = context;
    extents->of[extents->last = plan->extent]++;
    assert_true(plan->extent == PLAN_WHOLE || plan->held.count == 0);
    if (plan->extent == PLAN_CUT_SHORT && extents->stopped_by_a_cut)
        extents->stopped_by_a_cut->stopped = true;
}

static struct extents extents_of(struct scene *scene, const char *keys, bool stops) {
    scene->model = model_new(scene->snapshot, &scene->settings);
    struct extents extents = {.stopped_by_a_cut = stops ? model_world(scene->model) : NULL};
    scene->report = run_before((struct executor_audience){.planned = count_extent, .context = &extents},
                               scene->model, compile_policy(scene->pool, keys), &scene->error);
    return extents;
}

static void only_the_first_and_the_last_plan_of_a_run_have_holds(void **state) {
    struct scene *scene = *state;
    add_services(scene, 30, "0");
    struct extents extents = extents_of(scene, OLD "limits: {total: 20}", false);
    assert_int_equal(count_spent(&scene->report), 20);
    assert_int_equal(extents.of[PLAN_WHOLE], 2);
    assert_true(extents.of[PLAN_ABRIDGED] > 0);
    assert_int_equal(extents.last, PLAN_WHOLE);
    assert_int_equal(scene->report.held.count, 10);
    assert_hold(scene, 0, "au-0 limits: the policy's limit of 20 in all is reached*");
}

static void plans_that_are_cut_short_leave_no_pod_out(void **state) {
    struct scene *scene = *state;
    add_services(scene, 30, "01");
    struct extents extents = extents_of(scene, OLD "breaker: {max_waiting: 3}", false);
    assert_true(extents.of[PLAN_CUT_SHORT] > 0);
    assert_int_equal(extents.last, PLAN_WHOLE);
    assert_int_equal(count_spent(&scene->report), 60);
}

static void a_run_that_is_stopped_between_whole_plans_reports_every_pod_once(void **state) {
    struct scene *scene = *state;
    add_services(scene, 30, "0");
    struct extents extents = extents_of(scene, OLD "breaker: {max_waiting: 3}\nlimits: {total: 25}", true);
    assert_int_equal(extents.last, PLAN_CUT_SHORT);
    assert_int_equal(count_spent(&scene->report), 3);
    assert_int_equal(scene->report.evictions.count, 25);
    assert_string_equal(scene->report.evictions.items[24].name, "ay-0");
    assert_int_equal(scene->report.evictions.items[24].outcome, OUTCOME_NOT_TRIED);
    assert_int_equal(scene->report.held.count, 5);
}

static void one_broken_workload_stops_no_other(void **state) {
    struct scene *scene = *state;
    scene->settings.faults.never_starts = 1;
    add_services(scene, 6, "0123");
    const char *keys = OLD "pacing: false\nlimits: {total: 1}";
    assert_int_equal(evictions_of(scene, keys), 1);
    model_idle(scene->model, 10 * MINUTE);
    model_settings(scene->model)->faults.never_starts = 1e-9; /* at 0, the one that waits would start too */
    assert_int_equal(evictions_of(scene, OLD "pacing: false"), 20);
    assert_hold(scene, 0,
                "aa-1 breaker: ReplicaSet aa loses no serving pod until it is whole again: aa-0 was evicted, "
                "and its replacement aa-m* was not Ready within 5m");
}

static void replacements_that_crash_later_open_the_breaker(void **state) {
    struct scene *scene = *state;
    scene->settings.faults.crashes = 1;
    add_services(scene, 10, "0");
    assert_int_equal(evictions_of(scene, OLD "limits: {total: 3}"), 3);
    model_idle(scene->model, MINUTE);
    assert_int_equal(evictions_of(scene, OLD "limits: {total: 0}"), 0);
    assert_false(is_open(scene));
    model_idle(scene->model, 5 * MINUTE);
    assert_int_equal(evictions_of(scene, OLD), 0);
    assert_true(is_open(scene));
}

static void a_workload_that_starts_slowly_gets_twice_its_time(void **state) {
    struct scene *scene = *state;
    scene->settings.start_seconds = 400;
    add_services(scene, 1, "012");
    for (int i = 0; i < 2; i++) {
        assert_int_equal(evictions_of(scene, OLD), 1);
        struct state kept = state_in(scene->model);
        assert_int_equal(kept.moves.items[kept.moves.count - 1].phase, i == 0 ? MOVE_OVERDUE : MOVE_PLACED);
        state_clear(&kept);
        model_idle(scene->model, 2 * MINUTE);
    }
}

static void the_time_that_an_old_pod_takes_to_stop_does_not_make_its_replacement_overdue(void **state) {
    struct scene *scene = *state;
    scene->settings.stop_seconds = 500;
    add_nodes(scene->snapshot, 2, 16);
    for (char name[] = "a"; name[0] <= 'c'; name[0]++)
        add_workload(scene->snapshot, (struct sketch){name, "01", .kind = "StatefulSet"});
    assert_int_equal(evictions_of(scene, OLD "grace_period: 10m"), 3);
    assert_hold(scene, 0, "a-? pacing: the replacement of a-? was not Ready in time (5m)*");
    struct state kept = state_in(scene->model);
    assert_int_equal(kept.moves.count, 3);
    LIST_EACH (move, &kept.moves)
        assert_int_equal(move->phase, MOVE_EVICTED);
    assert_null(kept.breaker.failed);
    state_clear(&kept);
    assert_int_equal(evictions_of(scene, OLD "grace_period: 10m"), 0);
    assert_false(is_open(scene));
    model_idle(scene->model, 5 * MINUTE);
    assert_int_equal(evictions_of(scene, OLD "grace_period: 10m"), 3);
}

static void the_next_pod_waits_for_min_ready_seconds_across_runs(void **state) {
    struct scene *scene = *state;
    add_nodes(scene->snapshot, 2, 16);
    add_workload(scene->snapshot, (struct sketch){"web", "010", .min_ready = 120});
    assert_int_equal(evictions_of(scene, OLD "pacing: {timeout: 30s}"), 1);
    assert_int_equal(evictions_of(scene, OLD "pacing: {timeout: 30s}"), 0);
    assert_hold(scene, 0, "web-1 pacing: *1 of them is Ready, but not yet for minReadySeconds");
    assert_int_equal(evictions_of(scene, OLD), 2);
    assert_in_range(scene->report.evictions.items[0].sent_at, NOON + 130, NOON + 134);
    assert_in_range(scene->report.evictions.items[1].sent_at, NOON + 260, NOON + 268);
}

static void a_controller_that_states_no_count_is_whole_by_our_own_for_a_day(void **state) {
    struct scene *scene = *state;
    scene->settings.faults.never_starts = 1;
    scene->settings.stop_seconds = 2 * DAY;
    add_nodes(scene->snapshot, 3, 16);
    add_workload(scene->snapshot, (struct sketch){"kafka", "012", .kind = "Custom"});
    const char *keys = OLD "pacing: {max_unavailable: 2}\nlimits: {total: 1}";
    assert_int_equal(evictions_of(scene, keys), 1);
    model_idle(scene->model, HOUR);
    assert_int_equal(evictions_of(scene, keys), 0);
    model_idle(scene->model, DAY + MINUTE);
    assert_int_equal(evictions_of(scene, keys), 1);
}

static void a_pod_keeps_the_only_room_that_it_has(void **state) {
    struct scene *scene = *state;
    add_nodes(scene->snapshot, 1, 8);
    add_object(
        scene->snapshot,
        json_build(scene->pool,
                   "{'apiVersion':'v1','kind':'Node','metadata':{'name':'n1'},'status':{'allocatable':{'cpu':"
                   "4,'memory':'64Gi','pods':110},'conditions':[{'type':'Ready','status':'True'}]}}"));
    add_workload(scene->snapshot, (struct sketch){"db", "0", .kind = "StatefulSet", .cores = 6});
    add_workload(scene->snapshot, (struct sketch){"web", "1", .cores = 3});
    run(scene, OLD);
    assert_outcomes(scene, "web-0 evicted, db-0 evicted");
    model_idle(scene->model, MINUTE);
    assert_int_equal(count_ready(model_truth(scene->model), NULL, NULL), 2);
}

static void windows_count_across_runs_and_say_when_they_end(void **state) {
    struct scene *scene = *state;
    add_services(scene, 6, "01");
    const char *keys =
        OLD "limits: {total: 2, windows: [{max: 3, within: 1h}, {max: 1, within: 6h, per: workload}]}";
    assert_int_equal(evictions_of(scene, keys), 2);
    assert_int_equal(evictions_of(scene, keys), 1);
    model_idle(scene->model, 20);
    assert_int_equal(evictions_of(scene, keys), 0);
    assert_hold(scene, 0,
                "aa-1 limits: the policy's limit of 1 within 6h for ReplicaSet aa is reached "
                "(limits.windows); it has room again in 5h59m");
    assert_hold(scene, 3, "ad-0 limits: the policy's limit of 3 within 1h is reached*in 59m*");
    assert_in_range(scene->report.held.items[3].until, NOON + HOUR, NOON + HOUR + 5);
    model_idle(scene->model, HOUR + 10);
    run(scene, keys);
    assert_outcomes(scene, "ad-0 evicted, ae-0 evicted");
}

static void set_pause(void *context, struct state *state) {
    state->pause = (struct pause){NOON, .until = NOON + HOUR, .by = context};
}

static void pause_at_once(void *context, const struct snapshot *cluster, const struct value *pod) {
    struct scene *scene = context;
    (void)pod;
    struct state state = state_in(scene->model);
    const struct value *object = snapshot_get(cluster, "v1/ConfigMap", "ebbtide", STATE_CONFIG_MAP);
    set_pause("admin", &state);
    model_put(scene->model,
              value_with(scene->pool, object, "data", state_write(&state, scene->pool, NULL, NOON)));
    state_clear(&state);
    model_settings(scene->model)->evicting = NULL;
}

static void a_pause_holds_within_two_seconds_and_ends_by_itself(void **state) {
    struct scene *scene = *state;
    scene->settings.evicting = pause_at_once;
    scene->settings.context = scene;
    add_services(scene, 60, "0");
    size_t evicted = evictions_of(scene, OLD "breaker: false");
    assert_in_range(evicted, 1, 11);
    assert_hold(scene, 0, "* pause: paused by admin; it ends in 59m*");
    model_idle(scene->model, HOUR);
    assert_int_equal(evictions_of(scene, OLD "breaker: false"), 60 - evicted);
}

static void label_b_to_stay(void *context, const struct snapshot *cluster, const struct value *pod) {
    struct scene *scene = context;
    (void)pod;
    const struct value *other = snapshot_get(cluster, "v1/Pod", "shop", "ab-0");
    model_put(scene->model,
              value_with(scene->pool, other, "metadata",
                         value_with(scene->pool, value_get(other, "metadata"), "annotations",
                                    json_build(scene->pool, "{'karpenter.sh/do-not-disrupt':'true'}"))));
}

static void a_pod_that_is_told_to_stay_after_the_plan_stays(void **state) {
    struct scene *scene = *state;
    scene->settings.evicting = label_b_to_stay;
    scene->settings.context = scene;
    add_services(scene, 2, "0");
    run(scene, OLD);
    assert_outcomes(scene, "aa-0 evicted");
    assert_hold(scene, 0, "ab-0 *do-not-disrupt*");
}

/* Each entry is a rule of its own: `condition` is Lua about `pod`. */
static char *policy_of(char **files, const char *const *conditions) {
    char *entries = NULL;
    for (size_t i = 0; conditions[i]; i++) {
        files[i] = text_format("/tmp/ebbtide-%d-%zu.lua", getpid(), i);
        FILE *out = fopen(files[i], "w");
        fprintf(out, "return { evict = function(pod) return %s end }", conditions[i]);
        fclose(out);
        text_add_item(&entries, "{use: %s, name: rule-%zu}", files[i], i);
    }
    char *keys = text_format("rules: [%s]", entries);
    free(entries);
    return keys;
}

static void a_rule_that_wants_every_replacement_gone_is_backed_off(void **state) {
    struct scene *scene = *state;
    char *file = NULL, *keys = policy_of(&file, (const char *[]){"true", NULL});
    add_services(scene, 1, "01");
    size_t evicted = 0;
    for (int minutes = 0; minutes < 24 * 60; minutes += 20) {
        evicted += evictions_of(scene, keys);
        if (minutes == 20)
            assert_hold(
                scene, 0,
                "* back-off: rule-0 evicted a pod of ReplicaSet aa and wants its replacement gone too; *1h");
        model_idle(scene->model, 20 * MINUTE);
    }
    assert_in_range(evicted, 8, 10);
    remove_file(file);
    free(keys);
}

static void renewal_by_age_is_no_loop(void **state) {
    struct scene *scene = *state;
    add_services(scene, 1, "0");
    for (int i = 0; i < 8; i++) {
        assert_int_equal(evictions_of(scene, "rules: [{use: pod-lifetime, with: {max_age: 10m}}]"), 1);
        model_idle(scene->model, 11 * MINUTE);
    }
}

static void set_node(struct scene *scene, const char *name, const char *spec) {
    const struct value *node = snapshot_get(model_truth(scene->model), "v1/Node", NULL, name);
    model_put(scene->model, value_with(scene->pool, node, "spec", json_build(scene->pool, spec)));
}

static void draining_node_after_node_is_no_loop(void **state) {
    struct scene *scene = *state;
    add_nodes(scene->snapshot, 2, 16);
    add_workload(scene->snapshot, (struct sketch){"web", .nodes = "0"});
    scene->model = model_new(scene->snapshot, &scene->settings);
    for (int i = 0; i < 5; i++) {
        set_node(scene, i % 2 ? "n1" : "n0", "{'taints':[{'key':'maintenance','effect':'NoSchedule'}]}");
        set_node(scene, i % 2 ? "n0" : "n1", "{}");
        assert_int_equal(evictions_of(scene, "rules: [{use: node-taints}]\ndisable: [lone-replica]"), 1);
        model_idle(scene->model, MINUTE);
    }
}

static void two_entries_that_undo_each_other_are_named(void **state) {
    struct scene *scene = *state;
    char *files[2],
        *keys = policy_of(files, (const char *[]){"pod.node.name == 'n0'", "pod.node.name == 'n1'", NULL});
    add_nodes(scene->snapshot, 2, 16);
    add_workload(scene->snapshot, (struct sketch){"web", "0", .cores = 4});
    for (int i = 0; i < 3; i++) {
        assert_int_equal(evictions_of(scene, keys), i < 2);
        model_idle(scene->model, 2 * HOUR);
    }
    assert_hold(scene, 0, "* back-off: rule-0 and rule-1 move ReplicaSet web back and forth; *");
    remove_file(files[0]);
    remove_file(files[1]);
    free(keys);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SCENE_TEST(the_breaker_closes_when_a_workload_recovers),
        SCENE_TEST(one_probe_is_tried_until_one_succeeds),
        SCENE_TEST(a_scale_down_is_no_recovery),
        SCENE_TEST(a_policy_that_only_empties_nodes_probes_too),
        SCENE_TEST(an_unready_pod_is_missed_where_no_controller_counts),
        SCENE_TEST(an_eviction_that_was_lost_is_made_again_after_a_minute),
        SCENE_TEST(without_the_breaker_all_go),
        SCENE_TEST(slow_start_grows_and_changes_no_wave_number),
        SCENE_TEST(only_the_first_and_the_last_plan_of_a_run_have_holds),
        SCENE_TEST(plans_that_are_cut_short_leave_no_pod_out),
        SCENE_TEST(a_run_that_is_stopped_between_whole_plans_reports_every_pod_once),
        SCENE_TEST(one_broken_workload_stops_no_other),
        SCENE_TEST(replacements_that_crash_later_open_the_breaker),
        SCENE_TEST(a_workload_that_starts_slowly_gets_twice_its_time),
        SCENE_TEST(the_time_that_an_old_pod_takes_to_stop_does_not_make_its_replacement_overdue),
        SCENE_TEST(the_next_pod_waits_for_min_ready_seconds_across_runs),
        SCENE_TEST(a_controller_that_states_no_count_is_whole_by_our_own_for_a_day),
        SCENE_TEST(a_pod_keeps_the_only_room_that_it_has),
        SCENE_TEST(windows_count_across_runs_and_say_when_they_end),
        SCENE_TEST(a_pause_holds_within_two_seconds_and_ends_by_itself),
        SCENE_TEST(a_pod_that_is_told_to_stay_after_the_plan_stays),
        SCENE_TEST(a_rule_that_wants_every_replacement_gone_is_backed_off),
        SCENE_TEST(renewal_by_age_is_no_loop),
        SCENE_TEST(draining_node_after_node_is_no_loop),
        SCENE_TEST(two_entries_that_undo_each_other_are_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
