/* While a pod is away, the replacement of another can take its room. Where that may be the only room that it
 * has, its move is made alone. */
#ifndef EBBTIDE_PLAN_RIVALRY_H
#define EBBTIDE_PLAN_RIVALRY_H

#include "plan/planner.h"

/* Sets `alone` in the courses of the accepted decisions. */
void rivalry_find(struct planner *planner);

#endif
