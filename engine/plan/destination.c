#include "plan/destination.h"

#include "plan/course.h"

static struct landing judge(struct planner *planner, const struct pod *pod, const struct candidate *candidate,
                            const struct node_list *nodes) {
    size_t first = 0, mark = placement_mark(planner->model);
    placement_put(planner->model, pod, candidate_vacated(candidate));
    while (first < nodes->count && placement_filter(planner->model, candidate, nodes->items[first]).plugin)
        first++;
    placement_undo(planner->model, mark);
    if (first == nodes->count)
        return (struct landing){0};
    struct forecast forecast = course_forecast(planner, pod, candidate);
    LIST_EACH (node, nodes)
        if (forecast_has(&forecast, *node))
            bits_put(forecast.helpful, (*node)->index,
                     !placement_filter_start(planner->model, candidate, *node).plugin);
    struct landing landing = landing_judge(planner->model, &forecast);
    forecast_clear(&forecast);
    return landing;
}

struct refusal destination_check(struct planner *planner, struct decision *decision) {
    const struct pod *pod = decision->pod;
    bool predicts = decision->entry->settings.predicts;
    if (!decision->to || decision->entry->settings.fit == FIT_NONE || !pod->node || !pod->controller ||
        pod->finished)
        return (struct refusal){0};
    /* Steering aims only at the nodes that the rule named. */
    if (decision->course.taints || decision->course.exact)
        return (struct refusal){0};
    struct candidate *candidate = course_candidate(planner, decision);
    const char *unknown = predicts ? candidate_unknown(candidate) : NULL;
    struct landing landing = unknown ? (struct landing){0} : judge(planner, pod, candidate, decision->to);
    struct refusal refusal = {0};
    if (unknown)
        refusal = (struct refusal){
            "landing", planner_text(planner, "where it would land is unknown, since %s", unknown)};
    else if (!landing.best)
        refusal = (struct refusal){"fit", "no node where it would help would take its replacement"};
    else if (predicts && landing.odds < LANDING_LIKELY)
        refusal = (struct refusal){
            "landing", planner_text(planner, "its replacement could land on %s, where it does not help",
                                    landing.rival->name)};
    else if (!decision->course.destination)
        decision->course.spot = (struct placement_spot){landing.best, pod->node};
    candidate_free(candidate);
    return refusal;
}
