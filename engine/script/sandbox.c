#include "script/sandbox.h"

#include "base/text.h"
#include "base/units.h"
#include "placement/placement.h"
#include "script/globals.h"
#include "script/view.h"

#include <stdio.h>
#include <string.h>

enum {
    /* More than Lua's own stack can take, during whose growth the state must not be asked for a line. */
    BEYOND_ANY_STACK = 32 << 20,
    PASSING_BYTES = 256 << 10,
    COLLECTOR_PAUSE = 150, /* per cent of what lives, at which garbage is collected; Lua's own is 200 */
    EVERY_EVENT = LUA_MASKCALL | LUA_MASKRET | LUA_MASKLINE | LUA_MASKCOUNT,
};

struct sandbox *sandbox_of(lua_State *state) {
    return *(struct sandbox **)lua_getextraspace(state);
}

/* The innermost line of Lua. It allocates nothing. */
static void locate(struct watch *watch, char place[WATCHDOG_PLACE_SIZE]) {
    struct sandbox *sandbox = (struct sandbox *)watch;
    lua_Debug frame;
    snprintf(place, WATCHDOG_PLACE_SIZE, "%s", sandbox->file);
    for (int level = 0; lua_getstack(sandbox->state, level, &frame); level++) {
        if (lua_getinfo(sandbox->state, "Sl", &frame) && frame.currentline > 0) {
            snprintf(place, WATCHDOG_PLACE_SIZE, "%s:%d", frame.source + 1, frame.currentline);
            return;
        }
    }
}

void sandbox_check_budget(lua_State *state, int status) {
    struct sandbox *sandbox = sandbox_of(state);
    if (status == LUA_ERRMEM)
        sandbox->overrun = SANDBOX_OUT_OF_MEMORY;
    if (!sandbox->overrun)
        return;
    if (!*sandbox->place)
        locate(&sandbox->watch, sandbox->place);
    lua_pushnil(state);
    lua_error(state);
}

void sandbox_charge(lua_State *state, size_t bytes) {
    struct sandbox *sandbox = sandbox_of(state);
    if (sandbox->memory_used + bytes > sandbox->memory_limit)
        lua_gc(state, LUA_GCCOLLECT);
    sandbox_check_budget(state, sandbox->memory_used + bytes > sandbox->memory_limit ? LUA_ERRMEM : LUA_OK);
    sandbox->memory_used += bytes;
}

/* A pool keeps its largest size, so only a new one gives memory back. */
struct sandbox_store *sandbox_passing_store(lua_State *state) {
    struct sandbox *sandbox = sandbox_of(state);
    if (!sandbox->passing.pool || sandbox->passing.charged > PASSING_BYTES) {
        value_pool_free(sandbox->passing.pool);
        sandbox->memory_used -= sandbox->passing.charged;
        sandbox->passing = (struct sandbox_store){.pool = value_pool_new()};
    }
    return &sandbox->passing;
}

static void count_line(lua_State *state, lua_Debug *event) {
    struct script_coverage *coverage = sandbox_of(state)->setting.coverage;
    if (coverage && event->event == LUA_HOOKLINE && lua_getinfo(state, "S", event))
        script_coverage_count(coverage, event->source + 1, event->currentline);
}

static void set_usual_hook(struct sandbox *sandbox) {
    lua_sethook(sandbox->state, count_line, sandbox->setting.coverage ? LUA_MASKLINE : 0, 0);
}

static void inspect(lua_State *state, lua_Debug *event) {
    struct sandbox *sandbox = sandbox_of(state);
    count_line(state, event);
    if (!sandbox->overrun) {
        lua_gc(state, LUA_GCCOLLECT);
        set_usual_hook(sandbox);
    }
    if (sandbox->overrun)
        lua_sethook(state, inspect, EVERY_EVENT, 1);
    sandbox_check_budget(state, sandbox->memory_used > sandbox->memory_limit ? LUA_ERRMEM : LUA_OK);
}

static void interrupt(struct watch *watch) {
    struct sandbox *sandbox = (struct sandbox *)watch;
    if (!sandbox->overrun)
        sandbox->overrun = SANDBOX_OUT_OF_TIME;
    lua_sethook(sandbox->state, inspect, EVERY_EVENT, 1);
}

/* Past the limit a hook collects the garbage and then judges, since it knows the line. Only what would
 * take twice the limit is refused here. */
static void *allocate(void *context, void *block, size_t old_size, size_t size) {
    struct sandbox *sandbox = context;
    size_t others = sandbox->memory_used - (block ? old_size : 0);
    if (size == 0) {
        free(block);
        sandbox->memory_used = others;
        return NULL;
    }
    bool grows = !block || size > old_size;
    if (grows && size > 2 * sandbox->memory_limit - others) {
        if (size > BEYOND_ANY_STACK)
            locate(&sandbox->watch, sandbox->place);
        return NULL;
    }
    block = memory_check(realloc(block, size));
    sandbox->memory_used = others + size;
    if (grows && sandbox->memory_used > sandbox->memory_limit)
        lua_sethook(sandbox->state, inspect, EVERY_EVENT, 1);
    return block;
}

struct sandbox *sandbox_new(const struct script_setting *setting, double seconds, size_t memory_limit) {
    struct sandbox *sandbox = memory_zeroed(1, sizeof *sandbox);
    sandbox->watch = (struct watch){.owner = setting->owner,
                                    .total_seconds = seconds,
                                    .call_seconds = seconds,
                                    .interrupt = interrupt,
                                    .locate = locate};
    sandbox->setting = *setting;
    sandbox->pool = value_pool_new();
    sandbox->memory_limit = memory_limit;
    sandbox->state = memory_check(lua_newstate(allocate, sandbox));
    *(struct sandbox **)lua_getextraspace(sandbox->state) = sandbox;
    lua_gc(sandbox->state, LUA_GCINC, COLLECTOR_PAUSE, 0, 0);
    set_usual_hook(sandbox);
    return sandbox;
}

void sandbox_free(struct sandbox *sandbox) {
    lua_close(sandbox->state);
    value_pool_free(sandbox->pool);
    value_pool_free(sandbox->passing.pool);
    candidate_free(sandbox->candidate);
    map_clear(&sandbox->sound_selectors, NULL);
    free(sandbox->scratch);
    free(sandbox);
}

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
        locate(&sandbox->watch, place);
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
                 "%s: stopped, since it took over %s of time; look for an endless loop, or for work to move "
                 "into prepare",
                 place, duration_format(watchdog_budget_overrun(&sandbox->watch)).text);
}

static enum sandbox_outcome run_protected(struct sandbox *sandbox, lua_CFunction function, void *argument) {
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
        return SANDBOX_OVERRAN;
    }
    if (status == LUA_OK)
        return SANDBOX_DONE;
    snprintf(sandbox->message, sizeof sandbox->message, "%s",
             lua_type(state, -1) == LUA_TSTRING ? lua_tostring(state, -1) : "an error without a message");
    return SANDBOX_RAISED;
}

enum sandbox_outcome sandbox_run(struct sandbox *sandbox, lua_CFunction function, void *argument) {
    /* Every call leaves its message handler on the stack. */
    bool fresh = lua_gettop(sandbox->state) == 0;
    enum sandbox_outcome outcome = fresh ? run_protected(sandbox, globals_open, NULL) : SANDBOX_DONE;
    return outcome == SANDBOX_DONE ? run_protected(sandbox, function, argument) : outcome;
}

int sandbox_raise(lua_State *state, const struct error *error) {
    return luaL_error(state, "%s", error->message);
}
