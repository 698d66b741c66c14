#include "model/pods.h"

#include "base/json.h"
#include "base/text.h"
#include "base/units.h"
#include "cluster/controllers.h"
#include "cluster/marks.h"
#include "placement/forecast.h"
#include "state/state.h"

static const double controller_seconds = 0.05, crash_seconds = 120;

static const struct value *status_of(struct model *model, const char *phase, bool ready) {
    const struct value *now = stage_timestamp(model);
    const struct value *status = json_build(
        model->pool,
        "{'phase':%s,'startTime':%v,'conditions':[{'type':'Ready','status':%s,'lastTransitionTime':%v}]}",
        phase, now, ready ? "True" : "False", now);
    value_release(model->pool, now);
    return status;
}

static void crash(struct model *model, struct happening *happening) {
    const struct value *pod = stage_current(model, happening->object);
    const struct value *containers = json_build(
        model->pool, "[{'name':'main','restartCount':1,'state':{'waiting':{'reason':'CrashLoopBackOff'}}}]");
    const struct value *status =
        value_amend(model->pool, status_of(model, "Running", false), "containerStatuses", containers);
    if (pod)
        stage_put(model, value_with(model->pool, pod, "status", status));
    else
        value_release(model->pool, status);
}

static void start(struct model *model, struct happening *happening) {
    const struct value *pod = stage_current(model, happening->object);
    if (!pod || VALUE_PATH(pod, "metadata", "deletionTimestamp"))
        return;
    if (model->settings.faults.crashes > 0 && stage_draw(model) < model->settings.faults.crashes)
        stage_expect(model, crash_seconds, (struct happening){.happen = crash, .object = value_retain(pod)});
    stage_put(model, value_with(model->pool, pod, "status", status_of(model, "Running", true)));
}

static const char *controller_kind(const struct value *pod) {
    return VALUE_TEXT(controllers_reference(pod), "kind");
}

static bool is_expected(struct model *model, const struct value *pod) {
    const char *namespace = VALUE_TEXT(pod, "metadata", "namespace");
    const struct value *kept =
        snapshot_get(model->truth, "v1/ConfigMap", model->settings.webhook, STATE_CONFIG_MAP);
    struct state state;
    bool expected = false;
    state_read(&state, value_get(kept, "data"), "", &(struct error){0});
    LIST_EACH (move, &state.moves)
        expected = expected || (move_is_claimed(move, model->now) && move_expects(move, pod, namespace));
    state_clear(&state);
    return expected && marks_may_gate(pod, namespace);
}

/* The new pod is the old one again, before it was scheduled. */
static void replace(struct model *model, struct happening *happening) {
    struct value_pool *pool = model->pool;
    const struct value *old = happening->object;
    unsigned long long serial = ++model->versions;
    char *uid = text_format("model-%llu", serial);
    char *name = text_equal(controller_kind(old), "StatefulSet")
                     ? text_copy(VALUE_TEXT(old, "metadata", "name"))
                     : text_format("%s-m%llu", VALUE_TEXT(controllers_reference(old), "name"), serial);
    struct value_member metadata[] = {{"creationTimestamp", stage_timestamp(model)},
                                      {"deletionTimestamp", NULL},
                                      {"name", value_new_string(pool, name)},
                                      {"uid", value_new_string(pool, uid)}};
    struct value_member parts[] = {
        {"metadata", value_with_all(pool, value_get(old, "metadata"), metadata, COUNT_OF(metadata))},
        {"spec", value_with(pool, value_get(old, "spec"), "nodeName", NULL)},
        {"status", status_of(model, "Pending", false)}};
    const struct value *pod = value_with_all(pool, old, parts, COUNT_OF(parts));
    if (model->settings.webhook && is_expected(model, pod))
        pod = value_amend(pool, pod, "spec",
                          value_with(pool, value_get(pod, "spec"), "schedulingGates",
                                     json_build(pool, "[{'name':%s}]", MARK_GATE)));
    stage_put(model, pod);
    free(name);
    free(uid);
}

static void stop(struct model *model, struct happening *happening) {
    const struct value *pod = stage_current(model, happening->object);
    if (pod)
        stage_remove(model, pod);
}

/* These count only the pods that are not being deleted. Others wait until the name, or the place, is free. */
static bool is_replaced_at_once(const struct value *pod) {
    const char *kind = controller_kind(pod);
    return text_equal(kind, "ReplicaSet") || text_equal(kind, "ReplicationController") ||
           text_equal(kind, "Job");
}

static double terminate(struct model *model, const struct value *pod) {
    bool runs = VALUE_PATH(pod, "spec", "nodeName") && !pod_has_finished(pod);
    double stops_in = runs ? model->settings.stop_seconds : 0;
    stage_expect(model, stops_in, (struct happening){.happen = stop, .object = value_retain(pod)});
    stage_put(model, stage_with(model, pod, "metadata", "deletionTimestamp", stage_timestamp(model)));
    return stops_in;
}

void pods_delete(struct model *model, const struct value *pod) {
    double stops_in = terminate(model, pod);
    if (controller_kind(pod) && !pod_has_finished(pod) && !marks_is_held(pod))
        stage_expect(model, controller_seconds + (is_replaced_at_once(pod) ? 0 : stops_in),
                     (struct happening){.happen = replace, .object = value_retain(pod)});
}

void pods_follow_edit(struct model *model, const struct value *old, const struct value *new) {
    if (is_replaced_at_once(old) && !is_replaced_at_once(new))
        stage_expect(model, controller_seconds,
                     (struct happening){.happen = replace, .object = value_retain(old)});
}

static void delete_excess(struct model *model, struct happening *happening) {
    const struct value *pod = stage_current(model, happening->object);
    if (pod && !VALUE_PATH(pod, "metadata", "deletionTimestamp"))
        terminate(model, pod);
}

/* Where the controller's order leaves a choice, the oldest goes, which is the worst for us. */
static bool goes_before(const struct pod *pod, const struct pod *other) {
    if (!pod->node != !other->node)
        return !pod->node;
    if (pod->ready != other->ready)
        return !pod->ready;
    if (pod_deletion_cost(pod) != pod_deletion_cost(other))
        return pod_deletion_cost(pod) < pod_deletion_cost(other);
    return timestamp_of(VALUE_PATH(pod->object, "metadata", "creationTimestamp"), 0) <
           timestamp_of(VALUE_PATH(other->object, "metadata", "creationTimestamp"), 0);
}

void pods_trim(struct model *model, const struct cluster *cluster) {
    LIST_EACH (item, &cluster->controller_map) {
        const struct controller *controller = item->data;
        const struct pod *victim = NULL;
        int64_t excess = -controller->replicas;
        for (size_t i = 0; text_equal(controller->kind, "ReplicaSet") && controller->replicas >= 0 &&
                           i < controller->pods.count;
             i++) {
            const struct pod *pod = controller->pods.items[i];
            if (pod->terminating || pod->finished || marks_is_held(pod->object))
                continue;
            excess++;
            victim = !victim || goes_before(pod, victim) ? pod : victim;
        }
        if (victim && excess > 0)
            stage_expect(model, 0,
                         (struct happening){.happen = delete_excess, .object = value_retain(victim->object)});
    }
}

/* A cluster hides the steering taints, which the real scheduler sees like any other. */
static struct node *choose_node(struct model *model, struct placement *placement, const struct pod *pod) {
    struct candidate *candidate = candidate_new(placement, pod, true);
    struct forecast forecast = forecast_make(placement, candidate);
    for (size_t i = 0; i < forecast.count; i++) {
        const struct value *node = snapshot_get(model->truth, "v1/Node", NULL, forecast.items[i].node->name);
        forecast.items[i].steered =
            landing_can_steer(candidate) &&
            value_find(VALUE_PATH(node, "spec", "taints"), "key", CLUSTER_STEERING_KEY);
    }
    forecast_apply_taints(&forecast);
    const struct chance *best = NULL;
    for (size_t i = 0, ties = 0; i < forecast.count; i++) {
        const struct chance *chance = &forecast.items[i];
        ties = !best || chance->total > best->total ? 1 : ties + (chance->total == best->total);
        if (!best || chance->total > best->total ||
            (chance->total == best->total && stage_draw(model) * (double)ties < 1))
            best = chance;
    }
    struct node *chosen = best ? best->node : NULL;
    LIST_EACH (chance, &forecast)
        chosen = value_is_text(VALUE_PATH(pod->object, "status", "nominatedNodeName"), chance->node->name)
                     ? chance->node
                     : chosen;
    free(forecast.items);
    candidate_free(candidate);
    return chosen;
}

static void bind(struct model *model, struct happening *happening) {
    const struct value *pod = happening->object;
    stage_put(model, value_retain(pod));
    if (stage_draw(model) >= model->settings.faults.never_starts)
        stage_expect(model, model->settings.start_seconds,
                     (struct happening){.happen = start, .object = value_retain(pod)});
}

static void turn_down(struct model *model, struct happening *happening) {
    const struct value *pod = stage_current(model, happening->object);
    if (pod && !VALUE_PATH(pod, "spec", "nodeName"))
        stage_put(
            model,
            stage_with(model, pod, "status", "conditions",
                       json_build(model->pool,
                                  "[{'type':'PodScheduled','status':'False','reason':'Unschedulable'}]")));
}

/* The bindings follow in the same moment, since a cluster must not outlive a change of its snapshot. */
void pods_schedule(struct model *model, struct cluster *cluster) {
    struct placement *placement = NULL;
    for (size_t i = 0; i < cluster->pods.count; i++) {
        const struct pod *pod = cluster->pods.items[i];
        if (pod->node || pod->finished || pod->terminating || marks_is_gated(pod->object))
            continue;
        placement = placement ? placement : placement_new(cluster, model->settings.scheduler);
        struct node *node = choose_node(model, placement, pod);
        if (!node && !marks_is_unschedulable(pod->object))
            stage_expect(model, 0,
                         (struct happening){.happen = turn_down, .object = value_retain(pod->object)});
        if (!node)
            continue;
        placement_put(placement, pod, (struct placement_spot){.node = node});
        const struct value *bound =
            stage_with(model, pod->object, "spec", "nodeName", value_new_string(model->pool, node->name));
        stage_expect(model, 0, (struct happening){.happen = bind, .object = bound});
    }
    if (placement)
        placement_free(placement);
}
