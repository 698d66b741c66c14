/* A forecast begins as a copy of its size's ranking. So only the nodes that something else counts for or
 * against are looked at one by one. */
#include "placement/forecast.h"

#include "base/text.h"
#include "placement/scores.h"
#include "placement/sizes.h"

#include <string.h>

enum {
    SETS = 5
};

const char *const score_plugin_names[SCORE_COUNT] = {"TaintToleration",   "NodeAffinity",
                                                     "PodTopologySpread", "InterPodAffinity",
                                                     "NodeResourcesFit",  "NodeResourcesBalancedAllocation",
                                                     "ImageLocality"};

static struct forecast open_forecast(const struct placement *model, struct size *size) {
    size_t words = bits_words(model->cluster->nodes.count);
    uint64_t *sets = memory_zeroed(SETS * words, sizeof *sets);
    return (struct forecast){.nodes = model->cluster->nodes.items,
                             .words = words,
                             .feasible = sets,
                             .helpful = sets + words,
                             .undecided = sets + 2 * words,
                             .steered = sets + 3 * words,
                             .lowered = sets + 4 * words,
                             .size = size};
}

void forecast_clear(struct forecast *forecast) {
    for (size_t i = 0; i < COUNT_OF(forecast->awards); i++)
        free(forecast->awards[i]);
    for (size_t i = 0; i < COUNT_OF(forecast->strides); i++)
        free(forecast->strides[i]);
    ranking_clear(&forecast->ranking);
    free(forecast->feasible);
    *forecast = (struct forecast){0};
}

int forecast_score(const struct forecast *forecast, const struct node *node, enum score_plugin plugin) {
    if (forecast->preempts)
        return 0;
    if (plugin == SCORE_FIT)
        return forecast->size->fits[node->index];
    if (plugin == SCORE_BALANCE)
        return forecast->size->ranking.totals[node->index] - SCORE_UNTAINTED -
               forecast->size->fits[node->index];
    return (plugin == SCORE_TAINTS ? SCORE_UNTAINTED : 0) +
           (forecast->awards[plugin] ? forecast->awards[plugin][node->index] : 0);
}

static void score_taints(struct forecast *forecast, size_t index, int taints, int most) {
    int lost = taints == most ? SCORE_FULL : SCORE_FULL * taints / most;
    int16_t *award = &scores_awards(forecast, SCORE_TAINTS)[index],
            points = (int16_t)(-lost * (SCORE_UNTAINTED / SCORE_FULL));
    if (points != *award)
        ranking_put(&forecast->ranking, index, forecast->ranking.totals[index] + points - *award);
    *award = points;
}

void forecast_apply_taints(struct forecast *forecast) {
    if (forecast->count == 0 || forecast->preempts)
        return;
    const uint64_t *feasible = forecast->feasible, *steered = forecast->steered;
    int most = 1;
    LIST_EACH (soft, forecast->soft) {
        int taints = bits_has(feasible, soft->index) * (soft->count + bits_has(steered, soft->index));
        most = taints > most ? taints : most;
    }
    LIST_EACH (soft, forecast->soft)
        if (bits_has(feasible, soft->index))
            score_taints(forecast, soft->index, soft->count + bits_has(steered, soft->index), most);
    BITS_EACH (index, forecast->words, (steered[at] | forecast->lowered[at]) & ~forecast->soft->nodes[at])
        score_taints(forecast, index, bits_has(steered, index), most);
    memcpy(forecast->lowered, steered, forecast->words * sizeof *steered);
}

void forecast_exclude(struct forecast *forecast, const struct node *node) {
    bits_put(forecast->feasible, node->index, false);
    ranking_remove(&forecast->ranking, node->index);
    forecast->count--;
}

static void add_scores(struct placement *model, const struct candidate *candidate,
                       struct forecast *forecast) {
    forecast->soft = nodes_soft_taints(model, candidate->class);
    forecast_apply_taints(forecast);
    scores_add(model, candidate, forecast);
}

/* Whether anything can refuse it but the node's own terms, its room, and the pods that stand in its domain.
 */
static bool is_intricate(const struct candidate *candidate) {
    const struct footprint *footprint = candidate->footprint;
    return candidate->pinned_node || candidate->migrates || candidate->everywhere.plugin ||
           candidate->claims.count + candidate->exclusive_users.count + candidate->requests.other_count > 0 ||
           footprint->ports.count + footprint->disks.count + footprint->attachments.count > 0;
}

/* The nodes that pass placement_filter_as_is(), which the size then knows. */
static void find_feasible(struct placement *model, const struct candidate *candidate, struct size *size,
                          uint64_t *feasible) {
    const struct node_list *nodes = &model->cluster->nodes;
    size_t words = bits_words(nodes->count);
    memcpy(feasible, nodes_allowed(model, candidate), words * sizeof *feasible);
    for (size_t i = 0; i < nodes->count && candidate->pinned_node; i++)
        bits_put(feasible, i, text_equal(candidate->pinned_node, nodes->items[i]->name));
    BITS_EACH (index, words, feasible[at] & ~size->known[at])
        sizes_judge(model, size, nodes->items[index]);
    for (size_t at = 0; at < words; at++)
        feasible[at] &= size->roomy[at];
    bool intricate = is_intricate(candidate);
    BITS_EACH (index, words, feasible[at] & (intricate ? UINT64_MAX : model->awaiting[at]))
        if (placement_filter_as_is(model, candidate, nodes->items[index]).plugin)
            bits_put(feasible, index, false);
    if (intricate)
        return;
    spread_narrow(model, candidate, feasible);
    affinity_narrow(model, candidate, feasible);
}

struct forecast forecast_make(struct placement *model, const struct candidate *candidate) {
    struct forecast forecast = open_forecast(model, sizes_of(model, candidate));
    find_feasible(model, candidate, forecast.size, forecast.feasible);
    forecast.count = bits_count(forecast.feasible, forecast.words);
    if (forecast.count == 0)
        return forecast;
    ranking_copy(&forecast.ranking, &forecast.size->ranking, forecast.feasible);
    add_scores(model, candidate, &forecast);
    return forecast;
}

bool forecast_has_place(struct placement *model, const struct candidate *candidate) {
    LIST_EACH (node, &model->cluster->nodes)
        if (placement_may_take(candidate, *node) && !placement_filter_as_is(model, candidate, *node).plugin)
            return true;
    return false;
}

struct forecast forecast_of(struct placement *model, const struct node_list *nodes, struct size *size) {
    struct forecast forecast = open_forecast(model, size);
    ranking_open(&forecast.ranking, model->cluster->nodes.count);
    LIST_EACH (each, nodes) {
        size_t index = (*each)->index;
        if (size && !bits_has(size->known, index))
            sizes_judge(model, size, *each);
        forecast.count += !bits_has(forecast.feasible, index);
        bits_put(forecast.feasible, index, true);
        ranking_put(&forecast.ranking, index, size ? size->ranking.totals[index] : 0);
    }
    return forecast;
}

struct node *forecast_best_of(struct placement *model, const struct candidate *candidate,
                              const struct node_list *nodes) {
    struct node *best = nodes->count > 0 ? nodes->items[0] : NULL;
    if (nodes->count < 2)
        return best;
    struct forecast forecast = forecast_of(model, nodes, sizes_of(model, candidate));
    add_scores(model, candidate, &forecast);
    LIST_EACH (node, nodes)
        if (forecast.ranking.totals[(*node)->index] > forecast.ranking.totals[best->index])
            best = *node;
    forecast_clear(&forecast);
    return best;
}

struct node *forecast_best_place(struct placement *model, const struct pod *pod, bool lenient) {
    struct candidate *candidate = candidate_new(model, pod, lenient);
    struct forecast forecast =
        candidate->unknown && !lenient ? (struct forecast){0} : forecast_make(model, candidate);
    struct node *best = NULL;
    RANKING_EACH (total, &forecast.ranking, !best)
        BITS_EACH (index, forecast.words, ranking_set(&forecast.ranking, total)[at])
            best = !best && forecast.nodes[index]->alive ? forecast.nodes[index] : best;
    forecast_clear(&forecast);
    candidate_free(candidate);
    return best;
}
