/* A run sends one wave of a plan, and reports only its last plan. So one that is sure to be followed by
 * another is abridged: it has no holds but those of loops, and what could not start anyway is not even
 * proposed. Every move that it starts, the whole plan would start too. */
#ifndef EBBTIDE_PLAN_ABRIDGEMENT_H
#define EBBTIDE_PLAN_ABRIDGEMENT_H

#include "plan/plan.h"

struct planner;
struct entry;

struct abridgement {
    enum plan_extent extent;
    bool entangled; /* what comes later in the plan can change the moves before it */
    /* How many decisions must be accepted before each question is worth asking again. */
    size_t next_doubt, next_count;
};

/* After entries_open(). */
void abridgement_open(struct planner *planner);
/* Whether to pass over all that the entry has yet to propose. */
bool abridgement_skips(struct planner *planner, const struct entry *entry);
/* Abridges the plan if another will follow it. The waves must be numbered. */
void abridgement_settle(struct planner *planner);

#endif
