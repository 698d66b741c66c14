/* The few nodes that the scheduler scores in a large cluster. Private to engine/placement. */
#ifndef EBBTIDE_PLACEMENT_SAMPLE_H
#define EBBTIDE_PLACEMENT_SAMPLE_H

#include "placement/forecast.h"

size_t sample_size(const struct placement *model);
/* That a helpful node wins, if more nodes than that are feasible. `helper` is the best helpful node's total.
 */
double sample_odds(struct placement *model, struct forecast *forecast, int helper);

#endif
