#include "script/expression.h"

#include "script/access.h"
#include "script/call.h"
#include "script/convert.h"
#include "script/globals.h"
#include "script/module.h"

#include <math.h>
#include <string.h>

#define CHUNK "expression"

enum {
    DEEPEST_VALUE = 50,
    WIDEST_GAP = 100,
};

/* In the registry. */
static const char function_key;

struct script_expression {
    struct sandbox *sandbox;
    const char *text;
    const struct pod *pod;
    const struct value *value;
};

static bool compiles(lua_State *state, const char *pattern, const char *text) {
    return module_compile(state, CHUNK, lua_pushfstring(state, pattern, text)) == LUA_OK;
}

/* A return would also take no value or several, which the form in brackets refuses. */
static int compile(lua_State *state) {
    const struct script_expression *expression = lua_touserdata(state, 1);
    access_open(state);
    globals_guard_strings(state);
    if (!compiles(state, "local pod, cluster = ...; return %s", expression->text)) {
        lua_pushstring(state,
                       text_ends_with(lua_tostring(state, -1), "near '='") ? "; write == to compare" : "");
        lua_concat(state, 2);
        return lua_error(state);
    }
    lua_rawsetp(state, LUA_REGISTRYINDEX, &function_key);
    if (!compiles(state, "return (%s\n)", expression->text))
        return luaL_error(state, "give exactly one expression; for several values write { a, b }");
    return 0;
}

/* The sandbox puts a place before any message that names no ".lua" file, so Lua's own then have two. */
static const char *message_of(const struct sandbox *sandbox) {
    const char *rest = strstr(sandbox->message, ": ");
    return rest && text_starts_with(rest + 2, CHUNK ":") ? rest + 2 : sandbox->message;
}

struct script_expression *script_expression_new(const char *text, const struct value *needs,
                                                const struct script_setting *setting, struct error *error) {
    struct script_expression *expression = memory_zeroed(1, sizeof *expression);
    struct sandbox *sandbox = expression->sandbox = script_rule_sandbox(setting);
    sandbox->file = CHUNK;
    sandbox->needs = needs;
    sandbox->needs_by_flag = true;
    sandbox->watch.call_seconds = SCRIPT_SECONDS_FOR_ONE_POD;
    expression->text = text;
    if (call_run(sandbox, compile, expression) == CALL_DONE)
        return expression;
    error_set(error, ERROR_INPUT, "%s", message_of(sandbox));
    script_expression_free(expression);
    return NULL;
}

void script_expression_free(struct script_expression *expression) {
    sandbox_free(expression->sandbox);
    free(expression);
}

static void make_plain(lua_State *state, int depth);

/* In `{ pod.labels.app, pod.age }` an absent label is a null, and no mistake. */
static void fill_gaps(lua_State *state, lua_Integer last, lua_Integer count) {
    for (lua_Integer i = 1; i < last && last - count <= WIDEST_GAP; i++, lua_pop(state, 1)) {
        if (lua_rawgeti(state, -1, i) != LUA_TNIL)
            continue;
        lua_pushlightuserdata(state, NULL);
        lua_rawseti(state, -3, i);
    }
}

/* As lua_next(), for a table or a view. */
static bool step(lua_State *state, int container) {
    if (lua_istable(state, container))
        return lua_next(state, container);
    lua_pushcfunction(state, access_next);
    lua_pushvalue(state, container);
    lua_rotate(state, -3, -1);
    lua_call(state, 2, 2);
    if (!lua_isnil(state, -2))
        return true;
    lua_pop(state, 2);
    return false;
}

static void push_copy(lua_State *state, int depth) {
    int original = lua_gettop(state);
    struct view view = view_at(state, original);
    lua_Integer last = 0, count = 0;
    if (depth >= DEEPEST_VALUE)
        luaL_error(state, "the value holds itself, or is nested too deeply");
    luaL_checkstack(state, 8, NULL);
    lua_newtable(state);
    if (view.target && view_is_list(view)) {
        convert_push_list_mark(state);
        lua_setmetatable(state, -2);
    }
    for (lua_pushnil(state); step(state, original); count++) {
        if (lua_isinteger(state, -2) && lua_tointeger(state, -2) > last)
            last = lua_tointeger(state, -2);
        make_plain(state, depth + 1);
        lua_pushvalue(state, -2);
        lua_insert(state, -2);
        lua_rawset(state, original + 1);
    }
    fill_gaps(state, last, count);
}

/* Replaces the top of the stack with what JSON can hold. Pods, nodes and workloads go by their names. */
static void make_plain(lua_State *state, int depth) {
    struct view view = view_at(state, -1);
    size_t rank = 0;
    bool infinite = lua_type(state, -1) == LUA_TNUMBER && !isfinite(lua_tonumber(state, -1));
    if (lua_isfunction(state, -1))
        luaL_error(state, "the value is a function; call it");
    if (infinite && isnan(lua_tonumber(state, -1)))
        lua_pushliteral(state, "nan");
    else if (infinite || view_rank(view, &rank) || view.kind == VIEW_CLUSTER)
        globals_text(state, -1);
    else if (lua_istable(state, -1) || (view.kind != VIEW_NONE && !view_value(view)))
        push_copy(state, depth);
    else
        return;
    lua_remove(state, -2);
}

static int evaluate(lua_State *state) {
    struct script_expression *expression = lua_touserdata(state, 1);
    lua_rawgetp(state, LUA_REGISTRYINDEX, &function_key);
    view_push(state, VIEW_POD, expression->pod);
    view_push(state, VIEW_CLUSTER, expression->sandbox->setting.cluster);
    lua_call(state, 2, 1);
    if (!lua_toboolean(state, -1))
        return 0;
    make_plain(state, 0);
    expression->value = convert_take(state, -1);
    return 0;
}

struct script_result script_expression_try(struct script_expression *expression, const struct pod *pod) {
    struct sandbox *sandbox = expression->sandbox;
    value_release(sandbox->pool, expression->value);
    expression->value = NULL;
    expression->pod = pod;
    enum call_outcome outcome = call_run(sandbox, evaluate, expression);
    if (outcome == CALL_DONE)
        return (struct script_result){.verdict = expression->value ? SCRIPT_SPOKE : SCRIPT_SILENT,
                                      .value = expression->value};
    if (!pod->node && strstr(sandbox->message, "attempt to index a nil value (field 'node')"))
        return (struct script_result){.verdict = SCRIPT_SILENT, .lacked_node = true};
    return (struct script_result){.verdict = outcome == CALL_RAISED ? SCRIPT_RAISED : SCRIPT_OVERRAN,
                                  .message = message_of(sandbox)};
}
