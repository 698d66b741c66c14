/* The table that a rule gives to plan:move(). */
#ifndef EBBTIDE_SCRIPT_VIEW_TARGET_H
#define EBBTIDE_SCRIPT_VIEW_TARGET_H

#include "script/view_plan.h"

struct view_target {
    struct script_target public; /* first, so that the callbacks find the rest */
    lua_State *state;
    const char *reason;            /* or NULL */
    const struct node_list *nodes; /* NULL if `to` is a table */
    uint64_t *excepted;            /* a set of nodes, or NULL */
    struct view_ceiling ceiling;
    struct tally_trial trial; /* of the ceiling's tally, if `accept` has one */
    int status;               /* of the last call of `accept` */
};

/* Reads the third argument, and can raise. The target lasts while the stack stays as this leaves it, with any
 * error of `accept` on top. */
struct view_target view_target_read(lua_State *state, const struct script_plan *plan, const struct pod *pod);

#endif
