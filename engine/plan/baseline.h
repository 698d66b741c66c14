/* How a pod's workload stands before its move, which is what a replacement is later judged by. */
#ifndef EBBTIDE_PLAN_BASELINE_H
#define EBBTIDE_PLAN_BASELINE_H

#include "plan/planner.h"

/* `known` is a cache, which starts empty and is cleared with free(). */
struct move_baseline baseline_of(struct planner *planner, const struct pod *pod, struct map *known);

#endif
