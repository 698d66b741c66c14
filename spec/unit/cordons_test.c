/* Cordons, and their lifting, on the model. */
#include "theatre.h"

#include "moves/lookout.h"

#include <math.h>

#define CONSOLIDATE "rules: [{use: consolidate}]\nmethod: surge\n"
#define IDLE "rules: [{use: pod-lifetime, with: {max_age: 30d}}]\n"

static const struct value *node_of(const struct scene *scene, const char *name) {
    return snapshot_get(scene->model ? model_truth(scene->model) : scene->snapshot, "v1/Node", NULL, name);
}

/* Sets a member of the node's `part` to JSON with single quotes, before the model exists or in it. */
static void change_node(struct scene *scene, const char *name, const char *part, const char *key,
                        const char *json) {
    const struct value *node = node_of(scene, name);
    node = value_with(scene->pool, node, part,
                      value_with(scene->pool, value_get(node, part), key, json_build(scene->pool, json)));
    if (scene->model)
        model_put(scene->model, node);
    else
        add_object(scene->snapshot, node);
}

static void hold_node(struct scene *scene, const char *name) {
    change_node(scene, name, "spec", "unschedulable", "true");
    change_node(scene, name, "metadata", "annotations", "{'" MARK_CORDONED_BY "':'consolidate'}");
}

/* Without a node, and so Pending. */
static void put_pod(struct scene *scene, const char *name, int cores, const char *more_spec) {
    const struct value *containers =
        json_build(scene->pool, "[{'name':'main','resources':{'requests':{'cpu':%d}}}]", cores);
    const struct value *pod =
        json_build(scene->pool,
                   "{'apiVersion':'v1','kind':'Pod','metadata':{'namespace':'shop','name':%s,'uid':%s,"
                   "'creationTimestamp':%s},'spec':%v,'status':{'phase':'Pending'}}",
                   name, name, timestamp_format(NOON - MINUTE).text,
                   value_with(scene->pool, json_build(scene->pool, more_spec), "containers", containers));
    if (scene->model)
        model_put(scene->model, pod);
    else
        add_object(scene->snapshot, pod);
}

/* Such as "cordon n0 cordoned, uncordon n0 uncordoned". */
static void assert_edits(const struct scene *scene, const char *pattern) {
    char *found = NULL;
    LIST_EACH (row, &scene->report.cordons)
        text_add_item(&found, "cordon %s %s", value_get_text(*row, "node"), value_get_text(*row, "outcome"));
    LIST_EACH (row, &scene->report.uncordons)
        text_add_item(&found, "uncordon %s %s", value_get_text(*row, "node"),
                      value_get_text(*row, "outcome"));
    if (!text_glob(pattern, found ? found : ""))
        assert_text("the edits", found ? found : "", pattern);
    free(found);
}

/* A letter for each node: open, ours, another's, or open since our cordon was lifted. */
static void assert_nodes(const struct scene *scene, const char *expected) {
    char found[11] = "";
    for (size_t i = 0; expected[i]; i++) {
        const struct value *node = node_of(scene, (char[]){'n', (char)('0' + i), 0});
        const struct value *annotations = VALUE_PATH(node, "metadata", "annotations");
        bool marked = value_get(annotations, MARK_CORDONED_BY);
        found[i] = (char)(value_is_true(VALUE_PATH(node, "spec", "unschedulable")) ? (marked ? 'C' : 'A')
                          : marked                                                 ? '?'
                          : value_get(annotations, MARK_UNCORDONED_AT)             ? 'u'
                                                                                   : '.');
    }
    assert_text("the nodes", found, expected);
}

/* n0 and n1 can be spared. */
static void add_slack(struct scene *scene) {
    scene->settings.context = scene;
    add_nodes(scene->snapshot, 3, 16);
    add_workload(scene->snapshot, (struct sketch){"a", "0", .kind = "Deployment", .cores = 1});
    add_workload(scene->snapshot, (struct sketch){"b", "1", .kind = "Deployment", .cores = 1});
    add_workload(scene->snapshot, (struct sketch){"c", "222", .kind = "Deployment", .cores = 2});
}

/* n0 is nearly full, and the others are ours. */
static void add_reserves(struct scene *scene, int count) {
    scene->settings.context = scene;
    add_nodes(scene->snapshot, count + 1, 16);
    add_workload(scene->snapshot, (struct sketch){"busy", "00", .kind = "Deployment", .cores = 7});
    for (char name[] = "n1"; name[1] <= '0' + count; name[1]++)
        hold_node(scene, name);
}

static void put_state(struct scene *scene, const struct value *data) {
    add_object(
        scene->snapshot,
        json_build(
            scene->pool,
            "{'apiVersion':'v1','kind':'ConfigMap','metadata':{'namespace':'ebbtide','name':%s},'data':%v}",
            STATE_CONFIG_MAP, data));
}

static void leaves_a_node_of_ours(void *context, const struct snapshot *cluster, const struct value *pod) {
    (void)context;
    assert_non_null(
        marks_cordoned_by(snapshot_get(cluster, "v1/Node", NULL, VALUE_TEXT(pod, "spec", "nodeName"))));
}

static void nodes_are_cordoned_first_and_a_second_run_does_nothing(void **state) {
    struct scene *scene = *state;
    add_slack(scene);
    scene->settings.evicting = leaves_a_node_of_ours;
    run(scene, CONSOLIDATE);
    assert_int_equal(scene->error.kind, ERROR_NONE);
    assert_int_equal(count_spent(&scene->report), 2);
    assert_edits(scene, "cordon n[01] cordoned, cordon n[01] cordoned");
    model_idle(scene->model, MINUTE);
    run(scene, CONSOLIDATE);
    assert_outcomes(scene, "");
    assert_edits(scene, "");
    assert_nodes(scene, "CC.");
    assert_int_equal(count_ready(model_truth(scene->model), NULL, "n2"), 5);
}

static bool forbid_n1(void *context, const char *kind, const char *name) {
    (void)context, (void)kind;
    return text_equal(name, "n1");
}

static void a_cordon_that_fails_moves_nothing_and_lifts_the_others(void **state) {
    struct scene *scene = *state;
    add_slack(scene);
    scene->settings.forbids = forbid_n1;
    run(scene, CONSOLIDATE);
    assert_int_equal(count_spent(&scene->report), 0);
    assert_true(
        text_glob("nothing is evicted, since n1 cannot be cordoned: *ebbtide rbac*", scene->error.message));
    assert_edits(scene, "*cordon n1 failed*, uncordon n0 uncordoned");
    assert_nodes(scene, "u..");
}

static bool cordon_n1_meanwhile(void *context, const char *kind, const char *name) {
    (void)kind;
    if (text_equal(name, "n1"))
        change_node(context, "n1", "spec", "unschedulable", "true");
    return false;
}

static void a_node_that_someone_cordons_meanwhile_stays_theirs(void **state) {
    struct scene *scene = *state;
    add_slack(scene);
    scene->settings.forbids = cordon_n1_meanwhile;
    run(scene, CONSOLIDATE);
    assert_outcomes(scene, "a-0 evicted");
    assert_edits(scene, "*cordon n1 skipped*");
    assert_nodes(scene, "CA.");
}

static bool refuse_a(void *context, const struct value *pod) {
    (void)context;
    return text_starts_with(VALUE_TEXT(pod, "metadata", "name"), "a-");
}

static void a_node_that_cannot_be_emptied_is_uncordoned_in_the_same_run(void **state) {
    static const char *const policies[] = {CONSOLIDATE,
                                           "rules: [{use: consolidate}]\ndisable: [lone-replica]"};
    struct scene *scene = *state;
    add_slack(scene);
    scene->settings.refuses = refuse_a;
    for (size_t i = 0; i < COUNT_OF(policies); i++) {
        if (scene->model)
            model_free(scene->model);
        scene->model = NULL;
        run(scene, policies[i]);
        assert_int_equal(count_spent(&scene->report), 1);
        assert_nodes(scene, "uC.");
    }
}

static void a_death_at_any_step_leaves_no_node_cordoned_with_its_pods(void **state) {
    struct scene *scene = *state;
    add_slack(scene);
    scene->settings.evicting = leaves_a_node_of_ours;
    for (bool died = true; died;) {
        scene->settings.faults.death_at += 3;
        if (scene->model)
            model_free(scene->model);
        scene->model = NULL;
        run(scene, CONSOLIDATE);
        died = model_has_died(scene->model);
        model_idle(scene->model, MINUTE);
        run(scene, CONSOLIDATE);
        model_idle(scene->model, MINUTE);
        const struct snapshot *truth = model_truth(scene->model);
        assert_int_equal(count_ready(truth, NULL, NULL), 5);
        for (char name[] = "n0"; name[1] < '3'; name[1]++)
            assert_true(!marks_cordoned_by(node_of(scene, name)) || count_ready(truth, NULL, name) == 0);
    }
}

static void a_run_ends_although_its_rule_flaps(void **state) {
    struct scene *scene = *state;
    char path[] = "/tmp/ebbtide-flap-XXXXXX.lua";
    FILE *out = fdopen(mkstemps(path, strlen(".lua")), "w");
    fputs("return { name = 'flap', summary = 'Flaps.',\n"
          "uncordon = function(cluster, _, plan) plan:uncordon(cluster.nodes[1], 'open') end,\n"
          "balance = function(cluster, _, plan) plan:cordon(cluster.nodes[1], 'shut') end }",
          out);
    fclose(out);
    char *policy = text_format("rules: [{use: %s}]", path);
    add_slack(scene);
    run(scene, policy);
    unlink(path);
    free(policy);
    assert_edits(scene, "cordon n0 cordoned, uncordon n0 uncordoned");
}

static void a_cordon_that_someone_lifts_loses_its_mark_and_is_not_set_again(void **state) {
    struct scene *scene = *state;
    add_slack(scene);
    change_node(scene, "n0", "metadata", "annotations", "{'" MARK_CORDONED_BY "':'consolidate'}");
    run(scene, CONSOLIDATE);
    assert_outcomes(scene, "");
    assert_nodes(scene, "u..");
}

static void pending_pods_get_as_few_nodes_as_take_them_and_empty_ones_first(void **state) {
    struct scene *scene = *state;
    add_reserves(scene, 4);
    add_workload(scene->snapshot, (struct sketch){"left", "1", .cores = 0});
    for (char name[] = "p0"; name[1] < '5'; name[1]++)
        put_pod(scene, name, 5, "{}");
    put_pod(scene, "small", 1, "{}");
    run(scene, IDLE);
    assert_nodes(scene, ".CuuC");
    assert_string_equal(value_get_text(scene->report.uncordons.items[1], "reason"),
                        "shop/p3 and 1 more are Pending for want of a node");
    model_idle(scene->model, MINUTE);
    assert_int_equal(count_ready(model_truth(scene->model), NULL, NULL), 9);
}

static void pods_that_go_with_their_node_are_no_tenants(void **state) {
    static const struct {
        const char *pod;
        bool tenant;
    } cases[] = {
        {"{'metadata':{'ownerReferences':[{'kind':'ReplicaSet','controller':true}]}}", true},
        {"{'metadata':{'ownerReferences':[{'kind':'DaemonSet','controller':true}]}}", false},
        {"{'metadata':{'ownerReferences':[{'kind':'ExtendedDaemonSetReplicaSet','controller':true}]}}",
         false},
        {"{'metadata':{'annotations':{'cluster-autoscaler.kubernetes.io/daemonset-pod':'true'}}}", false},
        {"{'metadata':{'annotations':{'kubernetes.io/config.mirror':'1f'}}}", false},
        {"{'status':{'phase':'Succeeded'}}", false},
    };
    struct scene *scene = *state;
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_int_equal(pod_is_tenant(json_build(scene->pool, cases[i].pod)), cases[i].tenant);
}

static void only_a_pod_that_our_node_would_take_opens_it(void **state) {
    static const struct {
        int cores;
        const char *spec, *nodes;
    } cases[] = {
        {2, "{}", ".CC"},
        {3, "{}", ".uC"},
        {17, "{}", ".CC"},
        {3, "{'schedulingGates':[{'name':'queue'}]}", ".CC"},
        {3, "{'tolerations':[{'operator':'Exists'}]}", ".CC"},
        {1, "{'nodeSelector':{'kubernetes.io/hostname':'n2'}}", ".Cu"},
        {1, "{'nodeSelector':{'disk':'fast'}}", ".CC"},
    };
    struct scene *scene = *state;
    add_reserves(scene, 2);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        if (scene->model)
            model_free(scene->model);
        scene->model = NULL;
        put_pod(scene, "new", cases[i].cores, cases[i].spec);
        run(scene, IDLE);
        assert_nodes(scene, cases[i].nodes);
    }
}

static void a_pod_that_only_the_scheduler_can_judge_gets_one_node(void **state) {
    struct scene *scene = *state;
    add_reserves(scene, 2);
    put_pod(scene, "new", 1, "{'resourceClaims':[{'name':'gpu'}]}");
    const struct value *pod = snapshot_get(scene->snapshot, "v1/Pod", "shop", "new");
    add_object(scene->snapshot,
               value_with(scene->pool, pod, "status",
                          json_build(scene->pool,
                                     "{'conditions':[{'type':'PodScheduled','reason':'Unschedulable'}]}")));
    struct plan_input input = {scene->snapshot, compile_policy(scene->pool, IDLE), NOON,
                               .watchdog = own_watchdog()};
    assert_true(plan_make(&input, &scene->report, &scene->error));
    assert_edits(scene, "uncordon n1 ");
    plan_free(&scene->report);
    change_node(scene, "n1", "spec", "unschedulable", "false");
    change_node(scene, "n1", "metadata", "annotations", "{'" MARK_UNCORDONED_AT "':'2026-01-15T12:00:00Z'}");
    assert_true(plan_make(&input, &scene->report, &scene->error));
    assert_edits(scene, "");
}

static void no_second_node_is_opened_while_the_first_is_still_tainted(void **state) {
    struct scene *scene = *state;
    add_reserves(scene, 2);
    put_pod(scene, "new", 3, "{}");
    change_node(scene, "n1", "spec", "unschedulable", "false");
    change_node(scene, "n1", "spec", "taints",
                "[{'key':'node.kubernetes.io/unschedulable','effect':'NoSchedule'}]");
    change_node(scene, "n1", "metadata", "annotations", "{'" MARK_UNCORDONED_AT "':'2026-01-15T12:00:00Z'}");
    run(scene, CONSOLIDATE);
    assert_nodes(scene, ".uC");
}

static void a_node_that_another_has_taken_is_no_relief(void **state) {
    static const struct {
        const char *part, *key, *json;
    } cases[] = {
        {"metadata", "annotations", "{}"},
        {"metadata", "deletionTimestamp", "'2026-01-15T11:59:00Z'"},
        {"spec", "taints", "[{'key':'ToBeDeletedByClusterAutoscaler','effect':'NoSchedule'}]"},
        {"spec", "taints", "[{'key':'karpenter.sh/disrupted','effect':'NoSchedule'}]"},
        {"metadata", "annotations",
         "{'" MARK_CORDONED_BY "':'x','weave.works/kured-reboot-in-progress':'now'}"},
        {"metadata", "annotations",
         "{'" MARK_CORDONED_BY "':'x','machineconfiguration.openshift.io/desiredDrain':'drain-rendered-1'}"},
        {"metadata", "managedFields", "[{'manager':'kubectl','fieldsV1':{'f:spec':{'f:unschedulable':{}}}}]"},
    };
    struct scene *scene = *state;
    add_reserves(scene, 2);
    put_pod(scene, "new", 3, "{}");
    const struct value *untouched = value_retain(node_of(scene, "n1"));
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        if (scene->model)
            model_free(scene->model);
        scene->model = NULL;
        add_object(scene->snapshot, value_retain(untouched));
        change_node(scene, "n1", cases[i].part, cases[i].key, cases[i].json);
        assert_null(marks_cordoned_by(node_of(scene, "n1")));
        run(scene, IDLE);
        assert_edits(scene, "uncordon n2 uncordoned");
        assert_true(value_is_true(VALUE_PATH(node_of(scene, "n1"), "spec", "unschedulable")));
    }
}

static bool take_n1_meanwhile(void *context, const char *kind, const char *name) {
    (void)kind;
    if (text_equal(name, "n1"))
        change_node(context, "n1", "spec", "taints",
                    "[{'key':'karpenter.sh/disrupted','effect':'NoSchedule'}]");
    return false;
}

static void another_node_is_opened_if_the_first_is_taken_meanwhile(void **state) {
    struct scene *scene = *state;
    add_reserves(scene, 2);
    put_pod(scene, "new", 3, "{}");
    scene->settings.forbids = take_n1_meanwhile;
    run(scene, IDLE);
    assert_edits(scene, "uncordon n1 skipped, uncordon n2 uncordoned");
    assert_nodes(scene, ".Cu");
}

static void a_pause_and_an_open_breaker_hold_no_uncordon(void **state) {
    struct scene *scene = *state;
    add_reserves(scene, 2);
    put_pod(scene, "new", 3, "{}");
    struct state kept;
    assert_true(state_read(&kept, NULL, "ebbtide", &scene->error));
    kept.pause.since = kept.breaker.opened_at = NOON - MINUTE;
    kept.breaker.probe_at = NOON + HOUR;
    put_state(scene, state_write(&kept, scene->pool, NULL, NOON));
    state_clear(&kept);
    run(scene, CONSOLIDATE);
    assert_nodes(scene, ".uC");
}

static bool forbid_the_state(void *context, const char *kind, const char *name) {
    (void)context, (void)name;
    return text_equal(kind, "v1/ConfigMap");
}

static void a_state_that_cannot_be_kept_holds_no_uncordon(void **state) {
    struct scene *scene = *state;
    add_reserves(scene, 2);
    put_pod(scene, "new", 3, "{}");
    scene->settings.forbids = forbid_the_state;
    run(scene, CONSOLIDATE);
    assert_true(text_glob("nothing is evicted, since the state *", scene->error.message));
    assert_edits(scene, "uncordon n1 uncordoned");
}

/* The room that the plan counted on is gone by the time that the replacement comes. */
static bool fill_n2(void *context, const char *kind, const char *name) {
    struct scene *scene = context;
    (void)name;
    if (text_equal(kind, "v1/Pod") && !snapshot_get(model_truth(scene->model), "v1/Pod", "shop", "hog"))
        put_pod(scene, "hog", 10, "{'nodeName':'n2'}");
    return false;
}

static bool fill_n2_at_the_eviction(void *context, const struct value *pod) {
    (void)pod;
    return fill_n2(context, "v1/Pod", NULL);
}

#define LENIENT "rules: [{use: consolidate, with: {headroom: 0}}]\n"

static void a_replacement_whose_old_pod_serves_opens_no_node(void **state) {
    struct scene *scene = *state;
    add_slack(scene);
    scene->settings.forbids = fill_n2;
    run(scene, LENIENT "method: surge");
    assert_int_equal(count_spent(&scene->report), 0);
    assert_true(scene->report.uncordons.count > 0);
    LIST_EACH (row, &scene->report.uncordons)
        assert_false(text_ends_with(value_get_text(*row, "reason"), "for want of a node"));
}

static void a_replacement_that_finds_no_node_is_an_outage_once_its_old_pod_has_gone(void **state) {
    struct scene *scene = *state;
    add_slack(scene);
    scene->settings.refuses = fill_n2_at_the_eviction;
    run(scene, LENIENT "disable: [lone-replica]");
    assert_true(
        text_ends_with(value_get_text(scene->report.uncordons.items[0], "reason"), "for want of a node"));
    assert_true(model_connect(scene->model)->proven_at < NOON + MINUTE);
    model_idle(scene->model, MINUTE);
    assert_int_equal(count_ready(model_truth(scene->model), "a", NULL), 1);
}

static bool bring_a_pod_elsewhere(void *context, const struct value *pod) {
    (void)pod;
    put_pod(context, "new", 12, "{}");
    return false;
}

static void a_run_that_waits_opens_a_node_at_once(void **state) {
    struct scene *scene = *state;
    add_reserves(scene, 2);
    add_workload(scene->snapshot, (struct sketch){"slow", "00", .namespace = "other", .cores = 0});
    scene->settings.start_seconds = 200;
    scene->settings.refuses = bring_a_pod_elsewhere;
    run(scene, "rules: [{use: pod-lifetime, with: {max_age: 1d}, match: {namespaces: [other]}}]");
    assert_nodes(scene, ".uC");
    assert_in_range(
        timestamp_of(VALUE_PATH(node_of(scene, "n1"), "metadata", "annotations", MARK_UNCORDONED_AT), 0),
        NOON, NOON + 3);
}

static void a_look_that_costs_much_is_rare_unless_a_pod_was_turned_down(void **state) {
    struct scene *scene = *state;
    struct lookout lookout = {0};
    add_reserves(scene, 1);
    lookout_hear(&lookout, json_build(scene->pool, "{'kind':'Pod'}"));
    assert_true(isinf(lookout_due(&lookout)));
    lookout_begin(&lookout, scene->snapshot, 100);
    lookout_end(&lookout, 101, false);
    lookout_hear(&lookout, json_build(scene->pool, "{'kind':'ReplicaSet'}"));
    assert_true(isinf(lookout_due(&lookout)));
    lookout_hear(&lookout, json_build(scene->pool, "{'kind':'Pod'}"));
    assert_int_equal((int)lookout_due(&lookout), 131);
    lookout_hear(
        &lookout,
        json_build(
            scene->pool,
            "{'kind':'Pod','status':{'conditions':[{'type':'PodScheduled','reason':'Unschedulable'}]}}"));
    assert_int_equal((int)lookout_due(&lookout), 104);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SCENE_TEST(nodes_are_cordoned_first_and_a_second_run_does_nothing),
        SCENE_TEST(a_cordon_that_fails_moves_nothing_and_lifts_the_others),
        SCENE_TEST(a_node_that_someone_cordons_meanwhile_stays_theirs),
        SCENE_TEST(a_node_that_cannot_be_emptied_is_uncordoned_in_the_same_run),
        SCENE_TEST(a_death_at_any_step_leaves_no_node_cordoned_with_its_pods),
        SCENE_TEST(a_run_ends_although_its_rule_flaps),
        SCENE_TEST(a_cordon_that_someone_lifts_loses_its_mark_and_is_not_set_again),
        SCENE_TEST(pending_pods_get_as_few_nodes_as_take_them_and_empty_ones_first),
        SCENE_TEST(pods_that_go_with_their_node_are_no_tenants),
        SCENE_TEST(only_a_pod_that_our_node_would_take_opens_it),
        SCENE_TEST(a_pod_that_only_the_scheduler_can_judge_gets_one_node),
        SCENE_TEST(no_second_node_is_opened_while_the_first_is_still_tainted),
        SCENE_TEST(a_node_that_another_has_taken_is_no_relief),
        SCENE_TEST(another_node_is_opened_if_the_first_is_taken_meanwhile),
        SCENE_TEST(a_pause_and_an_open_breaker_hold_no_uncordon),
        SCENE_TEST(a_state_that_cannot_be_kept_holds_no_uncordon),
        SCENE_TEST(a_replacement_whose_old_pod_serves_opens_no_node),
        SCENE_TEST(a_replacement_that_finds_no_node_is_an_outage_once_its_old_pod_has_gone),
        SCENE_TEST(a_run_that_waits_opens_a_node_at_once),
        SCENE_TEST(a_look_that_costs_much_is_rare_unless_a_pod_was_turned_down),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
