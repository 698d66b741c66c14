#include "base/text.h"
#include "report/report.h"
#include "report/table.h"

enum {
    SHORT_LIST = 50,      /* a list of up to this many rows is printed whole */
    EVICTIONS_SHOWN = 20, /* of a longer list, for each outcome */
    EXAMPLES_SHOWN = 5,   /* of a longer list, for each guard or failing rule */
};

static const struct {
    const char *total;
    enum style style;
} outcomes[OUTCOME_COUNT] = {
    [OUTCOME_EVICTED] = {"evicted", STYLE_GOOD},     [OUTCOME_DRY_RUN] = {"would be evicted", STYLE_GOOD},
    [OUTCOME_MIGRATING] = {"migrating", STYLE_GOOD}, [OUTCOME_REFUSED] = {"refused", STYLE_NOTICE},
    [OUTCOME_GONE] = {"already gone", STYLE_FAINT},  [OUTCOME_REPLACED] = {"already replaced", STYLE_FAINT},
    [OUTCOME_FAILED] = {"failed", STYLE_BAD},        [OUTCOME_NOT_TRIED] = {"not tried", STYLE_NOTICE},
    [OUTCOME_UNDONE] = {"undone", STYLE_BAD},
};

static size_t count_in(const struct map *tally, const char *text) {
    const int64_t *count = map_get(tally, text);
    return count ? (size_t)*count : 0;
}

static size_t allowance(size_t rows, bool all, size_t when_long) {
    return all || rows <= SHORT_LIST ? rows : when_long;
}

static void add_eviction(struct table *table, const struct move *move, bool with_method) {
    const char *method = move->method == METHOD_SURGE ? "surge" : "evict";
    const char *pod = TABLE_TEXT(table, "%s/%s", move->namespace, move->name);
    const char *reason =
        TABLE_TEXT(table, "%s%s%s", move->reason, move->detail ? "; " : "", move->detail ? move->detail : "");
    const char *steered =
        table_take(table, move->steered ? text_format("%s (steered)", move->destination) : NULL);
    TABLE_ROW(table, {TABLE_TEXT(table, "%d", move->wave), STYLE_PLAIN}, {pod, STYLE_NAME},
              {move->node, STYLE_PLAIN}, {steered ? steered : move->destination, STYLE_PLAIN},
              {with_method ? method : NULL, STYLE_PLAIN}, {move->landed, STYLE_PLAIN},
              {move_outcome_names[move->outcome], outcomes[move->outcome].style}, {move->rule, STYLE_PLAIN},
              {reason, STYLE_PLAIN});
}

static void print_evictions(struct printer *printer, const char *title, const struct move_list *moves,
                            bool all) {
    if (moves->count == 0)
        return;
    const struct move *end = moves->items + moves->count;
    bool tried = moves->items[0].outcome, aimed = false, landed = false, with_method = false;
    for (const struct move *move = moves->items; move < end; move++) {
        aimed = aimed || move->destination;
        with_method = with_method || move->method == METHOD_SURGE || move->cannot_surge;
        landed = landed || move->landed;
    }
    printer_heading(printer, "%s (%zu)", title, moves->count);
    for (struct table table = {.printer = printer}; table_pass(&table);) {
        struct table_sample sample = {.most = allowance(moves->count, all, EVICTIONS_SHOWN)};
        TABLE_HEADINGS(&table, "WAVE", "POD", "NODE", aimed ? "TO" : NULL, with_method ? "METHOD" : NULL,
                       landed ? "LANDED" : NULL, tried ? "OUTCOME" : NULL, "RULE", "REASON");
        for (const struct move *move = moves->items; move < end; move++)
            if (table_sample_takes(&sample, tried ? move_outcome_names[move->outcome] : move->rule))
                add_eviction(&table, move, with_method);
        table_sample_end(&sample, &table);
    }
}

static void add_holds(struct table *table, const struct hold_list *held, const char *by, size_t count,
                      size_t most) {
    if (table->stage == TABLE_PRINTING)
        printer_heading(table->printer, "Held by %s (%zu)", by, count);
    TABLE_HEADINGS(table, "POD", "PROPOSED BY", "REASON");
    size_t shown = 0;
    for (const struct hold *hold = held->items; hold < held->items + held->count && shown < most; hold++) {
        if (!text_equal(hold->by, by))
            continue;
        TABLE_ROW(table, {TABLE_TEXT(table, "%s/%s", hold->namespace, hold->name), STYLE_NAME},
                  {hold->rule, STYLE_PLAIN}, {hold->reason, STYLE_PLAIN});
        shown++;
    }
    table_omit(table, count - shown);
}

static struct map count_holders(const struct hold_list *held) {
    struct map holders = {0};
    for (size_t i = 0; i < held->count; i++)
        ++*map_counter(&holders, held->items[i].by);
    return holders;
}

static void print_holds(struct printer *printer, const struct hold_list *held, bool all) {
    struct map holders = count_holders(held);
    for (struct table table = {.printer = printer}; table_pass(&table);)
        for (size_t i = 0; i < holders.count; i++)
            add_holds(&table, held, holders.items[i].key, count_in(&holders, holders.items[i].key),
                      allowance(held->count, all, EXAMPLES_SHOWN));
    map_clear(&holders, free);
}

static void print_idle(struct printer *printer, const struct value_list *rows, bool all) {
    if (rows->count == 0)
        return;
    size_t shown = allowance(rows->count, all, EVICTIONS_SHOWN);
    printer_heading(printer, "Entries that propose nothing (%zu)", rows->count);
    for (struct table table = {.printer = printer}; table_pass(&table);) {
        for (size_t i = 0; i < shown; i++)
            TABLE_ROW(&table, {value_get_text(rows->items[i], "rule"), STYLE_NAME},
                      {value_get_text(rows->items[i], "reason"), STYLE_PLAIN});
        table_omit(&table, rows->count - shown);
    }
}

void report_table_errors(struct printer *printer, const struct plan *plan, bool all) {
    if (plan->errors.count == 0)
        return;
    printer_heading(printer, "Errors (%zu)", plan->errors.count);
    for (struct table table = {.printer = printer}; table_pass(&table);) {
        struct table_sample sample = {.most = allowance(plan->errors.count, all, EXAMPLES_SHOWN)};
        for (size_t i = 0; i < plan->errors.count; i++) {
            const struct value *row = plan->errors.items[i];
            if (table_sample_takes(&sample, value_get_text(row, "rule")))
                TABLE_ROW(&table, {value_get_text(row, "rule"), STYLE_BAD},
                          {value_get_text(row, "message"), STYLE_PLAIN},
                          {value_get_text(row, "pod"), STYLE_FAINT});
        }
        table_sample_end(&sample, &table);
    }
}

struct rule_counts {
    size_t evictions, held, observed;
};

static struct rule_counts *counts_of(struct map *rules, const char *rule) {
    void **place = map_place(rules, rule);
    return *place = *place ? *place : memory_zeroed(1, sizeof(struct rule_counts));
}

static void print_rule_summary(struct printer *printer, const struct plan *plan) {
    struct map rules = {0};
    for (size_t i = 0; i < plan->evictions.count; i++)
        counts_of(&rules, plan->evictions.items[i].rule)->evictions++;
    for (size_t i = 0; i < plan->held.count; i++)
        counts_of(&rules, plan->held.items[i].rule)->held++;
    for (size_t i = 0; i < plan->observed.count; i++)
        counts_of(&rules, plan->observed.items[i].rule)->observed++;
    printer_heading(printer, "By rule");
    for (struct table table = {.printer = printer}; table_pass(&table);) {
        TABLE_HEADINGS(&table, "RULE", "EVICTIONS", "HELD", "OBSERVED");
        for (size_t i = 0; i < rules.count; i++) {
            const struct rule_counts *counts = rules.items[i].data;
            TABLE_ROW(&table, {rules.items[i].key, STYLE_NAME},
                      {TABLE_TEXT(&table, "%zu", counts->evictions), STYLE_PLAIN},
                      {TABLE_TEXT(&table, "%zu", counts->held), STYLE_PLAIN},
                      {TABLE_TEXT(&table, "%zu", counts->observed), STYLE_PLAIN});
        }
    }
    map_clear(&rules, free);
}

static void print_guard_summary(struct printer *printer, const struct hold_list *held) {
    if (held->count == 0)
        return;
    struct map holders = count_holders(held);
    printer_heading(printer, "By what holds them");
    for (struct table table = {.printer = printer}; table_pass(&table);) {
        TABLE_HEADINGS(&table, "HELD BY", "PODS");
        for (size_t i = 0; i < holders.count; i++)
            TABLE_ROW(&table, {holders.items[i].key, STYLE_NAME},
                      {TABLE_TEXT(&table, "%zu", count_in(&holders, holders.items[i].key)), STYLE_PLAIN});
    }
    map_clear(&holders, free);
}

static void print_outcome_totals(struct printer *printer, const struct move_list *evictions) {
    size_t counts[OUTCOME_COUNT] = {0};
    for (size_t i = 0; i < evictions->count; i++)
        counts[evictions->items[i].outcome]++;
    const char *separator = "";
    for (size_t i = 0; i < OUTCOME_COUNT; i++) {
        if (counts[i] == 0)
            continue;
        printer_text(printer, STYLE_PLAIN, "%s", separator);
        printer_text(printer, outcomes[i].style, "%zu %s", counts[i], outcomes[i].total);
        separator = ", ";
    }
}

static void print_total(struct printer *printer, const struct plan *plan, enum report_kind kind) {
    static const char *const titles[] = {
        [REPORT_PLAN] = "Plan", [REPORT_RUN] = "Run", [REPORT_DRY_RUN] = "Dry run"};
    const struct move_list *evictions = &plan->evictions;
    printer_section(printer);
    printer_text(printer, STYLE_HEADING, "%s: ", titles[kind]);
    if (evictions->count == 0)
        printer_text(printer, STYLE_PLAIN, "no evictions");
    else if (kind == REPORT_PLAN)
        printer_text(printer, STYLE_PLAIN, "%s in %s", printer_count(evictions->count, "eviction").text,
                     printer_count((size_t)evictions->items[evictions->count - 1].wave, "wave").text);
    else
        print_outcome_totals(printer, evictions);
    printer_text(printer, STYLE_PLAIN, ", %zu held", plan->held.count);
    report_cordon_totals(printer, plan);
    if (plan->observed.count > 0)
        printer_text(printer, STYLE_PLAIN, ", %zu observed", plan->observed.count);
    if (plan->errors.count > 0)
        printer_text(printer, STYLE_BAD, ", %s", printer_count(plan->errors.count, "error").text);
    printer_line(printer, STYLE_PLAIN, ".");
}

void report_table(struct printer *printer, const struct plan *plan, enum report_kind kind, bool all) {
    report_cordons(printer, plan, all);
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
    report_staying(printer, &plan->staying, all);
    report_savings(printer, &plan->savings);
    report_table_errors(printer, plan, all);
    print_total(printer, plan, kind);
}
