#include "plan/budgets.h"

#include "base/text.h"
#include "cluster/controllers.h"
#include "cluster/selector.h"
#include "plan/planner.h"

enum {
    MOST_DISRUPTED_PODS = 2000
};

struct budget_list {
    LIST_OF(struct budget *);
};

/* The budgets of one namespace. */
struct shelf {
    struct budget *budgets;
    size_t count;
    /* So that a pod is not tried against them all, each is filed under one "KEY=VALUE" that it requires. */
    struct map by_label;
    struct budget_list unfiled;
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

static char *label_at(const struct value *labels, size_t index) {
    return text_format("%s=%s", value_key_at(labels, index), value_text_or(value_at(labels, index), ""));
}

static void file_budget(struct shelf *shelf, struct budget *budget) {
    const struct value *required = value_get(budget->selector, "matchLabels");
    struct budget_list *shortest = NULL;
    for (size_t i = 0; value_key_at(required, i); i++) {
        char *label = label_at(required, i);
        void **place = map_place(&shelf->by_label, label);
        free(label);
        struct budget_list *list = *place = *place ? *place : memory_zeroed(1, sizeof *list);
        shortest = !shortest || list->count < shortest->count ? list : shortest;
    }
    shortest = shortest ? shortest : &shelf->unfiled;
    LIST_PUSH(shortest, budget);
}

static struct shelf *shelf_of(struct planner *planner, const char *namespace) {
    void **place = map_place(&planner->budgets.by_namespace, namespace);
    if (*place)
        return *place;
    const struct value_list *objects =
        cluster_list(planner->cluster, "policy/v1/PodDisruptionBudget", namespace);
    struct shelf *shelf = *place = memory_zeroed(1, sizeof *shelf);
    shelf->count = objects->count;
    shelf->budgets = memory_zeroed(shelf->count, sizeof *shelf->budgets);
    for (size_t i = 0; i < shelf->count; i++) {
        struct budget *budget = &shelf->budgets[i];
        budget->object = objects->items[i];
        budget->name = VALUE_TEXT(budget->object, "metadata", "name");
        budget->selector = VALUE_PATH(budget->object, "spec", "selector");
        int64_t allowed =
            is_stale(budget) || is_overloaded(budget) ? 0 : status_of(budget, "disruptionsAllowed");
        budget->lane.room_now = budget->lane.room_later = allowed > 0 ? allowed : 0;
        file_budget(shelf, budget);
    }
    return shelf;
}

/* What the budget allowed when the run first spent it comes back with the replacements. */
static void recall(struct planner *planner, const struct move *move) {
    if (!move->budget.name || !planner->policy.pacing)
        return;
    struct shelf *shelf = shelf_of(planner, move->namespace);
    for (struct budget *budget = shelf->budgets; budget < shelf->budgets + shelf->count; budget++) {
        if (!text_equal(budget->name, move->budget.name))
            continue;
        if (move->phase == MOVE_OVERDUE)
            budget->overdue = move->name;
        else if (move_is_awaited(move) && budget->lane.room_later < move->budget.room)
            budget->lane.room_later++;
    }
}

void budgets_open(struct planner *planner) {
    for (size_t i = 0; i < planner->moves.count; i++)
        recall(planner, &planner->moves.items[i]);
}

static void free_list(void *list) {
    free(((struct budget_list *)list)->items);
    free(list);
}

static void free_shelf(void *data) {
    struct shelf *shelf = data;
    for (size_t i = 0; i < shelf->count; i++)
        free(shelf->budgets[i].lane.taken.items);
    map_clear(&shelf->by_label, free_list);
    free(shelf->unfiled.items);
    free(shelf->budgets);
    free(shelf);
}

void budgets_close(struct planner *planner) {
    map_clear(&planner->budgets.by_namespace, free_shelf);
}

void budgets_spend(struct planner *planner, const struct decision *decision, int sign) {
    if (decision->budget)
        lane_spend(&decision->budget->lane, planner, decision->pod, sign);
}

/* The first two budgets, by name, that select a pod. */
struct selection {
    struct budget *first, *second;
};

static void select_from(const struct budget_list *list, const struct value *labels, struct selection *found) {
    for (size_t i = 0; list && i < list->count; i++) {
        struct budget *budget = list->items[i];
        if ((found->second && budget > found->second) || !selector_matches(budget->selector, labels))
            continue;
        bool leads = !found->first || budget < found->first;
        *found = leads ? (struct selection){budget, found->first} : (struct selection){found->first, budget};
    }
}

static struct selection select_budgets(const struct shelf *shelf, const struct value *labels) {
    struct selection found = {0};
    select_from(&shelf->unfiled, labels, &found);
    for (size_t i = 0; shelf->by_label.count > 0 && value_key_at(labels, i); i++) {
        char *label = label_at(labels, i);
        select_from(map_get(&shelf->by_label, label), labels, &found);
        free(label);
    }
    return found;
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

struct refusal budgets_check(struct planner *planner, struct decision *decision) {
    const struct pod *pod = decision->pod;
    if (pod->pending || pod->finished || pod->terminating)
        return (struct refusal){0};
    struct selection found = select_budgets(shelf_of(planner, pod->namespace->name), pod->labels);
    struct budget *budget = found.first;
    decision->obstacle = budget ? planner_text(planner, "%s/%s", pod->namespace->name, budget->name) : NULL;
    if (found.second)
        return (struct refusal){"disruption-budget",
                                planner_text(planner,
                                             "the budgets %s and %s both select it, so the API server "
                                             "refuses; narrow one",
                                             budget->name, found.second->name)};
    if (!budget || is_migrated_past(pod, budget) || (!pod->ready && lets_unready_go(budget)))
        budget = NULL;
    if (budget && !lane_has_room(&budget->lane))
        return (struct refusal){"disruption-budget", planner_text(planner, "the budget %s %s", budget->name,
                                                                  why_full(planner, budget))};
    decision->budget = budget;
    decision->obstacle = NULL;
    return (struct refusal){0};
}
