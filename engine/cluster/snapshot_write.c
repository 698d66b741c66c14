#include "cluster/snapshot_file.h"

#include "base/json.h"
#include "base/text.h"
#include "base/units.h"

#include <string.h>

/* Where the writer is. Containers are known by their key at any depth, which covers the pod templates
 * of custom workloads too. An array's items are in the array's place. */
enum place {
    PLACE_ANY,
    PLACE_SECRET,
    PLACE_ANNOTATIONS,
    PLACE_CONTAINER,
    PLACE_VARIABLE,
    PLACE_LEFT_OUT,
};

static const struct {
    enum place from;
    enum place to;
    const char *key;
} steps[] = {
    {PLACE_ANY, PLACE_CONTAINER, "containers"},
    {PLACE_ANY, PLACE_CONTAINER, "initContainers"},
    {PLACE_ANY, PLACE_CONTAINER, "ephemeralContainers"},
    {PLACE_CONTAINER, PLACE_VARIABLE, "env"},
    {PLACE_VARIABLE, PLACE_LEFT_OUT, "value"},
    {PLACE_ANY, PLACE_ANNOTATIONS, "annotations"},
    {PLACE_ANNOTATIONS, PLACE_LEFT_OUT, "kubectl.kubernetes.io/last-applied-configuration"},
    {PLACE_SECRET, PLACE_LEFT_OUT, "data"},
    {PLACE_SECRET, PLACE_LEFT_OUT, "stringData"},
};

static enum place place_of_member(enum place from, const char *key) {
    for (size_t i = 0; i < COUNT_OF(steps); i++)
        if ((steps[i].from == from || steps[i].from == PLACE_ANY) && text_equal(steps[i].key, key))
            return steps[i].to;
    return PLACE_ANY;
}

static void write_redacted(FILE *out, const struct value *value, enum place place) {
    if (value_count(value) == 0) {
        json_write(out, value);
        return;
    }
    bool object = value_type(value) == VALUE_OBJECT;
    fputc(object ? '{' : '[', out);
    for (size_t i = 0, written = 0; i < value_count(value); i++) {
        enum place inner = object ? place_of_member(place, value_key_at(value, i)) : place;
        if (inner == PLACE_LEFT_OUT)
            continue;
        if (written++)
            fputc(',', out);
        if (object)
            json_print(out, "%s:", value_key_at(value, i));
        write_redacted(out, value_at(value, i), inner);
    }
    fputc(object ? '}' : ']', out);
}

static int compare_names(const void *left, const void *right) {
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

static void write_header(const struct snapshot *snapshot, const char *const *kinds, FILE *out) {
    json_print(out, "{'apiVersion':'v1','kind':'List','ebbtide':{'format':%d,", SNAPSHOT_FILE_FORMAT);
    if (snapshot->taken_at)
        json_print(out, "'taken':%s,", timestamp_format(snapshot->taken_at).text);
    if (snapshot->kubernetes && !snapshot->by_kubelets)
        json_print(out, "'kubernetes':'1.%d',", snapshot->kubernetes);
    json_print(out, "'kinds':[");
    for (size_t i = 0; i < snapshot->kinds.count; i++)
        json_print(out, i ? ",%s" : "%s", kinds[i]);
    json_print(out, "]},'items':[");
}

void snapshot_file_write(const struct snapshot *snapshot, FILE *out, bool with_secrets) {
    const char **kinds = memory_zeroed(snapshot->kinds.count, sizeof *kinds);
    for (size_t i = 0; i < snapshot->kinds.count; i++)
        kinds[i] = snapshot_kind_name(snapshot->kinds.items[i]);
    qsort(kinds, snapshot->kinds.count, sizeof *kinds, compare_names);
    write_header(snapshot, kinds, out);
    for (size_t i = 0, written = 0; i < snapshot->kinds.count; i++) {
        struct value_list objects = snapshot_list(snapshot, kinds[i]);
        enum place place = snapshot_same_kind(kinds[i], "v1/Secret") ? PLACE_SECRET : PLACE_ANY;
        for (size_t j = 0; j < objects.count; j++) {
            fputs(written++ ? ",\n" : "\n", out);
            if (with_secrets)
                json_write(out, objects.items[j]);
            else
                write_redacted(out, objects.items[j], place);
        }
        free(objects.items);
    }
    fputs("\n]}\n", out);
    free(kinds);
}
