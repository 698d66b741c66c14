/* Above 100 nodes the scheduler scores only a sample: the next few feasible nodes
 * of a walk that interleaves the zones, from a position that nothing shows. So every position counts alike.
 */
#include "placement/sample.h"

#include "placement/model.h"

#include <math.h>
#include <string.h>

enum {
    ALWAYS_SCORED = 100,
    CONTENDERS_PER_SAMPLE = 6, /* at first */
};

size_t sample_size(const struct placement *model) {
    int nodes = (int)model->cluster->nodes.count, adaptive = 50 - nodes / 125 > 5 ? 50 - nodes / 125 : 5;
    int share = nodes * (model->settings.sample_percent ? model->settings.sample_percent : adaptive) / 100;
    return share > ALWAYS_SCORED ? (size_t)share : ALWAYS_SCORED;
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
    uint32_t position, index;
};

/* A word of the set of the feasible steps of a walk, and how many there are before it. */
struct stride {
    uint64_t feasible;
    size_t before;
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
static inline struct contender contender_at(const struct ring *ring, size_t index) {
    if (index < ring->count)
        return ring->items[index];
    if (index >= 2 * ring->count)
        return (struct contender){.position = (uint32_t)(3 * ring->length)};
    const struct contender *again = &ring->items[index - ring->count];
    return (struct contender){again->position + (uint32_t)ring->length, again->index};
}

/* The nodes of a sample that have one total, and no better node after them. */
struct tie {
    int total, nodes, helpful;
};

/* Slides the sample along the ring. The queue's totals fall from front to back, so its front is the winners.
 */
static double odds_along(const struct forecast *forecast, const struct ring *ring) {
    struct tie *queue = memory_zeroed(2 * ring->count, sizeof *queue), *front = queue, *back = queue;
    const int16_t *totals = forecast->ranking.totals;
    double sum = 0;
    for (size_t start = 0, in = 0, out = 0; start < ring->length;) {
        for (; in < 2 * ring->count && contender_at(ring, in).position < start + ring->sample; in++) {
            size_t entering = contender_at(ring, in).index;
            while (back > front && back[-1].total < totals[entering])
                back--;
            if (back == front || back[-1].total > totals[entering])
                *back++ = (struct tie){.total = totals[entering]};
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
        if (first.position < start && totals[first.index] == front->total) {
            front->helpful -= bits_has(forecast->helpful, first.index);
            front += --front->nodes == 0;
        }
        out += first.position < start;
    }
    free(queue);
    return sum / (double)ring->length;
}

static struct stride *find_strides(const struct placement *model, const struct forecast *forecast,
                                   const uint32_t *walk) {
    struct stride *strides = memory_zeroed(forecast->words, sizeof *strides);
    BITS_EACH (index, forecast->words, ~forecast->feasible[at])
        if (index < model->cluster->nodes.count)
            bits_put(&strides[walk[index] / BITS_PER_WORD].feasible, walk[index] % BITS_PER_WORD, true);
    for (size_t at = 0, before = 0; at < forecast->words; at++) {
        strides[at] = (struct stride){~strides[at].feasible, before};
        before += bits_in(strides[at].feasible);
    }
    return strides;
}

static uint32_t position_of(const struct stride *strides, uint32_t step) {
    const struct stride *stride = &strides[step / BITS_PER_WORD];
    return (uint32_t)(stride->before +
                      bits_in(stride->feasible & ((UINT64_C(1) << step % BITS_PER_WORD) - 1)));
}

/* The first so many, and those that tie with the last of them. */
static void gather(struct ring *ring, const struct forecast *forecast, size_t best, const uint32_t *walk,
                   const struct stride *strides) {
    uint64_t *taken = memory_zeroed(forecast->words, sizeof *taken);
    size_t count = 0;
    RANKING_EACH (total, &forecast->ranking, count < best)
        BITS_EACH (index, forecast->words, ranking_set(&forecast->ranking, total)[at]) {
            uint32_t position = position_of(strides, walk[index]);
            ring->items[position] = (struct contender){position, (uint32_t)index};
            bits_put(taken, position, true);
            count++;
        }
    ring->count = 0;
    BITS_EACH (position, forecast->words, taken[at])
        ring->items[ring->count++] = ring->items[position];
    free(taken);
}

/* Whether every sample surely has a node above this total: it spans at least one of the stretches whole. */
static bool is_outdone(const struct placement *model, const struct forecast *forecast, int helper,
                       size_t sample) {
    size_t nodes = model->cluster->nodes.count, stretches = 2 * nodes / (sample - 2) + 1;
    if (stretches > BITS_PER_WORD)
        return false;
    uint64_t open = UINT64_MAX >> (BITS_PER_WORD - stretches);
    RANKING_EACH (total, &forecast->ranking, total > helper && open)
        BITS_EACH (index, forecast->words, ranking_set(&forecast->ranking, total)[at])
            open &= ~(UINT64_C(1) << model->walks[0][index] * (uint32_t)stretches / (uint32_t)nodes);
    return !open;
}

double sample_odds(struct placement *model, struct forecast *forecast, int helper) {
    size_t sample = sample_size(model);
    if (!model->walks[0])
        find_walks(model);
    if (is_outdone(model, forecast, helper, sample))
        return 0;
    struct ring ring = {.items = memory_resize(NULL, forecast->count, sizeof *ring.items),
                        .length = forecast->count,
                        .sample = sample};
    double odds = 1;
    size_t best = CONTENDERS_PER_SAMPLE * forecast->count / sample;
    for (size_t i = 0; i < COUNT_OF(model->walks) && model->walks[i]; i++) {
        struct stride **strides = &forecast->strides[i];
        *strides = *strides ? *strides : find_strides(model, forecast, model->walks[i]);
        for (gather(&ring, forecast, best, model->walks[i], *strides); !covers(&ring);
             gather(&ring, forecast, best, model->walks[i], *strides))
            best *= 3;
        odds = fmin(odds, odds_along(forecast, &ring));
    }
    free(ring.items);
    return odds;
}
