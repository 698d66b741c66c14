#include "script/view_target.h"

#include "base/bits.h"

#include <string.h>

/* The stack of plan:move(). */
enum {
    HOW = 3,
    REASON,
    TO,
    EXCEPT,
    ACCEPT,
    INDEPENDENT,
    LAST_WORD, /* what `accept` last said, or its error */
};

enum {
    ITEMS_ON_STACK = 8 /* within LUA_MINSTACK, with the above */
};

static const char *const move_keys[] = {"reason", "to", "except", "accept", "independent"};

/* Leaves the item on the stack. */
static struct node *push_node_in(lua_State *state, int list, size_t index) {
    bool is_view = lua_rawgeti(state, list, (lua_Integer)index + 1) == LUA_TLIGHTUSERDATA;
    struct view view = view_of(is_view ? lua_touserdata(state, -1) : NULL);
    return view.kind == VIEW_NODE ? (struct node *)view.target : NULL;
}

/* Adds a list's nodes to a set, and tells whether it has only nodes. `nodes` is NULL for a table. */
static bool mark_list(lua_State *state, int list, const struct node_list *nodes, size_t count,
                      uint64_t *set) {
    int top = lua_gettop(state);
    bool sound = true;
    for (size_t i = 0; i < count && sound; i++) {
        const struct node *node = nodes ? nodes->items[i] : push_node_in(state, list, i);
        if ((sound = node != NULL))
            bits_put(set, node->index, true);
        if (i % ITEMS_ON_STACK == ITEMS_ON_STACK - 1)
            lua_settop(state, top);
    }
    lua_settop(state, top);
    return sound;
}

static struct node *node_at(struct script_target *public, size_t index) {
    struct view_target *target = (struct view_target *)public;
    struct node *node = target->nodes ? target->nodes->items[index] : push_node_in(target->state, TO, index);
    lua_settop(target->state, LAST_WORD);
    public->failed = public->failed || !node;
    return node && target->excepted && bits_has(target->excepted, node->index) ? NULL : node;
}

static size_t words_for_nodes(lua_State *state) {
    return bits_words(sandbox_of(state)->setting.cluster->node_map.count);
}

static void mark(struct script_target *public, uint64_t *set) {
    struct view_target *target = (struct view_target *)public;
    public->failed = !mark_list(target->state, TO, target->nodes, public->count, set) || public->failed;
    for (size_t at = 0, words = target->excepted ? words_for_nodes(target->state) : 0; at < words; at++)
        set[at] &= ~target->excepted[at];
}

static bool is_under_ceiling(struct script_target *public, struct node *node, const char **why) {
    const struct view_target *target = (struct view_target *)public;
    *why = target->ceiling.why;
    return (double)tally_trial_count(&target->trial, node) <= target->ceiling.most;
}

static int refuse_uncalled(lua_State *state) {
    return luaL_error(state, "accept returned at_most's function; call it, as in tally:at_most(2)(node)");
}

static bool accepts(struct script_target *public, struct node *node, const char **why) {
    struct view_target *target = (struct view_target *)public;
    lua_State *state = target->state;
    if (public->failed)
        return false;
    lua_pushvalue(state, ACCEPT);
    view_push(state, VIEW_NODE, node);
    target->status = lua_pcall(state, 1, 2, 0);
    if (target->status == LUA_OK && view_tally_ceiling(state, LAST_WORD + 1).tally) {
        lua_pushcfunction(state, refuse_uncalled);
        target->status = lua_pcall(state, 0, 0, 0);
    }
    public->failed = target->status != LUA_OK;
    bool accepted = !public->failed && lua_toboolean(state, -2);
    lua_replace(state, LAST_WORD);
    lua_settop(state, LAST_WORD);
    *why =
        !public->failed && lua_type(state, LAST_WORD) == LUA_TSTRING ? lua_tostring(state, LAST_WORD) : NULL;
    return accepted;
}

static void check_move_key(lua_State *state) {
    if (lua_type(state, -2) != LUA_TSTRING)
        luaL_error(state, "write plan:move(pod, { to = nodes, reason = text }), with those keys");
    struct text_suggestion suggestion = {.misspelt = lua_tostring(state, -2)};
    for (size_t i = 0; i < COUNT_OF(move_keys); i++)
        if (text_equal(suggestion.misspelt, move_keys[i]))
            return;
    for (size_t i = 0; i < COUNT_OF(move_keys); i++)
        text_suggest(&suggestion, move_keys[i]);
    view_refuse(state, "a move takes reason, to, except, accept and independent, not", &suggestion);
}

static void unpack_move(lua_State *state) {
    lua_settop(state, HOW);
    if (lua_isnil(state, HOW)) {
        lua_settop(state, LAST_WORD);
        return;
    }
    if (!lua_istable(state, HOW))
        luaL_error(state, "write plan:move(pod, { to = nodes, reason = text }), with a table");
    for (lua_pushnil(state); lua_next(state, HOW); lua_pop(state, 1))
        check_move_key(state);
    for (size_t i = 0; i < COUNT_OF(move_keys); i++)
        lua_getfield(state, HOW, move_keys[i]);
    lua_pushnil(state);
    if (!lua_isnil(state, REASON) && lua_type(state, REASON) != LUA_TSTRING)
        luaL_error(state, "a move's reason must be a string, not %s", view_type_name(state, REASON));
    if (!lua_isnil(state, ACCEPT) && !lua_isfunction(state, ACCEPT))
        luaL_error(state, "a move's accept must be a function, not %s", view_type_name(state, ACCEPT));
    if (!lua_isnil(state, INDEPENDENT) && !lua_isboolean(state, INDEPENDENT))
        luaL_error(state, "a move's independent must be true or false, not %s",
                   view_type_name(state, INDEPENDENT));
}

/* Sets `nodes` unless the list is a table. */
static size_t count_nodes(lua_State *state, int list, const struct node_list **nodes) {
    const char *key = move_keys[list - REASON];
    struct view view = view_at(state, list);
    *nodes = view.kind == VIEW_NODE_LIST ? view.target : NULL;
    if (*nodes)
        return (*nodes)->count;
    if (!lua_istable(state, list))
        luaL_error(state, "a move's %s must be a list of nodes, not %s", key, view_type_name(state, list));
    size_t count = lua_rawlen(state, list);
    if (count > 0)
        return count;
    lua_pushnil(state);
    if (lua_next(state, list))
        luaL_error(state, "a move's %s must be a list of nodes, not a table with other keys", key);
    return 0;
}

static void leave_out(struct view_target *target) {
    lua_State *state = target->state;
    const struct node_list *nodes = NULL;
    size_t count = lua_isnil(state, EXCEPT) ? 0 : count_nodes(state, EXCEPT, &nodes);
    if (count == 0)
        return;
    size_t bytes = words_for_nodes(state) * sizeof *target->excepted;
    target->excepted = memset(lua_newuserdatauv(state, bytes, 0), 0, bytes);
    if (!mark_list(state, EXCEPT, nodes, count, target->excepted))
        luaL_error(state, "a move's except must hold only nodes");
    lua_replace(state, EXCEPT);
    target->public.members = NULL;
}

/* Without prediction the search goes by positions in the list, so there it must have no gaps. */
static void close_gaps(struct view_target *target) {
    lua_State *state = target->state;
    lua_Integer count = 0;
    lua_newtable(state);
    lua_replace(state, LAST_WORD);
    for (size_t i = 0; i < target->public.count; i++) {
        const struct node *node = node_at(&target->public, i);
        if (!node)
            continue;
        view_push(state, VIEW_NODE, node);
        lua_rawseti(state, LAST_WORD, ++count);
    }
    lua_copy(state, LAST_WORD, TO);
    target->nodes = NULL;
    target->public.count = (size_t)count;
}

struct view_target view_target_read(lua_State *state, const struct script_plan *plan, const struct pod *pod) {
    unpack_move(state);
    struct view_target target = {.public = {.node_at = node_at,
                                            .mark = mark,
                                            .accepts = lua_isnil(state, ACCEPT) ? NULL : accepts,
                                            .independent = lua_toboolean(state, INDEPENDENT)},
                                 .state = state,
                                 .reason = lua_tostring(state, REASON),
                                 .ceiling = view_tally_ceiling(state, ACCEPT)};
    if (lua_isnil(state, TO))
        target.public.count = (target.nodes = &plan->nodes)->count;
    else
        target.public.count = count_nodes(state, TO, &target.nodes);
    target.public.members = target.nodes == &plan->nodes ? plan->scope.nodes : NULL;
    if (target.ceiling.tally && !target.ceiling.tally->sums) {
        target.trial = tally_trial_of(plan->model, target.ceiling.tally, pod);
        target.public.accepts = is_under_ceiling;
        target.public.foresees = true;
    }
    leave_out(&target);
    if (target.excepted && plan->lenient)
        close_gaps(&target);
    return target;
}
