/* A batch of moves that a run has begun is finished, since its rule made them for what they do together. */
#ifndef EBBTIDE_PLAN_PROMISES_H
#define EBBTIDE_PLAN_PROMISES_H

#include "plan/planner.h"

/* Plans what is left of each such batch, before any rule is asked: all of it, or else none. */
void promises_keep(struct planner *planner);

#endif
