#include "script/module.h"

#include "base/embedded.h"
#include "base/file.h"
#include "base/text.h"

#include <string.h>

static const char byte_order_mark[] = "\xEF\xBB\xBF";
static const char name_characters[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-.";

/* For those who come from other languages, or paste from a web page. Lua names a character by its first byte.
 */
static const struct {
    const char *ending, *mend;
} syntax_mends[] = {
    {"near '!'", "; in Lua, write ~= for != and \"not\" for !"},
    {"near '&'", "; in Lua, write \"and\" for &&"},
    {"near '|'", "; in Lua, write \"or\" for ||"},
    {"near '<\\194>'", "; this may be a no-break space (U+00A0), so type a plain one"},
    {"near '<\\226>'", "; this may be a curly quote or a long dash, so type \" or -"},
};

static void add_syntax_mend(lua_State *state) {
    for (size_t i = 0; i < COUNT_OF(syntax_mends); i++) {
        if (text_ends_with(lua_tostring(state, -1), syntax_mends[i].ending)) {
            lua_pushstring(state, syntax_mends[i].mend);
            lua_concat(state, 2);
        }
    }
}

/* The first line that is not UTF-8, or 0. Lua ends a line with a lone CR too. */
static int first_foreign_line(const char *text) {
    int line = 1;
    for (size_t length = 0; *text; text += length) {
        length = text_character_length(text);
        if (length == 0)
            return line;
        line += *text == '\n' || (*text == '\r' && text[1] != '\n');
    }
    return 0;
}

int module_compile(lua_State *state, const char *name, const char *text) {
    /* Lua would take the bytes as they are, and such a string equals nothing in a cluster. */
    int foreign_line = first_foreign_line(text);
    if (foreign_line) {
        lua_pushfstring(state, "%s:%d: this line is not UTF-8 text; save it as UTF-8", name, foreign_line);
        return LUA_ERRSYNTAX;
    }
    text += text_starts_with(text, byte_order_mark) ? strlen(byte_order_mark) : 0;
    text += text_starts_with(text, "#!") ? strcspn(text, "\n") : 0;
    const char *chunk_name = lua_pushfstring(state, "@%s", name);
    int status = luaL_loadbufferx(state, text, strlen(text), chunk_name, "t");
    lua_remove(state, -2);
    if (status == LUA_ERRSYNTAX)
        add_syntax_mend(state);
    return status;
}

static bool read_into_texts(struct sandbox *sandbox, const char *path, struct error *error) {
    char *text = file_read_text(path, error);
    if (!text)
        return false;
    size_t length = strlen(text);
    sandbox->texts = value_with(sandbox->pool, sandbox->texts, path, value_new_string(sandbox->pool, text));
    free(text);
    sandbox_charge(sandbox->state, length);
    return true;
}

static const char *text_of(lua_State *state, const char *path) {
    struct sandbox *sandbox = sandbox_of(state);
    struct error error = {0};
    if (!value_get(sandbox->texts, path) && sandbox->reads_files && !read_into_texts(sandbox, path, &error))
        sandbox_raise(state, &error);
    return VALUE_TEXT(sandbox->texts, path);
}

void module_run(lua_State *state, const char *path, bool embedded) {
    const char *text = embedded ? embedded_text(path) : text_of(state, path);
    if (!text)
        luaL_error(state, "there is no module %s", path);
    else if (module_compile(state, path, text) != LUA_OK)
        lua_error(state);
    lua_call(state, 0, 1);
}

void module_provide(lua_State *state, const char *name) {
    luaL_getsubtable(state, LUA_REGISTRYINDEX, LUA_LOADED_TABLE);
    lua_insert(state, -2);
    lua_setfield(state, -2, name);
    lua_pop(state, 1);
}

static void find_and_run(lua_State *state, const char *name) {
    const struct sandbox *sandbox = sandbox_of(state);
    const char *relative = luaL_gsub(state, name, ".", "/");
    if (text_starts_with(name, sandbox->embedded_files)) {
        module_run(state, lua_pushfstring(state, "lua/%s.lua", relative), true);
        return;
    }
    const char *slash = strrchr(sandbox->file, '/');
    const char *folder =
        lua_pushlstring(state, sandbox->file, slash ? (size_t)(slash + 1 - sandbox->file) : 0);
    module_run(state, lua_pushfstring(state, "%s%s.lua", folder, relative), false);
}

int module_require(lua_State *state) {
    const char *name = luaL_checkstring(state, 1);
    luaL_getsubtable(state, LUA_REGISTRYINDEX, LUA_LOADED_TABLE);
    int known = lua_getfield(state, -1, name);
    if (known == LUA_TBOOLEAN && !lua_toboolean(state, -1))
        return luaL_error(state, "%s did not finish loading; do the files require each other?", name);
    if (known != LUA_TNIL)
        return 1;
    if (!sandbox_of(state)->loading)
        return luaL_error(state, "require works only while the rule loads; move it to the top of the file");
    if (!*name || name[strspn(name, name_characters)] || *name == '.' || strstr(name, "..") ||
        text_ends_with(name, ".lua"))
        return luaL_error(
            state, "cannot require \"%s\"; for lib/util.lua beside the rule, write \"lib.util\"", name);
    lua_pushboolean(state, false);
    module_provide(state, name);
    find_and_run(state, name);
    if (!lua_toboolean(state, -1))
        lua_pushboolean(state, true);
    lua_pushvalue(state, -1);
    module_provide(state, name);
    return 1;
}
