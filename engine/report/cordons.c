/* What a plan does with whole nodes: which it cordons and uncordons, what that buys, and why the rest stay.
 */
#include "report/groups.h"
#include "report/report.h"
#include "report/table.h"

#include <math.h>

enum {
    CORDONS_SHOWN = 20, /* for each outcome */
    REASONS_SHOWN = 10,
    PINS_SHOWN = 5, /* for each holder */
};

static void print_cordons(struct printer *printer, const char *title, const struct value_list *rows,
                          bool all) {
    if (rows->count == 0)
        return;
    printer_heading(printer, "%s (%zu)", title, rows->count);
    for (struct table table = {.printer = printer}; table_pass(&table);) {
        struct table_sample sample = {.most = all ? rows->count : CORDONS_SHOWN};
        TABLE_HEADINGS(&table, "NODE", value_get(rows->items[0], "outcome") ? "OUTCOME" : NULL, "RULE",
                       "REASON");
        LIST_EACH (row, rows) {
            const char *outcome = VALUE_TEXT(*row, "outcome"), *detail = VALUE_TEXT(*row, "detail");
            if (table_sample_takes(&sample, outcome ? outcome : ""))
                TABLE_ROW(&table, {VALUE_TEXT(*row, "node"), STYLE_NAME},
                          {outcome, text_equal(outcome, "failed") ? STYLE_BAD : STYLE_PLAIN},
                          {VALUE_TEXT(*row, "rule"), STYLE_PLAIN},
                          {TABLE_TEXT(&table, "%s%s%s", value_text_or(value_get(*row, "reason"), ""),
                                      detail ? "; " : "", detail ? detail : ""),
                           STYLE_PLAIN});
        }
        table_sample_end(&sample, &table);
    }
}

void report_cordons(struct printer *printer, const struct plan *plan, bool all) {
    print_cordons(printer, "Uncordons", &plan->uncordons, all);
    print_cordons(printer, "Cordons", &plan->cordons, all);
}

static void print_cordon_total(struct printer *printer, const struct value_list *rows, const char *noun) {
    static const char *const undone[] = {"failed", "skipped", "not-tried"};
    if (rows->count == 0)
        return;
    char *exceptions = NULL;
    for (size_t i = 0; i < COUNT_OF(undone); i++) {
        size_t count = report_count(rows, "outcome", undone[i]);
        if (count > 0)
            text_add_item(&exceptions, "%zu %s", count, undone[i]);
    }
    printer_text(printer, STYLE_PLAIN, ", %s", printer_count(rows->count, noun).text);
    if (exceptions)
        printer_text(printer, STYLE_NOTICE, " (%s)", exceptions);
    free(exceptions);
}

void report_cordon_totals(struct printer *printer, const struct plan *plan) {
    print_cordon_total(printer, &plan->cordons, "cordon");
    print_cordon_total(printer, &plan->uncordons, "uncordon");
}

static void print_reasons(struct printer *printer, const struct value_list *staying, bool all) {
    struct groups groups = groups_by_reason(staying, "rule");
    bool with_rule = report_count(staying, "rule", VALUE_TEXT(staying->items[0], "rule")) < staying->count;
    printer_heading(printer, "Nodes that stay (%zu)", staying->count);
    for (struct table table = {.printer = printer}; table_pass(&table);) {
        size_t omitted = staying->count;
        for (size_t i = 0; i < groups.count && (all || i < REASONS_SHOWN); i++) {
            const struct value_list *group = &groups.items[i];
            TABLE_ROW(&table, {table_take(&table, groups_name_nodes(group, all)), STYLE_NAME},
                      {with_rule ? VALUE_TEXT(group->items[0], "rule") : NULL, STYLE_PLAIN},
                      {VALUE_TEXT(group->items[0], "reason"), STYLE_PLAIN});
            omitted -= group->count;
        }
        table_omit(&table, omitted);
    }
    groups_free(&groups);
}

struct pin {
    const char *node;
    const struct value *pod;
};

struct holder {
    LIST_OF(struct pin);
    size_t nodes;
    bool releases_differ;
};

static void add_pin(struct map *holders, struct pin pin) {
    void **place = map_place(holders, value_text_or(value_get(pin.pod, "by"), ""));
    struct holder *holder = *place = *place ? *place : memory_zeroed(1, sizeof *holder);
    const struct pin *last = holder->count > 0 ? &holder->items[holder->count - 1] : NULL;
    holder->nodes += !last || !text_equal(last->node, pin.node);
    holder->releases_differ |= last && value_get(last->pod, "release") != value_get(pin.pod, "release");
    LIST_PUSH(holder, pin);
}

static void free_holder(void *holder) {
    free(((struct holder *)holder)->items);
    free(holder);
}

static void print_holder(struct printer *printer, const char *by, const struct holder *holder, bool all) {
    size_t shown = all || holder->count < PINS_SHOWN ? holder->count : PINS_SHOWN;
    printer_heading(printer, "Pinned by %s (%s on %s)", by, printer_count(holder->count, "pod").text,
                    printer_count(holder->nodes, "node").text);
    for (struct table table = {.printer = printer}; table_pass(&table);) {
        for (const struct pin *pin = holder->items; pin < holder->items + shown; pin++) {
            const char *release = VALUE_TEXT(pin->pod, "release");
            TABLE_ROW(
                &table, {pin->node, STYLE_PLAIN},
                {TABLE_TEXT(&table, "%s/%s", VALUE_TEXT(pin->pod, "namespace"), VALUE_TEXT(pin->pod, "name")),
                 STYLE_NAME},
                {VALUE_TEXT(pin->pod, "reason"), STYLE_PLAIN});
            if (release && holder->releases_differ)
                TABLE_ROW(&table, {"", STYLE_PLAIN}, {"", STYLE_PLAIN},
                          {TABLE_TEXT(&table, "To release it: %s", release), STYLE_NOTICE});
        }
        table_omit(&table, holder->count - shown);
    }
    const char *release = VALUE_TEXT(holder->items[0].pod, "release");
    if (release && !holder->releases_differ)
        printer_line(printer, STYLE_NOTICE, "  To release %s: %s", holder->count == 1 ? "it" : "each",
                     release);
}

void report_staying(struct printer *printer, const struct value_list *staying, bool all) {
    if (staying->count == 0)
        return;
    print_reasons(printer, staying, all);
    struct map holders = {0};
    LIST_EACH (row, staying)
        VALUE_EACH (pod, value_get(*row, "pins"))
            add_pin(&holders, (struct pin){VALUE_TEXT(*row, "node"), pod});
    LIST_EACH (holder, &holders)
        print_holder(printer, holder->key, holder->data, all);
    map_clear(&holders, free_holder);
}

static bool is_number(const struct value *value) {
    return value_type(value) == VALUE_NUMBER;
}

/* With one decimal, unless that is 0. */
static char *amount(double number, const char *unit) {
    double tenths = round(number * 10);
    return text_format("%.*f%s", fmod(tenths, 10) != 0, tenths / 10, unit);
}

static char *money(const struct value *sum) {
    return is_number(sum) ? text_format("%.2f", value_number(sum, 0)) : NULL;
}

static void add_savings(struct table *table, const struct value *row) {
    const struct value *bound = value_get(row, "bound"), *percent = value_get(row, "percent_of_bound");
    const char *monthly = table_take(table, money(value_get(row, "monthly")));
    const char *most = !is_number(bound) ? NULL
                       : monthly         ? TABLE_TEXT(table, "%.2f a month", value_number(bound, 0))
                                         : table_take(table, amount(value_number(bound, 0), " cores"));
    TABLE_ROW(
        table, {VALUE_TEXT(row, "rule"), STYLE_NAME},
        {TABLE_TEXT(table, "%.0f", value_number(value_get(row, "nodes"), 0)), STYLE_GOOD},
        {table_take(table, amount(value_number(value_get(row, "cpu"), 0), "")), STYLE_GOOD},
        {table_take(table, amount(value_number(value_get(row, "memory"), 0) / (1 << 30), "Gi")), STYLE_GOOD},
        {monthly, STYLE_GOOD}, {most, STYLE_PLAIN},
        {table_take(table, is_number(percent) ? amount(value_number(percent, 0), "%") : NULL), STYLE_PLAIN});
}

void report_savings(struct printer *printer, const struct value_list *savings) {
    if (savings->count == 0)
        return;
    bool with_money = false;
    LIST_EACH (row, savings)
        with_money = with_money || is_number(value_get(*row, "monthly"));
    printer_heading(printer, "Free once the plan is done");
    for (struct table table = {.printer = printer}; table_pass(&table);) {
        TABLE_HEADINGS(&table, "RULE", "NODES", "CORES", "MEMORY", with_money ? "A MONTH" : NULL, "BOUND",
                       "OF THE BOUND");
        LIST_EACH (row, savings)
            add_savings(&table, *row);
    }
}
