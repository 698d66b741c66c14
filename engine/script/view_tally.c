/* Counts that follow the plan's moves: a rule's own tallies, and topology spread constraints. */
#include "script/view_plan.h"

/* Every count would be 0, so the cluster would look even and any node would do. */
static void check_domains(lua_State *state, const struct tally *tally) {
    if (tally->topology->key && tally->topology->domain_count == 0)
        luaL_error(state,
                   "no node has the label \"%s\"; a tally takes a label's whole name, such as "
                   "\"topology.kubernetes.io/zone\"",
                   tally->topology->key);
}

static int count(lua_State *state) {
    struct view view = view_at(state, 1);
    if (view.kind != VIEW_TALLY && view.kind != VIEW_CONSTRAINT)
        return luaL_error(state, "call this with a colon, as in tally:count(node)");
    const struct tally *tally =
        view.kind == VIEW_TALLY ? view.target : ((const struct spread *)view.target)->tally;
    const struct node *node = view_plan_check_node(state, 2);
    if (tally->sums) {
        check_domains(state, tally);
        view_push_number(state, tally_weight(tally, node));
    } else
        lua_pushinteger(state, tally_standing(tally, node));
    return 1;
}

/* Its upvalues are the arguments of at_most(). */
static int is_at_most(lua_State *state) {
    lua_settop(state, 1);
    lua_pushvalue(state, lua_upvalueindex(1));
    lua_insert(state, 1);
    count(state);
    bool accepted = lua_compare(state, -1, lua_upvalueindex(2), LUA_OPLE);
    lua_pushboolean(state, accepted);
    if (accepted)
        return 1;
    lua_pushvalue(state, lua_upvalueindex(3));
    return 2;
}

static int at_most(lua_State *state) {
    struct view view = view_at(state, 1);
    if (view.kind != VIEW_TALLY)
        return luaL_error(state, "call this with a colon, as in tally:at_most(2)");
    if (lua_type(state, 2) == LUA_TSTRING)
        return luaL_error(state, "at_most takes a number; ebbtide.quantity makes one of a string");
    luaL_checktype(state, 2, LUA_TNUMBER);
    luaL_argexpected(state, lua_isnoneornil(state, 3) || lua_type(state, 3) == LUA_TSTRING, 3, "string");
    check_domains(state, view.target);
    lua_settop(state, 3);
    lua_pushcclosure(state, is_at_most, 3);
    return 1;
}

struct view_ceiling view_tally_ceiling(lua_State *state, int index) {
    if (lua_tocfunction(state, index) != is_at_most)
        return (struct view_ceiling){0};
    for (int i = 1; i <= 3; i++)
        lua_getupvalue(state, index, i);
    struct view_ceiling ceiling = {view_at(state, -3).target, lua_tonumber(state, -2),
                                   lua_tostring(state, -1)};
    lua_pop(state, 3);
    return ceiling;
}

static const struct view_field tally_fields[] = {
    {"count", "fun(self, node: ebbtide.Node): number",
     "How many stand in the node's domain, or how much of the tally's resource they request.",
     .method = count},
    {"at_most", "fun(self, most: number, reason: string?): fun(node: ebbtide.Node): boolean, string?",
     "An `accept` that takes a node if its `count`, with the pod there, is at most `most`. It refuses others "
     "with `reason`.",
     .method = at_most},
    {0},
};

const struct view_type view_tally = {.fields = tally_fields};

VIEW_GETTER(spread, struct spread, key, lua_pushstring(state, spread->tally->topology->key))
VIEW_GETTER(spread, struct spread, max_skew, lua_pushinteger(state, spread->max_skew))
VIEW_GETTER(spread, struct spread, hard, lua_pushboolean(state, spread->hard))
VIEW_GETTER(spread, struct spread, skew, lua_pushinteger(state, spread_skew(spread)))
VIEW_GETTER(spread, struct spread, moves, lua_pushinteger(state, spread_moves(spread)))
VIEW_GETTER(spread, struct spread, pods, view_push(state, VIEW_POD_LIST, &spread->tally->pods))
VIEW_GETTER(spread, struct spread, nodes, view_push(state, VIEW_NODE_LIST, &spread->ground->nodes))

static const struct view_field constraint_fields[] = {
    {"topology_key", "string", "The label of nodes that makes its domains.", .push = spread_get_key},
    {"max_skew", "integer", "The difference between domains that it allows.", .push = spread_get_max_skew},
    {"hard", "boolean", "Whether it is `DoNotSchedule`.", .push = spread_get_hard},
    {"skew", "integer", "The difference between the fullest domain and the emptiest.",
     .push = spread_get_skew},
    {"moves", "integer", "The fewest moves that would make it hold, if any pod could go anywhere.",
     .push = spread_get_moves},
    {"pods", "ebbtide.Pod[]", "The pods that it selects.", .push = spread_get_pods},
    {"nodes", "ebbtide.Node[]", "The nodes of its domains.", .push = spread_get_nodes},
    {"count", "fun(self, node: ebbtide.Node): integer", "How many stand in the node's domain.",
     .method = count},
    {0},
};

const struct view_type view_constraint = {.fields = constraint_fields};
