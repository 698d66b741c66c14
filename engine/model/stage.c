#include "model/stage.h"

#include "base/text.h"
#include "base/units.h"

#include <math.h>
#include <string.h>
#include <xxhash.h>

static const double watch_seconds = 0.02, controller_seconds = 0.05;

double stage_draw(struct model *model) {
    model->chance++;
    return ldexp(
        (double)(XXH3_64bits_withSeed(&model->chance, sizeof model->chance, model->settings.seed) >> 11),
        -53);
}

void stage_expect(struct model *model, double delay, struct happening happening) {
    happening.time = model->now + delay;
    size_t place = model->agenda.count;
    LIST_PUSH(&model->agenda, happening);
    struct happening *items = model->agenda.items;
    while (place > 0 && items[place - 1].time <= happening.time)
        place--;
    memmove(items + place + 1, items + place, (model->agenda.count - 1 - place) * sizeof *items);
    items[place] = happening;
}

static void drop(struct model *model, struct happening happening) {
    value_release(model->pool, happening.object);
    free(happening.data);
}

bool stage_step(struct model *model, double until) {
    if (model->agenda.count == 0 || model->agenda.items[model->agenda.count - 1].time > until) {
        model->now = fmax(model->now, until);
        return false;
    }
    struct happening next = model->agenda.items[--model->agenda.count];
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

const struct value *stage_current(const struct model *model, const struct value *object) {
    const struct value *metadata = value_get(object, "metadata");
    const struct value *current =
        snapshot_get(model->truth, snapshot_kind_name(kind_in(model->truth, object)),
                     VALUE_TEXT(metadata, "namespace"), VALUE_TEXT(metadata, "name"));
    return VALUE_PATH(current, "metadata", "uid") == value_get(metadata, "uid") ? current : NULL;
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
    if (!is_watched(object))
        return;
    stage_expect(model, watch_seconds, (struct happening){.happen = show, .object = value_retain(object)});
    if (!model->reconcile_due)
        stage_expect(model, controller_seconds, (struct happening){.happen = model->reconcile});
    model->reconcile_due = true;
}

void stage_put(struct model *model, const struct value *object) {
    char *version = text_format("m%llu", (unsigned long long)++model->versions);
    const struct value *stored =
        stage_with(model, object, "metadata", "resourceVersion", value_new_string(model->pool, version));
    snapshot_put(model->truth, kind_in(model->truth, stored), stored, &(struct error){0});
    announce(model, stored, show_put);
    value_release(model->pool, stored);
    value_release(model->pool, object);
    free(version);
}

void stage_remove(struct model *model, const struct value *object) {
    announce(model, object, show_removal);
    snapshot_remove(model->truth, kind_in(model->truth, object), object);
}

const struct value *stage_with(struct model *model, const struct value *object, const char *part,
                               const char *key, const struct value *member) {
    return value_with(model->pool, object, part,
                      value_with(model->pool, value_get(object, part), key, member));
}

const struct value *stage_timestamp(struct model *model) {
    return value_new_string(model->pool, timestamp_format((int64_t)model->now).text);
}
