#include "placement/ranking.h"

#include <string.h>

enum {
    WORDS_IN_CACHE_LINE = 8,
    SPARE_LEVELS = 32, /* of a copy, whose nodes are about to be moved */
};

void ranking_open(struct ranking *ranking, size_t nodes) {
    size_t words = bits_words(nodes);
    int16_t *block = memory_zeroed(words * BITS_PER_WORD + RANKING_BEST_TOTAL + 1, sizeof *block);
    *ranking = (struct ranking){words, block, (uint16_t *)block + words * BITS_PER_WORD, .top = -1,
                                .bottom = RANKING_BEST_TOTAL + 1};
}

/* For the set that follows the last. */
static void keep_level(struct ranking *ranking, int total) {
    ranking->sets.count += ranking->words;
    ranking->levels[total] = ++ranking->level_count;
    ranking->top = total > ranking->top ? total : ranking->top;
    ranking->bottom = total < ranking->bottom ? total : ranking->bottom;
}

void ranking_copy(struct ranking *copy, const struct ranking *ranking, const uint64_t *nodes) {
    size_t words = ranking->words;
    ranking_open(copy, words * BITS_PER_WORD - 1);
    memcpy(copy->totals, ranking->totals, words * BITS_PER_WORD * sizeof *copy->totals);
    copy->sets.capacity = ranking->sets.count + SPARE_LEVELS * words;
    copy->sets.items = memory_resize(NULL, copy->sets.capacity, sizeof *copy->sets.items);
    for (size_t at = 0; at < ranking->sets.count; at += WORDS_IN_CACHE_LINE)
        __builtin_prefetch(ranking->sets.items + at);
    RANKING_EACH (total, ranking, true) {
        const uint64_t *restrict from = ranking_set(ranking, total);
        uint64_t *restrict to = copy->sets.items + copy->sets.count, any = 0;
        for (size_t at = 0; at < words; at++)
            any |= to[at] = from[at] & nodes[at];
        if (any)
            keep_level(copy, total);
    }
}

void ranking_renew(struct ranking *ranking, const uint64_t *nodes) {
    memset(ranking->levels, 0, (RANKING_BEST_TOTAL + 1) * sizeof *ranking->levels);
    ranking->sets.count = ranking->level_count = 0;
    ranking->top = -1;
    ranking->bottom = RANKING_BEST_TOTAL + 1;
    BITS_EACH (node, ranking->words, nodes[at]) {
        int total = ranking->totals[node];
        if (!ranking->levels[total])
            ranking_add_level(ranking, total);
        ranking->sets.items[(ranking->levels[total] - 1) * ranking->words + at] |= UINT64_C(1)
                                                                                   << node % BITS_PER_WORD;
    }
}

void ranking_clear(struct ranking *ranking) {
    free(ranking->totals);
    free(ranking->sets.items);
    *ranking = (struct ranking){0};
}

void ranking_add_level(struct ranking *ranking, int total) {
    ranking->sets.items = memory_reserve(ranking->sets.items, &ranking->sets.capacity,
                                         ranking->sets.count + ranking->words, sizeof *ranking->sets.items);
    memset(ranking->sets.items + ranking->sets.count, 0, ranking->words * sizeof *ranking->sets.items);
    keep_level(ranking, total);
}
