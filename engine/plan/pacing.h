/* How many pods of a group may be down at once. A group is a workload, or the pods of a namespace that
 * share the label `group_by`. */
#ifndef EBBTIDE_PLAN_PACING_H
#define EBBTIDE_PLAN_PACING_H

#include "plan/lane.h"

struct decision;
struct move;

struct group {
    const char *name; /* for reports, and unique within the namespace */
    const char *namespace;
    bool by_label, stateful;
    bool loose; /* it has a pod whose desired number is unknown */
    int64_t size, down, limit;
    int64_t sound;    /* pods that are available, or done with their work */
    int64_t immature; /* of those that are down, how many are Ready */
    struct lane lane;

    /* Of this run's evictions, and those that it inherited. */
    bool recalled; /* there are any */
    int64_t awaited;
    int64_t down_before; /* with the pods that nothing replaces */
    const struct move *overdue;
    bool recovering; /* a replacement has yet to come */

    int others_end; /* while waves are numbered: the last wave of a pod that is not `last` */
};

struct pacing {
    struct map groups; /* by "NAMESPACE/NAME" */
    struct group **of_pod;
};

void pacing_open(struct planner *planner);
void pacing_close(struct planner *planner);
void pacing_spend(struct planner *planner, const struct decision *decision, int sign);

/* NULL if the decision takes no pod of a group down. A surge has a group only for the sake of `last`. */
struct lane *pacing_lane(const struct decision *decision);
bool pacing_is_last(const struct planner *planner, const struct pod *pod);

/* Sets the decision's `group` if the pod is one of its available ones. */
struct refusal pacing_check(struct planner *planner, struct decision *decision);

#endif
