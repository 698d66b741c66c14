#include "script/helpers.h"

#include "base/release.h"
#include "base/units.h"
#include "base/zone.h"
#include "cluster/selector.h"
#include "script/convert.h"
#include "script/globals.h"

#include <math.h>
#include <string.h>
#include <xxhash.h>

enum {
    BYTES_PER_SELECTOR_CHARACTER = 16 /* a short key alone becomes a whole requirement */
};

static int push_truth(lua_State *state, bool truth) {
    lua_pushboolean(state, truth);
    return 1;
}

static struct view check_list(lua_State *state) {
    struct view list = view_at(state, 1);
    luaL_argexpected(state, view_is_list(list) || lua_istable(state, 1), 1, "list");
    return list;
}

/* As lua_geti() on the first argument, but a view's item comes without a call of its metamethod. */
static int push_item(lua_State *state, struct view list, lua_Integer position) {
    if (list.kind != VIEW_VALUE)
        return lua_geti(state, 1, position);
    view_push_value(state, value_at(list.target, (size_t)position - 1));
    return lua_type(state, -1);
}

/* Swapped arguments would match nothing, and a guard would protect nothing. */
static int push_no_match(lua_State *state, const char *text, bool only_plain_patterns) {
    if (only_plain_patterns && strchr(text, '*'))
        return luaL_error(state, "the text has a \"*\" and no pattern has one; the pattern comes first: "
                                 "ebbtide.glob(\"web-*\", pod.name)");
    return push_truth(state, false);
}

static int glob(lua_State *state) {
    const char *text = luaL_checkstring(state, 2);
    if (lua_type(state, 1) == LUA_TSTRING) {
        const char *pattern = lua_tostring(state, 1);
        return text_glob(pattern, text) ? push_truth(state, true)
                                        : push_no_match(state, text, !strchr(pattern, '*'));
    }
    struct view list = check_list(state);
    bool any = false, starred = false;
    for (lua_Integer i = 1; push_item(state, list, i) != LUA_TNIL; i++, lua_pop(state, 1)) {
        luaL_argexpected(state, lua_type(state, -1) == LUA_TSTRING, 1, "list of strings");
        if (text_glob(lua_tostring(state, -1), text))
            return push_truth(state, true);
        any = true;
        starred = starred || strchr(lua_tostring(state, -1), '*');
    }
    return push_no_match(state, text, any && !starred);
}

const struct value *helpers_take_selector(lua_State *state, int index, struct sandbox_store *store,
                                          struct error *error) {
    if (lua_type(state, index) == LUA_TSTRING) {
        convert_charge(state, store, lua_rawlen(state, index) * BYTES_PER_SELECTOR_CHARACTER);
        return selector_parse(store->pool, lua_tostring(state, index), error);
    }
    const struct value *selector = convert_take_into(state, index, store);
    return selector_check(selector, error) ? selector : NULL;
}

static bool check_once(struct sandbox *sandbox, const struct value *selector, struct error *error) {
    void **sound = map_place_address(&sandbox->sound_selectors, selector);
    if (!*sound && selector_check(selector, error))
        *sound = sandbox;
    return *sound != NULL;
}

static int matches(lua_State *state) {
    struct view selector = view_at(state, 1), labels = view_at(state, 2);
    luaL_argexpected(state, labels.kind == VIEW_VALUE || lua_istable(state, 2), 2,
                     "labels, such as pod.labels,");
    if (lua_isnil(state, 1))
        return push_truth(state, false);
    struct error error = {0};
    struct sandbox_store *store = sandbox_passing_store(state);
    const struct value *own_selector = NULL,
                       *own_labels = lua_istable(state, 2) ? convert_take_into(state, 2, store) : NULL;
    bool valid = selector.kind == VIEW_VALUE
                     ? check_once(sandbox_of(state), selector.target, &error)
                     : (own_selector = helpers_take_selector(state, 1, store, &error)) != NULL;
    bool matched = valid && selector_matches(own_selector ? own_selector : selector.target,
                                             own_labels ? own_labels : labels.target);
    sandbox_passing_store(state); /* so that large arguments stop counting */
    return valid ? push_truth(state, matched) : sandbox_raise(state, &error);
}

static int duration(lua_State *state) {
    struct error error = {0};
    double seconds = 0;
    if (!duration_parse(luaL_checkstring(state, 1), &seconds, &error))
        return sandbox_raise(state, &error);
    view_push_number(state, seconds);
    return 1;
}

static double check_seconds(lua_State *state) {
    double seconds = luaL_checknumber(state, 1);
    luaL_argcheck(state, fabs(seconds) < 1e12, 1, "too many seconds");
    return seconds;
}

static int format_duration(lua_State *state) {
    lua_pushstring(state, duration_format(check_seconds(state)).text);
    return 1;
}

static int quantity(lua_State *state) {
    struct error error = {0};
    struct quantity amount = {0};
    if (!quantity_parse(luaL_checkstring(state, 1), &amount, &error))
        return sandbox_raise(state, &error);
    if (amount.millis % 1000 == 0 || amount.millis == INT64_MAX || amount.millis <= -INT64_MAX)
        lua_pushinteger(state, amount.units);
    else
        lua_pushnumber(state, (double)amount.millis / 1000);
    return 1;
}

static int parse_time(lua_State *state) {
    struct error error = {0};
    int64_t seconds = 0;
    if (!timestamp_parse(luaL_checkstring(state, 1), &seconds, &error))
        return sandbox_raise(state, &error);
    lua_pushinteger(state, seconds);
    return 1;
}

static int format_time(lua_State *state) {
    lua_pushstring(state, timestamp_format((int64_t)floor(check_seconds(state))).text);
    return 1;
}

static void set_integer(lua_State *state, const char *key, lua_Integer number) {
    lua_pushinteger(state, number);
    lua_setfield(state, -2, key);
}

static int local_time(lua_State *state) {
    static const char *const weekdays[] = {"Sun", "Mon", "Tue", "Wed", "Thu", "Fri", "Sat"};
    struct error error = {0};
    struct tm parts = {0};
    int64_t seconds = (int64_t)floor(check_seconds(state));
    if (!zone_local_time(luaL_checkstring(state, 2), seconds, &parts, &error))
        return sandbox_raise(state, &error);
    lua_newtable(state);
    set_integer(state, "year", parts.tm_year + 1900);
    set_integer(state, "month", parts.tm_mon + 1);
    set_integer(state, "day", parts.tm_mday);
    set_integer(state, "hour", parts.tm_hour);
    set_integer(state, "minute", parts.tm_min);
    set_integer(state, "time_of_day", (parts.tm_hour * 60 + parts.tm_min) * 60 + parts.tm_sec);
    lua_pushstring(state, weekdays[parts.tm_wday]);
    lua_setfield(state, -2, "weekday");
    return 1;
}

/* A number is refused, since 1.30 would be read as 1.3. */
static bool check_release(lua_State *state, int index, struct release *release) {
    luaL_argexpected(state, lua_isnil(state, index) || lua_type(state, index) == LUA_TSTRING, index,
                     "string");
    return release_parse(luaL_optstring(state, index, ""), release);
}

static int compare_versions(lua_State *state) {
    struct release left, right;
    bool has_left = check_release(state, 1, &left), has_right = check_release(state, 2, &right);
    if (has_left && has_right)
        lua_pushinteger(state, release_compare(&left, &right));
    else
        lua_pushnil(state);
    return 1;
}

static int starts_with(lua_State *state) {
    const char *text = luaL_checkstring(state, 1);
    return push_truth(state, text_starts_with(text, luaL_checkstring(state, 2)));
}

static int ends_with(lua_State *state) {
    const char *text = luaL_checkstring(state, 1);
    return push_truth(state, text_ends_with(text, luaL_checkstring(state, 2)));
}

static int contains(lua_State *state) {
    if (lua_type(state, 1) == LUA_TSTRING)
        return push_truth(state, strstr(lua_tostring(state, 1), luaL_checkstring(state, 2)) != NULL);
    struct view list = check_list(state);
    luaL_checkany(state, 2);
    for (lua_Integer i = 1; push_item(state, list, i) != LUA_TNIL; i++, lua_pop(state, 1))
        if (lua_rawequal(state, -1, 2))
            return push_truth(state, true);
    return push_truth(state, false);
}

static int hash(lua_State *state) {
    size_t length = 0;
    const char *text = luaL_checklstring(state, 1, &length);
    lua_pushnumber(state, (double)(XXH64(text, length, 0) >> 11) * 0x1p-53);
    return 1;
}

const struct view_field helpers[] = {
    {"glob", "fun(patterns: string|string[], text: string): boolean",
     "Whether the whole text matches the pattern, or one of them: `*`, `?` and `[a-z]`.", .method = glob},
    {"matches", "fun(selector: string|table|nil, labels: table<string, string>): boolean",
     "Whether the labels satisfy a selector, as a string or structured. A nil selector matches nothing.",
     .method = matches},
    {"duration", "fun(text: string): number", "The seconds in a duration such as \"1h30m\" or \"7d\".",
     .method = duration},
    {"format_duration", "fun(seconds: number): string", "The two largest units, such as \"3d4h\".",
     .method = format_duration},
    {"quantity", "fun(text: string|number): number",
     "The cores or bytes in a quantity such as \"500m\" or \"2Gi\".", .method = quantity},
    {"time", "fun(text: string): integer", "The seconds since 1970 of an RFC 3339 time.",
     .method = parse_time},
    {"format_time", "fun(seconds: number): string", "That moment in RFC 3339, in UTC.",
     .method = format_time},
    {"local_time",
     "fun(seconds: number, zone: string): {year: integer, month: integer, day: integer, weekday: string, "
     "hour: integer, minute: integer, time_of_day: integer}",
     "The wall clock at that moment in a zone such as \"Europe/Berlin\". `weekday` is \"Mon\" to \"Sun\", "
     "and "
     "`time_of_day` is the clock's reading in seconds.",
     .method = local_time},
    {"compare_versions", "fun(left: string?, right: string?): integer?",
     "-1, 0 or 1 as `left` is older, the same or newer; nil if either is no version, such as \"latest\". An "
     "image stands for its tag. A pre-release (`-alpha`, `-beta`, `-rc.1`) is older than its release; a "
     "vendor's suffix (`-eks-1`, `+k3s1`) is ignored.",
     .method = compare_versions},
    {"starts_with", "fun(text: string, prefix: string): boolean", "Whether the text starts so. No patterns.",
     .method = starts_with},
    {"ends_with", "fun(text: string, suffix: string): boolean", "Whether the text ends so. No patterns.",
     .method = ends_with},
    {"contains", "fun(within: string|any[], part: any): boolean",
     "Whether a text has this plain substring, or a list this item.", .method = contains},
    {"hash", "fun(text: string): number",
     "A number from 0 up to 1 that looks random, and is always the same for one text.", .method = hash},
    {0},
};

static int read_unknown_helper(lua_State *state) {
    return globals_refuse_name(state, 1, "ebbtide has no helper", luaL_checkstring(state, 2));
}

void helpers_open(lua_State *state) {
    lua_createtable(state, 0, COUNT_OF(helpers));
    for (const struct view_field *helper = helpers; helper->name; helper++) {
        lua_pushcfunction(state, helper->method);
        lua_setfield(state, -2, helper->name);
    }
    lua_newtable(state);
    lua_pushcfunction(state, read_unknown_helper);
    lua_setfield(state, -2, "__index");
    lua_setmetatable(state, -2);
    lua_setglobal(state, "ebbtide");
}
