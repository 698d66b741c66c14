#include "model/stage.h"

#include "base/text.h"
#include "base/units.h"
#include "cluster/controllers.h"

#include <math.h>
#include <xxhash.h>

static const double watch_seconds = 0.02;

double stage_draw(struct model *model) {
    model->chance++;
    return ldexp(
        (double)(XXH3_64bits_withSeed(&model->chance, sizeof model->chance, model->settings.seed) >> 11),
        -53);
}

static bool is_before(const struct happening *left, const struct happening *right) {
    return left->time < right->time || (left->time == right->time && left->turn < right->turn);
}

void stage_expect(struct model *model, double delay, struct happening happening) {
    happening.time = model->now + fmax(delay, 0);
    happening.turn = model->turns++;
    size_t place = model->agenda.count;
    LIST_PUSH(&model->agenda, happening);
    struct happening *items = model->agenda.items;
    for (; place > 0 && is_before(&happening, &items[(place - 1) / 2]); place = (place - 1) / 2)
        items[place] = items[(place - 1) / 2];
    items[place] = happening;
}

struct happening stage_take(struct model *model) {
    struct happening *items = model->agenda.items, first = items[0], last = items[--model->agenda.count];
    size_t place = 0;
    for (size_t child = 1; child < model->agenda.count; place = child, child = 2 * place + 1) {
        child += child + 1 < model->agenda.count && is_before(&items[child + 1], &items[child]);
        if (!is_before(&items[child], &last))
            break;
        items[place] = items[child];
    }
    items[place] = last;
    return first;
}

static void drop(struct model *model, struct happening happening) {
    value_release(model->pool, happening.object);
    free(happening.data);
}

bool stage_step(struct model *model, double until) {
    if (model->agenda.count == 0 || model->agenda.items[0].time > until) {
        model->now = fmax(model->now, until);
        return false;
    }
    struct happening next = stage_take(model);
    model->now = next.time;
    next.happen(model, &next);
    drop(model, next);
    return true;
}

void stage_clear(struct model *model) {
    while (model->agenda.count > 0)
        drop(model, model->agenda.items[--model->agenda.count]);
    free(model->agenda.items);
}

static struct snapshot_kind *kind_in(struct snapshot *snapshot, const struct value *object) {
    char *name = text_format("%s/%s", VALUE_TEXT(object, "apiVersion"), VALUE_TEXT(object, "kind"));
    struct snapshot_kind *kind = snapshot_declare(snapshot, name);
    free(name);
    return kind;
}

static const struct value *namesake_of(const struct model *model, const struct value *object) {
    return snapshot_get(model->truth, snapshot_kind_name(kind_in(model->truth, object)),
                        object_namespace(object), VALUE_TEXT(object, "metadata", "name"));
}

const struct value *stage_current(const struct model *model, const struct value *object) {
    const struct value *current = namesake_of(model, object);
    return VALUE_PATH(current, "metadata", "uid") == VALUE_PATH(object, "metadata", "uid") ? current : NULL;
}

const struct value *stage_owner(const struct model *model, const struct value *object) {
    const struct value *reference = controllers_reference(object);
    char *kind =
        text_format("%s/%s", value_get_text(reference, "apiVersion"), value_get_text(reference, "kind"));
    const struct value *owner =
        snapshot_get(model->truth, kind, object_namespace(object), VALUE_TEXT(reference, "name"));
    free(kind);
    return owner;
}

char *stage_owner_key(const struct value *object) {
    const struct value *reference = controllers_reference(object);
    return reference ? text_format("%s/%s/%s", object_namespace(object), value_get_text(reference, "kind"),
                                   value_get_text(reference, "name"))
                     : NULL;
}

/* No watch shows a ConfigMap, since the state is read when it is needed. */
static bool is_watched(const struct value *object) {
    return !value_is_text(value_get(object, "kind"), "ConfigMap");
}

static void show_put(struct model *model, struct happening *happening) {
    struct snapshot *seen = model->world.snapshot;
    snapshot_put(seen, kind_in(seen, happening->object), happening->object, &(struct error){0});
    LIST_PUSH(&model->world.changes, value_retain(happening->object));
}

static void show_removal(struct model *model, struct happening *happening) {
    struct snapshot *seen = model->world.snapshot;
    snapshot_remove(seen, kind_in(seen, happening->object), happening->object);
    LIST_PUSH(&model->world.changes, value_retain(happening->object));
}

static void announce(struct model *model, const struct value *object,
                     void (*show)(struct model *, struct happening *)) {
    if (is_watched(object))
        stage_expect(model, watch_seconds,
                     (struct happening){.happen = show, .object = value_retain(object)});
}

void stage_put(struct model *model, const struct value *object) {
    char *version = text_format("m%llu", (unsigned long long)++model->versions);
    const struct value *old = value_retain(namesake_of(model, object));
    const struct value *stored =
        stage_with(model, object, "metadata", "resourceVersion", value_new_string(model->pool, version));
    snapshot_put(model->truth, kind_in(model->truth, stored), stored, &(struct error){0});
    announce(model, stored, show_put);
    model->follow(model, old, stored);
    value_release(model->pool, old);
    value_release(model->pool, stored);
    value_release(model->pool, object);
    free(version);
}

void stage_remove(struct model *model, const struct value *object) {
    announce(model, value_retain(object), show_removal);
    snapshot_remove(model->truth, kind_in(model->truth, object), object);
    model->follow(model, object, NULL);
    value_release(model->pool, object);
}

const struct value *stage_with(struct model *model, const struct value *object, const char *part,
                               const char *key, const struct value *member) {
    return value_with(model->pool, object, part,
                      value_with(model->pool, value_get(object, part), key, member));
}

const struct value *stage_timestamp(struct model *model) {
    return value_new_string(model->pool, timestamp_format((int64_t)model->now).text);
}

const struct value *stage_with_condition(struct model *model, const struct value *object, const char *type,
                                         const struct value *condition) {
    struct value_list all = {0};
    VALUE_EACH (other, VALUE_PATH(object, "status", "conditions"))
        if (!value_is_text(value_get(other, "type"), type))
            LIST_PUSH(&all, value_retain(other));
    if (condition) {
        condition = value_amend(model->pool, condition, "type", value_new_string(model->pool, type));
        LIST_PUSH(&all, value_amend(model->pool, condition, "lastTransitionTime", stage_timestamp(model)));
    }
    return stage_with(model, object, "status", "conditions", value_list_finish(model->pool, &all));
}

void stage_clear_shelf(struct model *model, struct map *shelf) {
    LIST_EACH (item, shelf)
        value_list_clear(model->pool, item->data);
    map_clear(shelf, free);
}

void stage_fill_shelf(struct model *model, struct map *shelf, const char *kind) {
    stage_clear_shelf(model, shelf);
    struct value_list all = snapshot_list(model->truth, kind);
    LIST_EACH (object, &all) {
        void **place = map_place(shelf, object_namespace(*object));
        struct value_list *list = *place = *place ? *place : memory_zeroed(1, sizeof *list);
        LIST_PUSH(list, value_retain(*object));
    }
    free(all.items);
}

const struct value_list *stage_shelved(const struct map *shelf, const struct value *object) {
    static const struct value_list none;
    const struct value_list *list = map_get(shelf, object_namespace(object));
    return list ? list : &none;
}

bool stage_is(const struct value *object, const char *kind) {
    return value_is_text(value_get(object, "kind"), kind);
}

bool stage_is_leaving(const struct value *object) {
    return VALUE_PATH(object, "metadata", "deletionTimestamp") != NULL;
}

bool stage_is_active(const struct value *pod) {
    return pod && !stage_is_leaving(pod) && !pod_has_finished(pod);
}

bool stage_is_serving(const struct value *pod) {
    return stage_is_active(pod) && object_is_ready(pod);
}

const char *stage_node_name(const struct value *pod) {
    const char *name = VALUE_TEXT(pod, "spec", "nodeName");
    return name && *name ? name : NULL;
}
