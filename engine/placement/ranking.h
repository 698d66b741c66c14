/* The chances of a forecast by falling total, and equals in the forecast's order. A landing depends on the
 * first few only, so the rest are never put in order, and a taint moves only its own node. The forecast owns
 * its ranking. Private to engine/placement. */
#ifndef EBBTIDE_PLACEMENT_RANKING_H
#define EBBTIDE_PLACEMENT_RANKING_H

#include "placement/forecast.h"

struct chance_list {
    LIST_OF(struct chance *);
};

/* The feasible nodes of one of the model's walks, in words of 64. */
struct stride {
    uint64_t feasible;
    size_t before;
};

struct ranking {
    uint16_t levels[SCORE_BEST_TOTAL + 1]; /* by total: which set holds its chances, from 1 */
    struct {
        LIST_OF(uint64_t);
    } sets;
    size_t words; /* of a set, which has a bit for each chance */
    int top, next_total;
    struct chance_list first; /* those above `next_total`, in order */
    struct chance_list tainted;
    struct stride *strides[2]; /* by walk; landing.c makes them */
};

/* Does nothing if the forecast has one. */
void ranking_make(struct forecast *forecast);
void ranking_drop(struct forecast *forecast);

/* Lists the chances of the next total, which may have lost them all. */
void ranking_extend(const struct forecast *forecast);

/* From 0, and below the forecast's count. */
static inline struct chance *ranking_at(const struct forecast *forecast, size_t place) {
    while (place >= forecast->ranking->first.count)
        ranking_extend(forecast);
    return forecast->ranking->first.items[place];
}

/* Its total and place stay until the next call. */
void ranking_steer(const struct forecast *forecast, struct chance *chance);
void ranking_apply_taints(const struct forecast *forecast);

#endif
