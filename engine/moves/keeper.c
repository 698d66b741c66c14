#include "moves/keeper.h"

#include "base/json.h"

enum {
    EDIT_SECONDS = 5
};

static const char name[] = KEEPER_CONFIG_MAP, key[] = "back-off.json";

static void edit(struct keeper *keeper, const struct value *(*revise)(void *, const struct value *),
                 void (*answered)(void *, const struct world_answer *)) {
    struct world *world = keeper->world;
    keeper->fault = (struct error){0};
    world->send(world,
                &(struct world_request){WORLD_EDIT, .kind = "v1/ConfigMap", .namespace = keeper->namespace,
                                        .name = name, .not_after = world->now(world) + EDIT_SECONDS,
                                        .revise = revise, .answered = answered, .context = keeper});
}

static const char *trouble_of(const struct keeper *keeper, const struct world_answer *answer) {
    if (answer->result != WORLD_ACCEPTED)
        return answer->detail;
    return keeper->fault.kind == ERROR_NONE ? NULL : keeper->fault.message;
}

static const struct value *read_records(void *context, const struct value *object) {
    struct keeper *keeper = context;
    back_off_parse(keeper->world->snapshot, VALUE_TEXT(object, "data", key), &keeper->fault);
    return value_retain(object);
}

static void on_read(void *context, const struct world_answer *answer) {
    const struct keeper *keeper = context;
    if (trouble_of(keeper, answer) && !keeper->world->stopped)
        log_warning(keeper->log, "going on without the back-off of earlier runs, in ConfigMap %s/%s: %s",
                    keeper->namespace, name, trouble_of(keeper, answer));
}

void keeper_load(struct keeper *keeper) {
    edit(keeper, read_records, on_read);
    world_drain(keeper->world);
}

static const struct value *with_text(struct value_pool *pool, const struct value *object, const char *text) {
    if (!object)
        return json_build(pool,
                          "{'apiVersion':'v1','kind':'ConfigMap','metadata':{'name':%s},'data':{%s:%s}}",
                          name, key, text);
    return value_with(pool, object, "data",
                      value_with(pool, value_get(object, "data"), key, value_new_string(pool, text)));
}

static const struct value *add_landings(void *context, const struct value *object) {
    struct keeper *keeper = context;
    struct snapshot *kept = snapshot_new(keeper->world->snapshot->pool);
    bool sound = back_off_parse(kept, VALUE_TEXT(object, "data", key), &keeper->fault), changed = false;
    for (size_t i = keeper->saved; sound && i < keeper->saving; i++)
        changed |= back_off_apply(kept, &keeper->landings.items[i]);
    char *text = changed ? back_off_format(kept, (int64_t)keeper->world->now(keeper->world)) : NULL;
    const struct value *revised = text ? with_text(kept->pool, object, text) : value_retain(object);
    free(text);
    snapshot_free(kept);
    return revised;
}

static void on_saved(void *context, const struct world_answer *answer) {
    struct keeper *keeper = context;
    if (trouble_of(keeper, answer) && !keeper->warned) {
        log_warning(keeper->log, "back-off holds for this run only, and is not saved in ConfigMap %s/%s: %s",
                    keeper->namespace, name, trouble_of(keeper, answer));
        keeper->warned = true;
    }
    keeper->saved = keeper->saving;
    keeper->saving = keeper->landings.count;
    if (keeper->saving > keeper->saved)
        edit(keeper, add_landings, on_saved);
}

void keeper_note(struct keeper *keeper, const struct back_off_landing *landing) {
    if (!back_off_apply(keeper->world->snapshot, landing))
        return;
    LIST_PUSH(&keeper->landings, *landing);
    if (keeper->saving == keeper->saved) {
        keeper->saving = keeper->landings.count;
        edit(keeper, add_landings, on_saved);
    }
}

void keeper_clear(struct keeper *keeper) {
    free(keeper->landings.items);
}
