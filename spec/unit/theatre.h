/* What the tests of runs share: small clusters, policies, and the real executor on the model. */
#ifndef EBBTIDE_SPEC_UNIT_THEATRE_H
#define EBBTIDE_SPEC_UNIT_THEATRE_H

#include "support.h"

#include "base/units.h"
#include "model/model.h"
#include "moves/executor.h"
#include "moves/keeper.h"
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
    int cores;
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

static inline void add_workload(struct snapshot *snapshot, struct sketch sketch) {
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
                       "'spec':{'replicas':%z,'podManagementPolicy':'Parallel','selector':{'matchLabels':{'"
                       "app':%s}}}}",
                       kind, namespace, sketch.name, sketch.name, strlen(sketch.nodes), sketch.name));
    if (sketch.max_unavailable > 0)
        add_object(snapshot,
                   json_build(pool,
                              "{'apiVersion':'policy/"
                              "v1','kind':'PodDisruptionBudget','metadata':{'namespace':%s,'name':%s},"
                              "'spec':{'maxUnavailable':%d,'selector':{'matchLabels':{'app':%s}}}}",
                              namespace, sketch.name, sketch.max_unavailable, sketch.name));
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
static inline struct plan run_on(struct model *model, const struct value *policy, struct error *error) {
    static unsigned runs;
    char *token = text_format("%016x", ++runs);
    struct executor_input input = {.world = model_connect(model),
                                   .question = {.policy = policy, .watchdog = own_watchdog()},
                                   .token = token,
                                   .state_namespace = "ebbtide",
                                   .evictions_per_second = 10};
    keeper_load(&(struct keeper){.world = input.world, .namespace = input.state_namespace});
    struct plan report = {0};
    executor_run(&input, &report, error);
    free(token);
    return report;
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

#endif
