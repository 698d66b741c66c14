#include "plan/loose.h"

#include "placement/leeway.h"

#include <limits.h>

enum {
    /* The moves get whole forecasts until those have looked at so many nodes. */
    MOST_LOOKS = 500000,
    SKETCHED_NODES = 12,
    MOST_SKETCHED_NODES = 100,
    /* In points of the scheduler's score: what other landings are not expected to make up. */
    SAFE_LEAD = 10,
};

/* A node that is cordoned gives no room, so the moves off such nodes do not build on each other. They could
 * on those of another entry, on a sibling's that has to wait, and a pod with an affinity on its partner's. */
static bool may_be_loose(const struct search *search) {
    const struct decision *decision = search->decision;
    const struct decision_list *accepted = &search->planner->accepted;
    return search->target->independent && cordons_hold_origin(decision->entry, decision->pod) &&
           !map_get_address(&search->planner->serial_workloads, pod_workload(decision->pod)) &&
           (accepted->count == 0 || accepted->items[0].entry == decision->entry) &&
           !VALUE_PATH(decision->pod->spec, "affinity", "podAffinity",
                       "requiredDuringSchedulingIgnoredDuringExecution");
}

static void let_loose(struct search *search, struct node *expected) {
    struct course *course = &search->decision->course;
    struct leeway_ties ties = {0};
    leeway_ties(search->planner->model, search->candidate, false, &ties);
    course->loose = true;
    course->trails = search->planner->tight_moves > 0;
    course->takes_turns = search_asks_rules(search) || ties.count > 0;
    course->expected = expected;
    course->spot = (struct placement_spot){expected, search->decision->pod->node};
    free(ties.items);
}

static bool has_safe_lead(const struct forecast *forecast) {
    int best[2] = {INT_MIN, INT_MIN};
    FORECAST_EACH (chance, forecast)
        best[chance.helpful] = chance.total > best[chance.helpful] ? chance.total : best[chance.helpful];
    return !forecast->preempts && best[true] - SAFE_LEAD >= best[false];
}

/* A node that is full now may have room by the time that the replacement comes, and then helps too. */
static const struct value *names_but_rivals(struct planner *planner, const struct forecast *forecast) {
    struct value_list names = {0};
    LIST_EACH (node, &planner->cluster->nodes)
        if (forecast_has(forecast, *node) ? bits_has(forecast->helpful, (*node)->index) : !(*node)->closed)
            LIST_PUSH(&names, value_new_string(planner->pool, (*node)->name));
    return value_list_finish(planner->pool, &names);
}

bool loose_settle(struct search *search, const struct forecast *forecast, struct node *best) {
    struct planner *planner = search->planner;
    if (!may_be_loose(search) || !has_safe_lead(forecast))
        return false;
    let_loose(search, best);
    search->decision->course.helpful = planner->input->run ? names_but_rivals(planner, forecast) : NULL;
    return true;
}

/* The best of the next few nodes that take it, as the scheduler chooses in a large cluster; or NULL. */
static struct node *best_of_sample(struct search *search, size_t size) {
    struct planner *planner = search->planner;
    const struct node_list *nodes = &planner->cluster->nodes;
    struct node_list sample = {0};
    size_t mark = placement_mark(planner->model);
    placement_put(planner->model, search->decision->pod, candidate_first_spot(search->candidate));
    for (size_t i = 0; i < nodes->count && sample.count < size; i++) {
        struct node *node = nodes->items[planner->next_node = (planner->next_node + 1) % nodes->count];
        if (!placement_filter_as_is(planner->model, search->candidate, node).plugin)
            LIST_PUSH(&sample, node);
    }
    struct node *best = forecast_best_of(planner->model, search->candidate, &sample);
    placement_undo(planner->model, mark);
    free(sample.items);
    return best;
}

bool loose_sketch(struct search *search) {
    const struct planner *planner = search->planner;
    if (planner->accepted.count * planner->cluster->nodes.count < MOST_LOOKS || !search->target->members ||
        !may_be_loose(search) || search->decision->pod == planner->focus)
        return false;
    for (size_t size = SKETCHED_NODES; size <= MOST_SKETCHED_NODES; size *= 8) {
        struct node *best = best_of_sample(search, size);
        if (!best)
            return false;
        if (search->target->members[best->index] && search_allows(search, best) &&
            !placement_filter_start(planner->model, search->candidate, best).plugin &&
            search_wants(search, best)) {
            let_loose(search, best);
            return search->decision->course.sketched = true;
        }
    }
    return false;
}
