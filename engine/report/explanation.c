/* Every entry's verdict on one pod, and what comes of them. */
#include "base/text.h"
#include "report/report.h"
#include "report/table.h"

static const struct {
    const char *verdict;
    enum style style;
} verdict_styles[] = {
    {"proposes", STYLE_NOTICE}, {"keeps", STYLE_GOOD}, {"waived", STYLE_NOTICE}, {"failed", STYLE_BAD}};

static enum style verdict_style(const char *verdict) {
    for (size_t i = 0; i < COUNT_OF(verdict_styles); i++)
        if (text_equal(verdict_styles[i].verdict, verdict))
            return verdict_styles[i].style;
    return STYLE_FAINT;
}

static void print_verdicts(struct printer *printer, const struct value_list *verdicts) {
    for (struct table table = {.printer = printer}; verdicts->count > 0 && table_pass(&table);) {
        TABLE_HEADINGS(&table, "RULE", "KIND", "VERDICT", "REASON");
        for (size_t i = 0; i < verdicts->count; i++) {
            const struct value *row = verdicts->items[i];
            const char *verdict = value_get_text(row, "verdict");
            TABLE_ROW(&table, {value_get_text(row, "rule"), STYLE_NAME},
                      {value_get_text(row, "kind"), STYLE_PLAIN}, {verdict, verdict_style(verdict)},
                      {value_get_text(row, "reason"), STYLE_PLAIN});
        }
    }
}

/* A rule gives no reason for its silence, so this shows what each was looking for. */
static void print_silent_rules(struct printer *printer, const struct value_list *verdicts,
                               const struct value *policy) {
    struct value_list silent = {0};
    for (size_t i = 0; i < verdicts->count; i++) {
        const struct value *row = verdicts->items[i];
        if (value_is_text(value_get(row, "verdict"), "no-opinion") &&
            !value_is_text(value_get(row, "kind"), "protect"))
            LIST_PUSH(&silent, value_find(value_get(policy, "entries"), "name", value_get_text(row, "rule")));
    }
    if (silent.count > 0)
        printer_heading(printer, "Rules that pass it over");
    for (struct table table = {.printer = printer}; table_pass(&table);) {
        for (size_t i = 0; i < silent.count; i++) {
            const struct value *entry = silent.items[i];
            TABLE_ROW(&table, {value_get_text(entry, "name"), STYLE_NAME},
                      {value_get_text(entry, "summary"), STYLE_PLAIN});
            if (value_get(entry, "with_text"))
                TABLE_ROW(&table, {"", STYLE_PLAIN}, {value_get_text(entry, "with_text"), STYLE_PLAIN});
        }
    }
    free(silent.items);
}

static void print_prints(struct printer *printer, const struct value_list *prints) {
    if (prints->count == 0)
        return;
    printer_heading(printer, "Printed by rules");
    for (struct table table = {.printer = printer}; table_pass(&table);)
        for (size_t i = 0; i < prints->count; i++)
            TABLE_ROW(&table, {value_get_text(prints->items[i], "rule"), STYLE_NAME},
                      {value_get_text(prints->items[i], "text"), STYLE_PLAIN});
}

static void print_fate(struct printer *printer, const struct plan *plan) {
    printer_section(printer);
    for (size_t i = 0; i < plan->observed.count; i++)
        printer_line(printer, STYLE_PLAIN, "Observed by %s, which never evicts: %s",
                     plan->observed.items[i].rule, plan->observed.items[i].reason);
    for (size_t i = 0; i < plan->held.count; i++) {
        const struct hold *hold = &plan->held.items[i];
        printer_line(printer, STYLE_GOOD, "Proposed by %s, but held by %s: %s", hold->rule, hold->by,
                     hold->reason);
    }
    if (plan->evictions.count > 0) {
        const struct move *move = plan->evictions.items;
        printer_line(printer, STYLE_NOTICE, "It would be evicted in wave %d by %s: %s", move->wave,
                     move->rule, move->reason);
        if (move->method == METHOD_SURGE)
            printer_line(printer, STYLE_NOTICE, "It would surge: its replacement is started first.");
        if (move->cannot_surge)
            printer_line(printer, STYLE_NOTICE, "It cannot surge: %s", move->cannot_surge);
        if (move->destination)
            printer_line(printer, STYLE_NOTICE, "Its replacement %s %s.",
                         move->steered ? "would be steered to" : "is expected on", move->destination);
    } else {
        bool proposed =
            plan->held.count + plan->observed.count + report_count(&plan->verdicts, "verdict", "proposes");
        printer_line(printer, STYLE_GOOD, "It stays%s.", proposed ? "" : ": no rule proposes it");
    }
}

void report_explanation(struct printer *printer, const struct plan *plan, const struct value *policy,
                        const struct value *pod, bool all) {
    const char *node = value_get_text(value_get(pod, "spec"), "nodeName");
    printer_heading(printer, "%s/%s on %s", VALUE_TEXT(pod, "metadata", "namespace"),
                    VALUE_TEXT(pod, "metadata", "name"), *node ? node : "no node");
    print_verdicts(printer, &plan->verdicts);
    if (report_count(&plan->verdicts, "verdict", "proposes") == 0)
        print_silent_rules(printer, &plan->verdicts, policy);
    print_prints(printer, &plan->prints);
    report_places(printer, &plan->places, node, all);
    report_table_errors(printer, plan, all);
    print_fate(printer, plan);
}
