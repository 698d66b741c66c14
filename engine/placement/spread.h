/* Topology spread constraints, as the scheduler counts them. The model owns each. */
#ifndef EBBTIDE_PLACEMENT_SPREAD_H
#define EBBTIDE_PLACEMENT_SPREAD_H

#include "placement/tally.h"

/* The nodes that make a constraint's domains. */
struct spread_ground {
    uint8_t *eligible; /* by node */
    struct node_list nodes;
    int64_t domain_count;
};

struct spread {
    struct tally *tally;
    const struct spread_ground *ground;
    int64_t max_skew, min_domains;
    bool hard;
};

struct spread_list {
    LIST_OF(struct spread *);
};

/* Narrows what a constraint counts. Both are by index, and must last as long as the model. */
struct spread_scope {
    const uint8_t *pods, *nodes;
};

/* Adds the pod's own constraints. Pods that declare the same one get the same address. `scope` may be NULL.
 */
void spread_add_declared(struct placement *model, const struct pod *pod, const struct spread_scope *scope,
                         struct spread_list *list);

int64_t spread_skew(const struct spread *spread);
/* The fewest moves that would make it hold, if any pod could go to any domain. */
int64_t spread_moves(const struct spread *spread);

#endif
