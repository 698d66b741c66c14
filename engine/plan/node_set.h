/* A set of nodes, as a text with a bit for each: a plan may keep one for every move in a large cluster. */
#ifndef EBBTIDE_PLAN_NODE_SET_H
#define EBBTIDE_PLAN_NODE_SET_H

#include "placement/forecast.h"
#include "plan/planner.h"

/* The forecast's helpful nodes. Like the array of names, it is a reference in the planner's pool. */
const struct value *node_set_of_helpful(struct planner *planner, const struct forecast *forecast);
/* Adds them to a set of base/bits.h. */
void node_set_read(const struct value *set, uint64_t *nodes);
const struct value *node_set_names(struct planner *planner, const struct value *set);

#endif
