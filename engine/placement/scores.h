/* What a forecast adds to the totals of a size. Private to engine/placement. */
#ifndef EBBTIDE_PLACEMENT_SCORES_H
#define EBBTIDE_PLACEMENT_SCORES_H

#include "placement/forecast.h"

/* Those that depend on more of the pod than its size and tolerations. Some node must be feasible. */
void scores_add(struct placement *model, const struct candidate *candidate, struct forecast *forecast);

/* Replaces what the plugin has added for the node at this index. */
static inline void scores_award(struct forecast *forecast, size_t index, enum score_plugin plugin,
                                int points) {
    if (!forecast->awards[plugin])
        forecast->awards[plugin] = memory_zeroed(forecast->words * BITS_PER_WORD, sizeof **forecast->awards);
    int16_t *award = &forecast->awards[plugin][index];
    if (points != *award)
        ranking_put(&forecast->ranking, index, forecast->ranking.totals[index] + points - *award);
    *award = (int16_t)points;
}

#endif
