/* How likely a helpful node is to win, and which taints would make it. Ties are drawn at random. */
#include "placement/model.h"
#include "placement/sample.h"

enum {
    RESCORINGS = 4,
    /* Enough of the best helpful nodes that a sample holds this many of them on average. */
    SAMPLED_HELPERS = 3,
};

size_t landing_sample(const struct placement *model, const struct forecast *forecast) {
    return forecast->count > sample_size(model) ? sample_size(model) : 0;
}

/* The share of helpful nodes among those with the best total. */
static double odds_of_all(const struct forecast *forecast) {
    int winners = 0, helpful = 0;
    RANKING_EACH (total, &forecast->ranking, winners == 0)
        BITS_EACH (index, forecast->words, ranking_set(&forecast->ranking, total)[at]) {
            winners++;
            helpful += forecast_helps(forecast, index);
        }
    return winners ? (double)helpful / winners : 0;
}

/* Most totals have no node that may help, and this tells so without a branch for each word. */
static bool may_have_helper(const struct forecast *forecast, int total) {
    const uint64_t *set = ranking_set(&forecast->ranking, total);
    uint64_t any = 0;
    for (size_t at = 0; at < forecast->words; at++)
        any |= set[at] & (forecast->helpful[at] | forecast->undecided[at]);
    return any != 0;
}

/* The index of the helpful node at this place, from 1, or of the worst; or SIZE_MAX. */
static size_t find_helper(const struct forecast *forecast, size_t place) {
    size_t found = 0, last = SIZE_MAX;
    RANKING_EACH (total, &forecast->ranking, found < place)
        BITS_EACH (index, may_have_helper(forecast, total) ? forecast->words : 0,
                   ranking_set(&forecast->ranking, total)[at] &
                       (forecast->helpful[at] | forecast->undecided[at]))
            if (found < place && forecast_helps(forecast, index)) {
                found++;
                last = index;
            }
    return last;
}

static struct node *find_rival(const struct forecast *forecast) {
    RANKING_EACH (total, &forecast->ranking, true)
        BITS_EACH (index, forecast->words,
                   ranking_set(&forecast->ranking, total)[at] & ~forecast->helpful[at])
            if (!forecast_helps(forecast, index))
                return forecast->nodes[index];
    return NULL;
}

struct landing landing_judge(struct placement *model, struct forecast *forecast) {
    double odds = odds_of_all(forecast);
    size_t best = find_helper(forecast, 1);
    struct landing landing = {odds, best < SIZE_MAX ? forecast->nodes[best] : NULL, find_rival(forecast),
                              .sample = landing_sample(model, forecast)};
    if (landing.best && landing.rival && landing.sample)
        landing.odds = sample_odds(model, forecast, forecast->ranking.totals[best]);
    return landing;
}

/* Steers the unhelpful nodes that are as good as this helpful one, and returns how many are steered in all.
 */
static size_t steer_above(const struct forecast *forecast, size_t helper) {
    size_t words = forecast->words;
    int least = forecast->ranking.totals[helper];
    BITS_EACH (index, words, ranking_set(&forecast->ranking, least)[at] & forecast->undecided[at])
        forecast_helps(forecast, index);
    uint64_t *steered = forecast->steered;
    RANKING_EACH (total, &forecast->ranking, total >= least) {
        const uint64_t *set = ranking_set(&forecast->ranking, total);
        for (size_t at = 0; at < words; at++)
            steered[at] |= set[at];
    }
    for (size_t at = 0; at < words; at++)
        steered[at] &= ~forecast->helpful[at];
    return bits_count(steered, words);
}

/* A taint changes what the others are worth, so it takes a few rounds. */
struct landing landing_steer(struct placement *model, struct forecast *forecast, const struct node *best) {
    size_t sample = sample_size(model), taints = 0;
    const size_t places[] = {1, SAMPLED_HELPERS * forecast->count / sample + 1, SIZE_MAX};
    struct landing landing = {0};
    for (size_t i = 0; i < (forecast->count > sample ? COUNT_OF(places) : 1) && landing.odds < LANDING_LIKELY;
         i++) {
        size_t before = taints;
        for (size_t round = 0; round < RESCORINGS; round++) {
            size_t steered =
                steer_above(forecast, i + round == 0 ? best->index : find_helper(forecast, places[i]));
            if (steered > LANDING_MOST_TAINTS)
                return (struct landing){.taints = steered};
            if (steered == taints)
                break;
            taints = steered;
            forecast_apply_taints(forecast);
        }
        if (i == 0 || taints > before)
            landing = landing_judge(model, forecast);
    }
    landing.taints = taints;
    return landing;
}

void landing_unsteer(struct forecast *forecast) {
    for (size_t at = 0; at < forecast->words; at++)
        forecast->steered[at] = 0;
    if (bits_count(forecast->lowered, forecast->words) > 0)
        forecast_apply_taints(forecast);
}

bool landing_can_steer(const struct candidate *candidate) {
    return !placement_tolerates(candidate->terms.tolerations, CLUSTER_STEERING_KEY, "?", "PreferNoSchedule");
}
