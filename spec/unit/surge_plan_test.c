/* What the planner tells a run about surges, and what it makes of those that are under way. */
#include "theatre.h"

#define SURGE "rules: [{use: pod-lifetime, with: {max_age: 1d}}]\nmethod: surge\n"

static void add_app(struct scene *scene, const char *name, int cores) {
    add_workload(scene->snapshot, (struct sketch){name, "0", .kind = "Deployment", .cores = cores});
}

static void spread_by_hash(struct scene *scene, const char *name) {
    struct value_pool *pool = scene->pool;
    const struct value *pod = snapshot_get(scene->snapshot, "v1/Pod", "shop", name);
    const struct value *constraints =
        json_build(pool, "[{'maxSkew':1,'topologyKey':'kubernetes.io/hostname','labelSelector':{},"
                         "'whenUnsatisfiable':'DoNotSchedule','matchLabelKeys':['pod-template-hash']}]");
    add_object(scene->snapshot, value_with(pool, pod, "spec",
                                           value_with(pool, value_get(pod, "spec"),
                                                      "topologySpreadConstraints", constraints)));
}

static void plan_for(struct scene *scene, const char *keys, bool webhook_is_dead) {
    struct map known = {0};
    struct value_list pods = snapshot_list(scene->snapshot, "v1/Pod");
    LIST_EACH (pod, &pods)
        *map_place(&known, VALUE_TEXT(*pod, "metadata", "uid")) = scene;
    struct move_list none = {0};
    struct plan_run so_far = {&none, &none, &known, .webhook_is_dead = webhook_is_dead};
    struct plan_input input = {scene->snapshot, compile_policy(scene->pool, keys), NOON, .run = &so_far,
                               .watchdog = own_watchdog()};
    plan_free(&scene->report);
    assert_accepted("the plan", plan_make(&input, &scene->report, &scene->error), &scene->error);
    map_clear(&known, NULL);
    free(pods.items);
}

static void a_surge_names_its_holder_and_drops_the_hash_only_for_a_spread(void **state) {
    struct scene *scene = *state;
    add_nodes(scene->snapshot, 2, 16);
    add_app(scene, "api", 1);
    add_app(scene, "web", 1);
    spread_by_hash(scene, "web-0");
    plan_for(scene, SURGE, false);
    assert_int_equal(scene->report.evictions.count, 2);
    const struct move *api = scene->report.evictions.items, *web = api + 1;
    assert_ptr_equal(api->holder, json_build(scene->report.pool,
                                             "{'apiVersion':'apps/v1','kind':'Deployment','name':'api',"
                                             "'uid':'deployment-api','controller':%b}",
                                             true));
    assert_false(api->drops_hash);
    assert_true(web->drops_hash);
}

static void room_for_one_more_pod_serves_each_in_turn(void **state) {
    struct scene *scene = *state;
    add_nodes(scene->snapshot, 1, 16);
    add_app(scene, "a", 4);
    add_app(scene, "b", 4);
    add_app(scene, "c", 4);
    run(scene, SURGE);
    assert_outcomes(scene, "a-0 evicted, b-0 evicted, c-0 evicted");
    LIST_EACH (move, &scene->report.evictions)
        assert_int_equal(move->method, METHOD_SURGE);
}

static void a_last_pod_waits_for_the_surges_of_its_group(void **state) {
    struct scene *scene = *state;
    add_nodes(scene->snapshot, 2, 16);
    add_app(scene, "leader", 1);
    add_app(scene, "member", 1);
    for (size_t i = 0; i < 2; i++) {
        const struct value *pod =
            snapshot_get(scene->snapshot, "v1/Pod", "shop", i ? "member-0" : "leader-0");
        const struct value *labels =
            json_build(scene->pool, "{'app':%s,'shard':'one'}", i ? "member" : "leader");
        add_object(scene->snapshot,
                   value_with(scene->pool, pod, "metadata",
                              value_with(scene->pool, value_get(pod, "metadata"), "labels", labels)));
    }
    run(scene, SURGE "pacing: {group_by: shard, last: app=leader}");
    assert_outcomes(scene, "member-0 evicted, leader-0 evicted");
    const struct move *moves = scene->report.evictions.items;
    assert_true(moves[1].sent_at >= moves[0].sent_at + scene->settings.start_seconds);
}

static void a_dead_webhook_holds_the_moves_that_need_it(void **state) {
    static const char pack[] = "rules: [{use: high-node-utilization, with: {thresholds: {cpu: 30}}}]\n"
                               "steer: exact\ndisable: [lone-replica]\n";
    struct scene *scene = *state;
    add_nodes(scene->snapshot, 2, 16);
    add_app(scene, "a", 2);
    add_workload(scene->snapshot, (struct sketch){"busy", "1", .cores = 8});
    plan_for(scene, pack, false);
    assert_int_equal(scene->report.evictions.count, 1);
    const struct move *move = scene->report.evictions.items;
    assert_true(move->exact && move->steered && !move->taints);
    plan_for(scene, pack, true);
    assert_int_equal(scene->report.evictions.count, 0);
    assert_hold(scene, 0, "a-0 landing: would return to n0; it needs the webhook *");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SCENE_TEST(a_surge_names_its_holder_and_drops_the_hash_only_for_a_spread),
        SCENE_TEST(room_for_one_more_pod_serves_each_in_turn),
        SCENE_TEST(a_last_pod_waits_for_the_surges_of_its_group),
        SCENE_TEST(a_dead_webhook_holds_the_moves_that_need_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
