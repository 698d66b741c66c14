/* Gives back the nodes that Pending pods need. */
#ifndef EBBTIDE_PLAN_RELIEF_H
#define EBBTIDE_PLAN_RELIEF_H

#include "plan/planner.h"

void relief_plan(struct planner *planner);

#endif
