/* A set of nodes, as a text with a bit for each: a plan may keep one for every move in a large cluster. */
#ifndef EBBTIDE_PLAN_NODE_SET_H
#define EBBTIDE_PLAN_NODE_SET_H

#include "placement/forecast.h"
#include "plan/planner.h"

/* The forecast's helpful nodes. It lasts as long as the planner, like the array of names. */
const char *node_set_of_helpful(struct planner *planner, const struct forecast *forecast);
bool node_set_has(const char *set, const struct node *node);
const struct value *node_set_names(struct planner *planner, const char *set);

#endif
