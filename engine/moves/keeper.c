#include "moves/keeper.h"

#include "base/json.h"

#include <math.h>

enum {
    EDIT_SECONDS = 10
};

struct visit {
    struct keeper *keeper;
    struct world *world;
    void (*change)(void *context, struct state *state);
    void *context;
    struct state state;       /* has a pool once it is read */
    const struct value *data; /* that it was written to, or else read from */
    struct error fault;
    struct pause *pause; /* that a ConfigMap had which cannot be written, or NULL */
    struct world_answer answer;
    bool answered;
};

static void hold(struct value_pool *pool, const struct value **place, const struct value *reference) {
    value_release(pool, *place);
    *place = reference;
}

/* Tells whether there is anything to write. */
static bool work_on(struct visit *visit, const struct value *data) {
    struct keeper *keeper = visit->keeper;
    state_clear(&visit->state);
    visit->fault = (struct error){0};
    hold(keeper->pool, &visit->data, value_retain(data));
    bool known = !visit->change && data && data == keeper->data;
    if (known || !state_read(&visit->state, data, keeper->namespace, &visit->fault) || !visit->change)
        return false;
    if (visit->pause)
        visit->state.pause = *visit->pause;
    visit->change(visit->context, &visit->state);
    hold(keeper->pool, &visit->data,
         state_write(&visit->state, keeper->pool, data, visit->world->now(visit->world)));
    return true;
}

static const struct value *revise(void *context, const struct value *object) {
    struct visit *visit = context;
    struct value_pool *pool = visit->keeper->pool;
    if (visit->keeper->exists && !object)
        log_warning(visit->keeper->log,
                    "the ConfigMap %s/" STATE_CONFIG_MAP
                    " was deleted, so its pause, breaker and counts start afresh",
                    visit->keeper->namespace);
    visit->keeper->exists = object != NULL;
    visit->keeper->marked = value_is_text(VALUE_PATH(object, "metadata", "labels", STATE_MARK), "true");
    if (!work_on(visit, value_get(object, "data")))
        return value_retain(object);
    const struct value *revised =
        object ? value_retain(object)
               : json_build(pool, "{'apiVersion':'v1','kind':'ConfigMap','metadata':{'name':%s}}",
                            STATE_CONFIG_MAP);
    const struct value *metadata = value_get(revised, "metadata");
    if (visit->keeper->marks)
        revised = value_amend(pool, revised, "metadata",
                              value_with(pool, metadata, "labels",
                                         value_with(pool, value_get(metadata, "labels"), STATE_MARK,
                                                    value_new_string(pool, "true"))));
    return value_amend(pool, revised, "data", value_retain(visit->data));
}

static void on_answer(void *context, const struct world_answer *answer) {
    struct visit *visit = context;
    visit->answer = *answer;
    visit->answered = true;
}

static void ask(struct visit *visit) {
    struct world *world = visit->world;
    world->listening = false;
    world->send(world,
                &(struct world_request){WORLD_EDIT, .kind = "v1/ConfigMap",
                                        .namespace = visit->keeper->namespace, .name = STATE_CONFIG_MAP,
                                        .not_after = world->now(world) + (world->stopped ? 0 : EDIT_SECONDS),
                                        .revise = revise, .tidies = world->stopped, .answered = on_answer,
                                        .context = visit});
    while (!visit->answered)
        world->wait(world, INFINITY);
    visit->keeper->denied = visit->answer.result == WORLD_DENIED && visit->answer.forbidden;
}

/* A pause in a ConfigMap that can only be read holds all the same. */
static void make_do(struct visit *visit) {
    struct keeper *keeper = visit->keeper;
    if (!keeper->in_memory && !keeper->memory && visit->change)
        log_info(keeper->log, "remembering moves only while this process lasts: %s", visit->answer.detail);
    struct pause pause = {visit->state.pause.since, .until = visit->state.pause.until};
    visit->pause = keeper->in_memory ? NULL : &pause;
    keeper->in_memory = true;
    visit->answer.result = WORLD_ACCEPTED;
    if (work_on(visit, keeper->memory))
        hold(keeper->pool, &keeper->memory, value_retain(visit->data));
    visit->pause = NULL;
}

static bool check(const struct visit *visit, struct error *error) {
    const struct keeper *keeper = visit->keeper;
    if (keeper->denied && !keeper->in_memory)
        return error_set(
            error, ERROR_FAILED,
            "the state in ConfigMap %s/" STATE_CONFIG_MAP " cannot be kept: %s; it needs a Role in %s "
            "with create on configmaps, and get and update on that one, as \"ebbtide rbac\" prints it",
            keeper->namespace, visit->answer.detail, keeper->namespace);
    if (visit->answer.result != WORLD_ACCEPTED)
        return error_set(error, ERROR_FAILED,
                         "the state in ConfigMap %s/" STATE_CONFIG_MAP " cannot be %s: %s", keeper->namespace,
                         visit->answer.result == WORLD_UNCERTAIN ? "reached" : "kept", visit->answer.detail);
    return visit->fault.kind == ERROR_NONE || error_set(error, ERROR_FAILED, "%s", visit->fault.message);
}

static void tell_of_pause(struct keeper *keeper, double now) {
    const struct pause *pause = &keeper->state.pause;
    double since = state_is_paused(&keeper->state, now) ? pause->since : 0;
    if (since > 0 && since != keeper->told_pause)
        log_info(keeper->log, "evictions are paused by %s%s%s", pause->by ? pause->by : "someone",
                 pause->reason ? ": " : "", pause->reason ? pause->reason : "");
    else if (since != keeper->told_pause)
        log_info(keeper->log, "the pause has ended");
    keeper->told_pause = since;
}

bool keeper_change(struct keeper *keeper, struct world *world,
                   void (*change)(void *context, struct state *state), void *context, struct error *error) {
    struct visit visit = {keeper, world, change, .context = context};
    double began_at = world->now(world);
    keeper->pool = world->snapshot->pool;
    if (!keeper->in_memory)
        ask(&visit);
    if (keeper->in_memory || (keeper->denied && keeper->makes_do && !keeper->written))
        make_do(&visit);
    bool done = check(&visit, error);
    keeper->written = keeper->written || (done && change && !keeper->in_memory);
    if (done && visit.state.pool) {
        struct state old = keeper->state;
        keeper->state = visit.state;
        visit.state = old;
        hold(keeper->pool, &keeper->data, value_retain(visit.data));
        back_off_publish(&keeper->state.back_offs, world->snapshot);
    }
    if (done && keeper->narrates)
        tell_of_pause(keeper, began_at);
    keeper->unreachable = visit.answer.result == WORLD_UNCERTAIN;
    keeper->read_at = done ? began_at : 0;
    state_clear(&visit.state);
    value_release(keeper->pool, visit.data);
    return done;
}

void keeper_clear(struct keeper *keeper) {
    free(keeper->namespace);
    state_clear(&keeper->state);
    hold(keeper->pool, &keeper->data, NULL);
    hold(keeper->pool, &keeper->memory, NULL);
}
