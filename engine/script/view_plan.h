/* The methods of `plan`, in four files: their checks, those that ask, those that move pods, and those for
 * whole nodes. All can raise. */
#ifndef EBBTIDE_SCRIPT_VIEW_PLAN_H
#define EBBTIDE_SCRIPT_VIEW_PLAN_H

#include "script/balance.h"
#include "script/view.h"

struct script_plan *view_plan_check(lua_State *state);
struct script_plan *view_plan_check_changeable(lua_State *state);
struct pod *view_plan_check_pod(lua_State *state, int index);
struct node *view_plan_check_node(lua_State *state, int index);

int view_plan_can_move(lua_State *state);
int view_plan_move(lua_State *state);
int view_plan_attempt(lua_State *state);
int view_plan_vacate(lua_State *state);
int view_plan_hold(lua_State *state);
int view_plan_suppose(lua_State *state);
int view_plan_reserve(lua_State *state);
int view_plan_veto(lua_State *state);

int view_plan_cordon(lua_State *state);
int view_plan_uncordon(lua_State *state);
int view_plan_cordoned(lua_State *state);
int view_plan_is_cordoned(lua_State *state);
int view_plan_keep(lua_State *state);
int view_plan_claim(lua_State *state);

/* What tally:at_most() was given. `why` may be NULL, and lasts as long as the function that it made. */
struct view_ceiling {
    const struct tally *tally;
    double most;
    const char *why;
};

/* Without a tally, unless the value is such a function. It does not raise. */
struct view_ceiling view_tally_ceiling(lua_State *state, int index);

/* Pushes the list of the functions that the rule gave to plan:veto(), or nil. */
void view_plan_push_vetoes(lua_State *state);

#endif
