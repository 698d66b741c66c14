/* The room that placeholders hold: pods of negative priority, which are there to be preempted.
 *
 * The scheduler spares pods from the highest priority down, and prefers the node whose victims matter least.
 * So wherever those of negative priority make room enough, no other pod is at stake. But in a large cluster
 * it compares only the first nodes that it finds, so any pod below the replacement's priority may be the
 * victim. */
#include "cluster/selector.h"
#include "placement/sizes.h"

enum {
    SURELY_COMPARED = 100 /* nodes; the scheduler's minCandidateNodesAbsolute */
};

struct toll {
    size_t victims; /* 0 if preemption makes no room */
    int32_t highest;
    int64_t sum;
    bool harmful;
};

static bool asks_to_stay(const struct pod *pod) {
    const struct value *annotations = VALUE_PATH(pod->object, "metadata", "annotations");
    return value_get(annotations, "karpenter.sh/do-not-disrupt") ||
           value_get(annotations, "descheduler.alpha.kubernetes.io/prefer-no-eviction") ||
           value_is_text(value_get(annotations, "descheduler.alpha.kubernetes.io/evict"), "false") ||
           value_is_text(value_get(annotations, "cluster-autoscaler.kubernetes.io/safe-to-evict"), "false");
}

/* A pod that runs once would lose its work, and one with a disk is there for more than its room. */
static bool is_placeholder(const struct pod *pod) {
    const struct value *restart = value_get(pod->spec, "restartPolicy");
    VALUE_EACH (volume, value_get(pod->spec, "volumes")) {
        const struct value *scratch = value_get(volume, "emptyDir");
        if ((scratch && !value_is_text(value_get(scratch, "medium"), "Memory")) ||
            value_get(volume, "hostPath") || value_get(volume, "ephemeral") ||
            value_get(volume, "persistentVolumeClaim"))
            return false;
    }
    return pod->controller && !asks_to_stay(pod) && (!restart || value_is_text(restart, "Always"));
}

/* Whether the last of the victims is one too many for a budget. The scheduler then seeks others. */
static bool overdraws_budget(struct placement *model, struct pod *const *victims, size_t count) {
    const struct pod *last = victims[count - 1];
    const struct value_list *budgets = cluster_list(model->cluster, BUDGET_KIND, last->namespace->name);
    for (size_t i = 0; i < budgets->count; i++) {
        const struct value *selector = VALUE_PATH(budgets->items[i], "spec", "selector");
        if (!selector_matches(selector, last->labels))
            continue;
        int64_t taken = 0;
        for (size_t at = 0; at < count; at++)
            taken +=
                victims[at]->namespace == last->namespace && selector_matches(selector, victims[at]->labels);
        if (taken > value_integer(VALUE_PATH(budgets->items[i], "status", "disruptionsAllowed"), 0))
            return true;
    }
    return false;
}

static bool is_sampled(const struct placement *model) {
    return model->cluster->nodes.count > SURELY_COMPARED;
}

static int compare_by_importance(const void *left_pointer, const void *right_pointer) {
    const struct pod *left = *(struct pod *const *)left_pointer, *right = *(struct pod *const *)right_pointer;
    if (left->priority != right->priority)
        return left->priority > right->priority ? -1 : 1;
    return (left->index > right->index) - (left->index < right->index);
}

/* The caller frees `items`. */
static struct pod_list expendable_on(const struct placement *model, const struct candidate *candidate,
                                     const struct node *node) {
    struct pod_list pods = placement_pods_on(model, node);
    size_t kept = 0;
    for (size_t i = 0; i < pods.count; i++)
        if (pods.items[i]->priority < 0 && pods.items[i]->priority < candidate->pod->priority)
            pods.items[kept++] = pods.items[i];
    pods.count = kept;
    if (kept > 1)
        qsort(pods.items, kept, sizeof(struct pod *), compare_by_importance);
    return pods;
}

static void stand(struct placement *model, const struct pod *pod, struct node *node) {
    placement_put(model, pod, (struct placement_spot){node, placement_spot(model, pod).ghost});
}

/* Adds the victims to the list, unless that is NULL. */
static struct toll toll_on(struct placement *model, const struct candidate *candidate, struct node *node,
                           struct pod_list *victims) {
    struct pod_list pods = expendable_on(model, candidate, node);
    struct toll toll = {0};
    size_t mark = placement_mark(model);
    for (size_t i = 0; i < pods.count; i++)
        stand(model, pods.items[i], NULL);
    bool fits = !placement_filter_as_is(model, candidate, node).plugin;
    for (size_t i = 0; i < pods.count && fits; i++) {
        struct pod *pod = pods.items[i];
        stand(model, pod, node);
        if (!placement_filter_as_is(model, candidate, node).plugin)
            continue;
        stand(model, pod, NULL);
        toll.highest = toll.victims ? toll.highest : pod->priority;
        pods.items[toll.victims++] = pod;
        if (victims)
            LIST_PUSH(victims, pod);
        toll.sum += (int64_t)pod->priority - INT32_MIN;
        toll.harmful =
            toll.harmful || !is_placeholder(pod) || overdraws_budget(model, pods.items, toll.victims);
    }
    placement_undo(model, mark);
    free(pods.items);
    return toll;
}

static int64_t compare_tolls(struct toll left, struct toll right) {
    if (left.highest != right.highest)
        return (int64_t)left.highest - right.highest;
    return left.sum != right.sum ? left.sum - right.sum : (int64_t)left.victims - (int64_t)right.victims;
}

struct forecast forecast_preempt(struct placement *model, const struct candidate *candidate) {
    struct node_list nodes = {0};
    struct toll least = {0};
    if (!forecast_may_preempt(model, candidate))
        return (struct forecast){0};
    for (size_t i = 0; i < model->cluster->nodes.count; i++) {
        struct node *node = model->cluster->nodes.items[i];
        if (model->nodes[i].expendable == 0 || placement_filter_as_is(model, candidate, node).lasting)
            continue;
        struct toll toll = toll_on(model, candidate, node, NULL);
        int64_t order = least.victims == 0 ? -1 : is_sampled(model) ? 0 : compare_tolls(toll, least);
        if (toll.victims == 0 || order > 0)
            continue;
        if (order < 0) {
            least = toll;
            nodes.count = 0;
        }
        least.harmful = least.harmful || toll.harmful;
        LIST_PUSH(&nodes, node);
    }
    struct forecast forecast = least.harmful ? (struct forecast){0} : forecast_of(model, &nodes, NULL);
    free(nodes.items);
    forecast.preempts = forecast.count > 0;
    return forecast;
}

struct pod_list forecast_victims(struct placement *model, const struct candidate *candidate) {
    struct candidate waiting = *candidate;
    waiting.may_preempt = !value_is_text(value_get(candidate->pod->spec, "preemptionPolicy"), "Never");
    struct forecast forecast = forecast_preempt(model, &waiting);
    struct pod_list victims = {0};
    if (forecast.count > 0)
        toll_on(model, &waiting, forecast_next(&forecast, 0).node, &victims);
    forecast_clear(&forecast);
    return victims;
}

bool forecast_may_preempt(const struct placement *model, const struct candidate *candidate) {
    return model->expendable > 0 && candidate->may_preempt && !candidate->unknown &&
           (candidate->pod->priority <= 0 || !is_sampled(model));
}

struct placement_refusal placement_filter(struct placement *model, const struct candidate *candidate,
                                          struct node *node) {
    struct placement_refusal refusal = placement_filter_as_is(model, candidate, node);
    if (!refusal.plugin || refusal.lasting || !forecast_may_preempt(model, candidate) ||
        model->nodes[node->index].expendable == 0)
        return refusal;
    struct toll toll = toll_on(model, candidate, node, NULL);
    return toll.victims > 0 && !toll.harmful ? (struct placement_refusal){0} : refusal;
}
