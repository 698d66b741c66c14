/* What a forecast adds to the totals of a size. Private to engine/placement. */
#ifndef EBBTIDE_PLACEMENT_SCORES_H
#define EBBTIDE_PLACEMENT_SCORES_H

#include "placement/forecast.h"

/* Those that depend on more of the pod than its size and tolerations. Some node must be feasible. */
void scores_add(struct placement *model, const struct candidate *candidate, struct forecast *forecast);

static inline int16_t *scores_awards(struct forecast *forecast, enum score_plugin plugin) {
    if (!forecast->awards[plugin])
        forecast->awards[plugin] = memory_zeroed(forecast->words * BITS_PER_WORD, sizeof **forecast->awards);
    return forecast->awards[plugin];
}

#endif
