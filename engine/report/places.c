/* Where one pod could land, and why the other nodes would refuse it. */
#include "base/text.h"
#include "report/groups.h"
#include "report/report.h"
#include "report/table.h"

#include <string.h>

enum {
    ROWS_SHOWN = 10, /* of feasible nodes, and of reasons */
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

static void print_groups(struct printer *printer, const struct value_list *places, const char *verdict,
                         const char *title, bool all) {
    struct value_list rows = {0};
    LIST_EACH (place, places)
        if (text_equal(value_get_text(*place, "verdict"), verdict))
            LIST_PUSH(&rows, *place);
    if (rows.count == 0)
        return;
    struct groups groups = groups_by_reason(&rows, "plugin");
    size_t shown = all || groups.count <= ROWS_SHOWN ? groups.count : ROWS_SHOWN;
    printer_heading(printer, "%s %zu of %s", title, rows.count, printer_count(places->count, "node").text);
    for (struct table table = {.printer = printer}; table_pass(&table);) {
        TABLE_HEADINGS(&table, "PLUGIN", "REASON", "NODES");
        for (const struct value_list *group = groups.items; group < groups.items + shown; group++)
            TABLE_ROW(&table, {value_get_text(group->items[0], "plugin"), STYLE_PLAIN},
                      {value_get_text(group->items[0], "reason"), STYLE_PLAIN},
                      {table_take(&table, groups_name_nodes(group, all)), STYLE_NAME});
    }
    note_omitted(printer, groups.count - shown, "reason");
    groups_free(&groups);
    free(rows.items);
}

void report_places(struct printer *printer, const struct value_list *places, const char *home, bool all) {
    print_feasible(printer, places, home, all);
    print_groups(printer, places, "refused", "Refused by", all);
    print_groups(printer, places, "unknown", "Unknown for", all);
}
