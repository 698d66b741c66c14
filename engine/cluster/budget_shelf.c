#include "cluster/budget_shelf.h"

#include "base/map.h"
#include "base/text.h"
#include "cluster/selector.h"

/* Positions among the shelf's budgets, rising. */
struct positions {
    LIST_OF(size_t);
};

struct budget_shelf {
    const struct value_list *budgets;
    /* So that a pod is not tried against them all, each is filed under one "KEY=VALUE" that it requires. */
    struct map by_label;
    struct positions unfiled;
    struct map selections; /* by the address of labels, which replicas share */
};

static const struct value *selector_at(const struct budget_shelf *shelf, size_t position) {
    return VALUE_PATH(shelf->budgets->items[position], "spec", "selector");
}

static char *label_at(const struct value *labels, size_t index) {
    return text_format("%s=%s", value_key_at(labels, index), value_text_or(value_at(labels, index), ""));
}

static void file_budget(struct budget_shelf *shelf, size_t position) {
    const struct value *required = value_get(selector_at(shelf, position), "matchLabels");
    struct positions *shortest = NULL;
    for (size_t i = 0; value_key_at(required, i); i++) {
        char *label = label_at(required, i);
        void **place = map_place(&shelf->by_label, label);
        free(label);
        struct positions *list = *place = *place ? *place : memory_zeroed(1, sizeof *list);
        shortest = !shortest || list->count < shortest->count ? list : shortest;
    }
    shortest = shortest ? shortest : &shelf->unfiled;
    LIST_PUSH(shortest, position);
}

struct budget_shelf *budget_shelf_new(const struct value_list *budgets) {
    struct budget_shelf *shelf = memory_zeroed(1, sizeof *shelf);
    shelf->budgets = budgets;
    for (size_t i = 0; i < budgets->count; i++)
        file_budget(shelf, i);
    return shelf;
}

static void free_positions(void *list) {
    free(((struct positions *)list)->items);
    free(list);
}

void budget_shelf_free(struct budget_shelf *shelf) {
    if (!shelf)
        return;
    map_clear(&shelf->by_label, free_positions);
    map_clear(&shelf->selections, free);
    free(shelf->unfiled.items);
    free(shelf);
}

/* Keeps in `lowest` the two lowest positions of budgets that select the labels. */
static void select_from(const struct budget_shelf *shelf, const struct positions *list,
                        const struct value *labels, size_t lowest[2]) {
    for (size_t i = 0; list && i < list->count && list->items[i] < lowest[1]; i++) {
        size_t position = list->items[i];
        if (!selector_matches(selector_at(shelf, position), labels))
            continue;
        lowest[1] = position < lowest[0] ? lowest[0] : position;
        lowest[0] = position < lowest[0] ? position : lowest[0];
    }
}

static struct budget_selection select_anew(const struct budget_shelf *shelf, const struct value *labels) {
    size_t none = shelf->budgets->count, lowest[2] = {none, none};
    select_from(shelf, &shelf->unfiled, labels, lowest);
    for (size_t i = 0; shelf->by_label.count > 0 && value_key_at(labels, i); i++) {
        char *label = label_at(labels, i);
        select_from(shelf, map_get(&shelf->by_label, label), labels, lowest);
        free(label);
    }
    return (struct budget_selection){lowest[0] < none ? shelf->budgets->items[lowest[0]] : NULL,
                                     lowest[1] < none ? shelf->budgets->items[lowest[1]] : NULL};
}

struct budget_selection budget_shelf_select(struct budget_shelf *shelf, const struct value *labels) {
    if (shelf->budgets->count == 0)
        return (struct budget_selection){0};
    struct budget_selection **known =
        (struct budget_selection **)map_place_address(&shelf->selections, labels);
    if (!*known)
        *(*known = memory_zeroed(1, sizeof **known)) = select_anew(shelf, labels);
    return **known;
}
