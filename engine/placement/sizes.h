/* Pods that request the same are of one size, and a node's load suits them alike. For each size the model
 * keeps the nodes ranked by their scores for resources. Private to engine/placement. */
#ifndef EBBTIDE_PLACEMENT_SIZES_H
#define EBBTIDE_PLACEMENT_SIZES_H

#include "placement/forecast.h"
#include "placement/model.h"

struct size {
    struct share requests, scored;
    size_t seen;            /* of the model's `changes` */
    uint64_t *known;        /* the nodes of which the rest is true; its block holds `roomy` and `fits` too */
    uint64_t *roomy;        /* those with the CPU, the memory and a place for it */
    uint8_t *fits;          /* by node: the score of NodeResourcesFit */
    struct ranking ranking; /* by that, the balance, and the full score for taints */
};

/* It lasts until the next call, and is right while the pods stand where they do now. */
struct size *sizes_of(struct placement *model, const struct candidate *candidate);
/* Makes the node known. */
void sizes_judge(struct placement *model, struct size *size, const struct node *node);
void sizes_close(struct placement *model);

/* forecast.c: one of these nodes alone, each with the total that the size gives it, or without a size 0. */
struct forecast forecast_of(struct placement *model, const struct node_list *nodes, struct size *size);

#endif
