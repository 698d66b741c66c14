/* A loose move leaves a node that its entry has cordoned, and lands well whenever it goes. Each function sets
 * the decision's course, and returns true, if the move is one. */
#ifndef EBBTIDE_PLAN_LOOSE_H
#define EBBTIDE_PLAN_LOOSE_H

#include "plan/search.h"

/* By a forecast in which every node is decided, and the move is likely to land well. */
bool loose_settle(struct search *search, const struct forecast *forecast, struct node *best);
/* By a few nodes, in a plan that is too long for more forecasts. */
bool loose_sketch(struct search *search);

#endif
