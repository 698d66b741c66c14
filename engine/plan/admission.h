/* Decides whether a proposal is carried out. Whatever refuses it first is named, and nothing is spent. */
#ifndef EBBTIDE_PLAN_ADMISSION_H
#define EBBTIDE_PLAN_ADMISSION_H

#include "plan/planner.h"

struct checkpoint {
    size_t decisions, changes, cordons;
};

enum admission_depth {
    ADMISSION_GUARDS,
    ADMISSION_LEAVE, /* all that lets a pod go */
    ADMISSION_PLACE, /* and a place for its replacement */
};

void admission_open(struct planner *planner);
void admission_close(struct planner *planner);

/* It spends nothing. A refusal without a reason means that the rule wanted the pod nowhere. */
struct refusal admission_check(struct planner *planner, struct decision *decision,
                               enum admission_depth depth);
/* Adds the decision to `held` if it has a refusal, and else to `accepted`. */
void admission_record(struct planner *planner, const struct decision *decision);
/* Both of those, for an `evict` entry. */
void admission_propose(struct planner *planner, struct entry *entry, struct pod *pod, struct verdict verdict);
/* Gives back what an accepted decision took, and holds it for the refusal that it has by now. */
void admission_withdraw(struct planner *planner, const struct decision *decision);

struct checkpoint admission_checkpoint(const struct planner *planner);
/* Takes back what was accepted since. Holds stay. */
void admission_roll_back(struct planner *planner, struct checkpoint checkpoint);

#endif
