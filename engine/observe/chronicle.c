#include "observe/chronicle.h"

#include "base/json.h"
#include "cluster/cluster.h"
#include "moves/replacements.h"

#include <math.h>

enum {
    EDIT_SECONDS = 10,
    WRITE_EVERY_SECONDS = 15,
    RETRY_SECONDS = 60,
    REMEMBERED_SECONDS = 5 * 60,
    MOST_UNWRITTEN_ROWS = 10000, /* about as many as the ConfigMap holds */
};

void chronicle_hear(struct chronicle *chronicle, const struct world *world, const struct move *move,
                    bool own) {
    struct history_row row;
    if (!history_row_of(move, &row))
        return;
    row.witnessed = own && row.replacement;
    /* A run gives up waiting sooner than the state gives up hope. */
    row.failure = !own && move->phase == MOVE_OVERDUE ? move->detail : NULL;
    row.heard_at = world->now(world);
    /* A move notes the time only once its replacement is available, and not at all if that was late. */
    const struct value *pod = row.replacement ? replacements_new_pod(world->snapshot, move) : NULL;
    if (pod && !row.ready_at && isfinite(pod_available_at(pod, 0)))
        row.ready_at = floor(fmin(pod_available_at(pod, 0), row.heard_at));
    if (history_learn(&chronicle->known, &row))
        chronicle->unwritten = true;
}

static const struct value *revise(void *context, const struct value *object) {
    struct chronicle *chronicle = context;
    struct value_pool *pool = chronicle->world->snapshot->pool;
    const struct value *data = value_get(object, "data");
    struct history stored;
    bool changed = false;
    chronicle->fault = (struct error){0};
    if (history_read(&stored, data, chronicle->keeper->namespace, &chronicle->fault))
        LIST_EACH (row, &chronicle->known)
            changed = history_learn(&stored, row) || changed;
    const struct value *revised = value_retain(object);
    if (changed && !object)
        revised = json_build(pool, "{'apiVersion':'v1','kind':'ConfigMap','metadata':{'name':%s}}",
                             HISTORY_CONFIG_MAP);
    if (changed)
        revised = value_amend(pool, revised, "data", history_write(&stored, pool, data));
    history_clear(&stored);
    return revised;
}

/* A new pool lets go of the texts too. */
static void forget(struct chronicle *chronicle, double heard_before) {
    struct history *known = &chronicle->known;
    struct value_pool *old = known->pool;
    const struct history_row *first =
        known->items + (known->count > MOST_UNWRITTEN_ROWS ? known->count - MOST_UNWRITTEN_ROWS : 0);
    LIST_KEEP(known, item >= first && item->heard_at >= heard_before);
    known->pool = value_pool_new();
    LIST_EACH (row, known)
        record_adopt(known->pool, history_row_fields, row);
    value_pool_free(old);
}

static void warn(const struct chronicle *chronicle, const struct world_answer *answer) {
    const struct keeper *keeper = chronicle->keeper;
    if (answer->result == WORLD_ACCEPTED)
        log_warning(keeper->log, "evicting without keeping a history, since %s", chronicle->fault.message);
    else
        log_warning(
            keeper->log, "evicting without keeping a history in ConfigMap %s/" HISTORY_CONFIG_MAP ": %s%s",
            keeper->namespace, answer->detail,
            answer->forbidden ? "; it needs get and update on that one, as \"ebbtide rbac\" prints it" : "");
}

static void on_written(void *context, const struct world_answer *answer) {
    struct chronicle *chronicle = context;
    double now = chronicle->world->now(chronicle->world);
    bool written = answer->result == WORLD_ACCEPTED && chronicle->fault.kind == ERROR_NONE;
    bool may_pass = answer->result == WORLD_UNCERTAIN && !chronicle->finishing;
    if (!written && !may_pass && !chronicle->troubled)
        warn(chronicle, answer);
    chronicle->troubled = !written && (chronicle->troubled || !may_pass);
    chronicle->writing = false;
    chronicle->unwritten = chronicle->unwritten || !written;
    chronicle->next_write = now + (chronicle->troubled ? RETRY_SECONDS : WRITE_EVERY_SECONDS);
    forget(chronicle, chronicle->unwritten ? 0 : now - REMEMBERED_SECONDS);
}

/* Where the state lasts only in memory, no ConfigMap is allowed, and the keeper has said so. */
static bool has_work(const struct chronicle *chronicle) {
    return chronicle->unwritten && chronicle->keeper->namespace && !chronicle->keeper->in_memory;
}

static void begin_write(struct chronicle *chronicle, struct world *world) {
    chronicle->world = world;
    chronicle->writing = true;
    chronicle->unwritten = false;
    world->send(world,
                &(struct world_request){
                    WORLD_EDIT, "v1/ConfigMap", chronicle->keeper->namespace, HISTORY_CONFIG_MAP,
                    .not_after = world->now(world) + (world->stopped ? 0 : EDIT_SECONDS), .revise = revise,
                    .tidies = world->stopped, .aside = true, .answered = on_written, .context = chronicle});
}

double chronicle_tend(struct chronicle *chronicle, struct world *world) {
    if (chronicle->keeper->in_memory) {
        history_clear(&chronicle->known);
        chronicle->unwritten = false;
    }
    if (has_work(chronicle) && !chronicle->writing && world->now(world) >= chronicle->next_write)
        begin_write(chronicle, world);
    return has_work(chronicle) && !chronicle->writing ? chronicle->next_write : INFINITY;
}

static void await_write(const struct chronicle *chronicle, struct world *world) {
    while (chronicle->writing)
        world->wait(world, INFINITY);
}

void chronicle_finish(struct chronicle *chronicle, struct world *world) {
    await_write(chronicle, world);
    chronicle->finishing = true;
    chronicle->next_write = chronicle->troubled ? chronicle->next_write : 0;
    chronicle_tend(chronicle, world);
    await_write(chronicle, world);
    chronicle->finishing = false;
}

void chronicle_clear(struct chronicle *chronicle) {
    history_clear(&chronicle->known);
}

struct reading {
    const char *namespace;
    struct history *history;
    struct error *error;
    bool done;
};

static const struct value *look(void *context, const struct value *object) {
    struct reading *reading = context;
    history_clear(reading->history);
    reading->done =
        history_read(reading->history, value_get(object, "data"), reading->namespace, reading->error);
    return value_retain(object);
}

static void on_read(void *context, const struct world_answer *answer) {
    struct reading *reading = context;
    if (answer->result != WORLD_ACCEPTED)
        reading->done =
            error_set(reading->error, ERROR_FAILED,
                      "the history in ConfigMap %s/" HISTORY_CONFIG_MAP " cannot be read: %s%s",
                      reading->namespace, answer->detail,
                      answer->forbidden
                          ? "; ask for get on it, or name the installation's namespace with "
                            "--state-namespace; \"kubectl describe\" on a workload shows its latest evictions"
                          : "");
}

bool chronicle_read(struct world *world, const char *namespace, struct history *history,
                    struct error *error) {
    struct reading reading = {namespace, history, .error = error};
    *history = (struct history){0};
    world->send(world, &(struct world_request){WORLD_EDIT, "v1/ConfigMap", namespace, HISTORY_CONFIG_MAP,
                                               .not_after = world->now(world) + EDIT_SECONDS, .revise = look,
                                               .answered = on_read, .context = &reading});
    world_drain(world);
    return reading.done;
}
