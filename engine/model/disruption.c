#include "model/disruption.h"

#include "cluster/budget_status.h"
#include "cluster/selector.h"

#include <math.h>

static double count_of(const struct value *budget, const char *key) {
    return value_number(VALUE_PATH(budget, "status", key), 0);
}

static bool fails_to_sync(const struct value *budget) {
    return value_find(VALUE_PATH(budget, "status", "conditions"), "reason", "SyncFailed") != NULL;
}

static void store_counts(struct model *model, const struct value *budget, double healthy, double expected) {
    struct value_pool *pool = model->pool;
    double allowed = expected > 0 ? fmax(healthy - count_of(budget, "desiredHealthy"), 0) : 0;
    struct value_member counts[] = {{"currentHealthy", value_new_number(pool, healthy)},
                                    {"disruptedPods", NULL},
                                    {"disruptionsAllowed", value_new_number(pool, allowed)},
                                    {"expectedPods", value_new_number(pool, expected)}};
    stage_put(model, value_with(pool, budget, "status",
                                value_with_all(pool, value_get(budget, "status"), counts, COUNT_OF(counts))));
}

static void count(struct model *model, const struct value *budget, const struct value *status,
                  bool trusting) {
    if (trusting && VALUE_PATH(budget, "status", "desiredHealthy") &&
        VALUE_PATH(budget, "status", "expectedPods") &&
        count_of(budget, "observedGeneration") >=
            value_number(VALUE_PATH(budget, "metadata", "generation"), 0))
        store_counts(model, budget, value_number(value_get(status, "currentHealthy"), 0),
                     count_of(budget, "expectedPods"));
    else
        stage_put(model, value_with(model->pool, budget, "status", value_retain(status)));
}

void disruption_open(struct model *model, bool trusting) {
    stage_fill_shelf(model, &model->budgets, BUDGET_KIND);
    if (model->budgets.count == 0)
        return;
    struct snapshot *still = snapshot_copy(model->truth);
    struct cluster *cluster = cluster_new(still, (int64_t)model->now);
    LIST_EACH (budget, cluster_list(cluster, BUDGET_KIND, NULL)) {
        const struct value *status = budget_status(model->pool, cluster, *budget);
        if (!fails_to_sync(*budget))
            count(model, *budget, status, trusting);
        value_release(model->pool, status);
    }
    cluster_free(cluster);
    snapshot_free(still);
}

static bool selects(const struct value *budget, const struct value *pod) {
    return pod &&
           selector_matches(VALUE_PATH(budget, "spec", "selector"), VALUE_PATH(pod, "metadata", "labels"));
}

/* How many pods must be healthy rests on the controllers' scales, which no pod changes. */
void disruption_follow(struct model *model, const struct value *old, const struct value *new) {
    bool served = stage_is_serving(old), serves = stage_is_serving(new);
    if (old && new &&served == serves &&
        VALUE_PATH(old, "metadata", "labels") == VALUE_PATH(new, "metadata", "labels"))
        return;
    LIST_EACH (shelved, stage_shelved(&model->budgets, new ? new : old)) {
        bool was = selects(*shelved, old), is = selects(*shelved, new);
        int healthy = (is && serves) - (was && served);
        int expected =
            value_type(VALUE_PATH(*shelved, "spec", "minAvailable")) == VALUE_NUMBER ? is - was : 0;
        const struct value *budget = healthy || expected ? stage_current(model, *shelved) : NULL;
        if (budget && !fails_to_sync(budget))
            store_counts(model, budget, count_of(budget, "currentHealthy") + healthy,
                         count_of(budget, "expectedPods") + expected);
    }
}

static bool lets_unready_go(const struct value *budget) {
    return value_is_text(VALUE_PATH(budget, "spec", "unhealthyPodEvictionPolicy"), "AlwaysAllow") ||
           (count_of(budget, "desiredHealthy") > 0 &&
            count_of(budget, "currentHealthy") >= count_of(budget, "desiredHealthy"));
}

const char *disruption_refusal(const struct model *model, const struct value *pod) {
    if (pod_has_finished(pod) || value_is_text(VALUE_PATH(pod, "status", "phase"), "Pending"))
        return NULL;
    const struct value *budget = NULL;
    LIST_EACH (shelved, stage_shelved(&model->budgets, pod)) {
        if (!selects(*shelved, pod))
            continue;
        if (budget)
            return "it has more than one disruption budget";
        budget = stage_current(model, *shelved);
    }
    if (!budget || (!object_is_ready(pod) && lets_unready_go(budget)))
        return NULL;
    return count_of(budget, "disruptionsAllowed") > 0 ? NULL : "its disruption budget allows no disruption";
}
