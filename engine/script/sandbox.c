#include "script/sandbox.h"

#include "placement/placement.h"

#include <stdio.h>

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

void sandbox_locate(struct watch *watch, char place[WATCHDOG_PLACE_SIZE]) {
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
        sandbox_locate(&sandbox->watch, sandbox->place);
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
            sandbox_locate(&sandbox->watch, sandbox->place);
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
                                    .locate = sandbox_locate};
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

int sandbox_raise(lua_State *state, const struct error *error) {
    return luaL_error(state, "%s", error->message);
}
