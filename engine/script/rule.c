#include "script/rule.h"

#include "base/json.h"
#include "script/access.h"
#include "script/call.h"
#include "script/convert.h"
#include "script/globals.h"
#include "script/module.h"
#include "script/view_plan.h"

#include <math.h>

/* The budgets grow with the cluster, so that no honest rule overruns them for its size. */
enum {
    BASE_SECONDS = 3,
    OBJECTS_PER_SECOND = 4000,
    /* The scheduler's model works on a balance rule's time. */
    BALANCE_SECONDS = 2,
    BALANCED_OBJECTS_PER_SECOND = 1000,
    BASE_MEMORY = 64 << 20,
    MEMORY_PER_OBJECT = 2 << 10,
};

/* What `evict` returned, on the stack. */
enum {
    REASON = 2,
    RANK,
    TO,
};

/* In the registry. */
static const char judge_key, uncordon_key, prepared_key;

struct script_rule {
    struct sandbox *sandbox;
    const struct value *source, *params;
    const char *summary, *asked;
    bool guard;
    const struct pod *pod;
    const struct node *node;
    struct script_plan *plan;
    bool uncordons; /* that is the function to call with it */
    struct script_answer answer;
    const struct value *declaration;
};

struct sandbox *script_rule_sandbox(const struct script_setting *setting) {
    size_t objects = setting->cluster ? setting->cluster->pods.count + setting->cluster->nodes.count : 0;
    size_t seconds = BASE_SECONDS + objects / OBJECTS_PER_SECOND;
    return sandbox_new(setting, (double)seconds, BASE_MEMORY + objects * MEMORY_PER_OBJECT);
}

static struct sandbox *open_sandbox(const struct value *source, const struct script_setting *setting) {
    struct sandbox *sandbox = script_rule_sandbox(setting);
    sandbox->file = value_text_or(value_get(source, "file"), "");
    sandbox->texts = value_get(source, "texts");
    sandbox->embedded_files = "ebbtide.";
    return sandbox;
}

struct script_rule *script_rule_new(const struct value *use, const struct script_setting *setting) {
    struct script_rule *rule = memory_zeroed(1, sizeof *rule);
    rule->source = value_get(use, "source");
    rule->params = value_get(use, "params");
    rule->summary = value_text_or(value_get(use, "summary"), "");
    rule->sandbox = open_sandbox(rule->source, setting);
    rule->sandbox->needs = value_get(use, "needs");
    rule->sandbox->queries = value_get(use, "queries");
    return rule;
}

void script_rule_free(struct script_rule *rule) {
    sandbox_free(rule->sandbox);
    free(rule);
}

static void run_file(lua_State *state, const struct script_rule *rule) {
    access_open(state);
    globals_guard_strings(state);
    rule->sandbox->loading = true;
    module_run(state, rule->sandbox->file, value_is_true(value_get(rule->source, "builtin")));
    rule->sandbox->loading = false;
}

static bool push_function(lua_State *state, int declaration, const char *name) {
    lua_pushstring(state, name);
    return lua_rawget(state, declaration) == LUA_TFUNCTION;
}

static void push_cluster(lua_State *state) {
    view_push(state, VIEW_CLUSTER, sandbox_of(state)->setting.cluster);
}

static int prepare(lua_State *state) {
    struct script_rule *rule = lua_touserdata(state, 1);
    run_file(state, rule);
    int declaration = lua_gettop(state);
    luaL_checktype(state, declaration, LUA_TTABLE);
    rule->guard = push_function(state, declaration, "protect");
    if (!rule->guard && !push_function(state, declaration, "evict"))
        push_function(state, declaration, "balance");
    lua_rawsetp(state, LUA_REGISTRYINDEX, &judge_key);
    push_function(state, declaration, "uncordon");
    lua_rawsetp(state, LUA_REGISTRYINDEX, &uncordon_key);
    if (push_function(state, declaration, "prepare")) {
        push_cluster(state);
        view_push(state, VIEW_PARAMS, rule->params);
        lua_call(state, 2, 1);
        lua_rawsetp(state, LUA_REGISTRYINDEX, &prepared_key);
    }
    return 0;
}

static struct script_answer run(struct script_rule *rule, lua_CFunction function, double seconds) {
    rule->answer = (struct script_answer){.verdict = SCRIPT_SILENT};
    rule->sandbox->watch.call_seconds = seconds;
    enum call_outcome outcome = call_run(rule->sandbox, function, rule);
    if (outcome == CALL_DONE)
        return rule->answer;
    return (struct script_answer){.verdict = outcome == CALL_RAISED ? SCRIPT_RAISED : SCRIPT_OVERRAN,
                                  .text = rule->sandbox->message};
}

struct script_answer script_rule_prepare(struct script_rule *rule) {
    return run(rule, prepare, rule->sandbox->watch.total_seconds);
}

/* The function has returned, so the line that defines it is the nearest place to name. */
static void refuse_result(lua_State *state, const char *expected, int index) {
    const char *found =
        lua_type(state, index) == LUA_TNUMBER ? lua_tostring(state, index) : view_type_name(state, index);
    lua_Debug judge;
    lua_rawgetp(state, LUA_REGISTRYINDEX, &judge_key);
    lua_getinfo(state, ">S", &judge);
    luaL_error(state, "%s:%d: evict must return %s, not %s", judge.short_src, judge.linedefined, expected,
               found);
}

static double check_proposal(lua_State *state) {
    if (!lua_isboolean(state, REASON) && lua_type(state, REASON) != LUA_TSTRING)
        refuse_result(state, "a reason, true, false or nil", REASON);
    if (!lua_isnil(state, RANK) && (lua_type(state, RANK) != LUA_TNUMBER || isnan(lua_tonumber(state, RANK))))
        refuse_result(state, "a number as the rank", RANK);
    return lua_tonumber(state, RANK);
}

/* Many pods get one table, so each is read once. The registry keeps the copy, under the table. */
static const struct node_list *check_destinations(lua_State *state) {
    if (lua_isnil(state, TO) || view_at(state, TO).kind == VIEW_NODE_LIST)
        return view_at(state, TO).target;
    if (!lua_istable(state, TO))
        refuse_result(state, "a list of nodes after the rank", TO);
    lua_pushvalue(state, TO);
    if (lua_rawget(state, LUA_REGISTRYINDEX) == LUA_TUSERDATA)
        return lua_touserdata(state, -1);
    size_t count = lua_rawlen(state, TO);
    lua_pushvalue(state, TO);
    struct node_list *nodes = lua_newuserdatauv(state, sizeof *nodes + count * sizeof(struct node *), 0);
    *nodes = (struct node_list){.items = (struct node **)(nodes + 1), .count = count};
    for (size_t i = 0; i < count; i++, lua_pop(state, 1)) {
        lua_rawgeti(state, TO, (lua_Integer)i + 1);
        nodes->items[i] = view_plan_check_node(state, -1);
    }
    lua_rawset(state, LUA_REGISTRYINDEX);
    return nodes;
}

/* The reason stays on the stack, which keeps it alive. */
static int ask(lua_State *state) {
    struct script_rule *rule = lua_touserdata(state, 1);
    lua_rawgetp(state, LUA_REGISTRYINDEX, &judge_key);
    view_push(state, VIEW_POD, rule->pod);
    view_push(state, VIEW_PARAMS, rule->params);
    push_cluster(state);
    lua_rawgetp(state, LUA_REGISTRYINDEX, &prepared_key);
    lua_call(state, 4, 3);
    if (!lua_toboolean(state, REASON))
        return 0;
    const char *reason = lua_type(state, REASON) == LUA_TSTRING ? lua_tostring(state, REASON) : "";
    rule->answer = (struct script_answer){.verdict = SCRIPT_SPOKE,
                                          .text = *reason ? reason : rule->summary,
                                          .rank = rule->guard ? 0 : check_proposal(state)};
    rule->answer.to = rule->guard ? NULL : check_destinations(state);
    lua_settop(state, REASON);
    return 1;
}

struct script_answer script_rule_ask(struct script_rule *rule, const struct pod *pod) {
    rule->pod = pod;
    return run(rule, ask, SCRIPT_SECONDS_FOR_ONE_POD);
}

static int balance(lua_State *state) {
    struct script_rule *rule = lua_touserdata(state, 1);
    lua_rawgetp(state, LUA_REGISTRYINDEX, rule->uncordons ? &uncordon_key : &judge_key);
    push_cluster(state);
    view_push(state, VIEW_PARAMS, rule->params);
    view_push(state, VIEW_PLAN, rule->plan);
    lua_rawgetp(state, LUA_REGISTRYINDEX, &prepared_key);
    lua_call(state, 4, 1);
    if (lua_type(state, -1) == LUA_TSTRING)
        rule->answer = (struct script_answer){.verdict = SCRIPT_SPOKE, .text = lua_tostring(state, -1)};
    /* Otherwise its garbage would stay while the next rule grows. */
    lua_gc(state, LUA_GCCOLLECT);
    return 1;
}

struct script_answer script_rule_balance(struct script_rule *rule, struct script_plan *plan, bool uncordons) {
    const struct cluster *cluster = rule->sandbox->setting.cluster;
    size_t more =
        BALANCE_SECONDS + (cluster->pods.count + cluster->nodes.count) / BALANCED_OBJECTS_PER_SECOND;
    rule->plan = plan;
    rule->uncordons = uncordons;
    return run(rule, balance, rule->sandbox->watch.total_seconds += (double)more);
}

bool script_rule_has_vetoes(const struct script_rule *rule) {
    return rule->sandbox->vetoes;
}

static int veto(lua_State *state) {
    struct script_rule *rule = lua_touserdata(state, 1);
    view_plan_push_vetoes(state);
    for (lua_Integer i = 1; lua_rawgeti(state, 2, i) == LUA_TFUNCTION; i++, lua_pop(state, 1)) {
        view_push(state, VIEW_POD, rule->pod);
        view_push(state, VIEW_NODE, rule->pod->node);
        view_push(state, VIEW_NODE, rule->node);
        lua_call(state, 3, 1);
        if (lua_toboolean(state, -1)) {
            const char *reason = lua_type(state, -1) == LUA_TSTRING ? lua_tostring(state, -1) : rule->summary;
            rule->answer = (struct script_answer){.verdict = SCRIPT_SPOKE, .text = reason};
            return 1;
        }
    }
    return 0;
}

/* How often it is asked is up to later entries, so only the time of each answer is bounded. */
struct script_answer script_rule_veto(struct script_rule *rule, const struct pod *pod,
                                      const struct node *node) {
    rule->pod = pod;
    rule->node = node;
    rule->sandbox->watch.total_ticks = 0;
    return run(rule, veto, SCRIPT_SECONDS_FOR_ONE_POD);
}

static int describe(lua_State *state) {
    struct script_rule *rule = lua_touserdata(state, 1);
    run_file(state, rule);
    int declaration = lua_gettop(state);
    if (rule->asked && lua_istable(state, declaration) && push_function(state, declaration, rule->asked)) {
        view_push(state, VIEW_PARAMS, rule->params);
        lua_call(state, 1, 1);
        lua_setfield(state, declaration, rule->asked);
    }
    rule->declaration = convert_take(state, declaration);
    return 0;
}

const struct value *script_rule_describe(struct value_pool *pool, const struct value *source,
                                         const char *asked, const struct value *params,
                                         const struct script_setting *setting, struct error *error) {
    struct script_rule rule = {
        .sandbox = open_sandbox(source, setting), .source = source, .asked = asked, .params = params};
    struct sandbox *sandbox = rule.sandbox;
    sandbox->reads_files = true;
    sandbox->texts =
        sandbox->texts ? value_copy(sandbox->pool, sandbox->texts) : json_build(sandbox->pool, "{}");
    const struct value *loaded = NULL;
    if (call_run(sandbox, describe, &rule) == CALL_DONE)
        loaded = json_build(pool, "{'declaration':%v,'source':{'file':%s,'builtin':%b,'texts':%v}}",
                            rule.declaration, sandbox->file, value_is_true(value_get(source, "builtin")),
                            sandbox->texts);
    else
        error_set(error, ERROR_INPUT, "%s", sandbox->message);
    sandbox_free(sandbox);
    return loaded;
}
