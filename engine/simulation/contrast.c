#include "simulation/contrast.h"

#include "base/json.h"
#include "base/map.h"
#include "base/text.h"

#include <math.h>
#include <string.h>

static char *key_of(const struct value *row, const struct value *workload) {
    return text_format("%s/%s/%s", value_get_text(row, "namespace"), value_get_text(workload, "kind"),
                       value_get_text(workload, "name"));
}

/* By workload: {evictions, fewest_ready, loops}. Those of one pool are equal if their addresses are. */
static struct map fates_of(struct value_pool *pool, const struct value *result) {
    struct map fates = {0}, loops = {0};
    VALUE_EACH (loop, value_get(result, "loops")) {
        char *key = key_of(loop, value_get(loop, "workload"));
        *map_place(&loops, key) = &loops;
        free(key);
    }
    VALUE_EACH (row, value_get(result, "workloads")) {
        char *key = key_of(row, row);
        *map_place(&fates, key) = (void *)json_build(
            pool, "{'evictions':%v,'fewest_ready':%v,'loops':%b}", value_get(row, "evictions"),
            value_get(row, "fewest_ready"), map_get(&loops, key) != NULL);
        free(key);
    }
    map_clear(&loops, NULL);
    return fates;
}

static double growth_of(const struct value *row) {
    return value_number(VALUE_PATH(row, "new", "evictions"), 0) -
           value_number(VALUE_PATH(row, "old", "evictions"), 0);
}

static int compare_changes(const void *left_pointer, const void *right_pointer) {
    const struct value *left = *(const struct value *const *)left_pointer,
                       *right = *(const struct value *const *)right_pointer;
    double more = fabs(growth_of(right)) - fabs(growth_of(left));
    char *keys[] = {key_of(left, left), key_of(right, right)};
    int order = more != 0 ? (more > 0) - (more < 0) : strcmp(keys[0], keys[1]);
    free(keys[0]);
    free(keys[1]);
    return order;
}

static const struct value *changed_workloads(struct value_pool *pool, const struct value *old,
                                             const struct value *new) {
    struct map before = fates_of(pool, old), after = fates_of(pool, new);
    struct value_list rows = {0};
    VALUE_EACH (row, value_get(new, "workloads")) {
        char *key = key_of(row, row);
        if (map_get(&before, key) != map_get(&after, key))
            LIST_PUSH(&rows, json_build(pool, "{'namespace':%v,'kind':%v,'name':%v,'old':%v,'new':%v}",
                                        value_get(row, "namespace"), value_get(row, "kind"),
                                        value_get(row, "name"), map_get(&before, key), map_get(&after, key)));
        free(key);
    }
    if (rows.count > 1)
        qsort((void *)rows.items, rows.count, sizeof(const struct value *), compare_changes);
    map_clear(&before, NULL);
    map_clear(&after, NULL);
    return value_list_finish(pool, &rows);
}

static bool ends_cordoned(const struct value *node) {
    return value_is_true(VALUE_PATH(node, "after", "cordoned"));
}

/* Both have the same nodes, since the same things happened to them. */
static const struct value *changed_nodes(struct value_pool *pool, const struct value *old,
                                         const struct value *new) {
    struct value_list rows = {0};
    for (size_t i = 0; i < value_count(new); i++)
        if (ends_cordoned(value_at(old, i)) != ends_cordoned(value_at(new, i)))
            LIST_PUSH(&rows, json_build(pool, "{'name':%v,'old':{'cordoned':%b},'new':{'cordoned':%b}}",
                                        value_get(value_at(new, i), "name"), ends_cordoned(value_at(old, i)),
                                        ends_cordoned(value_at(new, i))));
    return value_list_finish(pool, &rows);
}

static const struct value *totals_of(struct value_pool *pool, const struct value *result) {
    return json_build(pool, "{'evictions':%z,'held':%z,'rules':%v,'loops':%v,'settled':%v,'errors':%v}",
                      value_count(value_get(result, "evictions")), value_count(value_get(result, "held")),
                      value_get(result, "rules"), value_get(result, "loops"), value_get(result, "settled"),
                      value_get(result, "errors"));
}

const struct value *contrast_make(struct value_pool *pool, const struct value *old, const struct value *new) {
    return json_build(
        pool, "{'now':%v,'until':%v,'interval':%v,'seed':%v,'old':%v,'new':%v,'workloads':%v,'nodes':%v}",
        value_get(new, "now"), value_get(new, "until"), value_get(new, "interval"), value_get(new, "seed"),
        totals_of(pool, old), totals_of(pool, new), changed_workloads(pool, old, new),
        changed_nodes(pool, value_get(old, "nodes"), value_get(new, "nodes")));
}

/* Pods without a workload show only in the totals. */
bool contrast_has_changes(const struct value *contrast) {
    return value_count(value_get(contrast, "workloads")) + value_count(value_get(contrast, "nodes")) > 0 ||
           VALUE_PATH(contrast, "old", "evictions") != VALUE_PATH(contrast, "new", "evictions");
}
