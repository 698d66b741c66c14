#include "script/coverage.h"

struct lines {
    LIST_OF(double);
};

void script_coverage_count(struct script_coverage *coverage, const char *file, int line) {
    void **place = map_place(&coverage->files, file);
    struct lines *lines = *place = *place ? *place : memory_zeroed(1, sizeof *lines);
    while (lines->count < (size_t)line)
        LIST_PUSH(lines, 0);
    lines->items[line - 1]++;
}

static const struct value *take_lines(struct value_pool *pool, struct lines *lines) {
    struct value_list counts = {0};
    for (size_t i = 0; i < lines->count; i++)
        LIST_PUSH(&counts, value_new_number(pool, lines->items[i]));
    free(lines->items);
    return value_list_finish(pool, &counts);
}

const struct value *script_coverage_take(struct value_pool *pool, struct script_coverage *coverage) {
    const struct map *files = &coverage->files;
    struct value_member *members = memory_zeroed(files->count, sizeof *members);
    for (size_t i = 0; i < files->count; i++)
        members[i] = (struct value_member){files->items[i].key, take_lines(pool, files->items[i].data)};
    const struct value *taken = value_new_object(pool, members, files->count);
    free(members);
    map_clear(&coverage->files, free);
    return taken;
}
