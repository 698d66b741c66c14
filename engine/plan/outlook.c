#include "plan/outlook.h"

#include "base/json.h"
#include "plan/balance.h"
#include "plan/course.h"

static const struct value *feasible_row(struct value_pool *pool, const struct forecast *forecast,
                                        struct chance chance, int best) {
    struct value_member scores[SCORE_COUNT];
    for (enum score_plugin i = 0; i < SCORE_COUNT; i++)
        scores[i] = (struct value_member){score_plugin_names[i],
                                          value_new_number(pool, forecast_score(forecast, chance.node, i))};
    return json_build(pool, "{'node':%s,'verdict':%s,'score':%d,'scores':%v}", chance.node->name,
                      chance.total == best ? "best" : "feasible", chance.total,
                      value_new_object(pool, scores, SCORE_COUNT));
}

/* What would still refuse it once the old pod has gone says more than the old pod's own room. */
static const struct value *refused_row(struct planner *planner, const struct candidate *candidate,
                                       struct node *node) {
    struct placement_refusal refusal = {0};
    size_t mark = placement_mark(planner->model);
    for (int ghost = 0; ghost <= 1 && !refusal.plugin; ghost++) {
        placement_put(planner->model, planner->focus,
                      (struct placement_spot){.ghost = ghost ? planner->focus->node : NULL});
        refusal = placement_filter_as_is(planner->model, candidate, node);
        if (refusal.plugin && ghost) {
            char *text = placement_refusal_text(refusal);
            refusal = (struct placement_refusal){
                refusal.plugin, .reason = planner_text(planner, "%s, while the old pod terminates", text)};
            free(text);
        }
    }
    placement_undo(planner->model, mark);
    char *reason = placement_refusal_text(refusal);
    const struct value *row =
        json_build(planner->pool, "{'node':%s,'verdict':'refused','plugin':%s,'reason':%s}", node->name,
                   refusal.plugin, reason);
    free(reason);
    return row;
}

void outlook_find_places(struct planner *planner) {
    struct candidate *candidate = candidate_new(planner->model, planner->focus, false);
    const char *unknown = candidate_unknown(candidate);
    struct forecast forecast =
        unknown ? (struct forecast){0} : course_forecast(planner, planner->focus, candidate);
    int best = 0;
    FORECAST_EACH (chance, &forecast)
        best = chance.total > best ? chance.total : best;
    for (size_t i = 0; i < planner->cluster->nodes.count; i++) {
        struct node *node = planner->cluster->nodes.items[i];
        const struct value *row = NULL;
        if (unknown)
            row =
                json_build(planner->pool, "{'node':%s,'verdict':'unknown','reason':%s}", node->name, unknown);
        else if (forecast_has(&forecast, node))
            row = feasible_row(planner->pool, &forecast, forecast_chance(&forecast, i), best);
        else
            row = refused_row(planner, candidate, node);
        LIST_PUSH(&planner->places, row);
    }
    forecast_clear(&forecast);
    candidate_free(candidate);
}

static void write_load(FILE *out, const struct planner *planner, const struct pod_list *pods, bool cordoned) {
    struct amounts sum = {0};
    size_t matched = 0;
    for (size_t i = 0; i < pods->count; i++) {
        if (pods->items[i]->finished || pods->items[i]->terminating)
            continue;
        amounts_add(&sum, &pods->items[i]->requests, 1);
        matched += balance_matches(planner, pods->items[i]);
    }
    json_print(out, "{'cpu':%f,'memory':%f,'pods':%f,'matched':%z,'cordoned':%b}", (double)sum.cpu / 1000,
               (double)sum.memory, (double)sum.pods, matched, cordoned);
    amounts_clear(&sum);
}

void outlook_write_nodes(const struct planner *planner, FILE *out) {
    bool moves = planner->cordons.count > 0;
    for (size_t i = 0; i < planner->accepted.count; i++)
        moves = moves || planner->accepted.items[i].course.destination;
    for (size_t i = 0; moves && i < planner->cluster->nodes.count; i++) {
        const struct node *node = planner->cluster->nodes.items[i];
        struct pod_list after = placement_pods_on(planner->model, node);
        json_print(out,
                   "['nodes',{'name':%s,'allocatable':{'cpu':%f,'memory':%f,'pods':%f},'before':", node->name,
                   (double)node->allocatable.cpu / 1000, (double)node->allocatable.memory,
                   (double)node->allocatable.pods);
        write_load(out, planner, &node->pods, node->cordoned);
        json_print(out, ",'after':");
        write_load(out, planner, &after, node->closed);
        fputs("}]\n", out);
        free(after.items);
    }
}
