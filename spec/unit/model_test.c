/* The model cluster by itself: what its controllers, scheduler and kubelets do when no policy runs. */
#include "theatre.h"

static const char replica_sets[] = "apps/v1/ReplicaSet", stateful_sets[] = "apps/v1/StatefulSet";

static const struct value *get(const struct scene *scene, const char *kind, const char *name) {
    return snapshot_get(scene->model ? model_truth(scene->model) : scene->snapshot, kind,
                        text_equal(kind, "v1/Node") ? NULL : "shop", name);
}

/* Sets a member of a part of an object in the snapshot. */
static void set(struct scene *scene, const char *kind, const char *name, const char *part, const char *key,
                const char *json) {
    const struct value *object = get(scene, kind, name);
    add_object(scene->snapshot, value_with(scene->pool, object, part,
                                           value_with(scene->pool, value_get(object, part), key,
                                                      json_build(scene->pool, json))));
}

static void pass(struct scene *scene, double seconds) {
    scene->model = scene->model ? scene->model : model_new(scene->snapshot, &scene->settings);
    model_idle(scene->model, seconds);
}

static void note_result(void *context, const struct world_answer *answer) {
    *(enum world_result *)context = answer->result;
}

static enum world_result evict(struct scene *scene, const char *name) {
    pass(scene, 0);
    enum world_result result = WORLD_UNSENT;
    struct world *world = model_connect(scene->model);
    world->send(world,
                &(struct world_request){WORLD_EVICT, .namespace = "shop", .name = name,
                                        .uid = VALUE_TEXT(get(scene, "v1/Pod", name), "metadata", "uid"),
                                        .not_after = NOON + DAY, .grace_seconds = -1, .answered = note_result,
                                        .context = &result});
    world_drain(world);
    return result;
}

static int ready(const struct scene *scene, const char *app, const char *node) {
    return count_ready(model_truth(scene->model), app, node);
}

static int64_t counted(const struct scene *scene, const char *kind, const char *name, const char *key) {
    return value_integer(VALUE_PATH(get(scene, kind, name), "status", key), -1);
}

/* The one pod of the app that the model has made. */
static const struct value *newcomer(const struct scene *scene, const char *app) {
    struct value_list pods = snapshot_list(model_truth(scene->model), "v1/Pod");
    LIST_KEEP(&pods, value_is_text(VALUE_PATH(*item, "metadata", "labels", "app"), app) &&
                         object_created_at(*item) >= NOON - 1);
    assert_int_equal(pods.count, 1);
    const struct value *pod = pods.items[0];
    free(pods.items);
    return pod;
}

static void statuses_and_budgets_follow_an_eviction_and_its_replacement(void **state) {
    struct scene *scene = *state;
    add_nodes(scene->snapshot, 2, 4);
    add_workload(scene->snapshot, (struct sketch){"web", "001", .kind = "Deployment", .max_unavailable = 1});
    set(scene, "apps/v1/Deployment", "web", "status", "availableReplicas", "3");
    assert_int_equal(evict(scene, "web-0"), WORLD_ACCEPTED);
    assert_int_equal(evict(scene, "web-1"), WORLD_REFUSED);
    assert_int_equal(counted(scene, "apps/v1/Deployment", "web", "availableReplicas"), 2);
    pass(scene, MINUTE);
    assert_int_equal(counted(scene, "apps/v1/Deployment", "web", "availableReplicas"), 3);
    assert_int_equal(evict(scene, "web-1"), WORLD_ACCEPTED);
}

static void a_budget_keeps_the_count_that_its_controller_wanted(void **state) {
    struct scene *scene = *state;
    add_nodes(scene->snapshot, 2, 4);
    add_workload(scene->snapshot, (struct sketch){"kafka", "01", .kind = "Custom", .max_unavailable = 1});
    set(scene, BUDGET_KIND, "kafka", "status", "expectedPods", "3");
    set(scene, BUDGET_KIND, "kafka", "status", "desiredHealthy", "2");
    assert_int_equal(evict(scene, "kafka-0"), WORLD_REFUSED);
}

static void controllers_make_the_pods_that_they_lack_and_a_stateful_set_in_order(void **state) {
    struct scene *scene = *state;
    add_nodes(scene->snapshot, 2, 4);
    add_workload(scene->snapshot, (struct sketch){"web", .nodes = "0"});
    add_workload(scene->snapshot, (struct sketch){"db", "0", .kind = "StatefulSet"});
    set(scene, replica_sets, "web", "spec", "replicas", "3");
    set(scene, stateful_sets, "db", "spec", "replicas", "3");
    set(scene, stateful_sets, "db", "spec", "podManagementPolicy", "'OrderedReady'");
    set(scene, stateful_sets, "db", "spec", "volumeClaimTemplates", "[{'metadata':{'name':'data'}}]");
    pass(scene, 5);
    assert_non_null(get(scene, "v1/Pod", "db-1"));
    assert_null(get(scene, "v1/Pod", "db-2"));
    pass(scene, MINUTE);
    assert_int_equal(ready(scene, "web", NULL), 3);
    assert_int_equal(ready(scene, "db", NULL), 3);
    const struct value *volume = value_at(VALUE_PATH(get(scene, "v1/Pod", "db-2"), "spec", "volumes"), 0);
    assert_string_equal(VALUE_TEXT(volume, "persistentVolumeClaim", "claimName"), "data-db-2");
}

static void a_replacement_follows_the_template(void **state) {
    struct scene *scene = *state;
    add_nodes(scene->snapshot, 3, 4);
    add_workload(scene->snapshot, (struct sketch){"db", "0", .kind = "StatefulSet"});
    add_workload(scene->snapshot, (struct sketch){"ballast", "2", .cores = 2});
    set(scene, stateful_sets, "db", "spec", "template",
        "{'spec':{'nodeSelector':{'kubernetes.io/hostname':'n2'},"
        "'containers':[{'name':'main','resources':{'requests':{'cpu':'2'}}}]}}");
    evict(scene, "db-0");
    pass(scene, MINUTE);
    assert_int_equal(ready(scene, "db", "n2"), 1);
    const struct value *container = value_at(VALUE_PATH(newcomer(scene, "db"), "spec", "containers"), 0);
    assert_string_equal(VALUE_TEXT(container, "resources", "requests", "cpu"), "2");
}

static void a_full_quota_delays_the_replacement_until_the_grace_period_ends(void **state) {
    struct scene *scene = *state;
    scene->settings.stop_seconds = 0;
    add_nodes(scene->snapshot, 2, 4);
    add_workload(scene->snapshot, (struct sketch){"web", "01", .cores = 1});
    set(scene, "v1/Pod", "web-0", "spec", "terminationGracePeriodSeconds", "100");
    add_object(scene->snapshot,
               json_build(scene->pool,
                          "{'apiVersion':'v1','kind':'ResourceQuota','metadata':{'namespace':'shop',"
                          "'name':'q'},'status':{'hard':{'cpu':'2'},'used':{'cpu':'2'}}}"));
    evict(scene, "web-0");
    pass(scene, 90);
    assert_int_equal(ready(scene, "web", NULL), 1);
    assert_int_equal(value_count(VALUE_PATH(get(scene, replica_sets, "web"), "status", "conditions")), 1);
    pass(scene, 30);
    assert_int_equal(ready(scene, "web", NULL), 2);
    assert_int_equal(value_count(VALUE_PATH(get(scene, replica_sets, "web"), "status", "conditions")), 0);
    assert_string_equal(VALUE_TEXT(get(scene, "v1/ResourceQuota", "q"), "status", "used", "cpu"), "2");
}

static void a_job_fails_with_the_eviction_that_passes_its_limit(void **state) {
    struct scene *scene = *state;
    add_nodes(scene->snapshot, 2, 4);
    add_workload(scene->snapshot, (struct sketch){"sum", "01", .kind = "Job"});
    add_object(scene->snapshot,
               json_build(scene->pool, "{'apiVersion':'example.com/v1','kind':'Job','metadata':"
                                       "{'namespace':'shop','name':'sum'},'spec':{'backoffLimit':1}}"));
    evict(scene, "sum-0");
    pass(scene, MINUTE);
    assert_int_equal(ready(scene, "sum", NULL), 2);
    evict(scene, "sum-1");
    pass(scene, MINUTE);
    assert_int_equal(ready(scene, "sum", NULL), 1);
}

static void a_replacement_crashes_only_if_all_its_siblings_did(void **state) {
    struct scene *scene = *state;
    add_nodes(scene->snapshot, 2, 4);
    add_workload(scene->snapshot, (struct sketch){"broken", .nodes = "0"});
    add_workload(scene->snapshot, (struct sketch){"unlucky", .nodes = "01"});
    for (const char *const *name = (const char *const[]){"broken-0", "unlucky-0", NULL}; *name; name++) {
        set(scene, "v1/Pod", *name, "status", "conditions", "[{'type':'Ready','status':'False'}]");
        set(scene, "v1/Pod", *name, "status", "containerStatuses",
            "[{'name':'main','restartCount':99,'state':{'waiting':{'reason':'CrashLoopBackOff'}}}]");
    }
    evict(scene, "broken-0");
    evict(scene, "unlucky-0");
    pass(scene, HOUR + MINUTE);
    assert_int_equal(ready(scene, "broken", NULL), 0);
    assert_int_equal(ready(scene, "unlucky", NULL), 2);
    const struct value *status =
        value_at(VALUE_PATH(newcomer(scene, "broken"), "status", "containerStatuses"), 0);
    assert_int_equal(value_integer(value_get(status, "restartCount"), 0), 13);
}

static void a_replacement_takes_as_long_as_the_snapshots_pods_took(void **state) {
    struct scene *scene = *state;
    scene->settings.start_seconds = 0;
    add_nodes(scene->snapshot, 2, 4);
    add_workload(scene->snapshot, (struct sketch){"slow", .nodes = "0"});
    set(scene, "v1/Pod", "slow-0", "status", "startTime", "'2026-01-14T00:00:00Z'");
    set(scene, "v1/Pod", "slow-0", "status", "conditions",
        "[{'type':'Ready','status':'True','lastTransitionTime':'2026-01-14T00:02:00Z'}]");
    evict(scene, "slow-0");
    assert_int_equal((int)model_usual_start(scene->model), 120);
    pass(scene, 119);
    assert_int_equal(ready(scene, "slow", NULL), 0);
    pass(scene, 2);
    assert_int_equal(ready(scene, "slow", NULL), 1);
}

static void lift_the_fault(void *context, struct model *model) {
    (void)context;
    model_settings(model)->faults.never_starts = 0;
}

static void pods_that_waited_start_when_the_fault_is_lifted(void **state) {
    struct scene *scene = *state;
    scene->settings.faults.never_starts = 1;
    add_nodes(scene->snapshot, 2, 4);
    add_workload(scene->snapshot, (struct sketch){"web", .nodes = "0"});
    evict(scene, "web-0");
    model_at(scene->model, NOON + HOUR, lift_the_fault, NULL);
    pass(scene, HOUR);
    assert_int_equal(ready(scene, "web", NULL), 0);
    pass(scene, MINUTE);
    assert_int_equal(ready(scene, "web", NULL), 1);
}

static void a_lost_nodes_pods_are_replaced_after_five_minutes_but_a_stateful_sets_wait_for_it(void **state) {
    struct scene *scene = *state;
    add_nodes(scene->snapshot, 2, 4);
    add_workload(scene->snapshot, (struct sketch){"web", .nodes = "01"});
    add_workload(scene->snapshot, (struct sketch){"db", "01", .kind = "StatefulSet"});
    pass(scene, 1);
    assert_false(model_lose_node(scene->model, "n7"));
    assert_true(model_lose_node(scene->model, "n0"));
    pass(scene, 4 * MINUTE);
    assert_int_equal(ready(scene, NULL, NULL), 2);
    pass(scene, 2 * MINUTE);
    assert_int_equal(ready(scene, "web", "n1"), 2);
    assert_int_equal(ready(scene, "db", NULL), 1);
    assert_true(model_add_node(scene->model, "n0", "n0", NULL));
    pass(scene, MINUTE);
    assert_int_equal(ready(scene, "db", NULL), 2);
    assert_int_equal(snapshot_peek(model_truth(scene->model), "v1/Pod").count, 4);
}

static void an_added_node_gets_its_daemons_and_the_pods_that_waited(void **state) {
    struct scene *scene = *state;
    add_nodes(scene->snapshot, 1, 4);
    add_workload(scene->snapshot, (struct sketch){"agent", "0", .kind = "DaemonSet"});
    add_workload(scene->snapshot, (struct sketch){"big", "0", .cores = 3});
    set(scene, replica_sets, "big", "spec", "replicas", "2");
    pass(scene, MINUTE);
    assert_true(marks_is_unschedulable(newcomer(scene, "big")));
    assert_true(model_add_node(scene->model, "n0", "more", "b"));
    assert_false(model_add_node(scene->model, "n0", "more", NULL));
    pass(scene, MINUTE);
    assert_int_equal(ready(scene, NULL, "more"), 2);
    assert_string_equal(
        VALUE_TEXT(get(scene, "v1/Node", "more"), "metadata", "labels", "topology.kubernetes.io/zone"), "b");
}

static void pods_that_the_model_made_count_in_later_choices(void **state) {
    static const char *const rules[][2] = {
        {"affinity",
         "{'podAntiAffinity':{'requiredDuringSchedulingIgnoredDuringExecution':"
         "[{'topologyKey':'kubernetes.io/hostname','labelSelector':{'matchLabels':{'app':'web'}}}]}}"},
        {"topologySpreadConstraints",
         "[{'maxSkew':1,'whenUnsatisfiable':'DoNotSchedule','topologyKey':"
         "'kubernetes.io/hostname','labelSelector':{'matchLabels':{'app':'web'}}}]"}};
    struct scene *scene = *state;
    add_nodes(scene->snapshot, 4, 8);
    add_workload(scene->snapshot, (struct sketch){"ballast", "23", .cores = 7});
    for (size_t i = 0; i < COUNT_OF(rules); i++) {
        add_workload(scene->snapshot, (struct sketch){"web", "0", .cores = 1});
        set(scene, "v1/Pod", "web-0", "spec", rules[i][0], rules[i][1]);
        set(scene, replica_sets, "web", "spec", "replicas", "4");
        pass(scene, MINUTE);
        for (char node[] = "n0"; node[1] < '4'; node[1]++)
            assert_int_equal(ready(scene, "web", node), 1);
        model_free(scene->model);
        scene->model = NULL;
    }
}

static void a_placeholder_gives_way(void **state) {
    struct scene *scene = *state;
    add_nodes(scene->snapshot, 2, 4);
    add_workload(scene->snapshot, (struct sketch){"web", "0", .cores = 3});
    add_workload(scene->snapshot, (struct sketch){"spare", "1", .cores = 3});
    set(scene, "v1/Pod", "spare-0", "spec", "priority", "-10");
    set(scene, replica_sets, "web", "spec", "replicas", "2");
    pass(scene, MINUTE);
    assert_int_equal(ready(scene, "web", "n1"), 1);
    assert_true(marks_is_unschedulable(newcomer(scene, "spare")));
}

static void a_taint_follows_a_cordon(void **state) {
    struct scene *scene = *state;
    add_nodes(scene->snapshot, 1, 4);
    pass(scene, 1);
    for (int cordoned = 1; cordoned >= 0; cordoned--) {
        const struct value *node = get(scene, "v1/Node", "n0");
        model_put(scene->model, value_with(scene->pool, node, "spec",
                                           value_with(scene->pool, value_get(node, "spec"), "unschedulable",
                                                      value_new_boolean(scene->pool, cordoned))));
        pass(scene, 1);
        assert_int_equal(count_tainted(model_truth(scene->model)), cordoned);
    }
}

static void an_evicted_machine_migrates_to_another_node(void **state) {
    struct scene *scene = *state;
    add_nodes(scene->snapshot, 2, 8);
    add_workload(scene->snapshot, (struct sketch){"vm", "0", .kind = "VirtualMachineInstance", .cores = 1});
    add_workload(scene->snapshot, (struct sketch){"ballast", "1", .cores = 7});
    assert_int_equal(evict(scene, "vm-0"), WORLD_MIGRATING);
    assert_int_equal(ready(scene, "vm", "n0"), 1);
    pass(scene, MINUTE);
    assert_int_equal(ready(scene, "vm", "n1"), 1);
    assert_true(pod_has_finished(get(scene, "v1/Pod", "vm-0")));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SCENE_TEST(statuses_and_budgets_follow_an_eviction_and_its_replacement),
        SCENE_TEST(a_budget_keeps_the_count_that_its_controller_wanted),
        SCENE_TEST(controllers_make_the_pods_that_they_lack_and_a_stateful_set_in_order),
        SCENE_TEST(a_replacement_follows_the_template),
        SCENE_TEST(a_full_quota_delays_the_replacement_until_the_grace_period_ends),
        SCENE_TEST(a_job_fails_with_the_eviction_that_passes_its_limit),
        SCENE_TEST(a_replacement_crashes_only_if_all_its_siblings_did),
        SCENE_TEST(a_replacement_takes_as_long_as_the_snapshots_pods_took),
        SCENE_TEST(pods_that_waited_start_when_the_fault_is_lifted),
        SCENE_TEST(a_lost_nodes_pods_are_replaced_after_five_minutes_but_a_stateful_sets_wait_for_it),
        SCENE_TEST(an_added_node_gets_its_daemons_and_the_pods_that_waited),
        SCENE_TEST(pods_that_the_model_made_count_in_later_choices),
        SCENE_TEST(a_placeholder_gives_way),
        SCENE_TEST(a_taint_follows_a_cordon),
        SCENE_TEST(an_evicted_machine_migrates_to_another_node),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
