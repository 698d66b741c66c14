#include "placement/ranking.h"

#include <string.h>

static void add_level(struct ranking *ranking, int total) {
    size_t start = ranking->sets.count;
    ranking->sets.count += ranking->words;
    ranking->sets.items = memory_reserve(ranking->sets.items, &ranking->sets.capacity, ranking->sets.count,
                                         sizeof *ranking->sets.items);
    memset(ranking->sets.items + start, 0, ranking->words * sizeof *ranking->sets.items);
    ranking->levels[total] = (uint16_t)(ranking->sets.count / ranking->words);
    ranking->top = total > ranking->top ? total : ranking->top;
}

static uint64_t *set_of(const struct ranking *ranking, int total) {
    return ranking->sets.items + (ranking->levels[total] - 1) * ranking->words;
}

/* Puts it into the set of its total, or takes it out. */
static inline void flip(struct ranking *ranking, int total, size_t index) {
    if (!ranking->levels[total])
        add_level(ranking, total);
    set_of(ranking, total)[index / 64] ^= UINT64_C(1) << index % 64;
}

void ranking_make(struct forecast *forecast) {
    if (forecast->ranking)
        return;
    struct ranking *ranking = forecast->ranking = memory_zeroed(1, sizeof *ranking);
    ranking->words = forecast->count / 64 + 1;
    for (size_t i = 0; i < forecast->count; i++) {
        struct chance *chance = &forecast->items[i];
        flip(ranking, chance->total, i);
        if (chance->soft_taints > 0 || chance->steered)
            LIST_PUSH(&ranking->tainted, chance);
    }
    ranking->next_total = ranking->top;
}

void ranking_drop(struct forecast *forecast) {
    struct ranking *ranking = forecast->ranking;
    if (!ranking)
        return;
    for (size_t i = 0; i < COUNT_OF(ranking->strides); i++)
        free(ranking->strides[i]);
    free(ranking->sets.items);
    free(ranking->first.items);
    free(ranking->tainted.items);
    free(ranking);
    forecast->ranking = NULL;
}

void ranking_extend(const struct forecast *forecast) {
    struct ranking *ranking = forecast->ranking;
    struct chance_list *first = &ranking->first;
    if (!first->items)
        first->items = memory_resize(NULL, first->capacity = forecast->count, sizeof(struct chance *));
    while (!ranking->levels[ranking->next_total])
        ranking->next_total--;
    const uint64_t *set = set_of(ranking, ranking->next_total--);
    for (size_t word = 0; word < ranking->words; word++)
        for (uint64_t bits = set[word]; bits; bits &= bits - 1)
            first->items[first->count++] = &forecast->items[64 * word + (size_t)__builtin_ctzll(bits)];
}

void ranking_steer(const struct forecast *forecast, struct chance *chance) {
    if (chance->soft_taints == 0 && !chance->steered)
        LIST_PUSH(&forecast->ranking->tainted, chance);
    chance->steered = true;
}

void ranking_apply_taints(const struct forecast *forecast) {
    struct ranking *ranking = forecast->ranking;
    int most = 0;
    LIST_EACH (each, &ranking->tainted)
        most =
            (*each)->soft_taints + (*each)->steered > most ? (*each)->soft_taints + (*each)->steered : most;
    LIST_EACH (each, &ranking->tainted) {
        size_t index = (size_t)(*each - forecast->items);
        flip(ranking, (*each)->total, index);
        forecast_score_taints(*each, most);
        flip(ranking, (*each)->total, index);
    }
    LIST_KEEP(&ranking->tainted, (*item)->soft_taints > 0 || (*item)->steered);
    ranking->first.count = 0;
    ranking->next_total = ranking->top;
}
