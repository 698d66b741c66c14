/* How two plans differ, above all in the pods that one evicts and the other does not, and in their cordons.
 */
#ifndef EBBTIDE_INSPECT_COMPARISON_H
#define EBBTIDE_INSPECT_COMPARISON_H

#include "plan/plan.h"

/* What one plan does with a pod or a node, and why. Texts are lent from the plan, and NULL where there is
 * none. */
struct fate {
    bool evicted, observed, cordoned, uncordoned;
    const char *node; /* that is cordoned or uncordoned */
    const char *rule; /* the entry that proposed it */
    const char *by;   /* what held it */
    const char *reason;
};

struct change {
    const char *namespace, *name, *node; /* the first two are NULL if it is the node whose cordon changes */
    struct move_workload workload;
    struct fate old, new;
};

struct change_list {
    LIST_OF(struct change);
};

/* Pods by namespace and name, and then nodes by name. The caller frees `items`. */
struct change_list comparison_changes(const struct plan *old, const struct plan *new);

/* The first way in which `new` differs, as a clause that quotes no rule's reason, or NULL if there is none.
 * The caller frees it. */
char *comparison_describe(const struct plan *old, const struct plan *new);

#endif
