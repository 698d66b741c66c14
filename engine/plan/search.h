/* On which nodes one move would help: what the entry allows, the rule wants, and no other rule vetoes. Each
 * function leaves the model as it was. */
#ifndef EBBTIDE_PLAN_SEARCH_H
#define EBBTIDE_PLAN_SEARCH_H

#include "plan/planner.h"

/* The caller frees the refusals' `items`. */
struct search {
    struct planner *planner;
    struct decision *decision;
    struct script_target *target;
    struct candidate *candidate;
    const char *objection; /* the first veto, or else the first reason that `accept` gave */
    struct node *fallback; /* the first node that would help, but refuses the pod */
    struct placement_refusals refusals;
    bool cut_short; /* the refusals are not all */
    bool picky;     /* the replacement might not start on a node that takes it */
    bool vetoed;
    bool declined; /* a rule turned a node down, with or without a reason */
};

/* False for NULL. */
bool search_allows(const struct search *search, const struct node *node);
bool search_asks_rules(const struct search *search);
bool search_wants(struct search *search, struct node *node);

/* Tells whether any node helps. Past the first that does, each is decided only once an answer is needed. */
bool search_mark_helpful(struct search *search, struct forecast *forecast);
void search_decide_all(struct search *search, struct forecast *forecast);

#endif
