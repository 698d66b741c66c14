#include "cluster/snapshot_file.h"

#include "base/json.h"
#include "base/units.h"

#include <string.h>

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

void snapshot_file_write(const struct snapshot *snapshot, FILE *out) {
    const char **kinds = memory_zeroed(snapshot->kinds.count, sizeof *kinds);
    for (size_t i = 0; i < snapshot->kinds.count; i++)
        kinds[i] = snapshot_kind_name(snapshot->kinds.items[i]);
    qsort(kinds, snapshot->kinds.count, sizeof *kinds, compare_names);
    write_header(snapshot, kinds, out);
    for (size_t i = 0, written = 0; i < snapshot->kinds.count; i++) {
        struct value_list objects = snapshot_list(snapshot, kinds[i]);
        for (size_t j = 0; j < objects.count; j++) {
            fputs(written++ ? ",\n" : "\n", out);
            json_write(out, objects.items[j]);
        }
        free(objects.items);
    }
    fputs("\n]}\n", out);
    free(kinds);
}
