#include "report/groups.h"

#include "base/map.h"
#include "base/text.h"

#include <string.h>

enum {
    NAMES_SHOWN = 3
};

static int by_size(const void *left, const void *right) {
    const struct value_list *one = left, *other = right;
    if (one->count != other->count)
        return one->count > other->count ? -1 : 1;
    return strcmp(value_get_text(one->items[0], "node"), value_get_text(other->items[0], "node"));
}

struct groups groups_by_reason(const struct value_list *rows, const char *key) {
    struct groups groups = {.items = memory_zeroed(rows->count, sizeof *groups.items)};
    struct map positions = {0};
    LIST_EACH (row, rows) {
        char *said = text_format("%s %s", value_text_or(value_get(*row, key), ""),
                                 value_text_or(value_get(*row, "reason"), ""));
        int64_t *position = map_counter(&positions, said);
        if (*position == 0)
            *position = (int64_t)++groups.count;
        LIST_PUSH(&groups.items[*position - 1], *row);
        free(said);
    }
    map_clear(&positions, free);
    qsort(groups.items, groups.count, sizeof *groups.items, by_size);
    return groups;
}

void groups_free(struct groups *groups) {
    LIST_EACH (group, groups)
        free(group->items);
    free(groups->items);
}

char *groups_name_nodes(const struct value_list *group, bool all) {
    size_t named = all || group->count <= NAMES_SHOWN ? group->count : NAMES_SHOWN;
    char *names = NULL;
    for (size_t i = 0; i < named; i++)
        text_add_item(&names, "%s", value_get_text(group->items[i], "node"));
    if (named < group->count)
        text_add_item(&names, "and %zu more", group->count - named);
    return names;
}
