/* Sees when entries would move a workload for ever, and leaves it alone for a time: one wants the replacement
 * of a pod that it evicted gone too, or two undo each other. Renewal by age, a drain and balancing onto a new
 * node are no loop. */
#ifndef EBBTIDE_PLAN_LOOPS_H
#define EBBTIDE_PLAN_LOOPS_H

#include "cluster/cluster.h"

struct planner;
struct decision;
struct entry;

struct loops {
    struct map pasts;     /* by a workload's hash, to the list of its rows */
    struct map known;     /* by "WORKLOAD'S KEY ENTRY" */
    struct map rows;      /* the lists of `pasts` again, by the address of a workload that was asked about */
    bool found;           /* this plan has found one */
    int64_t node_came_at; /* when a node was last added, turned Ready or was uncordoned by us */
};

void loops_open(struct planner *planner);
void loops_close(struct planner *planner);

/* For a pod that the entry wants gone, and not one that a rule only asks about. Tells whether that shows a
 * new loop, for which `loops_check` then refuses it and its siblings. */
bool loops_notice(struct planner *planner, struct entry *entry, const struct pod *pod);
/* Whether the entry would have let the pod be when it was new. */
bool loops_is_by_age(struct planner *planner, struct entry *entry, const struct pod *pod);
/* Also sets the decision's `blameless`. */
struct refusal loops_check(struct planner *planner, struct decision *decision);

#endif
