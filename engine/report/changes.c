/* The pods that only one of two plans evicts, and the nodes that only one cordons or uncordons. */
#include "base/text.h"
#include "report/report.h"
#include "report/table.h"

enum {
    CHANGES_SHOWN = 50 /* in each direction */
};

static char *describe(const struct fate *fate) {
    if (!fate->rule)
        return text_copy("no rule proposes it");
    return text_format("%s by %s: %s", report_fate(fate), fate->by ? fate->by : fate->rule, fate->reason);
}

enum direction {
    NEWLY_EVICTED,
    NO_LONGER_EVICTED,
    OF_A_NODE,
};

static enum direction direction_of(const struct change *change) {
    if (!change->name)
        return OF_A_NODE;
    return change->new.evicted ? NEWLY_EVICTED : NO_LONGER_EVICTED;
}

static void add_change(struct table *table, const struct change *change) {
    const char *name =
        change->name ? TABLE_TEXT(table, "%s/%s", change->namespace, change->name) : change->node;
    TABLE_ROW(table, {name, STYLE_NAME}, {"old", STYLE_FAINT},
              {table_take(table, describe(&change->old)), STYLE_FAINT});
    TABLE_ROW(table, {"", STYLE_PLAIN}, {"new", STYLE_PLAIN},
              {table_take(table, describe(&change->new)),
               change->new.evicted || change->new.cordoned ? STYLE_NOTICE : STYLE_GOOD});
}

static size_t count_changes(const struct change_list *changes, enum direction direction) {
    size_t count = 0;
    LIST_EACH (change, changes)
        count += direction_of(change) == direction;
    return count;
}

static void print_direction(struct printer *printer, const struct change_list *changes,
                            enum direction direction, bool all) {
    static const char *const titles[] = {[NEWLY_EVICTED] = "Newly evicted",
                                         [NO_LONGER_EVICTED] = "No longer evicted",
                                         [OF_A_NODE] = "Cordons that differ"};
    size_t count = count_changes(changes, direction),
           most = all || count < CHANGES_SHOWN ? count : CHANGES_SHOWN;
    if (count == 0)
        return;
    printer_heading(printer, "%s (%zu)", titles[direction], count);
    for (struct table table = {.printer = printer}; table_pass(&table);) {
        for (size_t i = 0, shown = 0; shown < most; i++) {
            if (direction_of(&changes->items[i]) != direction)
                continue;
            add_change(&table, &changes->items[i]);
            shown++;
        }
        table_omit(&table, count - most);
    }
}

static void add_totals(struct table *table, const struct report_side *side) {
    const struct plan *plan = &side->plan;
    size_t waves = plan->evictions.count ? (size_t)plan->evictions.items[plan->evictions.count - 1].wave : 0;
    char *totals =
        text_format("%s in %s, %zu held, %zu observed", printer_count(plan->evictions.count, "eviction").text,
                    printer_count(waves, "wave").text, plan->held.count, plan->observed.count);
    if (plan->cordons.count > 0)
        text_add_item(&totals, "%s", printer_count(plan->cordons.count, "cordon").text);
    if (plan->uncordons.count > 0)
        text_add_item(&totals, "%s", printer_count(plan->uncordons.count, "uncordon").text);
    bool dry = value_is_true(value_get(side->policy, "dry_run"));
    TABLE_ROW(table, {side->name, STYLE_PLAIN}, {side->file, STYLE_NAME},
              {table_take(table, totals), STYLE_PLAIN}, {dry ? "dry_run" : NULL, STYLE_NOTICE});
}

static void print_errors(struct printer *printer, const struct report_side *side) {
    const struct value_list *errors = &side->plan.errors;
    if (errors->count == 0)
        return;
    printer_heading(printer, "Errors of the %s policy (%zu)", side->name, errors->count);
    for (struct table table = {.printer = printer}; table_pass(&table);)
        for (size_t i = 0; i < errors->count; i++)
            TABLE_ROW(&table, {value_get_text(errors->items[i], "rule"), STYLE_BAD},
                      {value_get_text(errors->items[i], "message"), STYLE_PLAIN});
}

void report_changes(struct printer *printer, const struct change_list *changes,
                    const struct report_side *sides, bool all) {
    print_direction(printer, changes, NEWLY_EVICTED, all);
    print_direction(printer, changes, NO_LONGER_EVICTED, all);
    print_direction(printer, changes, OF_A_NODE, all);
    print_errors(printer, &sides[SIDE_OLD]);
    print_errors(printer, &sides[SIDE_NEW]);
    printer_heading(printer, "Plans");
    for (struct table table = {.printer = printer}; table_pass(&table);) {
        add_totals(&table, &sides[SIDE_OLD]);
        add_totals(&table, &sides[SIDE_NEW]);
    }
    printer_section(printer);
    if (changes->count == 0) {
        printer_line(printer, STYLE_GOOD, "No pod changes its fate.");
        return;
    }
    size_t nodes = count_changes(changes, OF_A_NODE);
    printer_text(printer, STYLE_PLAIN, "Diff: %zu newly evicted, %zu no longer evicted",
                 count_changes(changes, NEWLY_EVICTED), count_changes(changes, NO_LONGER_EVICTED));
    if (nodes > 0)
        printer_text(printer, STYLE_PLAIN, ", %s cordoned otherwise", printer_count(nodes, "node").text);
    printer_line(printer, STYLE_PLAIN, ".");
}
