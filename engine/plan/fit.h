/* Whether the replacement of a pod that an `evict` rule proposes has somewhere to land. */
#ifndef EBBTIDE_PLAN_FIT_H
#define EBBTIDE_PLAN_FIT_H

#include "plan/planner.h"

/* Sets the decision's `move`. */
struct refusal fit_check(struct planner *planner, struct decision *decision);
/* What a surge needs besides: that the old pod neither bars the new one, nor misleads its spreads. */
struct refusal fit_check_beside(struct planner *planner, struct decision *decision);

/* Puts the replacements of all that is accepted where the scheduler would, and lets the old pods go. A
 * predicted move waits for that. */
void fit_settle(struct planner *planner);

/* What searches for places carry from one entry to the next, beside the model. */
struct fit_checkpoint {
    size_t next_node, settled;
    bool rivals_found;
};

struct fit_checkpoint fit_checkpoint(const struct planner *planner);
void fit_roll_back(struct planner *planner, struct fit_checkpoint checkpoint);

void fit_close(struct planner *planner);

#endif
