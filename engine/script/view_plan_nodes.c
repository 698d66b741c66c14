/* How a `balance` rule cordons nodes, and says what that buys. */
#include "script/view_plan.h"

#include <math.h>

enum {
    MOST_PINS = 1000
};

static int rule_on_node(lua_State *state, bool cordons) {
    struct script_plan *plan = view_plan_check_changeable(state);
    struct node *node = view_plan_check_node(state, 2);
    if (lua_type(state, 3) != LUA_TSTRING)
        return luaL_error(state, "write plan:%scordon(node, reason), with a string that says why",
                          cordons ? "" : "un");
    struct script_ruling ruling =
        (cordons ? plan->cordon : plan->uncordon)(plan, node, lua_tostring(state, 3));
    sandbox_charge(state, ruling.bytes_kept);
    lua_pushboolean(state, !ruling.by);
    lua_pushstring(state, ruling.reason);
    lua_pushstring(state, ruling.by);
    return ruling.by ? 3 : 1;
}

int view_plan_cordon(lua_State *state) {
    return rule_on_node(state, true);
}

int view_plan_uncordon(lua_State *state) {
    return rule_on_node(state, false);
}

int view_plan_cordoned(lua_State *state) {
    struct script_plan *plan = view_plan_check(state);
    lua_Integer count = 0;
    lua_newtable(state);
    LIST_EACH (node, &plan->nodes) {
        if (!plan->holds(plan, *node))
            continue;
        view_push(state, VIEW_NODE, *node);
        lua_rawseti(state, -2, ++count);
    }
    return 1;
}

int view_plan_is_cordoned(lua_State *state) {
    view_plan_check(state);
    lua_pushboolean(state, view_plan_check_node(state, 2)->closed);
    return 1;
}

/* Of the table on top. The table keeps the string alive. */
static const char *text_at(lua_State *state, const char *key) {
    lua_pushstring(state, key);
    int type = lua_rawget(state, -2);
    if (type != LUA_TSTRING && type != LUA_TNIL)
        luaL_error(state, "a pin's %s must be a string, not %s", key, view_type_name(state, -1));
    const char *text = lua_tostring(state, -1);
    lua_pop(state, 1);
    return text;
}

int view_plan_keep(lua_State *state) {
    struct script_plan *plan = view_plan_check_changeable(state);
    const struct node *node = view_plan_check_node(state, 2);
    if (lua_type(state, 3) != LUA_TSTRING || !(lua_isnoneornil(state, 4) || lua_istable(state, 4)))
        return luaL_error(state, "write plan:keep(node, reason) or plan:keep(node, reason, pins)");
    size_t count = lua_istable(state, 4) ? lua_rawlen(state, 4) : 0;
    count = count < MOST_PINS ? count : MOST_PINS;
    struct script_pin *pins = lua_newuserdatauv(state, count * sizeof *pins, 0);
    for (size_t i = 0; i < count; i++, lua_pop(state, 2)) {
        if (lua_rawgeti(state, 4, (lua_Integer)i + 1) != LUA_TTABLE)
            return luaL_error(state, "a pin is a table such as { pod = pod, reason = text }");
        pins[i] = (struct script_pin){.by = text_at(state, "by"),
                                      .reason = text_at(state, "reason"),
                                      .release = text_at(state, "release")};
        lua_pushliteral(state, "pod");
        lua_rawget(state, -2);
        pins[i].pod = view_plan_check_pod(state, -1);
    }
    sandbox_charge(state, plan->keep(plan, node, lua_tostring(state, 3), pins, count));
    return 0;
}

int view_plan_claim(lua_State *state) {
    struct script_plan *plan = view_plan_check_changeable(state);
    double bound = luaL_checknumber(state, 2), monthly = luaL_optnumber(state, 3, NAN);
    luaL_argcheck(state, isfinite(bound) && bound >= 0, 2, "the bound must be a number from 0");
    luaL_argcheck(state, lua_isnoneornil(state, 3) || isfinite(monthly), 3, "the sum must be finite");
    plan->claim(plan, bound, monthly);
    return 0;
}
