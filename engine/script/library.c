#include "script/library.h"

#include "script/call.h"
#include "script/convert.h"
#include "script/host.h"
#include "script/module.h"

/* A spec's own code runs here too, so even the library has budgets. */
enum {
    LIBRARY_SECONDS = 60,
    LIBRARY_MEMORY = 1 << 30,
};

struct run {
    const struct value *result, *refusal;
};

static int call_function(lua_State *state) {
    const struct script_library_call *call = ((struct host *)sandbox_of(state)->owner)->call;
    lua_pushcfunction(state, module_require);
    lua_pushstring(state, call->module);
    lua_call(state, 1, 1);
    lua_getfield(state, -1, call->function);
    convert_push(state, call->argument);
    lua_call(state, 1, 1);
    return 1;
}

static int start(lua_State *state) {
    struct run *run = lua_touserdata(state, 1);
    host_push(state);
    module_provide(state, "host");
    lua_pushcfunction(state, call_function);
    int status = lua_pcall(state, 0, 1, 0);
    sandbox_check_budget(state, status);
    if (status == LUA_OK)
        run->result = convert_take(state, -1);
    else if (lua_istable(state, -1) && lua_getfield(state, -1, "input") == LUA_TSTRING)
        run->refusal = convert_take(state, -1);
    else
        lua_error(state);
    return 0;
}

const struct value *script_library_run(struct value_pool *pool, const struct script_library_call *call,
                                       const struct script_setting *setting, struct error *error) {
    struct sandbox *sandbox = sandbox_new(setting, LIBRARY_SECONDS, LIBRARY_MEMORY);
    sandbox->file = call->module;
    sandbox->embedded_files = "";
    sandbox->loading = true;
    struct host host = {.call = call, .of_rules = {.watchdog = setting->watchdog, .owner = setting->owner}};
    sandbox->owner = &host;
    struct run run = {0};
    if (call_run(sandbox, start, &run) != CALL_DONE)
        error_set(error, ERROR_FAILED, "%s", sandbox->message);
    else if (run.refusal)
        error_set(error, ERROR_INPUT, "%s", value_text(run.refusal));
    const struct value *result = run.result && !sandbox->overrun ? value_copy(pool, run.result) : NULL;
    script_coverage_take(sandbox->pool, &host.coverage);
    sandbox_free(sandbox);
    return result;
}
