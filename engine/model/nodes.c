#include "model/nodes.h"

#include "base/json.h"
#include "base/text.h"
#include "base/units.h"
#include "cluster/controllers.h"
#include "model/births.h"
#include "model/kubelets.h"
#include "model/scheduler.h"

#include <math.h>

enum {
    USUAL_TOLERATION_SECONDS = 300
};

static const char cordon_taint[] = "node.kubernetes.io/unschedulable";
static const char *const death_taints[] = {"node.kubernetes.io/unreachable", "node.kubernetes.io/not-ready"};

static const struct value *node_named(const struct model *model, const char *name) {
    return snapshot_get(model->truth, "v1/Node", NULL, name);
}

/* Takes over `node`, and replaces its taints of this key with those of `added`, which it takes over too. */
static const struct value *retaint(struct model *model, const struct value *node, const char *key,
                                   const struct value *added) {
    struct value_list all = {0};
    VALUE_EACH (taint, VALUE_PATH(node, "spec", "taints"))
        if (!value_is_text(value_get(taint, "key"), key))
            LIST_PUSH(&all, value_retain(taint));
    VALUE_EACH (taint, added)
        LIST_PUSH(&all, value_with(model->pool, taint, "key", value_new_string(model->pool, key)));
    value_release(model->pool, added);
    return value_amend(model->pool, node, "spec",
                       value_with(model->pool, value_get(node, "spec"), "taints",
                                  all.count ? value_list_finish(model->pool, &all) : NULL));
}

static bool is_cordoned(const struct value *node) {
    return value_is_true(VALUE_PATH(node, "spec", "unschedulable"));
}

static void match_cordon(struct model *model, struct happening *happening) {
    const struct value *node = stage_current(model, happening->object);
    if (node &&
        is_cordoned(node) != (value_find(VALUE_PATH(node, "spec", "taints"), "key", cordon_taint) != NULL))
        stage_put(model,
                  retaint(model, value_retain(node), cordon_taint,
                          is_cordoned(node) ? json_build(model->pool, "[{'effect':'NoSchedule'}]") : NULL));
}

void nodes_follow(struct model *model, const struct value *old, const struct value *new) {
    if (is_cordoned(old) != is_cordoned(new))
        stage_expect(model, STAGE_MOMENT,
                     (struct happening){.happen = match_cordon, .object = value_retain(new)});
}

/* The caller clears the list. */
static struct value_list pods_on(const struct model *model, const char *node) {
    struct value_list pods = snapshot_peek(model->truth, "v1/Pod"), found = {0};
    LIST_EACH (pod, &pods)
        if (text_equal(stage_node_name(*pod), node))
            LIST_PUSH(&found, value_retain(*pod));
    return found;
}

static const struct value *death_taint_of(const struct value *node) {
    VALUE_EACH (taint, VALUE_PATH(node, "spec", "taints"))
        for (size_t i = 0; i < COUNT_OF(death_taints); i++)
            if (value_is_text(value_get(taint, "key"), death_taints[i]) &&
                value_is_text(value_get(taint, "effect"), "NoExecute"))
                return taint;
    return NULL;
}

/* The first toleration that matches counts. Admission gives every pod one, so only a hand-written one has
 * none. */
static double deleted_at(const struct model *model, const struct value *pod) {
    const struct value *taint = death_taint_of(node_named(model, stage_node_name(pod)));
    const struct value *reference = controllers_reference(pod);
    if (!taint || !stage_is_active(pod) || stage_is(reference, "DaemonSet") || stage_is(reference, "Node"))
        return INFINITY;
    double since = (double)timestamp_of(value_get(taint, "timeAdded"), (int64_t)model->settings.now);
    VALUE_EACH (toleration, VALUE_PATH(pod, "spec", "tolerations")) {
        const struct value *alone = json_build(model->pool, "[%v]", toleration);
        bool matches = placement_tolerates(alone, value_get_text(taint, "key"), "", "NoExecute");
        value_release(model->pool, alone);
        if (matches)
            return since + value_number(value_get(toleration, "tolerationSeconds"), INFINITY);
    }
    return since + USUAL_TOLERATION_SECONDS;
}

static void lose_patience(struct model *model, struct happening *happening) {
    const struct value *pod = stage_current(model, happening->object);
    if (deleted_at(model, pod) <= model->now + STAGE_MOMENT)
        kubelets_delete(model, pod, -1);
}

static void await_deletion(struct model *model, const struct value *pod) {
    double time = deleted_at(model, pod);
    if (isfinite(time))
        stage_expect(model, time - model->now,
                     (struct happening){.happen = lose_patience, .object = value_retain(pod)});
}

void nodes_open(struct model *model) {
    struct value_list pods = snapshot_peek(model->truth, "v1/Pod");
    LIST_EACH (pod, &pods)
        await_deletion(model, *pod);
}

bool model_lose_node(struct model *model, const char *name) {
    const struct value *node = node_named(model, name);
    if (!node || death_taint_of(node))
        return node != NULL;
    node = stage_with_condition(model, node, "Ready",
                                json_build(model->pool, "{'status':'Unknown','reason':'NodeStatusUnknown'}"));
    stage_put(model, retaint(model, node, death_taints[0],
                             json_build(model->pool,
                                        "[{'effect':'NoSchedule'},{'effect':'NoExecute','timeAdded':%s}]",
                                        timestamp_format((int64_t)model->now).text)));
    struct value_list pods = pods_on(model, name);
    LIST_EACH (pod, &pods) {
        await_deletion(model, *pod);
        if (object_is_ready(*pod))
            stage_put(model, stage_with_condition(model, *pod, "Ready",
                                                  json_build(model->pool, "{'status':'False'}")));
    }
    value_list_clear(model->pool, &pods);
    return true;
}

/* A reference to the node as Ready and open, without what ebbtide left on it. */
static const struct value *in_service(struct model *model, const struct value *node) {
    struct value_pool *pool = model->pool;
    node = object_is_ready(node)
               ? value_retain(node)
               : stage_with_condition(model, node, "Ready", json_build(pool, "{'status':'True'}"));
    for (size_t i = 0; i < COUNT_OF(death_taints); i++)
        node = retaint(model, node, death_taints[i], NULL);
    node = retaint(model, node, cordon_taint, NULL);
    return value_amend(pool, node, "spec", value_with(pool, value_get(node, "spec"), "unschedulable", NULL));
}

static const struct value *copy_of(struct model *model, const struct value *node, const char *name,
                                   const char *zone) {
    struct value_pool *pool = model->pool;
    const struct value *labels = value_with(pool, VALUE_PATH(node, "metadata", "labels"),
                                            "kubernetes.io/hostname", value_new_string(pool, name));
    for (size_t i = 0; zone && value_key_at(labels, i); i++)
        if (text_ends_with(value_key_at(labels, i), "/zone"))
            labels = value_amend(pool, labels, value_key_at(labels, i), value_new_string(pool, zone));
    if (zone)
        labels = value_amend(pool, labels, "topology.kubernetes.io/zone", value_new_string(pool, zone));
    const struct value *metadata = json_build(pool, "{'name':%s,'uid':%s,'creationTimestamp':%s}", name, name,
                                              timestamp_format((int64_t)model->now).text);
    node = retaint(model, in_service(model, node), CLUSTER_STEERING_KEY, NULL);
    return value_amend(pool, node, "metadata", value_amend(pool, metadata, "labels", labels));
}

bool model_add_node(struct model *model, const char *like, const char *name, const char *zone) {
    const struct value *node = node_named(model, like);
    bool returns = text_equal(like, name), was_ready = object_is_ready(node);
    if (!node || (!returns && node_named(model, name)))
        return false;
    struct value_list pods = pods_on(model, like);
    stage_put(model, returns ? in_service(model, node) : copy_of(model, node, name, zone));
    LIST_EACH (pod, &pods) {
        if (returns && !was_ready)
            kubelets_recover(model, *pod);
        else if (!returns && stage_is(controllers_reference(*pod), "DaemonSet") && stage_is_active(*pod) &&
                 scheduler_suits(model, *pod, name))
            births_create(model, births_draft(model, stage_owner(model, *pod), *pod, NULL, name), NULL);
    }
    value_list_clear(model->pool, &pods);
    return true;
}
