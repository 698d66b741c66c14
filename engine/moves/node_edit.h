/* Cordons and uncordons nodes. Each edit judges the node as the server has it at that moment, so one that
 * someone else has cordoned meanwhile is left to them. */
#ifndef EBBTIDE_MOVES_NODE_EDIT_H
#define EBBTIDE_MOVES_NODE_EDIT_H

#include "cluster/world.h"

enum node_change {
    NODE_CORDON,    /* and marks it as the entry's, unless someone else has the node */
    NODE_UNCORDON,  /* only if the cordon is ours */
    NODE_UNMARK,    /* only if our cordon has been lifted already */
    NODE_HAND_OVER, /* cordons it for a person, so that it is not ours even if it was */
};

struct node_edit {
    enum node_change change;
    const char *name;
    const char *rule, *reason; /* the first is the mark of NODE_CORDON */
    bool trial;                /* the node is read and judged, but not changed */

    /* What came of it. */
    struct world_answer answer;
    const char *obstacle; /* why the node was left as it is, or NULL */
    bool changed, stays_cordoned;

    struct node_errands *errands;
};

struct node_edit_list {
    LIST_OF(struct node_edit);
};

/* Sends a few at a time, and waits for the answers. Once a cordon has failed, the rest are WORLD_LATE. It
 * returns the first edit that failed, or NULL. The snapshot may change meanwhile, so borrow no text from it.
 */
const struct node_edit *node_edits_send(struct world *world, struct node_edit_list *edits);

/* Whether the node is now as was asked. */
bool node_edit_is_done(const struct node_edit *edit);

/* A reference to the node as NODE_HAND_OVER would leave it. */
const struct value *node_handed_over(struct value_pool *pool, const struct value *node);

#endif
