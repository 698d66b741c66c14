#include "script/convert.h"

#include "base/json.h"
#include "script/view.h"

#include <math.h>
#include <string.h>

enum {
    BYTES_PER_VALUE = 32 /* beside its text: its header, its slot in the pool, and its place in its parent */
};

static const char list_mark[] = "list";

void convert_push_list_mark(lua_State *state) {
    luaL_getsubtable(state, LUA_REGISTRYINDEX, list_mark);
}

static void push_container(lua_State *state, const struct value *value) {
    bool list = value_type(value) == VALUE_ARRAY;
    int count = (int)value_count(value);
    luaL_checkstack(state, 4, NULL);
    lua_createtable(state, list ? count : 0, list ? 0 : count);
    for (int i = 0; i < count; i++) {
        convert_push(state, value_at(value, (size_t)i));
        if (list)
            lua_rawseti(state, -2, i + 1);
        else
            lua_setfield(state, -2, value_key_at(value, (size_t)i));
    }
    if (list) {
        convert_push_list_mark(state);
        lua_setmetatable(state, -2);
    }
}

void convert_push(lua_State *state, const struct value *value) {
    if (value_type(value) == VALUE_NULL)
        lua_pushlightuserdata(state, NULL);
    else if (value_type(value) == VALUE_ARRAY || value_type(value) == VALUE_OBJECT)
        push_container(state, value);
    else
        view_push_value(state, value);
}

static int push_bytes(lua_State *state) {
    lua_pushlstring(state, lua_touserdata(state, 1), (size_t)lua_tointeger(state, 2));
    return 1;
}

/* The push is protected, so that the bytes are freed even if Lua has no room for them. */
void convert_push_owned_bytes(lua_State *state, char *bytes, size_t length) {
    lua_pushcfunction(state, push_bytes);
    lua_pushlightuserdata(state, bytes);
    lua_pushinteger(state, (lua_Integer)length);
    int status = lua_pcall(state, 2, 1, 0);
    free(bytes);
    sandbox_check_budget(state, status);
    if (status != LUA_OK)
        lua_error(state);
}

void convert_push_owned(lua_State *state, char *text) {
    convert_push_owned_bytes(state, text, strlen(text));
}

void convert_push_json(lua_State *state, const struct value *value) {
    convert_push_owned(state, value ? json_format("%v", value) : text_copy("{}"));
}

void convert_charge(lua_State *state, struct sandbox_store *store, size_t bytes) {
    sandbox_charge(state, bytes);
    store->charged += bytes;
}

static const struct value *take(lua_State *state, struct sandbox_store *store, int index, int depth);

static bool is_list(lua_State *state, int index) {
    int top = lua_gettop(state);
    bool list = lua_rawgeti(state, index, 1) != LUA_TNIL;
    if (!list && lua_getmetatable(state, index)) {
        convert_push_list_mark(state);
        list = lua_rawequal(state, -1, -2);
    }
    lua_settop(state, top);
    return list;
}

static size_t count_keys(lua_State *state, int index) {
    size_t count = 0;
    for (lua_pushnil(state); lua_next(state, index); lua_pop(state, 1))
        count++;
    return count;
}

static const struct value *take_list(lua_State *state, struct sandbox_store *store, int index, size_t count,
                                     int depth) {
    const struct value **items = lua_newuserdatauv(state, count * sizeof(const struct value *), 0);
    for (size_t i = 0; i < count; i++, lua_pop(state, 1)) {
        if (lua_rawgeti(state, index, (lua_Integer)i + 1) == LUA_TNIL)
            luaL_error(state, "a list has a gap, or named keys beside its items; make it one or the other");
        items[i] = take(state, store, lua_gettop(state), depth);
    }
    return value_new_array(store->pool, items, count);
}

static const struct value *take_map(lua_State *state, struct sandbox_store *store, int index, size_t count,
                                    int depth) {
    struct value_member *members = lua_newuserdatauv(state, count * sizeof *members, 0), *member = members;
    for (lua_pushnil(state); lua_next(state, index); lua_pop(state, 1), member++) {
        if (lua_type(state, -2) != LUA_TSTRING)
            luaL_error(state, "a table has a key of type %s; use a string", luaL_typename(state, -2));
        /* The keys are gathered in a buffer, and then stored. */
        convert_charge(state, store, 2 * lua_rawlen(state, -2));
        *member =
            (struct value_member){lua_tostring(state, -2), take(state, store, lua_gettop(state), depth)};
    }
    return value_new_object(store->pool, members, count);
}

static const struct value *take_table(lua_State *state, struct sandbox_store *store, int index, int depth) {
    if (depth >= VALUE_DEPTH_LIMIT - 10)
        luaL_error(state, "a table holds itself, or is nested too deeply");
    luaL_checkstack(state, 6, NULL);
    size_t count = count_keys(state, index);
    const struct value *value =
        (is_list(state, index) ? take_list : take_map)(state, store, index, count, depth + 1);
    lua_pop(state, 1);
    return value;
}

static const struct value *take_function(lua_State *state, struct sandbox_store *store, int index) {
    struct value_pool *pool = store->pool;
    lua_Debug function;
    lua_pushvalue(state, index);
    lua_getinfo(state, ">S", &function);
    return value_new_object(
        pool, &(struct value_member){"function", value_new_number(pool, function.linedefined)}, 1);
}

static const struct value *take_view(lua_State *state, struct sandbox_store *store, int index) {
    size_t before = value_pool_size(store->pool);
    const struct value *copy = value_copy(store->pool, view_value(view_at(state, index)));
    convert_charge(state, store, (value_pool_size(store->pool) - before) * BYTES_PER_VALUE);
    return copy;
}

static const struct value *take(lua_State *state, struct sandbox_store *store, int index, int depth) {
    struct value_pool *pool = store->pool;
    convert_charge(state, store,
                   BYTES_PER_VALUE + (lua_type(state, index) == LUA_TSTRING ? lua_rawlen(state, index) : 0));
    switch (lua_type(state, index)) {
    case LUA_TBOOLEAN:
        return value_new_boolean(pool, lua_toboolean(state, index));
    case LUA_TNUMBER:
        if (!isfinite(lua_tonumber(state, index)))
            luaL_error(state, "a number is infinite, or not a number; use a finite one");
        return value_new_number(pool, lua_tonumber(state, index));
    case LUA_TSTRING:
        return value_new_string(pool, lua_tostring(state, index));
    case LUA_TTABLE:
        return take_table(state, store, index, depth);
    case LUA_TFUNCTION:
        return take_function(state, store, index);
    default:
        return take_view(state, store, index);
    }
}

const struct value *convert_take_into(lua_State *state, int index, struct sandbox_store *store) {
    return take(state, store, lua_absindex(state, index), 0);
}

/* What a raise strands in the pool stays charged. */
const struct value *convert_take(lua_State *state, int index) {
    struct sandbox_store store = {.pool = sandbox_of(state)->pool};
    const struct value *value = convert_take_into(state, index, &store);
    sandbox_of(state)->memory_used -= store.charged;
    return value;
}
