#include "placement/ranking.h"

#include <string.h>

enum {
    SPARE_LEVELS = 32 /* of a copy, whose nodes are about to be moved */
};

static size_t block_size(size_t words) {
    return words * BITS_PER_WORD + RANKING_BEST_TOTAL + 1;
}

struct ranking ranking_new(size_t nodes) {
    size_t words = bits_words(nodes);
    int16_t *block = memory_zeroed(block_size(words), sizeof *block);
    return (struct ranking){words, block, (uint16_t *)block + words * BITS_PER_WORD, .top = -1,
                            .bottom = RANKING_BEST_TOTAL + 1};
}

struct ranking ranking_copy(const struct ranking *ranking) {
    struct ranking copy = *ranking;
    size_t size = block_size(ranking->words);
    copy.totals =
        memcpy(memory_resize(NULL, size, sizeof *copy.totals), ranking->totals, size * sizeof *copy.totals);
    copy.levels = (uint16_t *)copy.totals + copy.words * BITS_PER_WORD;
    copy.sets.capacity = copy.sets.count + SPARE_LEVELS * copy.words;
    copy.sets.items = memory_resize(NULL, copy.sets.capacity, sizeof *copy.sets.items);
    if (copy.sets.count > 0)
        memcpy(copy.sets.items, ranking->sets.items, copy.sets.count * sizeof *copy.sets.items);
    return copy;
}

void ranking_clear(struct ranking *ranking) {
    free(ranking->totals);
    free(ranking->sets.items);
    *ranking = (struct ranking){0};
}

void ranking_add_level(struct ranking *ranking, int total) {
    size_t start = ranking->sets.count;
    ranking->sets.count += ranking->words;
    ranking->sets.items = memory_reserve(ranking->sets.items, &ranking->sets.capacity, ranking->sets.count,
                                         sizeof *ranking->sets.items);
    memset(ranking->sets.items + start, 0, ranking->words * sizeof *ranking->sets.items);
    ranking->levels[total] = (uint16_t)(ranking->sets.count / ranking->words);
    ranking->top = total > ranking->top ? total : ranking->top;
    ranking->bottom = total < ranking->bottom ? total : ranking->bottom;
}
