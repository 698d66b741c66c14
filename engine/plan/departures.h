/* The pods that are leaving: those that this run has evicted or planned, and those whose eviction another
 * controller carries out in the background, as KubeVirt does by migrating a virtual machine. */
#ifndef EBBTIDE_PLAN_DEPARTURES_H
#define EBBTIDE_PLAN_DEPARTURES_H

#include "cluster/cluster.h"

struct planner;
struct decision;

struct departures {
    struct map by_node, by_owner; /* by name and by UID, to an int64_t */
    struct map inherited;         /* the pods of other runs' moves, like the next */
    struct map in_background;     /* from a pod's address to itself */
};

/* Call it before anything counts the pods that are up. */
void departures_open(struct planner *planner);
void departures_close(struct planner *planner);
void departures_spend(struct planner *planner, const struct decision *decision, int sign);

/* Of the node or, if that is NULL, of the owner, where an evicted pod counts only once it is replaced.
 * Finished pods and background evictions do not count. */
int64_t departures_count(const struct departures *departures, const struct node *node, const char *owner_uid);

struct refusal departures_check(struct planner *planner, struct decision *decision);

/* Whether the pod says that another controller will carry out its eviction. */
bool departures_is_by_request(const struct pod *pod);

#endif
