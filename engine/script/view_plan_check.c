/* Checks the arguments that a rule gives to the methods of `plan`. */
#include "script/view_plan.h"

struct script_plan *view_plan_check(lua_State *state) {
    if (view_at(state, 1).kind != VIEW_PLAN)
        luaL_error(state, "call this with a colon, as in plan:move(pod)");
    return (struct script_plan *)view_at(state, 1).target;
}

struct script_plan *view_plan_check_changeable(lua_State *state) {
    struct script_plan *plan = view_plan_check(state);
    if (*plan->supposing > 0)
        luaL_error(state, "the plan cannot be changed inside accept, suppose or a veto");
    return plan;
}

static void *check_view(lua_State *state, int index, enum view_kind kind, const char *name) {
    if (view_at(state, index).kind != kind)
        luaL_error(state, "expected %s, not %s", name, view_type_name(state, index));
    return (void *)view_at(state, index).target;
}

struct pod *view_plan_check_pod(lua_State *state, int index) {
    return check_view(state, index, VIEW_POD, "a pod");
}

struct node *view_plan_check_node(lua_State *state, int index) {
    return check_view(state, index, VIEW_NODE, "a node");
}
