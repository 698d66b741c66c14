/* Decides whether a proposal is carried out. Whatever refuses it first is named, and nothing is spent. */
#ifndef EBBTIDE_PLAN_ADMISSION_H
#define EBBTIDE_PLAN_ADMISSION_H

#include "plan/planner.h"

/* For an `evict` entry: checks the pod, finds its replacement a place, and records the result. */
void admission_propose(struct planner *planner, struct entry *entry, struct pod *pod, struct verdict verdict);

/* Everything but the place. It spends nothing. */
struct refusal admission_check(struct planner *planner, struct decision *decision);
struct refusal admission_check_guards(struct planner *planner, struct decision *decision);
/* Adds the decision to `held` if it has a refusal, and else to `accepted`. */
void admission_record(struct planner *planner, const struct decision *decision);
/* Gives back what an accepted decision took, and holds it for the refusal that it has by now. */
void admission_withdraw(struct planner *planner, const struct decision *decision);

struct script_checkpoint admission_checkpoint(const struct planner *planner);
/* Takes back what was accepted since. Holds stay. */
void admission_roll_back(struct planner *planner, struct script_checkpoint checkpoint);

#endif
