/* Finds where the replacement of a pod would land, if it has to land on another node. */
#ifndef EBBTIDE_PLAN_MOVE_H
#define EBBTIDE_PLAN_MOVE_H

#include "placement/forecast.h"
#include "plan/planner.h"

/* Sets the decision's `move`, and leaves the model as it was. The target may have NULL for a node. A refusal
 * without a reason means that the rule wanted the pod nowhere, which is not worth a report. */
struct refusal move_find(struct planner *planner, struct decision *decision, struct script_target *target);

/* The feasible nodes for the replacement, with the old pod as the scheduler will see it. */
struct forecast move_forecast(struct planner *planner, const struct pod *pod,
                              const struct candidate *candidate);

/* Whether a pod that the scheduler put there would start. */
struct placement_refusal move_filter_start(const struct planner *planner, const struct candidate *candidate,
                                           const struct node *node);
/* The scheduler's filters, and then that. */
struct placement_refusal move_filter(struct planner *planner, const struct candidate *candidate,
                                     struct node *node);
/* Leaves the refusals empty. */
struct refusal move_refuse_fit(struct planner *planner, const char *lead,
                               struct placement_refusals *refusals);

#endif
