/* How a `balance` rule changes the plan.
 *
 * Lua code that runs in the middle of a change is called protected, so that the model is restored before its
 * error goes on. */
#include "placement/forecast.h"
#include "script/module.h"
#include "script/view_plan.h"
#include "script/view_target.h"

/* In the registry. */
static const char vetoes_key;

/* A move may look at every node, so a rule that moves many pods in a large cluster earns the time for that.
 */
static const double seconds_for_a_node = 10e-6;

enum {
    HOW = 3 /* on the stack of plan:vacate() */
};

static int rethrow(lua_State *state, int status) {
    sandbox_check_budget(state, status);
    return lua_error(state);
}

static int push_refusal(lua_State *state, struct script_ruling ruling) {
    lua_pushstring(state, ruling.reason);
    lua_pushstring(state, ruling.by);
    return 3;
}

int view_plan_move(lua_State *state) {
    struct script_plan *plan = view_plan_check_changeable(state);
    struct pod *pod = view_plan_check_pod(state, 2);
    struct view_target target = view_target_read(state, plan, pod);
    struct script_ruling ruling = plan->move(plan, pod, target.reason, &target.public);
    watchdog_extend(&sandbox_of(state)->watch, (double)ruling.nodes_searched * seconds_for_a_node);
    sandbox_charge(state, ruling.bytes_kept);
    if (target.status != LUA_OK)
        return rethrow(state, target.status);
    if (target.public.failed)
        return luaL_error(state, "a move's to must hold only nodes");
    view_push(state, VIEW_NODE, ruling.by ? NULL : ruling.destination);
    return ruling.by ? push_refusal(state, ruling) : 1;
}

int view_plan_can_move(lua_State *state) {
    struct script_plan *plan = view_plan_check(state);
    struct script_ruling ruling = plan->can_move(plan, view_plan_check_pod(state, 2));
    lua_pushboolean(state, !ruling.by);
    return ruling.by ? push_refusal(state, ruling) : 1;
}

int view_plan_hold(lua_State *state) {
    struct script_plan *plan = view_plan_check_changeable(state);
    struct pod *pod = view_plan_check_pod(state, 2);
    if (lua_type(state, 3) != LUA_TSTRING)
        return luaL_error(state, "write plan:hold(pod, reason), with a string that says why it stays");
    sandbox_charge(state, plan->hold(plan, pod, lua_tostring(state, 3)));
    return 0;
}

void view_plan_push_vetoes(lua_State *state) {
    lua_rawgetp(state, LUA_REGISTRYINDEX, &vetoes_key);
}

static lua_Integer count_vetoes(lua_State *state) {
    view_plan_push_vetoes(state);
    lua_Integer count = (lua_Integer)lua_rawlen(state, -1);
    lua_pop(state, 1);
    return count;
}

static void keep_first_vetoes(lua_State *state, lua_Integer kept) {
    view_plan_push_vetoes(state);
    for (lua_Integer i = count_vetoes(state); i > kept; i--) {
        lua_pushnil(state);
        lua_rawseti(state, -2, i);
    }
    lua_pop(state, 1);
    sandbox_of(state)->vetoes = kept > 0;
}

struct attempt {
    struct script_attempt public; /* first, so that the callback finds the rest */
    lua_State *state;
    int status;
    bool kept;
};

static bool call_action(struct script_attempt *public) {
    struct attempt *attempt = (struct attempt *)public;
    lua_State *state = attempt->state;
    attempt->status = lua_pcall(state, 0, 2, 0);
    attempt->kept = attempt->status == LUA_OK && lua_toboolean(state, -2);
    if (attempt->status == LUA_OK && lua_type(state, -1) == LUA_TSTRING)
        attempt->public.why = lua_tostring(state, -1);
    return attempt->kept;
}

static bool is_quiet(lua_State *state, int index) {
    if (lua_isnoneornil(state, index))
        return false;
    luaL_checktype(state, index, LUA_TTABLE);
    bool quiet = false;
    for (lua_pushnil(state); lua_next(state, index); lua_pop(state, 1)) {
        if (lua_type(state, -2) != LUA_TSTRING || !text_equal(lua_tostring(state, -2), "quiet"))
            luaL_error(state, "an attempt takes only { quiet = true }");
        quiet = lua_toboolean(state, -1);
    }
    return quiet;
}

int view_plan_attempt(lua_State *state) {
    struct script_plan *plan = view_plan_check_changeable(state);
    luaL_checktype(state, 2, LUA_TFUNCTION);
    struct attempt attempt = {{.action = call_action, .quiet = is_quiet(state, 3)}, .state = state};
    lua_settop(state, 2);
    lua_Integer vetoes = count_vetoes(state);
    size_t bytes = plan->attempt(plan, &attempt.public);
    if (!attempt.kept)
        keep_first_vetoes(state, vetoes);
    sandbox_charge(state, bytes);
    if (attempt.status != LUA_OK)
        return rethrow(state, attempt.status);
    lua_pushboolean(state, attempt.kept);
    return 1;
}

/* Here an error names the rule's line, and not one of the module's. */
static void check_vacate_list(lua_State *state, const char *key, enum view_kind list, enum view_kind item,
                              const char *items) {
    int type = lua_getfield(state, HOW, key);
    if (type != LUA_TNIL && type != LUA_TTABLE && view_at(state, -1).kind != list)
        luaL_error(state, "vacate's %s must be a list of %s, not %s", key, items, view_type_name(state, -1));
    for (lua_Integer i = 1; type == LUA_TTABLE && lua_rawgeti(state, HOW + 1, i) != LUA_TNIL; i++) {
        if (view_at(state, -1).kind != item)
            luaL_error(state, "vacate's %s must hold only %s, not %s", key, items, view_type_name(state, -1));
        lua_pop(state, 1);
    }
    lua_settop(state, HOW);
}

/* It is written in Lua, which knows the pods that go with their node, and loaded only by rules that call it.
 */
int view_plan_vacate(lua_State *state) {
    view_plan_check_changeable(state);
    view_plan_check_node(state, 2);
    lua_settop(state, HOW);
    if (lua_istable(state, HOW)) {
        check_vacate_list(state, "to", VIEW_NODE_LIST, VIEW_NODE, "nodes");
        check_vacate_list(state, "pods", VIEW_POD_LIST, VIEW_POD, "pods");
    }
    lua_pushcfunction(state, module_require);
    lua_pushliteral(state, "ebbtide.nodes.vacate");
    sandbox_of(state)->loading = true;
    int status = lua_pcall(state, 1, 1, 0);
    sandbox_of(state)->loading = false;
    if (status != LUA_OK)
        return rethrow(state, status);
    lua_insert(state, 1);
    lua_call(state, 3, LUA_MULTRET);
    return lua_gettop(state);
}

int view_plan_suppose(lua_State *state) {
    struct script_plan *plan = view_plan_check(state);
    luaL_checktype(state, 2, LUA_TTABLE);
    luaL_checktype(state, 3, LUA_TFUNCTION);
    lua_settop(state, 3);
    for (lua_pushnil(state); lua_next(state, 2); lua_pop(state, 1)) {
        view_plan_check_pod(state, -2);
        if (lua_toboolean(state, -1))
            view_plan_check_node(state, -1);
    }
    size_t mark = placement_mark(plan->model);
    for (lua_pushnil(state); lua_next(state, 2); lua_pop(state, 1))
        placement_put(plan->model, view_at(state, -2).target,
                      (struct placement_spot){.node = (struct node *)view_at(state, -1).target});
    ++*plan->supposing;
    int status = lua_pcall(state, 0, LUA_MULTRET, 0);
    --*plan->supposing;
    placement_undo(plan->model, mark);
    return status == LUA_OK ? lua_gettop(state) - 2 : rethrow(state, status);
}

int view_plan_reserve(lua_State *state) {
    struct script_plan *plan = view_plan_check_changeable(state);
    const struct pod *pod = view_plan_check_pod(state, 2);
    if (pod->node)
        return luaL_error(state, "reserve is for a pod without a node; move any other");
    if (!placement_spot(plan->model, pod).node) {
        struct node *best = forecast_best_place(plan->model, pod, plan->lenient);
        if (best)
            placement_put(plan->model, pod, (struct placement_spot){.node = best});
    }
    view_push(state, VIEW_NODE, placement_spot(plan->model, pod).node);
    return 1;
}

int view_plan_veto(lua_State *state) {
    view_plan_check_changeable(state);
    luaL_checktype(state, 2, LUA_TFUNCTION);
    if (!sandbox_of(state)->vetoes) {
        lua_newtable(state);
        lua_rawsetp(state, LUA_REGISTRYINDEX, &vetoes_key);
        sandbox_of(state)->vetoes = true;
    }
    view_plan_push_vetoes(state);
    lua_pushvalue(state, 2);
    lua_rawseti(state, -2, (lua_Integer)lua_rawlen(state, -2) + 1);
    return 0;
}
