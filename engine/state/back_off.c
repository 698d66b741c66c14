#include "state/back_off.h"

#include "base/json.h"
#include "base/text.h"
#include "base/units.h"

#include <math.h>
#include <string.h>

enum {
    FORMAT_VERSION = 1,
    FIRST_SECONDS = 10 * 60,
    LONGEST_SECONDS = 24 * 3600,
    REMEMBERED_SECONDS = 24 * 3600, /* after a record's end, in which a new miss doubles it */
    MOST_MISSES = 1000,
    MOST_BYTES = 256 << 10,
};

static char *name_of(const struct back_off_landing *landing) {
    return text_format("%s.%s", landing->kind, landing->name);
}

static const struct value *find(const struct snapshot *snapshot, const struct back_off_landing *landing) {
    char *name = name_of(landing);
    const struct value *record = snapshot_get(snapshot, SNAPSHOT_BACK_OFF_KIND, landing->namespace, name);
    free(name);
    return record;
}

static int64_t end_of(const struct value *record) {
    return timestamp_of(value_get(record, "until"), 0);
}

static bool is_forgotten(const struct value *record, int64_t now) {
    return end_of(record) + REMEMBERED_SECONDS < now;
}

static void put(struct snapshot *snapshot, const struct back_off_landing *landing, int64_t misses,
                int64_t until) {
    char *name = name_of(landing);
    const struct value *record =
        json_build(snapshot->pool,
                   "{'apiVersion':'ebbtide/v1','kind':'BackOff','metadata':{'namespace':%s,'name':%s},"
                   "'workload':{'kind':%s,'name':%s},'node':%s,'misses':%f,'until':%s}",
                   landing->namespace, name, landing->kind, landing->name, landing->node,
                   fmin((double)misses, MOST_MISSES), timestamp_format(until).text);
    snapshot_put(snapshot, snapshot_declare(snapshot, SNAPSHOT_BACK_OFF_KIND), record, &(struct error){0});
    value_release(snapshot->pool, record);
    free(name);
}

int64_t back_off_until(const struct snapshot *snapshot, const struct back_off_landing *landing) {
    return end_of(find(snapshot, landing));
}

bool back_off_apply(struct snapshot *snapshot, const struct back_off_landing *landing) {
    const struct value *record = find(snapshot, landing);
    if (landing->time < end_of(record) || (landing->helped && !record))
        return false;
    if (landing->helped) {
        snapshot_remove(snapshot, snapshot_declare(snapshot, SNAPSHOT_BACK_OFF_KIND), record);
        return true;
    }
    int64_t earlier = is_forgotten(record, landing->time) ? 0 : value_integer(value_get(record, "misses"), 0);
    double seconds = fmin(ldexp(FIRST_SECONDS, (int)earlier), LONGEST_SECONDS);
    put(snapshot, landing, earlier + 1, landing->time + (int64_t)seconds);
    return true;
}

static struct back_off_landing landing_of(const struct value *row) {
    return (struct back_off_landing){.namespace = VALUE_TEXT(row, "namespace"),
                                     .kind = VALUE_TEXT(row, "kind"),
                                     .name = VALUE_TEXT(row, "name"),
                                     .node = VALUE_TEXT(row, "node")};
}

static bool check(const struct value *document, struct error *error) {
    double version = value_number(value_get(document, "version"), 0);
    const struct value *rows = value_get(document, "workloads");
    if (version > FORMAT_VERSION)
        return error_set(error, ERROR_FAILED, "it is in format %g, and this ebbtide knows only %d; upgrade",
                         version, FORMAT_VERSION);
    if (version != FORMAT_VERSION || value_type(rows) != VALUE_ARRAY)
        return error_set(error, ERROR_FAILED,
                         "it is damaged (no \"version\" or \"workloads\"); delete it to start afresh");
    for (size_t i = 0; i < value_count(rows); i++) {
        const struct value *row = value_at(rows, i);
        struct back_off_landing landing = landing_of(row);
        if (!landing.namespace || !landing.kind || !landing.name || !landing.node ||
            value_integer(value_get(row, "misses"), 0) < 1 || end_of(row) <= 0)
            return error_set(error, ERROR_FAILED, "it is damaged (workload %zu); delete it to start afresh",
                             i + 1);
    }
    return true;
}

bool back_off_parse(struct snapshot *snapshot, const char *text, struct error *error) {
    const struct value *document = text ? json_parse(snapshot->pool, text, strlen(text), error) : NULL;
    if (text && !document)
        return error_set(error, ERROR_FAILED, "it is damaged (%s); delete it to start afresh",
                         error->message);
    bool sound = !text || check(document, error);
    if (sound) {
        snapshot_forget(snapshot, SNAPSHOT_BACK_OFF_KIND);
        VALUE_EACH (row, value_get(document, "workloads")) {
            struct back_off_landing landing = landing_of(row);
            put(snapshot, &landing, value_integer(value_get(row, "misses"), 0), end_of(row));
        }
    }
    value_release(snapshot->pool, document);
    return sound;
}

static int compare_latest_first(const void *left_pointer, const void *right_pointer) {
    int64_t left = end_of(*(const struct value *const *)left_pointer);
    int64_t right = end_of(*(const struct value *const *)right_pointer);
    return (left < right) - (left > right);
}

char *back_off_format(const struct snapshot *snapshot, int64_t now) {
    struct value_list records = snapshot_list(snapshot, SNAPSHOT_BACK_OFF_KIND);
    if (records.count > 1)
        qsort(records.items, records.count, sizeof(const struct value *), compare_latest_first);
    struct text_writer writer;
    FILE *out = text_writer_open(&writer);
    json_print(out, "{'version':%d,'workloads':[", FORMAT_VERSION);
    for (size_t i = 0;
         i < records.count && !is_forgotten(records.items[i], now) && writer.length < MOST_BYTES; i++) {
        const struct value *record = records.items[i], *workload = value_get(record, "workload");
        fputs(i > 0 ? ",\n" : "\n", out);
        json_print(out, "{'namespace':%v,'kind':%v,'name':%v,'node':%v,'misses':%v,'until':%v}",
                   VALUE_PATH(record, "metadata", "namespace"), value_get(workload, "kind"),
                   value_get(workload, "name"), value_get(record, "node"), value_get(record, "misses"),
                   value_get(record, "until"));
        fflush(out);
    }
    fputs("\n]}\n", out);
    free(records.items);
    return text_writer_close(&writer);
}
