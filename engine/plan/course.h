/* Finds where the replacement of a pod would land, if it has to land on another node. */
#ifndef EBBTIDE_PLAN_COURSE_H
#define EBBTIDE_PLAN_COURSE_H

#include "placement/forecast.h"
#include "plan/planner.h"

/* Each may take a look at every node. Past this many evictions, one that may land anywhere gets none. */
enum {
    COURSE_MOST_FORECASTS = 2000
};

struct named_target {
    struct script_target public; /* first, so that the callback finds the rest */
    const struct cluster *cluster;
    const struct value *names;
};

/* The nodes of an array of names, or with NULL all. */
struct named_target course_named_target(const struct planner *planner, const struct value *names);

/* The replacement of the decision's pod, by its method. The caller frees it. */
struct candidate *course_candidate(struct planner *planner, const struct decision *decision);

/* Sets the decision's `course`, and leaves the model as it was. The target may have NULL for a node. A
 * refusal without a reason means that the rule's `accept` turned every node down without one. */
struct refusal course_find(struct planner *planner, struct decision *decision, struct script_target *target);

/* The feasible nodes for the replacement, with the old pod as the scheduler will see it. */
struct forecast course_forecast(struct planner *planner, const struct pod *pod,
                                const struct candidate *candidate);

/* The scheduler's filters, and then placement_filter_start(). */
struct placement_refusal course_filter(struct planner *planner, const struct candidate *candidate,
                                       struct node *node);
/* Leaves the refusals empty. */
struct refusal course_refuse_fit(struct planner *planner, const char *lead,
                                 struct placement_refusals *refusals);

#endif
