#include "script/globals.h"

#include "base/text.h"
#include "script/module.h"
#include "script/order.h"
#include "script/view.h"

#include <lualib.h>
#include <string.h>

static const struct library {
    const char *name;
    lua_CFunction open;
    const char *kept; /* each name between spaces */
} libraries[] = {
    {LUA_GNAME, luaopen_base,
     " assert error getmetatable ipairs rawequal rawget rawlen rawset select setmetatable tonumber type "},
    {LUA_STRLIBNAME, luaopen_string,
     " byte char find format gmatch gsub len lower match rep reverse sub upper "},
    {LUA_TABLIBNAME, luaopen_table, " concat insert move pack remove unpack "},
    {LUA_MATHLIBNAME, luaopen_math,
     " abs acos asin atan ceil cos deg exp floor fmod huge log max maxinteger min mininteger modf pi rad sin "
     "sqrt tan tointeger type ult "},
    {LUA_UTF8LIBNAME, luaopen_utf8, " char charpattern codepoint codes len offset "},
};

static const struct {
    const char *name, *mend;
} withheld[] = {
    {"os", "the time is cluster.now"},
    {"io", "take what the rule needs as a parameter"},
    {"xpcall", "use pcall"},
    {"unpack", "use table.unpack"},
};

static bool is_listed(const char *list, const char *name) {
    size_t length = strlen(name);
    for (const char *found = strstr(list, name); found; found = strstr(found + 1, name))
        if (found[-1] == ' ' && found[length] == ' ')
            return true;
    return false;
}

static void open_library(lua_State *state, const struct library *library) {
    lua_pushcfunction(state, library->open);
    lua_call(state, 0, 1);
    for (lua_pushnil(state); lua_next(state, -2); lua_pop(state, 1)) {
        if (is_listed(library->kept, lua_tostring(state, -2)))
            continue;
        lua_pushvalue(state, -2);
        lua_pushnil(state);
        lua_rawset(state, -5);
    }
    if (library->open == luaopen_base)
        lua_pop(state, 1);
    else
        lua_setglobal(state, library->name);
}

static bool shows_address(lua_State *state, int index) {
    if (!lua_topointer(state, index) || lua_type(state, index) == LUA_TSTRING)
        return false;
    if (luaL_getmetafield(state, index, "__tostring") == LUA_TNIL)
        return true;
    lua_pop(state, 1);
    return false;
}

const char *globals_text(lua_State *state, int index) {
    return shows_address(state, index) ? lua_pushstring(state, luaL_typename(state, index))
                                       : luaL_tolstring(state, index, NULL);
}

static int to_text(lua_State *state) {
    luaL_checkany(state, 1);
    globals_text(state, 1);
    return 1;
}

/* The stock function is the upvalue. It runs in this frame, so that its errors name the caller's line. */
static int call_stock(lua_State *state) {
    return lua_tocfunction(state, lua_upvalueindex(1))(state);
}

static int format(lua_State *state) {
    for (const char *at = strchr(luaL_checkstring(state, 1), '%'); at && at[1]; at = strchr(at + 1, '%')) {
        at += 1 + strspn(at + 1, "-+ #0123456789.");
        if (*at == 'p')
            return luaL_error(state, "%%p is not available, since an address differs from plan to plan");
        if (!*at)
            break;
    }
    for (int index = 2; index <= lua_gettop(state); index++) {
        if (shows_address(state, index)) {
            globals_text(state, index);
            lua_replace(state, index);
        }
    }
    return call_stock(state);
}

static int set_metatable(lua_State *state) {
    static const char *const refused[] = {"__gc", "__mode"};
    for (size_t i = 0; i < COUNT_OF(refused) && lua_istable(state, 2); i++) {
        lua_pushstring(state, refused[i]);
        if (lua_rawget(state, 2) != LUA_TNIL)
            return luaL_error(state, "a metatable may not have %s; remove it", refused[i]);
        lua_pop(state, 1);
    }
    return call_stock(state);
}

/* A metatable can gain __mode after it was set, and weak tables would let the collector decide a plan, empty
 * a table that C is reading, and reach Lua's own faults with them. Lua has no switch for them. But it
 * looks the field up by the address of the one string "__mode" that a new state holds, so that string is
 * respelt, and a rule's "__mode" is another. A spelling will do if Lua does not find it again, which is so
 * unless it hashes to the same place. */
static void disable_weak_tables(lua_State *state) {
    char *own = (char *)lua_pushliteral(state, "__mode");
    size_t length = strlen(own);
    for (bool found = true; found; lua_pop(state, 1)) {
        own[0]++;
        found = lua_pushlstring(state, own, length) == own;
    }
    lua_pop(state, 1);
}

static int protected_call(lua_State *state) {
    luaL_checkany(state, 1);
    int status = lua_pcall(state, lua_gettop(state) - 1, LUA_MULTRET, 0);
    luaL_checkstack(state, 1, NULL);
    sandbox_check_budget(state, status);
    lua_pushboolean(state, status == LUA_OK);
    lua_insert(state, 1);
    return lua_gettop(state);
}

static int print(lua_State *state) {
    const struct script_setting *setting = &sandbox_of(state)->setting;
    int count = lua_gettop(state);
    luaL_Buffer line;
    luaL_buffinit(state, &line);
    for (int index = 1; index <= count; index++) {
        luaL_addstring(&line, index > 1 ? " " : "");
        globals_text(state, index);
        luaL_addvalue(&line);
    }
    luaL_pushresult(&line);
    if (setting->print)
        setting->print(setting->context, lua_tostring(state, -1));
    return 0;
}

int globals_refuse_name(lua_State *state, int index, const char *problem, const char *name) {
    struct text_suggestion suggestion = {.misspelt = name};
    lua_Integer count = order_push_keys(state, index);
    for (lua_Integer i = 1; i <= count; i++, lua_pop(state, 1))
        if (lua_rawgeti(state, -1, i) == LUA_TSTRING)
            text_suggest(&suggestion, lua_tostring(state, -1));
    return view_refuse(state, problem, &suggestion);
}

static int read_undefined_global(lua_State *state) {
    const char *name = luaL_checkstring(state, 2);
    for (size_t i = 0; i < COUNT_OF(withheld); i++)
        if (text_equal(name, withheld[i].name))
            return luaL_error(state, "%s is not available here; %s", name, withheld[i].mend);
    return globals_refuse_name(state, 1, "there is no variable", name);
}

static void wrap(lua_State *state, const char *name, lua_CFunction wrapper) {
    lua_getfield(state, -1, name);
    lua_pushcclosure(state, wrapper, 1);
    lua_setfield(state, -2, name);
}

static void hide_string_metatable(lua_State *state) {
    lua_pushliteral(state, "");
    lua_getmetatable(state, -1);
    lua_pushboolean(state, false);
    lua_setfield(state, -2, "__metatable");
    lua_pop(state, 2);
}

/* The string library is the upvalue. */
static int index_string(lua_State *state) {
    lua_pushvalue(state, 2);
    if (lua_rawget(state, lua_upvalueindex(1)) != LUA_TNIL)
        return 1;
    if (lua_type(state, 2) != LUA_TSTRING)
        return luaL_error(state, "this value is a string, not a list");
    return globals_refuse_name(state, lua_upvalueindex(1), "this value is a string, which has no field",
                               lua_tostring(state, 2));
}

void globals_guard_strings(lua_State *state) {
    lua_pushliteral(state, "");
    lua_getmetatable(state, -1);
    wrap(state, "__index", index_string);
    lua_pop(state, 2);
}

void globals_open(lua_State *state) {
    static const luaL_Reg stand_ins[] = {
        {"next", order_next}, {"pairs", order_pairs},      {"pcall", protected_call},
        {"print", print},     {"require", module_require}, {"tostring", to_text},
        {NULL, NULL}};
    disable_weak_tables(state);
    for (size_t i = 0; i < COUNT_OF(libraries); i++)
        open_library(state, &libraries[i]);
    hide_string_metatable(state);
    lua_getglobal(state, LUA_STRLIBNAME);
    wrap(state, "format", format);
    lua_getglobal(state, LUA_TABLIBNAME);
    lua_pushcfunction(state, order_sort);
    lua_setfield(state, -2, "sort");

    lua_pushglobaltable(state);
    luaL_setfuncs(state, stand_ins, 0);
    wrap(state, "setmetatable", set_metatable);
    lua_newtable(state);
    lua_pushcfunction(state, read_undefined_global);
    lua_setfield(state, -2, "__index");
    lua_setmetatable(state, -2);
}
