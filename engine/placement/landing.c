/* How likely a helpful node is to win.
 *
 * Ties are drawn at random. Above 100 nodes the scheduler scores only a sample: the next few feasible nodes
 * of a walk that interleaves the zones, from a position that nothing shows. So every position counts alike.
 */
#include "base/text.h"
#include "placement/forecast.h"
#include "placement/model.h"
#include "placement/ranking.h"

#include <math.h>
#include <string.h>

enum {
    ALWAYS_SCORED = 100,
    RESCORINGS = 4,
    CONTENDERS_PER_SAMPLE = 6, /* at first */
    /* Enough of the best helpful nodes that a sample holds this many of them on average. */
    SAMPLED_HELPERS = 3,
};

static size_t sample_size(const struct placement *model) {
    int nodes = (int)model->cluster->nodes.count, adaptive = 50 - nodes / 125 > 5 ? 50 - nodes / 125 : 5;
    int share = nodes * (model->settings.sample_percent ? model->settings.sample_percent : adaptive) / 100;
    return share > ALWAYS_SCORED ? (size_t)share : ALWAYS_SCORED;
}

size_t landing_sample(const struct placement *model, const struct forecast *forecast) {
    return forecast->count > sample_size(model) ? sample_size(model) : 0;
}

static int compare_by_creation(const void *left_pointer, const void *right_pointer) {
    const struct node *left = *(struct node *const *)left_pointer,
                      *right = *(struct node *const *)right_pointer;
    int order = strcmp(value_text_or(VALUE_PATH(left->object, "metadata", "creationTimestamp"), ""),
                       value_text_or(VALUE_PATH(right->object, "metadata", "creationTimestamp"), ""));
    return order ? order : (left->index > right->index) - (left->index < right->index);
}

static uint32_t *interleave_zones(struct placement *model, struct node *const *nodes, size_t count) {
    const struct topology *zones = topology_of(model, "topology.kubernetes.io/zone");
    struct node_list *by_zone = memory_zeroed(zones->domain_count + 1, sizeof *by_zone);
    uint32_t *walk = memory_zeroed(count, sizeof *walk), steps = 0;
    for (size_t i = 0; i < count; i++)
        LIST_PUSH(&by_zone[zones->domains[nodes[i]->index]], nodes[i]);
    for (size_t round = 0; steps < count; round++)
        for (size_t zone = 0; zone <= zones->domain_count; zone++)
            if (round < by_zone[zone].count)
                walk[by_zone[zone].items[round]->index] = steps++;
    for (size_t zone = 0; zone <= zones->domain_count; zone++)
        free(by_zone[zone].items);
    free(by_zone);
    return walk;
}

/* A scheduler knows the nodes by name if it started after them, and else as they came. */
static void find_walks(struct placement *model) {
    const struct node_list *nodes = &model->cluster->nodes;
    struct node **by_creation = memory_zeroed(nodes->count, sizeof(struct node *));
    memcpy(by_creation, nodes->items, nodes->count * sizeof(struct node *));
    qsort(by_creation, nodes->count, sizeof(struct node *), compare_by_creation);
    model->walks[0] = interleave_zones(model, nodes->items, nodes->count);
    model->walks[1] = interleave_zones(model, by_creation, nodes->count);
    if (memcmp(model->walks[0], model->walks[1], nodes->count * sizeof *model->walks[0]) == 0) {
        free(model->walks[1]);
        model->walks[1] = NULL;
    }
    free(by_creation);
}

/* One of the better nodes, and its position among the feasible nodes of a walk. */
struct contender {
    size_t position;
    struct chance *chance;
};

struct ring {
    LIST_OF(struct contender);
    size_t length, sample;
};

/* Whether every sample has a contender, so that no other node can win. */
static bool covers(const struct ring *ring) {
    for (size_t i = 0; i < ring->count; i++) {
        size_t next =
            i + 1 < ring->count ? ring->items[i + 1].position : ring->items[0].position + ring->length;
        if (next - ring->items[i].position > ring->sample)
            return false;
    }
    return ring->count > 0;
}

/* The contenders come again after the end. */
static struct contender contender_at(const struct ring *ring, size_t index) {
    if (index < ring->count)
        return ring->items[index];
    if (index >= 2 * ring->count)
        return (struct contender){.position = 3 * ring->length};
    const struct contender *again = &ring->items[index - ring->count];
    return (struct contender){again->position + ring->length, again->chance};
}

/* The nodes of a sample that have one total, and no better node after them. */
struct tie {
    int total, nodes, helpful;
};

/* Slides the sample along the ring. The queue's totals fall from front to back, so its front is the winners.
 */
static double odds_along(const struct forecast *forecast, const struct ring *ring) {
    struct tie *queue = memory_zeroed(2 * ring->count, sizeof *queue), *front = queue, *back = queue;
    double sum = 0;
    for (size_t start = 0, in = 0, out = 0; start < ring->length;) {
        for (; in < 2 * ring->count && contender_at(ring, in).position < start + ring->sample; in++) {
            struct chance *entering = contender_at(ring, in).chance;
            while (back > front && back[-1].total < entering->total)
                back--;
            if (back == front || back[-1].total > entering->total)
                *back++ = (struct tie){.total = entering->total};
            back[-1].nodes++;
            back[-1].helpful += forecast_helps(forecast, entering);
        }
        struct contender first = contender_at(ring, out);
        size_t end = contender_at(ring, in).position - ring->sample + 1;
        end = first.position + 1 < end ? first.position + 1 : end;
        double share = (double)front->helpful / front->nodes;
        for (; share > 0 && start < end && start < ring->length; start++)
            sum += share;
        start = end > start ? end : start;
        if (first.position < start && first.chance->total == front->total) {
            front->helpful -= first.chance->helpful;
            front += --front->nodes == 0;
        }
        out += first.position < start;
    }
    free(queue);
    return sum / (double)ring->length;
}

static struct stride *find_strides(const struct placement *model, const struct forecast *forecast,
                                   const uint32_t *walk) {
    size_t count = model->cluster->nodes.count / 64 + 1;
    struct stride *strides = memory_zeroed(count, sizeof *strides);
    bool all = forecast->count == model->cluster->nodes.count;
    for (size_t i = 0; i < forecast->count && !all; i++) {
        uint32_t step = walk[forecast->items[i].node->index];
        strides[step / 64].feasible |= UINT64_C(1) << step % 64;
    }
    for (size_t i = 0, before = 0; i < count; i++) {
        strides[i] = (struct stride){all ? UINT64_MAX : strides[i].feasible, before};
        before += (size_t)__builtin_popcountll(strides[i].feasible);
    }
    return strides;
}

static size_t position_of(const struct stride *strides, uint32_t step) {
    const struct stride *stride = &strides[step / 64];
    return stride->before + (size_t)__builtin_popcountll(stride->feasible & ((UINT64_C(1) << step % 64) - 1));
}

/* The first so many, and those that tie with the last of them. */
static void gather(struct ring *ring, const struct forecast *forecast, size_t best, const uint32_t *walk,
                   const struct stride *strides) {
    uint64_t *taken = memory_zeroed(ring->length / 64 + 1, sizeof *taken);
    int last = ranking_at(forecast, (best < ring->length ? best : ring->length) - 1)->total;
    LIST_EACH (chance, &forecast->ranking->first) {
        if ((*chance)->total < last)
            break;
        size_t position = position_of(strides, walk[(*chance)->node->index]);
        ring->items[position] = (struct contender){position, *chance};
        taken[position / 64] |= UINT64_C(1) << position % 64;
    }
    ring->count = 0;
    for (size_t word = 0; word <= ring->length / 64; word++)
        for (uint64_t bits = taken[word]; bits; bits &= bits - 1)
            ring->items[ring->count++] = ring->items[64 * word + (size_t)__builtin_ctzll(bits)];
    free(taken);
}

static double sampled_odds(struct placement *model, const struct forecast *forecast, size_t sample) {
    if (!model->walks[0])
        find_walks(model);
    struct ring ring = {.items = memory_resize(NULL, forecast->count, sizeof *ring.items),
                        .length = forecast->count,
                        .sample = sample};
    double odds = 1;
    size_t best = CONTENDERS_PER_SAMPLE * forecast->count / sample;
    for (size_t i = 0; i < COUNT_OF(model->walks) && model->walks[i]; i++) {
        struct stride **strides = &forecast->ranking->strides[i];
        *strides = *strides ? *strides : find_strides(model, forecast, model->walks[i]);
        for (gather(&ring, forecast, best, model->walks[i], *strides); !covers(&ring);
             gather(&ring, forecast, best, model->walks[i], *strides))
            best *= 3;
        odds = fmin(odds, odds_along(forecast, &ring));
    }
    free(ring.items);
    return odds;
}

struct landing landing_judge(struct placement *model, struct forecast *forecast) {
    struct landing landing = {.sample = landing_sample(model, forecast)};
    struct tie winners = {0};
    ranking_make(forecast);
    for (size_t i = 0; i < forecast->count; i++) {
        struct chance *chance = ranking_at(forecast, i);
        bool wins = chance->total == ranking_at(forecast, 0)->total;
        if (!wins && landing.best && landing.rival)
            break;
        bool helps = forecast_helps(forecast, chance);
        struct node **first = helps ? &landing.best : &landing.rival;
        *first = *first ? *first : chance->node;
        winners.nodes += wins;
        winners.helpful += wins && helps;
    }
    if (landing.best && landing.rival && landing.sample)
        landing.odds = sampled_odds(model, forecast, landing.sample);
    else if (landing.best)
        landing.odds = (double)winners.helpful / winners.nodes;
    return landing;
}

/* Steers the unhelpful nodes that are as good as the helpful one at this place, from 1, or as the worst.
 * Returns how many it added. */
static size_t taint_above(const struct forecast *forecast, size_t place) {
    int threshold = 0;
    for (size_t i = 0, found = 0; i < forecast->count && found < place; i++) {
        struct chance *chance = ranking_at(forecast, i);
        found += forecast_helps(forecast, chance);
        threshold = chance->helpful ? chance->total : threshold;
    }
    size_t added = 0;
    for (size_t i = 0; i < forecast->count && ranking_at(forecast, i)->total >= threshold; i++) {
        struct chance *chance = ranking_at(forecast, i);
        if (forecast_helps(forecast, chance) || chance->steered)
            continue;
        ranking_steer(forecast, chance);
        added++;
    }
    return added;
}

/* A taint changes what the others are worth, so it takes a few rounds. */
struct landing landing_steer(struct placement *model, struct forecast *forecast) {
    size_t sample = sample_size(model), taints = 0;
    const size_t places[] = {1, SAMPLED_HELPERS * forecast->count / sample + 1, SIZE_MAX};
    struct landing landing = {0};
    ranking_make(forecast);
    for (size_t i = 0; i < (forecast->count > sample ? COUNT_OF(places) : 1) && landing.odds < LANDING_LIKELY;
         i++) {
        size_t before = taints;
        for (size_t round = 0, added = 1; round < RESCORINGS && added && taints <= LANDING_MOST_TAINTS;
             round++) {
            taints += added = taint_above(forecast, places[i]);
            if (added && taints <= LANDING_MOST_TAINTS)
                ranking_apply_taints(forecast);
        }
        if (taints > LANDING_MOST_TAINTS) {
            landing = (struct landing){0};
            break;
        }
        if (i == 0 || taints > before)
            landing = landing_judge(model, forecast);
    }
    landing.taints = taints;
    return landing;
}

void landing_unsteer(struct forecast *forecast) {
    if (!forecast->ranking)
        return;
    LIST_EACH (chance, &forecast->ranking->tainted)
        (*chance)->steered = false;
    ranking_apply_taints(forecast);
}

bool landing_can_steer(const struct candidate *candidate) {
    return !placement_tolerates(candidate->terms.tolerations, CLUSTER_STEERING_KEY, "?", "PreferNoSchedule");
}
