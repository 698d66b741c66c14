/* Which pods can have their replacement started first, and how many at once. Where both pods would stand is
 * for plan/fit.h. */
#ifndef EBBTIDE_PLAN_SURGE_H
#define EBBTIDE_PLAN_SURGE_H

#include "plan/lane.h"

struct decision;

enum {
    SURGE_LANES = 2 /* its Deployment's maxSurge, and its namespace's quotas */
};

struct surge {
    bool chosen;
    const char *why_not; /* if the entry asks for a surge, and the pod allows none */
    struct lane *lanes[SURGE_LANES];
    int64_t quota_room; /* for how many pods like it */
};

struct surges {
    struct map by_deployment, by_namespace, rolling;
    struct map of_moves;     /* from the address of a pod that a known move holds, to that move */
    struct pod_list leaving; /* the pods that are held, or that known moves have evicted */
};

/* Marks the pods that are held. Call it before anything counts the pods that are up. */
void surge_open(struct planner *planner);
void surge_close(struct planner *planner);

/* Sets the decision's `surge`, by all that does not depend on a place. */
void surge_choose(struct planner *planner, struct decision *decision);
/* Holds a pod that has to wait its turn for longer than waves can say. */
struct refusal surge_check(struct planner *planner, struct decision *decision);
/* Makes the lanes of the accepted decisions ready for waves to be numbered. */
void surge_reset_waves(struct planner *planner);

/* Whether the pod is held, and serves in place of a replacement that is not yet available. */
bool surge_stands_in(const struct planner *planner, const struct pod *pod);
/* The same, if a known move holds it, and so a run may wait for that. */
bool surge_awaits_replacement(const struct planner *planner, const struct pod *pod);
/* Whether a known move holds a pod of this one's Deployment. */
bool surge_is_under_way(const struct planner *planner, const struct pod *pod);
/* Takes out of the model the old pods of all moves, planned or begun. False if there are none. */
bool surge_suppose_old_pods_gone(struct planner *planner);

#endif
