/* The nodes that the plan cordons and uncordons. Either is done before any move, so the model sees it at
 * once. */
#ifndef EBBTIDE_PLAN_CORDONS_H
#define EBBTIDE_PLAN_CORDONS_H

#include "cluster/cluster.h"

#include <stdio.h>

struct entry;
struct planner;

struct cordon {
    struct node *node;
    const char *rule, *reason;
    const char *before; /* the node's holder until then */
    bool lifts;
};

struct cordons {
    LIST_OF(struct cordon);
    const char **holders; /* by node: the entry whose cordon it has once the plan is done, or NULL */
};

void cordons_open(struct planner *planner);
void cordons_close(struct planner *planner);

/* Whether the entry holds the node cordoned once the plan is done; with NULL, whether any does. */
bool cordons_hold(const struct planner *planner, const struct entry *entry, const struct node *node);
/* Whether a move of the pod by this entry leaves a node that the entry holds. */
bool cordons_hold_origin(const struct entry *entry, const struct pod *pod);

/* Nothing happens if the entry holds the node already. */
struct refusal cordons_set(struct planner *planner, const struct entry *entry, struct node *node,
                           const char *reason);
/* For a node that an entry holds. */
void cordons_lift(struct planner *planner, struct node *node, const char *reason);
/* Takes back all but the first so many. */
void cordons_roll_back(struct planner *planner, size_t count);

/* The rows `cordons` and `uncordons`. */
void cordons_write(const struct planner *planner, FILE *out);

#endif
