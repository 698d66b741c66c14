/* Where one pod could land, and why the other nodes would refuse it. */
#include "base/text.h"
#include "report/report.h"
#include "report/table.h"

#include <string.h>

enum {
    ROWS_SHOWN = 10, /* of feasible nodes, and of reasons */
    NAMES_SHOWN = 3, /* for each reason */
};

static bool is_feasible(const struct value *place) {
    return value_is_text(value_get(place, "verdict"), "best") ||
           value_is_text(value_get(place, "verdict"), "feasible");
}

static void note_omitted(struct printer *printer, size_t omitted, const char *noun) {
    if (omitted > 0)
        printer_line(printer, STYLE_FAINT, "  ... and %zu more %s%s; --all lists them", omitted, noun,
                     omitted == 1 ? "" : "s");
}

static int by_score(const void *left, const void *right) {
    const struct value *one = *(const struct value *const *)left,
                       *other = *(const struct value *const *)right;
    double lead = value_number(value_get(one, "score"), 0) - value_number(value_get(other, "score"), 0);
    if (lead != 0)
        return lead > 0 ? -1 : 1;
    return strcmp(value_get_text(one, "node"), value_get_text(other, "node"));
}

/* The plugins that score it otherwise than the best node, or NULL. */
static char *differences(const struct value *place, const struct value *best) {
    const struct value *scores = value_get(place, "scores");
    char *list = NULL;
    for (size_t i = 0; i < value_count(scores); i++) {
        const char *plugin = value_key_at(scores, i);
        double lead =
            value_number(value_at(scores, i), 0) - value_number(VALUE_PATH(best, "scores", plugin), 0);
        if (lead != 0)
            text_add_item(&list, "%s %+.0f", plugin, lead);
    }
    return list;
}

static void add_feasible(struct table *table, const struct value *place, const struct value *best,
                         const char *home) {
    const char *node = value_get_text(place, "node"), *verdict = value_get_text(place, "verdict");
    const char *name = TABLE_TEXT(table, "%s%s", node, text_equal(node, home) ? " (its own)" : "");
    const char *score = TABLE_TEXT(table, "%.0f", value_number(value_get(place, "score"), 0));
    const char *against = table_take(table, differences(place, best));
    TABLE_ROW(table, {name, STYLE_NAME}, {verdict, text_equal(verdict, "best") ? STYLE_GOOD : STYLE_PLAIN},
              {score, STYLE_PLAIN}, {against, STYLE_PLAIN});
}

static void print_feasible(struct printer *printer, const struct value_list *places, const char *home,
                           bool all) {
    struct value_list feasible = {0};
    for (size_t i = 0; i < places->count; i++)
        if (is_feasible(places->items[i]))
            LIST_PUSH(&feasible, places->items[i]);
    if (feasible.count == 0)
        return;
    qsort((void *)feasible.items, feasible.count, sizeof(const struct value *), by_score);
    size_t shown = 0;
    printer_heading(printer, "%s could land on %zu of %s", *home ? "Its replacement" : "It", feasible.count,
                    printer_count(places->count, "node").text);
    for (struct table table = {.printer = printer}; table_pass(&table);) {
        TABLE_HEADINGS(&table, "NODE", "VERDICT", "SCORE", feasible.count > 1 ? "AGAINST THE FIRST" : NULL);
        shown = 0;
        for (size_t i = 0; i < feasible.count; i++) {
            if (!all && i >= ROWS_SHOWN && !text_equal(value_get_text(feasible.items[i], "node"), home))
                continue;
            add_feasible(&table, feasible.items[i], feasible.items[0], home);
            shown++;
        }
    }
    note_omitted(printer, feasible.count - shown, "node");
    free(feasible.items);
}

static void free_group(void *group) {
    free(((struct value_list *)group)->items);
    free(group);
}

static int by_size(const void *left, const void *right) {
    const struct value_list *one = left, *other = right;
    if (one->count != other->count)
        return one->count > other->count ? -1 : 1;
    return strcmp(value_get_text(one->items[0], "node"), value_get_text(other->items[0], "node"));
}

static void add_group(struct table *table, const struct value_list *group, bool all) {
    size_t named = all || group->count <= NAMES_SHOWN ? group->count : NAMES_SHOWN;
    char *names = NULL;
    for (size_t i = 0; i < named; i++)
        text_add_item(&names, "%s", value_get_text(group->items[i], "node"));
    if (named < group->count)
        text_add_item(&names, "and %zu more", group->count - named);
    TABLE_ROW(table, {value_get_text(group->items[0], "plugin"), STYLE_PLAIN},
              {value_get_text(group->items[0], "reason"), STYLE_PLAIN},
              {table_take(table, names), STYLE_NAME});
}

/* A map from plugin and reason to the list of the places that have them. */
static struct map group_places(const struct value_list *places, const char *verdict) {
    struct map groups = {0};
    for (size_t i = 0; i < places->count; i++) {
        const struct value *place = places->items[i];
        if (!text_equal(value_get_text(place, "verdict"), verdict))
            continue;
        char *key = text_format("%s %s", value_get_text(place, "plugin"), value_get_text(place, "reason"));
        void **group = map_place(&groups, key);
        if (!*group)
            *group = memory_zeroed(1, sizeof(struct value_list));
        LIST_PUSH((struct value_list *)*group, place);
        free(key);
    }
    return groups;
}

static void print_groups(struct printer *printer, const struct value_list *places, const char *verdict,
                         const char *title, bool all) {
    size_t count = report_count(places, "verdict", verdict);
    if (count == 0)
        return;
    struct map groups = group_places(places, verdict);
    struct value_list *sorted = memory_zeroed(groups.count, sizeof *sorted);
    for (size_t i = 0; i < groups.count; i++)
        sorted[i] = *(const struct value_list *)groups.items[i].data;
    qsort(sorted, groups.count, sizeof *sorted, by_size);
    size_t shown = all || groups.count <= ROWS_SHOWN ? groups.count : ROWS_SHOWN;
    printer_heading(printer, "%s %zu of %s", title, count, printer_count(places->count, "node").text);
    for (struct table table = {.printer = printer}; table_pass(&table);) {
        TABLE_HEADINGS(&table, "PLUGIN", "REASON", "NODES");
        for (size_t i = 0; i < shown; i++)
            add_group(&table, &sorted[i], all);
    }
    note_omitted(printer, groups.count - shown, "reason");
    free(sorted);
    map_clear(&groups, free_group);
}

void report_places(struct printer *printer, const struct value_list *places, const char *home, bool all) {
    print_feasible(printer, places, home, all);
    print_groups(printer, places, "refused", "Refused by", all);
    print_groups(printer, places, "unknown", "Unknown for", all);
}
