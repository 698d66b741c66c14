#include "plan/budgets.h"

#include "base/text.h"
#include "cluster/controllers.h"
#include "plan/planner.h"

enum {
    MOST_DISRUPTED_PODS = 2000
};

static int64_t status_of(const struct budget *budget, const char *key) {
    return value_integer(VALUE_PATH(budget->object, "status", key), 0);
}

static bool is_stale(const struct budget *budget) {
    return status_of(budget, "observedGeneration") <
           value_integer(VALUE_PATH(budget->object, "metadata", "generation"), 0);
}

static bool is_overloaded(const struct budget *budget) {
    return value_count(VALUE_PATH(budget->object, "status", "disruptedPods")) > MOST_DISRUPTED_PODS;
}

static struct budget *budget_of(struct planner *planner, const struct value *object) {
    if (!object)
        return NULL;
    void **place = map_place_address(&planner->budgets.by_object, object);
    if (*place)
        return *place;
    struct budget *budget = *place = memory_zeroed(1, sizeof *budget);
    budget->object = object;
    budget->name = VALUE_TEXT(object, "metadata", "name");
    int64_t allowed = is_stale(budget) || is_overloaded(budget) ? 0 : status_of(budget, "disruptionsAllowed");
    budget->lane.room_now = budget->lane.room_later = allowed > 0 ? allowed : 0;
    return budget;
}

/* What the budget allowed when the run first spent it comes back with the replacements. */
static void recall(struct planner *planner, const struct move *move) {
    if (!move->budget.name || !planner->policy.pacing)
        return;
    struct budget *budget = budget_of(
        planner, snapshot_get(planner->cluster->snapshot, BUDGET_KIND, move->namespace, move->budget.name));
    if (!budget)
        return;
    if (move->phase == MOVE_OVERDUE)
        budget->overdue = move->name;
    else if (move_is_awaited(move) && budget->lane.room_later < move->budget.room)
        budget->lane.room_later++;
}

void budgets_open(struct planner *planner) {
    for (size_t i = 0; i < planner->moves.count; i++)
        recall(planner, &planner->moves.items[i]);
    /* The room that a surge's replacement makes is for the eviction of the held pod. */
    LIST_EACH (pod, &planner->surges.leaving) {
        struct budget *budget =
            (*pod)->held ? budget_of(planner, cluster_budgets(planner->cluster, *pod).first) : NULL;
        if (budget && budget->lane.room_now > 0)
            budget->lane.room_now--;
    }
}

static void free_budget(void *budget) {
    free(((struct budget *)budget)->lane.taken.items);
    free(budget);
}

void budgets_close(struct planner *planner) {
    map_clear(&planner->budgets.by_object, free_budget);
}

void budgets_spend(struct planner *planner, const struct decision *decision, int sign) {
    if (decision->budget)
        lane_spend(&decision->budget->lane, planner, decision->pod, sign);
}

static bool lets_unready_go(const struct budget *budget) {
    int64_t desired = status_of(budget, "desiredHealthy");
    return value_is_text(VALUE_PATH(budget->object, "spec", "unhealthyPodEvictionPolicy"), "AlwaysAllow") ||
           (desired > 0 && status_of(budget, "currentHealthy") >= desired);
}

static const char *why_full(struct planner *planner, const struct budget *budget) {
    if (is_stale(budget) || !value_get(budget->object, "status"))
        return "has no current status, so it allows 0 disruptions";
    if (is_overloaded(budget))
        return "has too many evictions under way";
    if (budget->lane.lost > 0)
        return planner_text(planner, "allows %lld, which this plan spends already",
                            (long long)budget->lane.room_later);
    const char *late =
        budget->overdue
            ? planner_text(planner, "; the replacement of %s was not Ready in time", budget->overdue)
            : "";
    return planner_text(planner, "allows 0 disruptions (%lld healthy, %lld needed)%s",
                        (long long)status_of(budget, "currentHealthy"),
                        (long long)status_of(budget, "desiredHealthy"), late);
}

/* KubeVirt gives each machine a budget that allows nothing, and starts to migrate before that is asked. */
static bool is_migrated_past(const struct pod *pod, const struct budget *budget) {
    const struct value *owner = value_get(controllers_reference(budget->object), "uid");
    return owner && owner == value_get(pod->owner, "uid") && departures_is_by_request(pod);
}

/* The replacement adds the one healthy pod that the eviction takes. */
static bool lets_surge_go(const struct budget *budget) {
    return value_get(budget->object, "status") && !is_stale(budget) && !is_overloaded(budget) &&
           !value_is_text(value_get(value_find(VALUE_PATH(budget->object, "status", "conditions"), "type",
                                               "DisruptionAllowed"),
                                    "reason"),
                          "SyncFailed") &&
           status_of(budget, "currentHealthy") >= status_of(budget, "desiredHealthy");
}

struct refusal budgets_check(struct planner *planner, struct decision *decision) {
    const struct pod *pod = decision->pod;
    if (pod->pending || pod->finished || pod->terminating)
        return (struct refusal){0};
    struct budget_selection found = cluster_budgets(planner->cluster, pod);
    struct budget *budget = budget_of(planner, found.first);
    decision->obstacle = budget ? planner_text(planner, "%s/%s", pod->namespace->name, budget->name) : NULL;
    if (found.second)
        return (struct refusal){"disruption-budget",
                                planner_text(planner,
                                             "the budgets %s and %s both select it, so the API server "
                                             "refuses; narrow one",
                                             budget->name, VALUE_TEXT(found.second, "metadata", "name"))};
    if (!budget || is_migrated_past(pod, budget) || (!pod->ready && lets_unready_go(budget)) ||
        (decision->surge.chosen && lets_surge_go(budget)))
        budget = NULL;
    decision->lasts = budget && !lane_has_room(&budget->lane) && !is_stale(budget) &&
                      status_of(budget, "expectedPods") > 0 &&
                      status_of(budget, "desiredHealthy") >= status_of(budget, "expectedPods");
    if (budget && !lane_has_room(&budget->lane))
        return (struct refusal){"disruption-budget", planner_text(planner, "the budget %s %s", budget->name,
                                                                  why_full(planner, budget))};
    decision->budget = budget;
    decision->obstacle = NULL;
    return (struct refusal){0};
}
