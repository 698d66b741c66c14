#include "plan/comparison.h"

#include "base/text.h"

#include <string.h>

static char *path_of(const struct value *row) {
    return text_format("%s/%s", VALUE_TEXT(row, "namespace"), VALUE_TEXT(row, "name"));
}

/* A pod can have several rows, and the first that is added counts. */
static void add_fates(struct map *fates, const struct value_list *rows, struct fate fate) {
    for (size_t i = 0; i < rows->count; i++) {
        char *path = path_of(rows->items[i]);
        void **place = map_place(fates, path);
        free(path);
        if (*place)
            continue;
        fate.rule = VALUE_TEXT(rows->items[i], "rule");
        fate.by = VALUE_TEXT(rows->items[i], "by");
        fate.reason = VALUE_TEXT(rows->items[i], "reason");
        *place = memcpy(memory_zeroed(1, sizeof fate), &fate, sizeof fate);
    }
}

static struct map fates_of(const struct plan *plan) {
    struct map fates = {0};
    add_fates(&fates, &plan->evictions, (struct fate){.evicted = true});
    add_fates(&fates, &plan->held, (struct fate){0});
    add_fates(&fates, &plan->observed, (struct fate){.observed = true});
    return fates;
}

static struct fate fate_in(const struct map *fates, const char *path) {
    const struct fate *fate = map_get(fates, path);
    return fate ? *fate : (struct fate){0};
}

static void add_changes(struct change_list *changes, const struct value_list *evictions,
                        const struct map *old, const struct map *new) {
    for (size_t i = 0; i < evictions->count; i++) {
        const struct value *row = evictions->items[i];
        char *path = path_of(row);
        struct change change = {VALUE_TEXT(row, "namespace"), VALUE_TEXT(row, "name"),
                                VALUE_TEXT(row, "node"), fate_in(old, path), fate_in(new, path)};
        if (change.old.evicted != change.new.evicted)
            LIST_PUSH(changes, change);
        free(path);
    }
}

static int compare_changes(const void *left_pointer, const void *right_pointer) {
    const struct change *left = left_pointer, *right = right_pointer;
    int order = strcmp(left->namespace, right->namespace);
    return order ? order : strcmp(left->name, right->name);
}

struct change_list comparison_changes(const struct plan *old, const struct plan *new) {
    struct map old_fates = fates_of(old), new_fates = fates_of(new);
    struct change_list changes = {0};
    add_changes(&changes, &old->evictions, &old_fates, &new_fates);
    add_changes(&changes, &new->evictions, &old_fates, &new_fates);
    if (changes.count > 0)
        qsort(changes.items, changes.count, sizeof *changes.items, compare_changes);
    map_clear(&old_fates, free);
    map_clear(&new_fates, free);
    return changes;
}

/* A row that only one list has, or NULL. */
static const struct value *odd_row(const struct value_list *old, const struct value_list *new) {
    const struct value_list *lists[] = {old, new};
    const struct value *odd = NULL;
    for (size_t side = 0; side < COUNT_OF(lists) && !odd; side++) {
        struct map others = {0};
        for (size_t i = 0; i < lists[!side]->count; i++)
            *map_place_address(&others, lists[!side]->items[i]) = &others;
        for (size_t i = 0; i < lists[side]->count && !odd; i++)
            odd = map_get_address(&others, lists[side]->items[i]) ? NULL : lists[side]->items[i];
        map_clear(&others, NULL);
    }
    return odd;
}

static char *describe_change(const struct change *change, size_t count) {
    const struct fate *stays = change->old.evicted ? &change->new : &change->old;
    const struct fate *goes = change->old.evicted ? &change->old : &change->new;
    return text_format("%s/%s is %s evicted, because of %s (pods that change: %zu)", change->namespace,
                       change->name, change->old.evicted ? "no longer" : "now",
                       stays->by ? stays->by : goes->rule, count);
}

static char *describe_rows(const struct plan *old, const struct plan *new) {
    const struct value *row = odd_row(&old->errors, &new->errors);
    if (row)
        return text_format("%s does not fail alike in both", value_get_text(row, "rule"));
    row = odd_row(&old->held, &new->held);
    row = row ? row : odd_row(&old->evictions, &new->evictions);
    row = row ? row : odd_row(&old->observed, &new->observed);
    if (row)
        return text_format("%s says something else of %s/%s",
                           value_text_or(value_get(row, "by"), VALUE_TEXT(row, "rule")),
                           VALUE_TEXT(row, "namespace"), VALUE_TEXT(row, "name"));
    if ((row = odd_row(&old->verdicts, &new->verdicts)))
        return text_format("%s gives another verdict", value_get_text(row, "rule"));
    row = odd_row(&old->places, &new->places);
    return row ? text_format("the node %s is another place for the pod", value_get_text(row, "node")) : NULL;
}

char *comparison_describe(const struct plan *old, const struct plan *new) {
    struct change_list changes = comparison_changes(old, new);
    char *text = changes.count > 0 ? describe_change(changes.items, changes.count) : describe_rows(old, new);
    free(changes.items);
    return text;
}
