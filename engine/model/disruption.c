#include "model/disruption.h"

#include "base/text.h"
#include "cluster/budget_status.h"
#include "cluster/selector.h"

static const char kind[] = "policy/v1/PodDisruptionBudget";

static void store(struct model *model, struct happening *happening) {
    stage_put(model, value_retain(happening->object));
}

void disruption_count(struct model *model, struct cluster *cluster) {
    const struct value_list *budgets = cluster_list(cluster, kind, NULL);
    for (size_t i = 0; i < budgets->count; i++) {
        const struct value *counted = value_with(model->pool, budgets->items[i], "status",
                                                 budget_status(model->pool, cluster, budgets->items[i]));
        if (counted != budgets->items[i])
            stage_expect(model, 0, (struct happening){.happen = store, .object = counted});
        else
            value_release(model->pool, counted);
    }
}

static int64_t count_of(const struct value *budget, const char *key) {
    return value_integer(VALUE_PATH(budget, "status", key), 0);
}

static bool lets_unready_go(const struct value *budget) {
    return value_is_text(VALUE_PATH(budget, "spec", "unhealthyPodEvictionPolicy"), "AlwaysAllow") ||
           (count_of(budget, "desiredHealthy") > 0 &&
            count_of(budget, "currentHealthy") >= count_of(budget, "desiredHealthy"));
}

const char *disruption_admit(struct model *model, const struct value *pod, bool trial) {
    if (pod_has_finished(pod) || value_is_text(VALUE_PATH(pod, "status", "phase"), "Pending"))
        return NULL;
    struct value_list budgets = snapshot_list(model->truth, kind);
    const struct value *budget = NULL;
    size_t selecting = 0;
    for (size_t i = 0; i < budgets.count; i++) {
        if (VALUE_PATH(budgets.items[i], "metadata", "namespace") ==
                VALUE_PATH(pod, "metadata", "namespace") &&
            selector_matches(VALUE_PATH(budgets.items[i], "spec", "selector"),
                             VALUE_PATH(pod, "metadata", "labels"))) {
            budget = budgets.items[i];
            selecting++;
        }
    }
    free(budgets.items);
    if (selecting > 1)
        return "it has more than one disruption budget";
    if (!budget || (!object_is_ready(pod) && lets_unready_go(budget)))
        return NULL;
    int64_t allowed = count_of(budget, "disruptionsAllowed");
    if (allowed <= 0)
        return "its disruption budget allows no disruption";
    if (!trial)
        stage_put(model, stage_with(model, budget, "status", "disruptionsAllowed",
                                    value_new_number(model->pool, (double)allowed - 1)));
    return NULL;
}
