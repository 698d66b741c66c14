/* Surges and gates on the model. */
#include "theatre.h"

#define SURGE "rules: [{use: pod-lifetime, with: {max_age: 1d}}]\nmethod: surge\n"
#define PACK "rules: [{use: high-node-utilization, with: {thresholds: {cpu: 30}}}]\nsteer: exact\n"

static void keeps_its_count(void *context, const struct snapshot *cluster, const struct value *pod) {
    const char *app = VALUE_TEXT(pod, "metadata", "labels", "app");
    (void)context;
    const struct value *set = snapshot_get(cluster, "apps/v1/ReplicaSet", "shop", app);
    assert_true(count_ready(cluster, app, NULL) > value_integer(VALUE_PATH(set, "spec", "replicas"), 0));
}

static void add_web(struct scene *scene, const char *nodes) {
    scene->settings.evicting = keeps_its_count;
    add_nodes(scene->snapshot, 2, 16);
    add_workload(scene->snapshot,
                 (struct sketch){"web", nodes, .kind = "Deployment", .cores = 1, .max_unavailable = 1});
}

static void assert_as_it_was(struct scene *scene, int ready) {
    model_idle(scene->model, MINUTE);
    const struct snapshot *truth = model_truth(scene->model);
    const struct value *now = value_get(snapshot_get(truth, "v1/Pod", "shop", "web-0"), "metadata");
    assert_non_null(now);
    assert_ptr_equal(value_with(scene->pool, now, "resourceVersion", NULL),
                     value_get(snapshot_get(scene->snapshot, "v1/Pod", "shop", "web-0"), "metadata"));
    struct value_list pods = snapshot_list(truth, "v1/Pod");
    assert_int_equal(pods.count, ready);
    free(pods.items);
}

static void a_lone_replica_moves_with_no_moment_unserved(void **state) {
    struct scene *scene = *state;
    add_web(scene, "0");
    run(scene, SURGE);
    assert_outcomes(scene, "web-0 evicted");
    assert_int_equal(scene->report.evictions.items[0].method, METHOD_SURGE);
    model_idle(scene->model, MINUTE);
    assert_int_equal(count_ready(model_truth(scene->model), "web", NULL), 1);
    assert_int_equal(count_marked(model_truth(scene->model)), 0);
}

static void each_pod_waits_its_turn_in_max_surge(void **state) {
    struct scene *scene = *state;
    add_web(scene, "010");
    run(scene, SURGE);
    assert_outcomes(scene, "web-0 evicted, web-1 evicted, web-2 evicted");
    assert_true(scene->report.evictions.items[1].sent_at >= scene->report.evictions.items[0].sent_at + 10);
}

static void a_replacement_that_never_comes_is_undone_and_counts_for_the_breaker(void **state) {
    struct scene *scene = *state;
    scene->settings.faults.never_starts = 1;
    add_web(scene, "01");
    run(scene, SURGE);
    assert_outcomes(scene, "web-0 undone");
    assert_true(text_glob("its replacement was not available in time; it was on n?",
                          scene->report.evictions.items[0].detail));
    assert_hold(scene, 0, "web-1 back-off: a surge of Deployment web had to be undone; *");
    assert_as_it_was(scene, 2);
    struct state kept = state_in(scene->model);
    assert_int_equal(value_count(kept.breaker.failed), 1);
    assert_int_equal(kept.past.count + kept.moves.count, 0);
    state_clear(&kept);
}

static bool refuse_all(void *context, const struct value *pod) {
    (void)context, (void)pod;
    return true;
}

static void a_refused_eviction_puts_the_old_pod_back_and_not_the_new(void **state) {
    struct scene *scene = *state;
    scene->settings.refuses = refuse_all;
    add_web(scene, "0");
    run(scene, SURGE);
    assert_outcomes(scene, "web-0 undone");
    assert_as_it_was(scene, 1);
}

static void pause_and_refuse(struct scene *scene) {
    struct state state = state_in(scene->model);
    const struct value *object =
        snapshot_get(model_truth(scene->model), "v1/ConfigMap", "ebbtide", STATE_CONFIG_MAP);
    state.pause.since = NOON;
    model_put(scene->model,
              value_with(scene->pool, object, "data", state_write(&state, scene->pool, NULL, NOON)));
    state_clear(&state);
}

static bool pause_at_the_first_try(void *context, const struct value *pod) {
    (void)pod;
    pause_and_refuse(context);
    return true;
}

static void a_pause_puts_held_pods_back(void **state) {
    struct scene *scene = *state;
    scene->settings.refuses = pause_at_the_first_try;
    scene->settings.context = scene;
    add_web(scene, "0");
    run(scene, SURGE);
    assert_outcomes(scene, "web-0 undone");
    assert_string_equal(scene->report.evictions.items[0].detail, "evictions were paused");
    assert_as_it_was(scene, 1);
}

static void a_death_at_any_step_is_mended_by_the_next_run(void **state) {
    struct scene *scene = *state;
    size_t left_held = 0;
    scene->settings.webhook = "ebbtide";
    add_web(scene, "0");
    add_workload(scene->snapshot, (struct sketch){"busy", "1", .cores = 8});
    for (bool died = true; died; scene->settings.faults.death_at++) {
        scene->settings.faults.death_at += !scene->settings.faults.death_at;
        if (scene->model)
            model_free(scene->model);
        scene->model = NULL;
        run(scene, PACK "method: surge");
        died = model_has_died(scene->model);
        model_idle(scene->model, 35);
        left_held += count_marked(model_truth(scene->model)) > 0;
        assert_true(count_ready(model_truth(scene->model), "web", NULL) >= 1);
        run(scene, PACK "method: surge");
        model_idle(scene->model, MINUTE);
        assert_int_equal(count_marked(model_truth(scene->model)), 0);
        assert_int_equal(count_ready(model_truth(scene->model), "web", "n1"), 1);
        assert_int_equal(count_ready(model_truth(scene->model), "web", NULL), 1);
    }
    assert_true(left_held > 3);
}

static bool delete_the_replacement(void *context, const struct value *pod) {
    struct scene *scene = context;
    struct value_list pods = snapshot_list(model_truth(scene->model), "v1/Pod");
    const struct value *new = pods.items[pods.items[0] == pod];
    model_put(scene->model,
              value_with(scene->pool, new, "metadata",
                         value_with(scene->pool, value_get(new, "metadata"), "deletionTimestamp",
                                    value_new_string(scene->pool, "2026-01-15T12:00:11Z"))));
    free(pods.items);
    model_settings(scene->model)->refuses = NULL;
    return true;
}

static void the_old_pod_stays_if_its_replacement_is_deleted(void **state) {
    struct scene *scene = *state;
    scene->settings.refuses = delete_the_replacement;
    scene->settings.context = scene;
    add_web(scene, "0");
    run(scene, SURGE);
    assert_outcomes(scene, "web-0 undone");
    assert_string_equal(scene->report.evictions.items[0].detail, "its replacement was deleted");
}

static void add_idle_node(struct scene *scene) {
    add_nodes(scene->snapshot, 2, 16);
    add_workload(scene->snapshot, (struct sketch){"a", "0", .cores = 2});
    add_workload(scene->snapshot, (struct sketch){"b", "0", .kind = "StatefulSet", .cores = 1});
    add_workload(scene->snapshot, (struct sketch){"busy", "1", .cores = 8});
}

static void gates_steer_without_taints(void **state) {
    struct scene *scene = *state;
    scene->settings.webhook = "ebbtide";
    add_idle_node(scene);
    run(scene, PACK "disable: [lone-replica]");
    assert_outcomes(scene, "a-0 evicted, b-0 evicted");
    assert_null(scene->report.evictions.items[0].taints);
    model_idle(scene->model, MINUTE);
    assert_int_equal(count_ready(model_truth(scene->model), NULL, "n1"), 3);
}

static void a_webhook_that_is_not_called_costs_one_move(void **state) {
    struct scene *scene = *state;
    add_idle_node(scene);
    run(scene, PACK "disable: [lone-replica]");
    assert_int_equal(count_spent(&scene->report), 1);
    assert_int_equal(scene->report.evictions.items[0].helped, -1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SCENE_TEST(a_lone_replica_moves_with_no_moment_unserved),
        SCENE_TEST(each_pod_waits_its_turn_in_max_surge),
        SCENE_TEST(a_replacement_that_never_comes_is_undone_and_counts_for_the_breaker),
        SCENE_TEST(a_refused_eviction_puts_the_old_pod_back_and_not_the_new),
        SCENE_TEST(a_pause_puts_held_pods_back),
        SCENE_TEST(a_death_at_any_step_is_mended_by_the_next_run),
        SCENE_TEST(the_old_pod_stays_if_its_replacement_is_deleted),
        SCENE_TEST(gates_steer_without_taints),
        SCENE_TEST(a_webhook_that_is_not_called_costs_one_move),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
