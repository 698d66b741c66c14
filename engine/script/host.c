#include "script/host.h"

#include "base/embedded.h"
#include "base/file.h"
#include "base/json.h"
#include "base/yaml.h"
#include "script/convert.h"
#include "script/helpers.h"
#include "script/module.h"
#include "script/rule.h"

#include <math.h>

/* Returns the value, whose reference it takes over, or nil and the message. */
static int answer(lua_State *state, const struct value *value, const struct error *error) {
    if (!value) {
        lua_pushnil(state);
        lua_pushstring(state, error->message);
        return 2;
    }
    convert_push(state, value);
    value_release(sandbox_of(state)->pool, value);
    return 1;
}

static int read_file(lua_State *state) {
    struct error error = {0};
    char *text = file_read_text(luaL_checkstring(state, 1), &error);
    if (!text)
        return answer(state, NULL, &error);
    convert_push_owned(state, text);
    return 1;
}

static int read_bytes(lua_State *state) {
    struct error error = {0};
    size_t length = 0;
    char *bytes = file_read(luaL_checkstring(state, 1), &length, &error);
    if (!bytes)
        return answer(state, NULL, &error);
    convert_push_owned_bytes(state, bytes, length);
    return 1;
}

static int beside(lua_State *state) {
    const char *file = luaL_checkstring(state, 1);
    convert_push_owned(state, file_beside(file, luaL_checkstring(state, 2)));
    return 1;
}

static int embedded(lua_State *state) {
    lua_pushstring(state, embedded_text(luaL_checkstring(state, 1)));
    return 1;
}

static int embedded_paths(lua_State *state) {
    const char *prefix = luaL_checkstring(state, 1);
    lua_Integer count = 0;
    lua_newtable(state);
    for (const struct embedded_file *file = embedded_files; file->path; file++) {
        if (text_starts_with(file->path, prefix)) {
            lua_pushstring(state, file->path);
            lua_rawseti(state, -2, ++count);
        }
    }
    return 1;
}

static int parse_yaml(lua_State *state) {
    struct error error = {0};
    size_t length = 0;
    const char *name = luaL_checkstring(state, 1), *text = luaL_checklstring(state, 2, &length);
    return answer(state, yaml_load(sandbox_of(state)->pool, name, text, length, &error), &error);
}

static int to_json(lua_State *state) {
    const struct value *value = convert_take(state, 1);
    convert_push_json(state, value);
    value_release(sandbox_of(state)->pool, value);
    return 1;
}

static int selector(lua_State *state) {
    struct error error = {0};
    const struct value *taken = helpers_take_selector(state, 1, sandbox_passing_store(state), &error);
    if (!taken)
        return answer(state, NULL, &error);
    convert_push(state, taken);
    return 1;
}

static int suggest(lua_State *state) {
    struct text_suggestion suggestion = {.misspelt = luaL_checkstring(state, 1)};
    luaL_checktype(state, 2, LUA_TTABLE);
    for (lua_Integer i = 1; lua_rawgeti(state, 2, i) != LUA_TNIL; i++, lua_pop(state, 1))
        if (lua_type(state, -1) == LUA_TSTRING)
            text_suggest(&suggestion, lua_tostring(state, -1));
    lua_pushstring(state, suggestion.nearest);
    return 1;
}

static int load_rule(lua_State *state) {
    struct sandbox *sandbox = sandbox_of(state);
    struct error error = {0};
    const char *asked = luaL_optstring(state, 2, NULL);
    const struct value *params = asked ? convert_take(state, 3) : NULL;
    const struct value *source = convert_take(state, 1);
    const struct host *host = sandbox->owner;
    const struct value *loaded =
        script_rule_describe(sandbox->pool, source, asked, params, &host->of_rules, &error);
    value_release(sandbox->pool, source);
    value_release(sandbox->pool, params);
    return answer(state, loaded, &error);
}

static int load_chunk(lua_State *state) {
    const char *name = luaL_checkstring(state, 1), *text = luaL_checkstring(state, 2);
    luaL_checktype(state, 3, LUA_TTABLE);
    if (module_compile(state, name, text) != LUA_OK) {
        lua_pushnil(state);
        lua_insert(state, -2);
        return 2;
    }
    lua_pushvalue(state, 3);
    lua_setupvalue(state, -2, 1);
    return 1;
}

static int write_dump(lua_State *state, const void *bytes, size_t size, void *out) {
    (void)state;
    return fwrite(bytes, 1, size, out) != size;
}

static int dump(lua_State *state) {
    const char *name = luaL_checkstring(state, 1);
    if (module_compile(state, name, luaL_checkstring(state, 2)) != LUA_OK)
        return lua_error(state);
    struct text_writer writer;
    FILE *out = text_writer_open(&writer);
    lua_dump(state, write_dump, out, false);
    char *bytes = text_writer_close(&writer);
    convert_push_owned_bytes(state, bytes, writer.length);
    return 1;
}

static int count_lines(lua_State *state) {
    struct host *host = sandbox_of(state)->owner;
    host->of_rules.coverage = &host->coverage;
    return 0;
}

static int counted_lines(lua_State *state) {
    struct host *host = sandbox_of(state)->owner;
    return answer(state, script_coverage_take(sandbox_of(state)->pool, &host->coverage), &(struct error){0});
}

static int caller(lua_State *state) {
    const char *only = luaL_optstring(state, 1, NULL);
    lua_Debug frame;
    for (int level = 1; lua_getstack(state, level, &frame); level++) {
        if (!lua_getinfo(state, "Sl", &frame) || frame.currentline <= 0)
            continue;
        if (only ? text_equal(frame.source + 1, only) : !embedded_text(frame.source + 1)) {
            lua_pushstring(state, frame.source + 1);
            lua_pushinteger(state, frame.currentline);
            return 2;
        }
    }
    return 0;
}

static void push_fields(lua_State *state, const char *class, const struct view_field *fields) {
    lua_newtable(state);
    for (const struct view_field *field = fields; field->name; field++) {
        convert_push(state, json_build(sandbox_of(state)->pool, "{'name':%s,'type':%s,'doc':%s}", field->name,
                                       field->type, field->doc));
        lua_rawseti(state, -2, field - fields + 1);
    }
    lua_setfield(state, -2, class);
}

static int api(lua_State *state) {
    lua_newtable(state);
    push_fields(state, "Helpers", helpers);
    push_fields(state, "Pod", view_pod.fields);
    push_fields(state, "Node", view_node.fields);
    push_fields(state, "Owner", view_owner.fields);
    push_fields(state, "Workload", view_workload.fields);
    push_fields(state, "Object", view_object.fields);
    push_fields(state, "Cluster", view_cluster.fields);
    push_fields(state, "Plan", view_plan.fields);
    push_fields(state, "Tally", view_tally.fields);
    push_fields(state, "Constraint", view_constraint.fields);
    return 1;
}

static int plan(lua_State *state) {
    struct sandbox *sandbox = sandbox_of(state);
    const struct host *host = sandbox->owner;
    struct error error = {0};
    const struct value *request = convert_take(state, 1);
    /* Rules have budgets of their own, and the planner's time is not the spec's. */
    struct watch planning = {.owner = WATCHDOG_NOBODY, .total_seconds = HUGE_VAL, .call_seconds = HUGE_VAL};
    watchdog_enter(sandbox->setting.watchdog, &planning);
    const struct value *result = host->call->plan(sandbox->pool, request, &host->of_rules, &error);
    watchdog_leave(sandbox->setting.watchdog);
    value_release(sandbox->pool, request);
    return answer(state, result, &error);
}

void host_push(lua_State *state) {
    static const luaL_Reg functions[] = {{"read_file", read_file},
                                         {"read_bytes", read_bytes},
                                         {"beside", beside},
                                         {"embedded", embedded},
                                         {"embedded_paths", embedded_paths},
                                         {"parse_yaml", parse_yaml},
                                         {"to_json", to_json},
                                         {"selector", selector},
                                         {"suggest", suggest},
                                         {"load_rule", load_rule},
                                         {"load_chunk", load_chunk},
                                         {"dump", dump},
                                         {"count_lines", count_lines},
                                         {"counted_lines", counted_lines},
                                         {"caller", caller},
                                         {"api", api},
                                         {"plan", plan},
                                         {NULL, NULL}};
    luaL_newlib(state, functions);
    lua_pushlightuserdata(state, NULL);
    lua_setfield(state, -2, "null");
    convert_push_list_mark(state);
    lua_setfield(state, -2, "list_mark");
}
