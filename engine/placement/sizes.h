/* Pods that request the same are of one size, and a node's load suits them alike. The model keeps for each
 * size what it has found. Private to engine/placement. */
#ifndef EBBTIDE_PLACEMENT_SIZES_H
#define EBBTIDE_PLACEMENT_SIZES_H

#include "placement/forecast.h"
#include "placement/model.h"

struct suit {
    bool known;
    bool roomy; /* it surely has the CPU, the memory and a place, and awaits no pod */
    uint8_t fit, balance;
};

struct size {
    struct share requests, scored;
    size_t seen;        /* of the model's `changed` */
    struct suit *suits; /* by node */
};

/* It is right until the next call, for as long as the pods stand where they do now. */
struct size *sizes_of(struct placement *model, const struct candidate *candidate);
struct suit sizes_judge(struct placement *model, struct size *size, const struct node *node);
void sizes_close(struct placement *model);

static inline struct suit sizes_suit(struct placement *model, struct size *size, const struct node *node) {
    return size->suits[node->index].known ? size->suits[node->index] : sizes_judge(model, size, node);
}

/* filter.c: adds the nodes that pass placement_filter_as_is(), in the order of their names. */
void filter_list_feasible(struct placement *model, const struct candidate *candidate, struct size *size,
                          struct forecast *forecast);

#endif
