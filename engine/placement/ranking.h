/* Nodes by their total score: a set for each total that has occurred. The best are found, and one node is
 * moved, without a look at the rest. */
#ifndef EBBTIDE_PLACEMENT_RANKING_H
#define EBBTIDE_PLACEMENT_RANKING_H

#include "base/bits.h"
#include "base/memory.h"

enum {
    RANKING_BEST_TOTAL = 1200
};

/* All zeroes is one of no nodes. */
struct ranking {
    size_t words;     /* of a set */
    int16_t *totals;  /* by node; of one that is in no set it means nothing */
    uint16_t *levels; /* by total: which of the sets has its nodes, from 1. It is in the block of `totals`. */
    struct {
        LIST_OF(uint64_t);
    } sets;
    uint16_t level_count;
    int top, bottom; /* no other total has a set */
};

/* Both fill in one that is all zeroes. The second takes only this set of the nodes. */
void ranking_open(struct ranking *ranking, size_t nodes);
void ranking_copy(struct ranking *copy, const struct ranking *ranking, const uint64_t *nodes);
/* Ranks this set of nodes afresh, after their `totals` were changed directly. */
void ranking_renew(struct ranking *ranking, const uint64_t *nodes);
void ranking_clear(struct ranking *ranking);

/* For ranking_put(). */
void ranking_add_level(struct ranking *ranking, int total);

/* NULL if no node has had the total. It lasts until the next ranking_put(). */
static inline uint64_t *ranking_set(const struct ranking *ranking, int total) {
    return ranking->levels[total] ? ranking->sets.items + (ranking->levels[total] - 1) * ranking->words
                                  : NULL;
}

static inline void ranking_remove(struct ranking *ranking, size_t node) {
    uint64_t *set = ranking_set(ranking, ranking->totals[node]);
    if (set)
        bits_put(set, node, false);
}

static inline void ranking_put(struct ranking *ranking, size_t node, int total) {
    ranking_remove(ranking, node);
    if (!ranking->levels[total])
        ranking_add_level(ranking, total);
    bits_put(ranking->sets.items + (ranking->levels[total] - 1) * ranking->words, node, true);
    ranking->totals[node] = (int16_t)total;
}

/* The highest total below this one that has a set, or -1. */
static inline int ranking_below(const struct ranking *ranking, int total) {
    for (total = total > ranking->top ? ranking->top : total - 1; total >= ranking->bottom; total--)
        if (ranking->levels[total])
            return total;
    return -1;
}

/* Runs the next statement for each `total` that has a set, from the best, while the condition holds. */
#define RANKING_EACH(total, ranking, condition)                                                              \
    for (int total = (ranking)->words ? ranking_below(ranking, RANKING_BEST_TOTAL + 1) : -1;                 \
         (total) >= 0 && (condition); (total) = ranking_below(ranking, total))

#endif
