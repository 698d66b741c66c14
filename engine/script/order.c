#include "script/order.h"

#include "script/access.h"

#include <limits.h>
#include <string.h>

struct key {
    int class;
    long double number; /* wide enough for every integer and every float */
    const char *text;
    size_t length;
    lua_Integer position;
};

/* The table keeps the key's text alive. */
static struct key read_key(lua_State *state, int index) {
    struct key key = {0};
    size_t rank = 0;
    if (lua_isboolean(state, index)) {
        key.number = lua_toboolean(state, index);
    } else if (lua_type(state, index) == LUA_TNUMBER) {
        key.class = 1;
        key.number = lua_isinteger(state, index) ? (long double)lua_tointeger(state, index)
                                                 : (long double)lua_tonumber(state, index);
    } else if (lua_type(state, index) == LUA_TSTRING) {
        key.class = 2;
        key.text = lua_tolstring(state, index, &key.length);
    } else if (view_rank(view_at(state, index), &rank)) {
        key.class = 3 + (int)view_at(state, index).kind;
        key.number = rank;
    } else {
        luaL_error(state, "keys of type %s have no order to be visited in; use names as keys, or a list",
                   luaL_typename(state, index));
    }
    return key;
}

static int compare_keys(const void *left_pointer, const void *right_pointer) {
    const struct key *left = left_pointer, *right = right_pointer;
    if (left->class != right->class)
        return left->class - right->class;
    if (!left->text || !right->text)
        return (left->number > right->number) - (left->number < right->number);
    int order = memcmp(left->text, right->text, left->length < right->length ? left->length : right->length);
    return order ? order : (left->length > right->length) - (left->length < right->length);
}

lua_Integer order_push_keys(lua_State *state, int index) {
    index = lua_absindex(state, index);
    lua_Integer count = 0;
    lua_newtable(state);
    for (lua_pushnil(state); lua_next(state, index);) {
        lua_copy(state, -2, -1);
        lua_rawseti(state, -3, ++count);
    }
    /* A userdata is aligned for less than a long double. */
    char *block = lua_newuserdatauv(state, ((size_t)count + 1) * sizeof(struct key), 0);
    struct key *keys = (struct key *)(block + -(uintptr_t)block % _Alignof(struct key));
    for (lua_Integer i = 0; i < count; i++, lua_pop(state, 1)) {
        lua_rawgeti(state, -2, i + 1);
        keys[i] = read_key(state, -1);
        keys[i].position = i + 1;
    }
    qsort(keys, (size_t)count, sizeof *keys, compare_keys);
    lua_createtable(state, (int)count, 0);
    for (lua_Integer i = 0; i < count; i++) {
        lua_rawgeti(state, -3, keys[i].position);
        lua_rawseti(state, -2, i + 1);
    }
    lua_replace(state, -3);
    lua_pop(state, 1);
    return count;
}

/* Upvalues: the table, its keys, and how many were visited. A key that was cleared meanwhile is skipped. */
static int visit_next(lua_State *state) {
    lua_Integer position = lua_tointeger(state, lua_upvalueindex(3));
    while (lua_rawgeti(state, lua_upvalueindex(2), ++position) != LUA_TNIL) {
        lua_pushinteger(state, position);
        lua_replace(state, lua_upvalueindex(3));
        lua_pushvalue(state, -1);
        if (lua_rawget(state, lua_upvalueindex(1)) != LUA_TNIL)
            return 2;
        lua_pop(state, 2);
    }
    return 1;
}

int order_pairs(lua_State *state) {
    luaL_checkany(state, 1);
    if (luaL_getmetafield(state, 1, "__pairs") != LUA_TNIL) {
        lua_pushvalue(state, 1);
        lua_call(state, 1, 3);
        return 3;
    }
    luaL_checktype(state, 1, LUA_TTABLE);
    lua_settop(state, 1);
    order_push_keys(state, 1);
    lua_pushinteger(state, 0);
    lua_pushcclosure(state, visit_next, 3);
    return 1;
}

int order_next(lua_State *state) {
    if (view_at(state, 1).kind != VIEW_NONE)
        return access_next(state);
    luaL_checktype(state, 1, LUA_TTABLE);
    lua_settop(state, 2);
    bool first = lua_isnil(state, 2);
    struct key previous = first ? (struct key){0} : read_key(state, 2), least = {0};
    lua_pushnil(state);
    for (lua_pushnil(state); lua_next(state, 1); lua_pop(state, 1)) {
        struct key key = read_key(state, -2);
        if ((first || compare_keys(&key, &previous) > 0) &&
            (lua_isnil(state, 3) || compare_keys(&key, &least) < 0)) {
            least = key;
            lua_copy(state, -2, 3);
        }
    }
    if (lua_isnil(state, 3))
        return 1;
    lua_pushvalue(state, 3);
    lua_rawget(state, 1);
    return 2;
}

/* While sorting, the stack holds the list, the comparison, and a copy of the items. */
enum {
    SORT_LIST = 1,
    SORT_COMPARISON,
    SORT_ITEMS
};

static bool goes_before(lua_State *state, int left, int right) {
    int top = lua_gettop(state);
    bool by_function = !lua_isnil(state, SORT_COMPARISON);
    lua_pushvalue(state, SORT_COMPARISON);
    lua_rawgeti(state, SORT_ITEMS, left);
    lua_rawgeti(state, SORT_ITEMS, right);
    if (by_function)
        lua_call(state, 2, 1);
    bool before = by_function ? lua_toboolean(state, -1) : lua_compare(state, -2, -1, LUA_OPLT);
    lua_settop(state, top);
    return before;
}

static void merge_sort(lua_State *state, int *positions, size_t count, int *spare) {
    size_t half = count / 2;
    if (half == 0)
        return;
    merge_sort(state, positions, half, spare);
    merge_sort(state, positions + half, count - half, spare);
    if (!goes_before(state, positions[half], positions[half - 1]))
        return;
    memcpy(spare, positions, half * sizeof *positions);
    for (size_t left = 0, right = half, out = 0; left < half; out++) {
        bool take_right = right < count && goes_before(state, positions[right], spare[left]);
        positions[out] = take_right ? positions[right++] : spare[left++];
    }
}

int order_sort(lua_State *state) {
    if (view_at(state, SORT_LIST).kind != VIEW_NONE)
        return luaL_error(state, "this list is read-only; sort a copy: table.move(list, 1, #list, 1, {})");
    luaL_checktype(state, SORT_LIST, LUA_TTABLE);
    if (!lua_isnoneornil(state, SORT_COMPARISON))
        luaL_checktype(state, SORT_COMPARISON, LUA_TFUNCTION);
    lua_Integer count = luaL_len(state, SORT_LIST);
    luaL_argcheck(state, count >= 0 && count < INT_MAX, SORT_LIST, "its length is out of range");
    lua_settop(state, SORT_COMPARISON);
    lua_createtable(state, (int)count, 0);
    int *positions = lua_newuserdatauv(state, 2 * (size_t)count * sizeof *positions, 0);
    for (int i = 0; i < count; i++) {
        positions[i] = i + 1;
        lua_geti(state, SORT_LIST, i + 1);
        lua_rawseti(state, SORT_ITEMS, i + 1);
    }
    merge_sort(state, positions, (size_t)count, positions + count);
    for (int i = 0; i < count; i++) {
        lua_rawgeti(state, SORT_ITEMS, positions[i]);
        lua_seti(state, SORT_LIST, i + 1);
    }
    return 0;
}
