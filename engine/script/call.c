#include "script/call.h"
#include "script/rule.h"

#include "base/units.h"
#include "script/globals.h"
#include "script/helpers.h"

#include <string.h>

static bool starts_with_place(const char *message) {
    const char *suffix = strstr(message, ".lua:");
    return suffix && suffix[5] >= '1' && suffix[5] <= '9' &&
           !memchr(message, '"', (size_t)(suffix - message));
}

/* Lua's own argument checks call every view a light userdata. The call that raised still has the argument. */
static const char *name_the_view(lua_State *state, const char *message) {
    static const char before_number[] = "bad argument #", vague[] = "light userdata";
    const char *number = strstr(message, before_number);
    lua_Debug frame;
    if (!number || !strstr(message, vague) || !lua_getstack(state, 1, &frame) ||
        !lua_getinfo(state, "n", &frame))
        return message;
    long position = strtol(number + strlen(before_number), NULL, 10);
    if (position < 1 || position > UINT8_MAX ||
        !lua_getlocal(state, &frame, (int)position + text_equal(frame.namewhat, "method")))
        return message;
    if (view_at(state, -1).kind != VIEW_NONE)
        return luaL_gsub(state, message, vague, view_type_name(state, -1));
    lua_pop(state, 1);
    return message;
}

static int describe_error(lua_State *state) {
    struct sandbox *sandbox = sandbox_of(state);
    if (sandbox->overrun)
        return 1;
    const char *message = name_the_view(state, globals_text(state, 1));
    if (!starts_with_place(message)) {
        char place[WATCHDOG_PLACE_SIZE];
        sandbox_locate(&sandbox->watch, place);
        lua_pushfstring(state, "%s: %s", place, message);
    }
    return 1;
}

static void describe_overrun(struct sandbox *sandbox) {
    const char *place = *sandbox->place ? sandbox->place : sandbox->file;
    if (sandbox->overrun == SANDBOX_OUT_OF_MEMORY)
        snprintf(sandbox->message, sizeof sandbox->message,
                 "%s: stopped, since it took over %zu MiB of memory", place, sandbox->memory_limit >> 20);
    else
        snprintf(sandbox->message, sizeof sandbox->message,
                 "%s: stopped, since it took over %s" SCRIPT_TOO_SLOW ", or for work to move into prepare",
                 place, duration_format(watchdog_budget_overrun(&sandbox->watch)).text);
}

static enum call_outcome run_protected(struct sandbox *sandbox, lua_CFunction function, void *argument) {
    lua_State *state = sandbox->state;
    lua_settop(state, 0);
    lua_pushcfunction(state, describe_error);
    lua_pushcfunction(state, function);
    lua_pushlightuserdata(state, argument);
    watchdog_enter(sandbox->setting.watchdog, &sandbox->watch);
    int status = sandbox->overrun ? LUA_OK : lua_pcall(state, 1, LUA_MULTRET, 1);
    watchdog_leave(sandbox->setting.watchdog);
    if (status == LUA_ERRMEM)
        sandbox->overrun = SANDBOX_OUT_OF_MEMORY;
    if (sandbox->overrun) {
        describe_overrun(sandbox);
        return CALL_OVERRAN;
    }
    if (status == LUA_OK)
        return CALL_DONE;
    snprintf(sandbox->message, sizeof sandbox->message, "%s",
             lua_type(state, -1) == LUA_TSTRING ? lua_tostring(state, -1) : "an error without a message");
    return CALL_RAISED;
}

static int furnish(lua_State *state) {
    globals_open(state);
    helpers_open(state);
    return 0;
}

enum call_outcome call_run(struct sandbox *sandbox, lua_CFunction function, void *argument) {
    /* Every call leaves its message handler on the stack. */
    bool fresh = lua_gettop(sandbox->state) == 0;
    enum call_outcome outcome = fresh ? run_protected(sandbox, furnish, NULL) : CALL_DONE;
    return outcome == CALL_DONE ? run_protected(sandbox, function, argument) : outcome;
}
