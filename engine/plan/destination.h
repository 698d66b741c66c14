/* Holds an `evict` rule's proposal to the nodes that the rule named for the replacement. */
#ifndef EBBTIDE_PLAN_DESTINATION_H
#define EBBTIDE_PLAN_DESTINATION_H

#include "plan/planner.h"

/* Call it once the decision has passed its fit check. It moves the decision's spot to one of the nodes. */
struct refusal destination_check(struct planner *planner, struct decision *decision);

#endif
