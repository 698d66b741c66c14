/* Numbers the waves of the moves that are predicted, so that those share one that cannot spoil each other. */
#ifndef EBBTIDE_PLAN_COMPANY_H
#define EBBTIDE_PLAN_COMPANY_H

#include "plan/planner.h"

/* `taken` is the last wave of the other evictions, or 0. Steered moves of wave 1 get the same taints. */
void company_assign(struct planner *planner, int taken);

#endif
