/* The room that placeholders hold: pods of negative priority, which are there to be preempted.
 *
 * The scheduler spares pods from the highest priority down, and prefers the node whose victims matter least.
 * So wherever those of negative priority make room enough, no other pod is at stake. */
#include "cluster/selector.h"
#include "placement/forecast.h"
#include "placement/model.h"

struct toll {
    size_t victims; /* 0 if preemption makes no room */
    int32_t highest;
    int64_t sum;
    bool harmful;
};

/* A pod that runs once would lose its work. For one under a spent budget, the scheduler seeks other victims.
 */
static bool is_placeholder(struct placement *model, const struct pod *pod) {
    const struct value *restart = value_get(pod->spec, "restartPolicy");
    const struct value_list *budgets =
        cluster_list(model->cluster, "policy/v1/PodDisruptionBudget", pod->namespace->name);
    for (size_t i = 0; i < budgets->count; i++)
        if (value_integer(VALUE_PATH(budgets->items[i], "status", "disruptionsAllowed"), 0) <= 0 &&
            selector_matches(VALUE_PATH(budgets->items[i], "spec", "selector"), pod->labels))
            return false;
    return pod->controller && (!restart || value_is_text(restart, "Always"));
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

static struct toll toll_on(struct placement *model, const struct candidate *candidate, struct node *node) {
    struct pod_list pods = expendable_on(model, candidate, node);
    struct toll toll = {0};
    size_t mark = placement_mark(model);
    for (size_t i = 0; i < pods.count; i++)
        stand(model, pods.items[i], NULL);
    bool fits = !placement_filter_as_is(model, candidate, node).plugin;
    for (size_t i = 0; i < pods.count && fits; i++) {
        const struct pod *pod = pods.items[i];
        stand(model, pod, node);
        if (!placement_filter_as_is(model, candidate, node).plugin)
            continue;
        stand(model, pod, NULL);
        toll.highest = toll.victims++ ? toll.highest : pod->priority;
        toll.sum += (int64_t)pod->priority - INT32_MIN;
        toll.harmful = toll.harmful || !is_placeholder(model, pod);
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
    struct forecast forecast = {0};
    struct toll least = {0};
    if (!forecast_may_preempt(model, candidate))
        return forecast;
    for (size_t i = 0; i < model->cluster->nodes.count; i++) {
        struct node *node = model->cluster->nodes.items[i];
        if (model->nodes[i].expendable == 0 || placement_filter_as_is(model, candidate, node).lasting)
            continue;
        struct toll toll = toll_on(model, candidate, node);
        int64_t order = least.victims ? compare_tolls(toll, least) : -1;
        if (toll.victims == 0 || order > 0)
            continue;
        if (order < 0) {
            least = toll;
            forecast.count = 0;
        }
        least.harmful = least.harmful || toll.harmful;
        LIST_PUSH(&forecast, (struct chance){.node = node});
    }
    forecast.count = least.harmful ? 0 : forecast.count;
    forecast.preempts = forecast.count > 0;
    return forecast;
}

bool forecast_may_preempt(const struct placement *model, const struct candidate *candidate) {
    return model->expendable > 0 && candidate->may_preempt && !candidate->unknown;
}

struct placement_refusal placement_filter(struct placement *model, const struct candidate *candidate,
                                          struct node *node) {
    struct placement_refusal refusal = placement_filter_as_is(model, candidate, node);
    if (!refusal.plugin || refusal.lasting || !forecast_may_preempt(model, candidate) ||
        model->nodes[node->index].expendable == 0)
        return refusal;
    struct toll toll = toll_on(model, candidate, node);
    return toll.victims > 0 && !toll.harmful ? (struct placement_refusal){0} : refusal;
}
