#include "script/access.h"

#include "script/convert.h"

#include <string.h>

static const struct view_type *const types[] = {
    [VIEW_VALUE] = &view_map,
    [VIEW_PARAMS] = &view_params,
    [VIEW_AMOUNTS] = &view_amounts,
    [VIEW_POD_LIST] = &view_pod_list,
    [VIEW_NODE_LIST] = &view_node_list,
    [VIEW_OBJECT_LIST] = &view_object_list,
    [VIEW_NAMESPACES] = &view_namespaces,
    [VIEW_POD] = &view_pod,
    [VIEW_NODE] = &view_node,
    [VIEW_WORKLOAD] = &view_workload,
    [VIEW_OWNER] = &view_owner,
    [VIEW_OBJECT] = &view_object,
    [VIEW_CLUSTER] = &view_cluster,
    [VIEW_PLAN] = &view_plan,
    [VIEW_TALLY] = &view_tally,
    [VIEW_CONSTRAINT] = &view_constraint,
};

static const struct view_type *type_of(struct view view) {
    return view.kind == VIEW_VALUE && value_type(view.target) == VALUE_ARRAY ? &view_array : types[view.kind];
}

static struct view check_view(lua_State *state) {
    struct view view = view_at(state, 1);
    luaL_argexpected(state, view.kind != VIEW_NONE, 1, "object of the cluster");
    return view;
}

/* An open record may have fields such as `image` or `usage`, which must not pass for a misspelt `age`. */
static void push_unknown_field(lua_State *state, const struct view_type *type, const char *name) {
    struct text_suggestion suggestion = {.misspelt = name};
    for (const struct view_field *field = type->fields; field->name; field++)
        text_suggest(&suggestion, field->name);
    if (!type->open || (suggestion.nearest && suggestion.distance * 4 <= strlen(suggestion.nearest)))
        view_refuse(state, lua_pushfstring(state, "%s has no field", view_type_name(state, 1)), &suggestion);
    lua_pushnil(state);
}

static void push_field(lua_State *state, const struct view_type *type, struct view view, const char *name) {
    for (const struct view_field *field = type->fields; field->name; field++) {
        if (field->name[0] != name[0] || field->name[1] != name[1] || strcmp(field->name, name) != 0)
            continue;
        if (field->method)
            lua_pushcfunction(state, field->method);
        else
            field->push(state, view.target);
        return;
    }
    const struct value *own = value_get(view_value(view), name);
    if (own)
        view_push_value(state, own);
    else
        push_unknown_field(state, type, name);
}

/* The hottest function of most plans. No rule can reach it but as the metamethod of a light userdata. */
static int index_view(lua_State *state) {
    struct view view = view_of(lua_touserdata(state, 1));
    luaL_argexpected(state, view.kind != VIEW_NONE, 1, "object of the cluster");
    const struct view_type *type = type_of(view);
    const char *name = lua_type(state, 2) == LUA_TSTRING ? lua_tostring(state, 2) : NULL;
    lua_Unsigned position = name ? 0 : (lua_Unsigned)lua_tointeger(state, 2);
    if (name && type->fields)
        push_field(state, type, view, name);
    else if (name && type->member)
        type->member(state, view.target, name);
    else if (!type->key && type->item && position - 1 < type->count(view.target))
        type->item(state, view.target, position - 1);
    else
        lua_pushnil(state);
    return 1;
}

/* A record is walked as its Kubernetes object. */
static struct view walked(struct view view) {
    return type_of(view)->fields ? (struct view){VIEW_VALUE, view_value(view)} : view;
}

static int measure(lua_State *state) {
    struct view view = walked(check_view(state));
    lua_pushinteger(state, (lua_Integer)type_of(view)->count(view.target));
    return 1;
}

static size_t position_after(struct view view, const char *key) {
    size_t low = 0, high = type_of(view)->count(view.target);
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (strcmp(type_of(view)->key(view.target, middle), key) <= 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

int access_next(lua_State *state) {
    struct view view = walked(check_view(state));
    const struct view_type *type = type_of(view);
    size_t position = 0;
    if (!lua_isnoneornil(state, 2))
        position = type->key ? position_after(view, luaL_checkstring(state, 2))
                             : (size_t)luaL_checkinteger(state, 2);
    for (; position < type->count(view.target); position++, lua_pop(state, 2)) {
        if (type->key)
            lua_pushstring(state, type->key(view.target, position));
        else
            lua_pushinteger(state, (lua_Integer)position + 1);
        type->item(state, view.target, position);
        if (!lua_isnil(state, -1))
            return 2;
    }
    lua_pushnil(state);
    return 1;
}

static int walk(lua_State *state) {
    lua_pushcfunction(state, access_next);
    lua_pushvalue(state, 1);
    return 2;
}

static int refuse_write(lua_State *state) {
    check_view(state);
    return luaL_error(state, "%s is read-only; keep your own data in a table", view_type_name(state, 1));
}

static void push_members(lua_State *state, struct view view) {
    const struct view_type *type = type_of(view);
    lua_pushliteral(state, "{");
    for (size_t i = 0; i < type->count(view.target); i++) {
        lua_pushfstring(state, "%s\"%s\":", i ? "," : "", type->key(view.target, i));
        type->item(state, view.target, i);
        lua_concat(state, 3);
    }
    lua_pushliteral(state, "}");
    lua_concat(state, 2);
}

static int describe(lua_State *state) {
    struct view view = check_view(state);
    if (view.kind == VIEW_POD) {
        const struct pod *pod = view.target;
        lua_pushfstring(state, "%s/%s", pod->namespace->name, pod->name);
    } else if (view.kind == VIEW_WORKLOAD) {
        const struct controller *workload = view.target;
        lua_pushfstring(state, "%s %s/%s", workload->kind, workload->namespace, workload->name);
    } else if (view.kind == VIEW_NODE) {
        lua_pushstring(state, ((const struct node *)view.target)->name);
    } else if (view.kind == VIEW_AMOUNTS) {
        push_members(state, view);
    } else if (view.kind == VIEW_VALUE || view_value(view)) {
        convert_push_json(state, view_value(view));
    } else {
        lua_pushstring(state, view_type_name(state, 1));
    }
    return 1;
}

void access_open(lua_State *state) {
    static const luaL_Reg metamethods[] = {{"__index", index_view},  {"__newindex", refuse_write},
                                           {"__len", measure},       {"__pairs", walk},
                                           {"__tostring", describe}, {NULL, NULL}};
    lua_pushlightuserdata(state, NULL);
    luaL_newlib(state, metamethods);
    lua_pushboolean(state, false);
    lua_setfield(state, -2, "__metatable");
    lua_setmetatable(state, -2);
    lua_pop(state, 1);
}
