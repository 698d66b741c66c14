#include "state/back_off.h"

#include "base/json.h"
#include "base/text.h"
#include "base/units.h"

#include <math.h>
#include <string.h>

enum {
    MISS_SECONDS = 10 * 60,
    LOOP_SECONDS = 3600,
    LONGEST_SECONDS = 24 * 3600,
    REMEMBERED_SECONDS = 24 * 3600, /* after a record's end, in which a new miss doubles it */
    MOST_MISSES = 1000,
};

#define FIELD(member, type) RECORD_FIELD(struct back_off, member, type)

const struct record_field back_off_fields[] = {
    {FIELD(namespace, RECORD_TEXT), .always = true},
    {FIELD(kind, RECORD_TEXT), .always = true},
    {FIELD(name, RECORD_TEXT), .always = true},
    {FIELD(node, RECORD_TEXT), .always = true},
    {FIELD(rules, RECORD_VALUE)},
    {FIELD(undone, RECORD_FLAG)},
    {FIELD(misses, RECORD_INTEGER), .always = true},
    {FIELD(until, RECORD_TIME), .always = true},
    {0},
};

static bool is_forgotten(const struct back_off *record, double now) {
    return record->until + REMEMBERED_SECONDS < now;
}

struct back_off *back_off_find(const struct back_off_list *list, const struct back_off *subject) {
    LIST_EACH (record, list)
        if (!record->rules == !subject->rules && record->undone == subject->undone &&
            text_equal(record->name, subject->name) && text_equal(record->kind, subject->kind) &&
            text_equal(record->namespace, subject->namespace))
            return record;
    return NULL;
}

bool back_off_apply(struct back_off_list *list, struct value_pool *pool, const struct back_off_news *news) {
    struct back_off *record = back_off_find(list, &news->subject), next = news->subject;
    if (record ? news->time < record->until : news->helped)
        return false;
    int earlier = record && !is_forgotten(record, news->time) ? record->misses : 0;
    LIST_KEEP(list, item != record);
    if (news->helped)
        return true;
    next.misses = earlier < MOST_MISSES ? earlier + 1 : MOST_MISSES;
    next.until =
        floor(news->time) +
        fmin(ldexp(next.rules || next.undone ? LOOP_SECONDS : MISS_SECONDS, earlier), LONGEST_SECONDS);
    record_adopt(pool, back_off_fields, &next);
    LIST_PUSH(list, next);
    return true;
}

static int compare_latest_first(const void *left_pointer, const void *right_pointer) {
    const struct back_off *left = left_pointer, *right = right_pointer;
    return left->until != right->until ? (left->until < right->until) - (left->until > right->until)
                                       : strcmp(left->name, right->name);
}

void back_off_prune(struct back_off_list *list, double now) {
    LIST_KEEP(list, !is_forgotten(item, now));
    if (list->count > 1)
        qsort(list->items, list->count, sizeof *list->items, compare_latest_first);
}

void back_off_publish(const struct back_off_list *list, struct snapshot *snapshot) {
    snapshot_forget(snapshot, SNAPSHOT_BACK_OFF_KIND);
    LIST_EACH (record, list) {
        char *name = text_format("%s%s.%s",
                                 record->rules    ? "loop."
                                 : record->undone ? "undone."
                                                  : "",
                                 record->kind, record->name);
        const struct value *object =
            json_build(snapshot->pool,
                       "{'apiVersion':'ebbtide/v1','kind':'BackOff','metadata':{'namespace':%s,'name':%s},"
                       "'workload':{'kind':%s,'name':%s},'node':%s,'misses':%d,'until':%s}",
                       record->namespace, name, record->kind, record->name, record->node, record->misses,
                       timestamp_format((int64_t)record->until).text);
        if (record->undone)
            object = value_amend(snapshot->pool, object, "undone", value_new_boolean(snapshot->pool, true));
        if (record->rules)
            object = value_amend(snapshot->pool, object, "rules", value_copy(snapshot->pool, record->rules));
        snapshot_put(snapshot, snapshot_declare(snapshot, SNAPSHOT_BACK_OFF_KIND), object,
                     &(struct error){0});
        value_release(snapshot->pool, object);
        free(name);
    }
}

struct back_off back_off_from_published(const struct value *object) {
    const struct value *workload = value_get(object, "workload");
    return (struct back_off){.namespace = value_get_text(value_get(object, "metadata"), "namespace"),
                             .kind = value_get_text(workload, "kind"),
                             .name = value_get_text(workload, "name"),
                             .node = value_get_text(object, "node"),
                             .rules = value_get(object, "rules"),
                             .misses = (int)value_integer(value_get(object, "misses"), 1),
                             .until = (double)timestamp_of(value_get(object, "until"), 0),
                             .undone = value_is_true(value_get(object, "undone"))};
}
