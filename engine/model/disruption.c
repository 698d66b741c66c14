#include "model/disruption.h"

#include "base/json.h"
#include "base/text.h"
#include "cluster/selector.h"

#include <math.h>

static const char kind[] = "policy/v1/PodDisruptionBudget";

/* A number, or a percentage that is rounded up. */
static int64_t scaled(const struct value *amount, int64_t whole) {
    const char *text = value_text(amount);
    return text ? (int64_t)ceil(strtod(text, NULL) * (double)whole / 100) : value_integer(amount, 0);
}

static const struct value *status_of(struct model *model, const struct cluster *cluster,
                                     const struct value *budget) {
    const struct value *spec = value_get(budget, "spec"), *fewest = value_get(spec, "minAvailable");
    const struct namespace *home =
        map_get(&cluster->namespace_map, value_get_text(value_get(budget, "metadata"), "namespace"));
    int64_t healthy = 0, selected = 0, wanted = 0;
    struct map scalers = {0};
    for (size_t i = 0; home && i < home->pods.count; i++) {
        const struct pod *pod = home->pods.items[i];
        if (!selector_matches(value_get(spec, "selector"), pod->labels))
            continue;
        const struct controller *scaler = pod->controller ? pod->controller->scaler : NULL;
        size_t known = scalers.count;
        map_place_address(&scalers, scaler ? (const void *)scaler : pod);
        wanted += scalers.count == known ? 0 : scaler ? scaler->replicas : 1;
        healthy += pod_is_available(pod);
        selected++;
    }
    map_clear(&scalers, NULL);
    int64_t expected = value_type(fewest) == VALUE_NUMBER ? selected : wanted;
    int64_t desired =
        fewest ? scaled(fewest, expected) : expected - scaled(value_get(spec, "maxUnavailable"), expected);
    return json_build(model->pool,
                      "{'observedGeneration':%f,'expectedPods':%f,'currentHealthy':%f,'desiredHealthy':%f,'"
                      "disruptionsAllowed':%f}",
                      value_number(VALUE_PATH(budget, "metadata", "generation"), 0), (double)expected,
                      (double)healthy, fmax((double)desired, 0),
                      fmax((double)healthy - fmax((double)desired, 0), 0));
}

static void store(struct model *model, struct happening *happening) {
    stage_put(model, value_retain(happening->object));
}

void disruption_count(struct model *model, struct cluster *cluster) {
    const struct value_list *budgets = cluster_list(cluster, kind, NULL);
    for (size_t i = 0; i < budgets->count; i++) {
        const struct value *counted = value_with(model->pool, budgets->items[i], "status",
                                                 status_of(model, cluster, budgets->items[i]));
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
