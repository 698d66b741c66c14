/* Rules choose the order of their moves, but `pacing.last` has the last word. */
#ifndef EBBTIDE_PLAN_ORDER_H
#define EBBTIDE_PLAN_ORDER_H

#include "plan/planner.h"

/* Puts each `last` pod behind the moves of the rest of its group. A landing depends on the moves before it,
 * so each is predicted again, and a move that works only in the old order is held. */
void order_put_last_pods_last(struct planner *planner);

#endif
