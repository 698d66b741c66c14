/* Runs a `balance` entry, and answers what its rule asks of the plan. */
#ifndef EBBTIDE_PLAN_BALANCE_H
#define EBBTIDE_PLAN_BALANCE_H

#include "plan/planner.h"

void balance_run(struct entry *entry);
/* Whether the rule has an `uncordon` function and nodes to give back; and the call of it. */
bool balance_holds_nodes(const struct entry *entry);
void balance_uncordon(struct entry *entry);
void balance_close(struct entry *entry);

/* Whether any balance entry matches the pod. */
bool balance_matches(const struct planner *planner, const struct pod *pod);

#endif
