/* What a run does on the model, story by story. */
#include "theatre.h"

#define OLD "rules: [{use: pod-lifetime, with: {max_age: 1d}}]\n"
#define PACK                                                                                                 \
    "rules: [{use: high-node-utilization, with: {thresholds: {cpu: 30}}}]\nsteer: true\ndisable: "           \
    "[lone-replica]\n"

static void each_pod_waits_for_the_replacement_of_the_one_before(void **state) {
    struct scene *scene = *state;
    add_nodes(scene->snapshot, 2, 16);
    add_workload(scene->snapshot, (struct sketch){"db", "010", .kind = "StatefulSet"});
    run(scene, OLD);
    assert_outcomes(scene, "db-0 evicted, db-1 evicted, db-2 evicted");
    const struct move *moves = scene->report.evictions.items;
    assert_in_range(moves[1].deadline - moves[0].deadline, 15, 17);
    assert_int_equal(moves[2].wave, 3);
    assert_non_null(moves[1].landed);
}

static void a_replacement_that_never_starts_holds_the_rest_and_is_named(void **state) {
    struct scene *scene = *state;
    scene->settings.faults.never_starts = 1;
    add_nodes(scene->snapshot, 2, 16);
    add_workload(scene->snapshot, (struct sketch){"web", "01", .cores = 1});
    run(scene, OLD);
    assert_outcomes(scene, "web-0 evicted");
    assert_hold(scene, 0, "web-1 pacing: the replacement web-m* was not Ready in time (5m)*");
    assert_int_equal(scene->error.kind, ERROR_NONE);
}

static void a_healthy_eviction_is_not_overdue_however_long_the_run_lasts(void **state) {
    struct scene *scene = *state;
    scene->settings.start_seconds = 200;
    add_nodes(scene->snapshot, 2, 16);
    add_workload(scene->snapshot, (struct sketch){"web", "0101", .max_unavailable = 1});
    run(scene, OLD);
    assert_int_equal(count_spent(&scene->report), 4);
    assert_int_equal(scene->report.evictions.items[0].phase, MOVE_DONE);
}

static void add_idle_node(struct scene *scene) {
    add_nodes(scene->snapshot, 2, 16);
    add_workload(scene->snapshot, (struct sketch){"a", "0", .cores = 2});
    add_workload(scene->snapshot, (struct sketch){"b", "0", .cores = 1});
    add_workload(scene->snapshot, (struct sketch){"busy", "1", .cores = 8});
}

static void a_node_is_emptied_by_steering_and_no_taint_stays(void **state) {
    struct scene *scene = *state;
    add_idle_node(scene);
    run(scene, PACK);
    assert_outcomes(scene, "a-0 evicted, b-0 evicted");
    model_idle(scene->model, MINUTE);
    assert_int_equal(count_ready(model_truth(scene->model), NULL, "n1"), 3);
    assert_int_equal(count_tainted(model_truth(scene->model)), 0);
}

static bool refuse_b(void *context, const struct value *pod) {
    (void)context;
    return value_is_text(VALUE_PATH(pod, "metadata", "name"), "b-0");
}

static void a_batch_does_not_begin_if_the_server_would_refuse_a_part(void **state) {
    struct scene *scene = *state;
    scene->settings.refuses = refuse_b;
    add_idle_node(scene);
    run(scene, PACK);
    assert_outcomes(scene, "b-0 refused");
    assert_hold(scene, 0, "a-0 proposer: *b-0 stays: this run has already tried to evict it*");
    assert_int_equal(count_ready(model_truth(scene->model), NULL, "n0"), 2);
}

/* This rule would not ask for the second move once the first is made. */
static void a_batch_that_has_begun_is_finished(void **state) {
    struct scene *scene = *state;
    char path[] = "/tmp/ebbtide-rule-XXXXXX.lua";
    FILE *out = fdopen(mkstemps(path, sizeof ".lua" - 1), "w");
    fputs(
        "return { balance = function(_, _, plan) local pods = plan:pods_on(plan.nodes[1])\n"
        "plan:attempt(function() return #pods == 2 and plan:move(pods[1]) and plan:move(pods[2]) end) end }",
        out);
    fclose(out);
    add_idle_node(scene);
    char *keys = text_format("rules: [{use: %s}]\nsteer: true\ndisable: [lone-replica]", path);
    run(scene, keys);
    unlink(path);
    free(keys);
    assert_outcomes(scene, "a-0 evicted, b-0 evicted");
}

static void a_move_that_does_not_help_is_not_made_again_by_the_next_run(void **state) {
    struct scene *scene = *state;
    scene->settings.scheduler.packs = true;
    add_nodes(scene->snapshot, 2, 16);
    add_workload(scene->snapshot, (struct sketch){"web", "0000", .kind = "Custom", .cores = 1});
    run(scene, "rules: [{use: duplicates}]");
    assert_outcomes(scene, "web-0 evicted");
    assert_int_equal(scene->report.evictions.items[0].helped, -1);
    assert_non_null(snapshot_get(model_truth(scene->model), "v1/ConfigMap", "ebbtide", "ebbtide-state"));
    model_idle(scene->model, MINUTE);
    run(scene, "rules: [{use: duplicates}]");
    assert_outcomes(scene, "");
    assert_hold(scene, 0, "* back-off: *landed on n0*");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SCENE_TEST(each_pod_waits_for_the_replacement_of_the_one_before),
        SCENE_TEST(a_replacement_that_never_starts_holds_the_rest_and_is_named),
        SCENE_TEST(a_healthy_eviction_is_not_overdue_however_long_the_run_lasts),
        SCENE_TEST(a_node_is_emptied_by_steering_and_no_taint_stays),
        SCENE_TEST(a_batch_does_not_begin_if_the_server_would_refuse_a_part),
        SCENE_TEST(a_batch_that_has_begun_is_finished),
        SCENE_TEST(a_move_that_does_not_help_is_not_made_again_by_the_next_run),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
