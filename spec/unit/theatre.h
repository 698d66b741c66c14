/* What the tests of runs share: small clusters, policies, and the real executor on the model. */
#ifndef EBBTIDE_SPEC_UNIT_THEATRE_H
#define EBBTIDE_SPEC_UNIT_THEATRE_H

#include "support.h"

#include "base/units.h"
#include "cluster/marks.h"
#include "model/model.h"
#include "moves/executor.h"
#include "policy/load.h"

enum {
    NOON = 1768478400,
    MINUTE = 60,
    HOUR = 3600,
    DAY = 86400,
};

/* Each of its pods has the label app=NAME, and asks for `cores`. `nodes` has a digit for each. */
struct sketch {
    const char *name, *nodes;
    const char *kind; /* by default ReplicaSet */
    const char *namespace, *annotation;
    int cores, min_ready;
    int max_unavailable; /* of a budget, if above 0 */
};

static inline void add_object(struct snapshot *snapshot, const struct value *object) {
    struct error error = {0};
    assert_accepted("the object", snapshot_add_checked(snapshot, object, NULL, &error), &error);
    value_release(snapshot->pool, object);
}

static inline void add_nodes(struct snapshot *snapshot, int count, int cores) {
    for (char name[] = "n0"; name[1] < '0' + count; name[1]++)
        add_object(snapshot,
                   json_build(snapshot->pool,
                              "{'apiVersion':'v1','kind':'Node','metadata':{'name':%s,'labels':{'kubernetes."
                              "io/hostname':%s}},"
                              "'spec':{},'status':{'allocatable':{'cpu':%d,'memory':'64Gi','pods':110},"
                              "'conditions':[{'type':'Ready','status':'True'}]}}",
                              name, name, cores));
}

static inline void add_pods_and_owner(struct snapshot *snapshot, struct sketch sketch) {
    struct value_pool *pool = snapshot->pool;
    const char *kind = sketch.kind ? sketch.kind : "ReplicaSet",
               *namespace = sketch.namespace ? sketch.namespace : "shop";
    bool custom = !text_ends_with(kind, "Set");
    for (size_t i = 0; sketch.nodes[i]; i++) {
        char *name = text_format("%s-%zu", sketch.name, i), node[] = {'n', sketch.nodes[i], 0};
        add_object(snapshot, json_build(pool,
                                        "{'apiVersion':'v1','kind':'Pod','metadata':{'namespace':%s,'name':%"
                                        "s,'uid':%s,'creationTimestamp':%s,"
                                        "'labels':{'app':%s},'annotations':{%s:'true'},'ownerReferences':[{'"
                                        "controller':true,'apiVersion':%s,"
                                        "'kind':%s,'name':%s,'uid':%s}]},'spec':{'nodeName':%s,'containers':["
                                        "{'name':'main','image':'app',"
                                        "'resources':{'requests':{'cpu':%d}}}]},'status':{'phase':'Running','"
                                        "conditions':[{'type':'Ready','status':'True'}]}}",
                                        namespace, name, name, timestamp_format(NOON - 3 * DAY).text,
                                        sketch.name, sketch.annotation ? sketch.annotation : "plain",
                                        custom ? "example.com/v1" : "apps/v1", kind, sketch.name, sketch.name,
                                        node, sketch.cores));
        free(name);
    }
    if (!custom)
        add_object(
            snapshot,
            json_build(pool,
                       "{'apiVersion':'apps/v1','kind':%s,'metadata':{'namespace':%s,'name':%s,'uid':%s},"
                       "'spec':{'minReadySeconds':%d,'replicas':%z,'podManagementPolicy':'Parallel','"
                       "selector':{'matchLabels':{'"
                       "app':%s}}}}",
                       kind, namespace, sketch.name, sketch.name, sketch.min_ready, strlen(sketch.nodes),
                       sketch.name));
    if (sketch.max_unavailable > 0)
        add_object(snapshot,
                   json_build(pool,
                              "{'apiVersion':'policy/"
                              "v1','kind':'PodDisruptionBudget','metadata':{'namespace':%s,'name':%s},"
                              "'spec':{'maxUnavailable':%d,'selector':{'matchLabels':{'app':%s}}}}",
                              namespace, sketch.name, sketch.max_unavailable, sketch.name));
}

/* A Deployment has a ReplicaSet of the same name. */
static inline void add_workload(struct snapshot *snapshot, struct sketch sketch) {
    struct value_pool *pool = snapshot->pool;
    bool deployment = text_equal(sketch.kind, "Deployment");
    sketch.kind = deployment ? "ReplicaSet" : sketch.kind;
    add_pods_and_owner(snapshot, sketch);
    if (!deployment)
        return;
    const char *namespace = sketch.namespace ? sketch.namespace : "shop";
    const struct value *set = snapshot_get(snapshot, "apps/v1/ReplicaSet", namespace, sketch.name);
    char *uid = text_format("deployment-%s", sketch.name);
    add_object(snapshot,
               json_build(pool,
                          "{'apiVersion':'apps/"
                          "v1','kind':'Deployment','metadata':{'namespace':%s,'name':%s,'uid':%s},'spec':%v}",
                          namespace, sketch.name, uid, value_get(set, "spec")));
    const struct value *owners = json_build(
        pool, "[{'controller':true,'apiVersion':'apps/v1','kind':'Deployment','name':%s,'uid':%s}]",
        sketch.name, uid);
    add_object(snapshot, value_with(pool, set, "metadata",
                                    value_with(pool, value_get(set, "metadata"), "ownerReferences", owners)));
    free(uid);
}

/* `keys` is YAML, without apiVersion and kind. */
static inline const struct value *compile_policy(struct value_pool *pool, const char *keys) {
    char path[] = "/tmp/ebbtide-policy-XXXXXX";
    FILE *out = fdopen(mkstemp(path), "w");
    fprintf(out, "apiVersion: ebbtide/v1\nkind: Policy\n%s\n", keys);
    fclose(out);
    struct error error = {0};
    const struct value *policy =
        policy_load(pool, json_build(pool, "{'file':%s,'profiles':[],'disable':[]}", path), NULL, &error);
    unlink(path);
    assert_accepted(keys, policy != NULL, &error);
    return policy;
}

/* With it, plans are made in this process, which is many times quicker. */
static inline struct watchdog *own_watchdog(void) {
    static struct watchdog watchdog;
    static struct watchdog_note note;
    if (!watchdog.note)
        assert_true(watchdog_start(&watchdog, &note, &(struct error){0}));
    return &watchdog;
}

/* One process. The caller frees the report. */
static inline struct plan run_before(struct executor_audience audience, struct model *model,
                                     const struct value *policy, struct error *error) {
    static unsigned runs;
    char *token = text_format("%016x", ++runs);
    struct keeper keeper = {.namespace = text_copy("ebbtide")};
    struct executor_input input = {.world = model_connect(model),
                                   .question = {.policy = policy, .watchdog = own_watchdog()},
                                   .audience = audience,
                                   .token = token,
                                   .keeper = &keeper,
                                   .evictions_per_second = 10};
    struct plan report = {0};
    executor_run(&input, &report, error);
    keeper_clear(&keeper);
    free(token);
    return report;
}

static inline struct plan run_on(struct model *model, const struct value *policy, struct error *error) {
    return run_before((struct executor_audience){0}, model, policy, error);
}

/* As the model's ConfigMap has it. The caller clears it. */
static inline struct state state_in(const struct model *model) {
    struct state state;
    struct error error = {0};
    const struct value *object =
        snapshot_get(model_truth(model), "v1/ConfigMap", "ebbtide", STATE_CONFIG_MAP);
    assert_accepted("the state", state_read(&state, value_get(object, "data"), "ebbtide", &error), &error);
    return state;
}

static inline size_t count_spent(const struct plan *report) {
    size_t count = 0;
    for (size_t i = 0; i < report->evictions.count; i++)
        count += move_is_spent(&report->evictions.items[i]);
    return count;
}

static inline size_t count_tainted(const struct snapshot *snapshot) {
    struct value_list nodes = snapshot_list(snapshot, "v1/Node");
    size_t count = 0;
    for (size_t i = 0; i < nodes.count; i++)
        count += VALUE_PATH(nodes.items[i], "spec", "taints") != NULL;
    free(nodes.items);
    return count;
}

/* Those that are held or gated. */
static inline size_t count_marked(const struct snapshot *snapshot) {
    struct value_list pods = snapshot_list(snapshot, "v1/Pod");
    LIST_KEEP(&pods, marks_is_held(*item) || marks_is_gated(*item));
    free(pods.items);
    return pods.count;
}

/* The pods of the app, or with NULL of any, that are Ready on the node, or with NULL on any. */
static inline int count_ready(const struct snapshot *snapshot, const char *app, const char *node) {
    struct value_list pods = snapshot_list(snapshot, "v1/Pod");
    int count = 0;
    for (size_t i = 0; i < pods.count; i++) {
        const struct value *pod = pods.items[i];
        count += object_is_ready(pod) && !VALUE_PATH(pod, "metadata", "deletionTimestamp") &&
                 (!app || value_is_text(VALUE_PATH(pod, "metadata", "labels", "app"), app)) &&
                 (!node || value_is_text(VALUE_PATH(pod, "spec", "nodeName"), node));
    }
    free(pods.items);
    return count;
}

struct scene {
    struct value_pool *pool;
    struct snapshot *snapshot;
    struct model_settings settings;
    struct model *model;
    struct plan report;
    struct error error;
};

static inline int open_scene(void **state) {
    struct scene *scene = *state = memory_zeroed(1, sizeof *scene);
    scene->pool = value_pool_new();
    scene->snapshot = snapshot_new(scene->pool);
    scene->settings = (struct model_settings){.now = NOON, .start_seconds = 10, .stop_seconds = 5};
    return 0;
}

static inline int close_scene(void **state) {
    struct scene *scene = *state;
    plan_free(&scene->report);
    if (scene->model)
        model_free(scene->model);
    snapshot_free(scene->snapshot);
    value_pool_free(scene->pool);
    free(scene);
    return 0;
}

static inline void run(struct scene *scene, const char *keys) {
    scene->model = scene->model ? scene->model : model_new(scene->snapshot, &scene->settings);
    plan_free(&scene->report);
    scene->report = run_on(scene->model, compile_policy(scene->pool, keys), &scene->error);
}

/* Such as "web-0 evicted, web-1 not-tried". */
static inline void assert_outcomes(const struct scene *scene, const char *expected) {
    char *found = NULL;
    for (size_t i = 0; i < scene->report.evictions.count; i++)
        text_add_item(&found, "%s %s", scene->report.evictions.items[i].name,
                      move_outcome_names[scene->report.evictions.items[i].outcome]);
    assert_text("the outcomes", found ? found : "", expected);
    free(found);
}

static inline void assert_hold(const struct scene *scene, size_t index, const char *pattern) {
    assert_true(index < scene->report.held.count);
    const struct hold *hold = &scene->report.held.items[index];
    char *found = text_format("%s %s: %s", hold->name, hold->by, hold->reason);
    if (!text_glob(pattern, found))
        assert_text("the hold", found, pattern);
    free(found);
}

#define SCENE_TEST(test) cmocka_unit_test_setup_teardown(test, open_scene, close_scene)

#endif
