#include "inspect/comparison.h"

#include "base/text.h"

#include <string.h>

/* A pod can have several rows, and the first that is added counts. */
static void add_fate(struct map *fates, const char *namespace, const char *name, struct fate fate) {
    char *path = text_format("%s/%s", namespace, name);
    void **place = map_place(fates, path);
    if (!*place)
        *place = memcpy(memory_zeroed(1, sizeof fate), &fate, sizeof fate);
    free(path);
}

static void add_moves(struct map *fates, const struct move_list *moves, bool evicted) {
    for (const struct move *move = moves->items; move && move < moves->items + moves->count; move++)
        add_fate(fates, move->namespace, move->name,
                 (struct fate){
                     .evicted = evicted, .observed = !evicted, .rule = move->rule, .reason = move->reason});
}

/* No pod is without a namespace, so a node's path is no pod's. */
static void add_cordons(struct map *fates, const struct value_list *rows, bool cordoned) {
    LIST_EACH (row, rows)
        add_fate(fates, "", VALUE_TEXT(*row, "node"),
                 (struct fate){.cordoned = cordoned,
                               .uncordoned = !cordoned,
                               .node = VALUE_TEXT(*row, "node"),
                               .rule = VALUE_TEXT(*row, "rule"),
                               .reason = VALUE_TEXT(*row, "reason")});
}

static struct map fates_of(const struct plan *plan) {
    struct map fates = {0};
    add_moves(&fates, &plan->evictions, true);
    for (const struct hold *hold = plan->held.items; hold && hold < plan->held.items + plan->held.count;
         hold++)
        add_fate(&fates, hold->namespace, hold->name,
                 (struct fate){.rule = hold->rule, .by = hold->by, .reason = hold->reason});
    add_moves(&fates, &plan->observed, false);
    add_cordons(&fates, &plan->cordons, true);
    add_cordons(&fates, &plan->uncordons, false);
    return fates;
}

static struct fate fate_in(const struct map *fates, const char *path) {
    const struct fate *fate = map_get(fates, path);
    return fate ? *fate : (struct fate){0};
}

static void add_changes(struct change_list *changes, const struct move_list *evictions, const struct map *old,
                        const struct map *new) {
    for (const struct move *move = evictions->items; move && move < evictions->items + evictions->count;
         move++) {
        char *path = text_format("%s/%s", move->namespace, move->name);
        struct change change = {move->namespace, move->name,         move->node,
                                move->workload,  fate_in(old, path), fate_in(new, path)};
        if (change.old.evicted != change.new.evicted)
            LIST_PUSH(changes, change);
        free(path);
    }
}

/* A node to which both plans do something is taken from the old. */
static void add_node_changes(struct change_list *changes, const struct map *side, const struct map *old,
                             const struct map *new) {
    LIST_EACH (item, side) {
        const struct fate *fate = item->data;
        struct change change = {
            .node = fate->node, .old = fate_in(old, item->key), .new = fate_in(new, item->key)};
        bool differs =
            change.old.cordoned != change.new.cordoned || change.old.uncordoned != change.new.uncordoned;
        if (differs && (side == old || !map_get(old, item->key)))
            LIST_PUSH(changes, change);
    }
}

static int compare_changes(const void *left_pointer, const void *right_pointer) {
    const struct change *left = left_pointer, *right = right_pointer;
    if (!left->name || !right->name)
        return left->name ? -1 : right->name ? 1 : strcmp(left->node, right->node);
    int order = strcmp(left->namespace, right->namespace);
    return order ? order : strcmp(left->name, right->name);
}

struct change_list comparison_changes(const struct plan *old, const struct plan *new) {
    struct map old_fates = fates_of(old), new_fates = fates_of(new);
    struct change_list changes = {0};
    add_changes(&changes, &old->evictions, &old_fates, &new_fates);
    add_changes(&changes, &new->evictions, &old_fates, &new_fates);
    add_node_changes(&changes, &old_fates, &old_fates, &new_fates);
    add_node_changes(&changes, &new_fates, &old_fates, &new_fates);
    if (changes.count > 0)
        qsort(changes.items, changes.count, sizeof *changes.items, compare_changes);
    map_clear(&old_fates, free);
    map_clear(&new_fates, free);
    return changes;
}

/* A row that only one plan has in this list, or NULL. */
static const struct value *odd_row(const struct value *const plans[2], const char *list) {
    const struct value *odd = NULL;
    for (size_t side = 0; side < 2 && !odd; side++) {
        struct map others = {0};
        VALUE_EACH (row, value_get(plans[!side], list))
            *map_place_address(&others, row) = &others;
        VALUE_EACH (row, value_get(plans[side], list))
            odd = odd || map_get_address(&others, row) ? odd : row;
        map_clear(&others, NULL);
    }
    return odd;
}

static char *describe_change(const struct change *change, size_t count) {
    if (!change->name)
        return text_format("%s does something else with the node %s",
                           change->new.rule ? change->new.rule : change->old.rule, change->node);
    const struct fate *stays = change->old.evicted ? &change->new : &change->old;
    const struct fate *goes = change->old.evicted ? &change->old : &change->new;
    return text_format("%s/%s is %s evicted, because of %s (pods that change: %zu)", change->namespace,
                       change->name, change->old.evicted ? "no longer" : "now",
                       stays->by ? stays->by : goes->rule, count);
}

static char *describe_rows(const struct value *const plans[2]) {
    const struct value *row = odd_row(plans, "errors");
    if (row)
        return text_format("%s does not fail alike in both", value_get_text(row, "rule"));
    row = odd_row(plans, "held");
    row = row ? row : odd_row(plans, "evictions");
    row = row ? row : odd_row(plans, "observed");
    if (row)
        return text_format("%s says something else of %s/%s",
                           value_text_or(value_get(row, "by"), VALUE_TEXT(row, "rule")),
                           VALUE_TEXT(row, "namespace"), VALUE_TEXT(row, "name"));
    if ((row = odd_row(plans, "verdicts")))
        return text_format("%s gives another verdict", value_get_text(row, "rule"));
    row = odd_row(plans, "places");
    return row ? text_format("the node %s is another place for the pod", value_get_text(row, "node")) : NULL;
}

char *comparison_describe(const struct plan *old, const struct plan *new) {
    struct change_list changes = comparison_changes(old, new);
    struct value_pool *pool = value_pool_new();
    size_t pods = 0;
    LIST_EACH (change, &changes)
        pods += change->name != NULL;
    char *text =
        changes.count > 0
            ? describe_change(changes.items, pods)
            : describe_rows((const struct value *[]){plan_to_value(pool, old), plan_to_value(pool, new)});
    value_pool_free(pool);
    free(changes.items);
    return text;
}
