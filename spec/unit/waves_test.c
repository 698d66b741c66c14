/* Moves side by side on the model, and whether a run does what its plan showed. */
#include "theatre.h"

#define PACK "rules: [{use: high-node-utilization, with: {thresholds: {cpu: 40}}}]\ndisable: [lone-replica]\n"

enum {
    SEEDS = 13
};

static unsigned draw(uint64_t *seed, unsigned below) {
    *seed = *seed * 6364136223846793005U + 1442695040888963407U;
    return (unsigned)(*seed >> 33) % below;
}

static void scatter(struct scene *scene, uint64_t seed) {
    int used[9] = {0};
    add_nodes(scene->snapshot, COUNT_OF(used), 16);
    for (char name[] = "a"; name[0] < 'm'; name[0]++) {
        char nodes[4] = "";
        int cores = 1 + (int)draw(&seed, 2);
        for (size_t i = 0, replicas = 1 + draw(&seed, 3); i < replicas; i++) {
            unsigned node = draw(&seed, COUNT_OF(used));
            while (used[node] + cores > 16)
                node = (node + 1) % COUNT_OF(used);
            used[node] += cores;
            nodes[i] = (char)('0' + node);
        }
        add_workload(scene->snapshot, (struct sketch){name, nodes, .cores = cores,
                                                      .kind = draw(&seed, 4) ? NULL : "StatefulSet"});
    }
}

static struct plan plan_of(struct scene *scene, const char *keys) {
    struct plan_input input = {scene->snapshot, compile_policy(scene->pool, keys), NOON,
                               .watchdog = own_watchdog()};
    struct plan plan = {0};
    assert_accepted("the plan", plan_make(&input, &plan, &scene->error), &scene->error);
    return plan;
}

static bool lists(const struct plan *plan, const struct move *move) {
    LIST_EACH (planned, &plan->evictions)
        if (text_equal(planned->uid, move->uid))
            return true;
    return false;
}

static void check_packing(const char *keys, bool exact) {
    size_t moves = 0;
    for (uint64_t seed = 1; seed <= SEEDS; seed++) {
        void *state = NULL;
        open_scene(&state);
        struct scene *scene = state;
        scene->settings.seed = seed;
        scene->settings.webhook = "ebbtide";
        scatter(scene, seed);
        struct plan plan = plan_of(scene, keys);
        run(scene, keys);
        moves += count_spent(&scene->report);
        LIST_EACH (move, &scene->report.evictions)
            assert_true(lists(&plan, move) && move->helped > 0);
        /* Among equal nodes the scheduler may choose one that was to be emptied, which then stays. */
        if (exact)
            assert_int_equal(count_spent(&scene->report), plan.evictions.count);
        plan_free(&plan);
        close_scene(&state);
    }
    assert_true(moves > SEEDS);
}

static void packing_by_taints_evicts_only_pods_that_its_plan_showed(void **state) {
    (void)state;
    check_packing(PACK "steer: true", false);
}

static void packing_by_gates_evicts_the_pods_that_its_plan_showed(void **state) {
    (void)state;
    check_packing(PACK "steer: exact", true);
}

static void add_idle_nodes(struct scene *scene, const char *first, const char *second) {
    add_nodes(scene->snapshot, 3, 16);
    add_workload(scene->snapshot, (struct sketch){"a", first, .cores = 1});
    add_workload(scene->snapshot, (struct sketch){"b", second, .cores = 1});
    add_workload(scene->snapshot, (struct sketch){"busy", "2", .cores = 8});
}

static void one_set_of_taints_steers_several_moves(void **state) {
    struct scene *scene = *state;
    add_idle_nodes(scene, "0", "1");
    run(scene, PACK "steer: true");
    assert_outcomes(scene, "a-0 evicted, b-0 evicted");
    const struct move *moves = scene->report.evictions.items;
    assert_int_equal(moves[1].wave, 1);
    assert_int_equal(value_count(moves[0].taints), 2);
    assert_ptr_equal(moves[0].taints, moves[1].taints);
    assert_int_equal(count_ready(model_truth(scene->model), NULL, "n0"), 0);
    assert_text("the landing", moves[1].landed, "n2");
    assert_int_equal(count_tainted(model_truth(scene->model)), 0);
}

static void a_move_does_not_wait_for_an_unrelated_pod_that_is_slow_to_stop(void **state) {
    struct scene *scene = *state;
    scene->settings.stop_seconds = 100;
    add_nodes(scene->snapshot, 8, 16);
    add_workload(scene->snapshot, (struct sketch){"busy", "7", .cores = 8});
    for (char name[] = "a", node[] = "0"; node[0] < '7'; name[0]++, node[0]++)
        add_workload(scene->snapshot, (struct sketch){name, node, .cores = 1});
    run(scene, PACK "steer: true");
    assert_int_equal(count_spent(&scene->report), 7);
    const struct move *moves = scene->report.evictions.items;
    assert_true(moves[6].wave > 1); /* since the breaker starts slowly */
    assert_true(moves[6].sent_at - moves[0].sent_at < 100);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SCENE_TEST(one_set_of_taints_steers_several_moves),
        SCENE_TEST(a_move_does_not_wait_for_an_unrelated_pod_that_is_slow_to_stop),
        cmocka_unit_test(packing_by_taints_evicts_only_pods_that_its_plan_showed),
        cmocka_unit_test(packing_by_gates_evicts_the_pods_that_its_plan_showed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
