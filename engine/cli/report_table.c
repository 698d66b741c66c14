#include "base/text.h"
#include "cli/report.h"
#include "cli/table.h"

enum {
    SHORT_LIST = 50,      /* a list of up to this many rows is printed whole */
    EVICTIONS_SHOWN = 20, /* of a longer list, for each outcome */
    EXAMPLES_SHOWN = 5,   /* of a longer list, for each guard or failing rule */
};

static const struct outcome {
    const char *name, *total;
    enum style style;
} outcomes[] = {
    {"evicted", "evicted", STYLE_GOOD},     {"dry-run", "would be evicted", STYLE_GOOD},
    {"migrating", "migrating", STYLE_GOOD}, {"refused", "refused", STYLE_NOTICE},
    {"gone", "already gone", STYLE_FAINT},  {"replaced", "already replaced", STYLE_FAINT},
    {"failed", "failed", STYLE_BAD},        {"not-tried", "not tried", STYLE_NOTICE},
};

struct number {
    char text[24];
};

static struct number number_of(size_t count) {
    struct number number;
    snprintf(number.text, sizeof number.text, "%zu", count);
    return number;
}

static size_t wave_of(const struct value *row) {
    return (size_t)value_number(value_get(row, "wave"), 0);
}

static char *pod_of(const struct value *row) {
    return text_format("%s/%s", value_get_text(row, "namespace"), value_get_text(row, "name"));
}

/* A tally is a map from a text to the number of rows that had it. */
static size_t tally_add(struct map *tally, const char *text) {
    void **place = map_place(tally, text);
    if (!*place)
        *place = memory_zeroed(1, sizeof(size_t));
    return ++*(size_t *)*place;
}

static size_t tally_get(const struct map *tally, const char *text) {
    const size_t *count = map_get(tally, text);
    return count ? *count : 0;
}

static void tally_rows(struct map *tally, const struct value_list *rows, const char *key) {
    for (size_t i = 0; i < rows->count; i++)
        tally_add(tally, value_get_text(rows->items[i], key));
}

static size_t allowance(const struct value_list *rows, bool all, size_t when_long) {
    return all || rows->count <= SHORT_LIST ? rows->count : when_long;
}

static void note_omitted(const struct table *table, size_t omitted) {
    if (omitted > 0 && table->stage == TABLE_PRINTING)
        printer_line(table->printer, STYLE_FAINT, "  ... and %zu more; --all lists them", omitted);
}

/* Keeps the rows' order but shows only `most` for each text under `key`, so that a rare one is never
 * lost among the common. */
static void add_sample(struct table *table, const struct value_list *rows, const char *key, size_t most,
                       void (*add_row)(struct table *, const struct value *)) {
    struct map seen = {0};
    size_t omitted = 0;
    for (size_t i = 0; i < rows->count; i++) {
        if (tally_add(&seen, value_get_text(rows->items[i], key)) <= most)
            add_row(table, rows->items[i]);
        else
            omitted++;
    }
    note_omitted(table, omitted);
    map_clear(&seen, free);
}

static enum style outcome_style(const char *name) {
    for (size_t i = 0; i < COUNT_OF(outcomes); i++)
        if (text_equal(outcomes[i].name, name))
            return outcomes[i].style;
    return STYLE_PLAIN;
}

static void add_eviction(struct table *table, const struct value *row) {
    const char *outcome = VALUE_TEXT(row, "outcome"), *detail = value_get_text(row, "detail");
    char *pod = pod_of(row);
    char *reason = text_format("%s%s%s", value_get_text(row, "reason"), *detail ? "; " : "", detail);
    const char *destination = VALUE_TEXT(row, "destination");
    char *steered = value_is_true(value_get(row, "steered"))
                        ? text_format("%s (steered)", value_get_text(row, "destination"))
                        : NULL;
    TABLE_ROW(table, {number_of(wave_of(row)).text, STYLE_PLAIN}, {pod, STYLE_NAME},
              {value_get_text(row, "node"), STYLE_PLAIN}, {steered ? steered : destination, STYLE_PLAIN},
              {VALUE_TEXT(row, "landed"), STYLE_PLAIN}, {outcome, outcome_style(outcome)},
              {value_get_text(row, "rule"), STYLE_PLAIN}, {reason, STYLE_PLAIN});
    free(steered);
    free(reason);
    free(pod);
}

/* NULL, which leaves the column out, unless some row has the key. */
static const char *heading_for(const struct value_list *rows, const char *key, const char *heading) {
    for (size_t i = 0; i < rows->count; i++)
        if (value_get(rows->items[i], key))
            return heading;
    return NULL;
}

static void print_evictions(struct printer *printer, const char *title, const struct value_list *rows,
                            bool all) {
    if (rows->count == 0)
        return;
    bool tried = value_get(rows->items[0], "outcome") != NULL;
    printer_heading(printer, "%s (%zu)", title, rows->count);
    for (struct table table = {.printer = printer}; table_pass(&table);) {
        TABLE_HEADINGS(&table, "WAVE", "POD", "NODE", heading_for(rows, "destination", "TO"),
                       heading_for(rows, "landed", "LANDED"), tried ? "OUTCOME" : NULL, "RULE", "REASON");
        add_sample(&table, rows, tried ? "outcome" : "rule", allowance(rows, all, EVICTIONS_SHOWN),
                   add_eviction);
    }
}

static void add_holds(struct table *table, const struct value_list *rows, const char *by, size_t count,
                      size_t most) {
    if (table->stage == TABLE_PRINTING)
        printer_heading(table->printer, "Held by %s (%zu)", by, count);
    TABLE_HEADINGS(table, "POD", "PROPOSED BY", "REASON");
    size_t shown = 0;
    for (size_t i = 0; i < rows->count && shown < most; i++) {
        const struct value *row = rows->items[i];
        if (!text_equal(value_get_text(row, "by"), by))
            continue;
        char *pod = pod_of(row);
        TABLE_ROW(table, {pod, STYLE_NAME}, {value_get_text(row, "rule"), STYLE_PLAIN},
                  {value_get_text(row, "reason"), STYLE_PLAIN});
        free(pod);
        shown++;
    }
    note_omitted(table, count - shown);
}

static void print_holds(struct printer *printer, const struct value_list *rows, bool all) {
    struct map holders = {0};
    tally_rows(&holders, rows, "by");
    for (struct table table = {.printer = printer}; table_pass(&table);)
        for (size_t i = 0; i < holders.count; i++)
            add_holds(&table, rows, holders.items[i].key, tally_get(&holders, holders.items[i].key),
                      allowance(rows, all, EXAMPLES_SHOWN));
    map_clear(&holders, free);
}

static void print_idle(struct printer *printer, const struct value_list *rows, bool all) {
    if (rows->count == 0)
        return;
    size_t shown = allowance(rows, all, EVICTIONS_SHOWN);
    printer_heading(printer, "Entries that propose nothing (%zu)", rows->count);
    for (struct table table = {.printer = printer}; table_pass(&table);) {
        for (size_t i = 0; i < shown; i++)
            TABLE_ROW(&table, {value_get_text(rows->items[i], "rule"), STYLE_NAME},
                      {value_get_text(rows->items[i], "reason"), STYLE_PLAIN});
        note_omitted(&table, rows->count - shown);
    }
}

static void add_error(struct table *table, const struct value *row) {
    TABLE_ROW(table, {value_get_text(row, "rule"), STYLE_BAD}, {value_get_text(row, "message"), STYLE_PLAIN},
              {value_get_text(row, "pod"), STYLE_FAINT});
}

void report_table_errors(struct printer *printer, const struct plan *plan, bool all) {
    if (plan->errors.count == 0)
        return;
    printer_heading(printer, "Errors (%zu)", plan->errors.count);
    for (struct table table = {.printer = printer}; table_pass(&table);)
        add_sample(&table, &plan->errors, "rule", allowance(&plan->errors, all, EXAMPLES_SHOWN), add_error);
}

static void print_rule_summary(struct printer *printer, const struct plan *plan) {
    struct map rules = {0};
    tally_rows(&rules, &plan->evictions, "rule");
    tally_rows(&rules, &plan->held, "rule");
    tally_rows(&rules, &plan->observed, "rule");
    printer_heading(printer, "By rule");
    for (struct table table = {.printer = printer}; table_pass(&table);) {
        TABLE_HEADINGS(&table, "RULE", "EVICTIONS", "HELD", "OBSERVED");
        for (size_t i = 0; i < rules.count; i++) {
            const char *rule = rules.items[i].key;
            TABLE_ROW(&table, {rule, STYLE_NAME},
                      {number_of(report_count(&plan->evictions, "rule", rule)).text, STYLE_PLAIN},
                      {number_of(report_count(&plan->held, "rule", rule)).text, STYLE_PLAIN},
                      {number_of(report_count(&plan->observed, "rule", rule)).text, STYLE_PLAIN});
        }
    }
    map_clear(&rules, free);
}

static void print_guard_summary(struct printer *printer, const struct value_list *held) {
    if (held->count == 0)
        return;
    struct map holders = {0};
    tally_rows(&holders, held, "by");
    printer_heading(printer, "By what holds them");
    for (struct table table = {.printer = printer}; table_pass(&table);) {
        TABLE_HEADINGS(&table, "HELD BY", "PODS");
        for (size_t i = 0; i < holders.count; i++)
            TABLE_ROW(&table, {holders.items[i].key, STYLE_NAME},
                      {number_of(tally_get(&holders, holders.items[i].key)).text, STYLE_PLAIN});
    }
    map_clear(&holders, free);
}

static void print_outcome_totals(struct printer *printer, const struct value_list *evictions) {
    const char *separator = "";
    for (const struct outcome *outcome = outcomes; outcome < outcomes + COUNT_OF(outcomes); outcome++) {
        size_t count = report_count(evictions, "outcome", outcome->name);
        if (count == 0)
            continue;
        printer_text(printer, STYLE_PLAIN, "%s", separator);
        printer_text(printer, outcome->style, "%zu %s", count, outcome->total);
        separator = ", ";
    }
}

static void print_total(struct printer *printer, const struct plan *plan, enum report_kind kind) {
    static const char *const titles[] = {
        [REPORT_PLAN] = "Plan", [REPORT_RUN] = "Run", [REPORT_DRY_RUN] = "Dry run"};
    const struct value_list *evictions = &plan->evictions;
    printer_section(printer);
    printer_text(printer, STYLE_HEADING, "%s: ", titles[kind]);
    if (evictions->count == 0)
        printer_text(printer, STYLE_PLAIN, "no evictions");
    else if (kind == REPORT_PLAN)
        printer_text(printer, STYLE_PLAIN, "%s in %s", printer_count(evictions->count, "eviction").text,
                     printer_count(wave_of(evictions->items[evictions->count - 1]), "wave").text);
    else
        print_outcome_totals(printer, evictions);
    printer_text(printer, STYLE_PLAIN, ", %zu held", plan->held.count);
    if (plan->observed.count > 0)
        printer_text(printer, STYLE_PLAIN, ", %zu observed", plan->observed.count);
    if (plan->errors.count > 0)
        printer_text(printer, STYLE_BAD, ", %s", printer_count(plan->errors.count, "error").text);
    printer_line(printer, STYLE_PLAIN, ".");
}

void report_table(struct printer *printer, const struct plan *plan, enum report_kind kind, bool all) {
    print_evictions(printer, "Evictions", &plan->evictions, all);
    print_holds(printer, &plan->held, all);
    print_evictions(printer, "Observed, never evicted", &plan->observed, all);
    print_idle(printer, &plan->idle, all);
    if (plan->evictions.count > SHORT_LIST || plan->held.count > SHORT_LIST ||
        plan->observed.count > SHORT_LIST) {
        print_rule_summary(printer, plan);
        print_guard_summary(printer, &plan->held);
    }
    /* A run plans many times, so no one plan has its before and after. */
    if (kind == REPORT_PLAN)
        report_nodes(printer, &plan->nodes, all);
    report_table_errors(printer, plan, all);
    print_total(printer, plan, kind);
}
