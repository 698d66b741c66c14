#include "script/view.h"

#include <math.h>

static const struct {
    const char *name;
    bool list;
} kinds[] = {
    [VIEW_VALUE] = {"the map"},
    [VIEW_PARAMS] = {"params"},
    [VIEW_AMOUNTS] = {"the amount"},
    [VIEW_POD_LIST] = {"the list of pods", true},
    [VIEW_NODE_LIST] = {"the list of nodes", true},
    [VIEW_OBJECT_LIST] = {"the list of objects", true},
    [VIEW_NAMESPACES] = {"the map of namespaces"},
    [VIEW_POD] = {"a pod"},
    [VIEW_NODE] = {"a node"},
    [VIEW_WORKLOAD] = {"a workload"},
    [VIEW_OWNER] = {"an owner"},
    [VIEW_OBJECT] = {"an object"},
    [VIEW_CLUSTER] = {"the cluster"},
    [VIEW_PLAN] = {"the plan"},
    [VIEW_TALLY] = {"a tally"},
    [VIEW_CONSTRAINT] = {"a constraint"},
};
_Static_assert(COUNT_OF(kinds) <= 1 << VIEW_KIND_BITS, "every kind must fit");

static void push(lua_State *state, enum view_kind kind, const void *target) {
    lua_pushlightuserdata(state, (void *)((uintptr_t)target << VIEW_KIND_BITS | kind));
}

void view_push(lua_State *state, enum view_kind kind, const void *target) {
    if (target)
        push(state, kind, target);
    else
        lua_pushnil(state);
}

void view_push_container(lua_State *state, const struct value *value) {
    push(state, VIEW_VALUE, value_count(value) > 0 ? value : NULL);
}

void view_push_number(lua_State *state, double number) {
    lua_Integer whole = 0;
    if (floor(number) == number && lua_numbertointeger(number, &whole))
        lua_pushinteger(state, whole);
    else
        lua_pushnumber(state, number);
}

void view_push_value(lua_State *state, const struct value *value) {
    switch (value_type(value)) {
    case VALUE_NULL:
        lua_pushnil(state);
        break;
    case VALUE_BOOLEAN:
        lua_pushboolean(state, value_is_true(value));
        break;
    case VALUE_NUMBER:
        view_push_number(state, value_number(value, 0));
        break;
    case VALUE_STRING:
        lua_pushstring(state, value_text(value));
        break;
    default:
        push(state, VIEW_VALUE, value);
    }
}

const struct value *view_value(struct view view) {
    switch (view.kind) {
    case VIEW_VALUE:
    case VIEW_PARAMS:
    case VIEW_OWNER:
    case VIEW_OBJECT:
        return view.target;
    case VIEW_POD:
        return ((const struct pod *)view.target)->object;
    case VIEW_NODE:
        return ((const struct node *)view.target)->object;
    case VIEW_WORKLOAD:
        return ((const struct controller *)view.target)->object;
    default:
        return NULL;
    }
}

bool view_is_list(struct view view) {
    if (view.kind == VIEW_VALUE)
        return !view.target || value_type(view.target) == VALUE_ARRAY;
    return kinds[view.kind].list;
}

const char *view_type_name(lua_State *state, int index) {
    struct view view = view_at(state, index);
    if (view.kind == VIEW_VALUE && value_type(view.target) == VALUE_ARRAY)
        return "the list";
    return view.kind == VIEW_NONE ? luaL_typename(state, index) : kinds[view.kind].name;
}

bool view_rank(struct view view, size_t *rank) {
    if (view.kind == VIEW_POD)
        *rank = ((const struct pod *)view.target)->index;
    else if (view.kind == VIEW_NODE)
        *rank = ((const struct node *)view.target)->index;
    else if (view.kind == VIEW_WORKLOAD)
        *rank = ((const struct controller *)view.target)->index;
    else
        return false;
    return true;
}

int view_refuse(lua_State *state, const char *problem, const struct text_suggestion *suggestion) {
    if (suggestion->nearest)
        return luaL_error(state, "%s \"%s\"; did you mean \"%s\"?", problem, suggestion->misspelt,
                          suggestion->nearest);
    return luaL_error(state, "%s \"%s\"", problem, suggestion->misspelt);
}

void view_push_metadata(lua_State *state, const struct value *object, const char *key) {
    view_push_container(state, VALUE_PATH(object, "metadata", key));
}

void view_push_age(lua_State *state, const struct value *object) {
    lua_pushinteger(state, cluster_age(sandbox_of(state)->setting.cluster, object));
}
