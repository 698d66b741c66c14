#include "base/json.h"
#include "base/text.h"
#include "base/units.h"
#include "cli/report.h"
#include "cli/table.h"
#include "inspect/comparison.h"
#include "policy/load.h"

enum {
    OLD,
    NEW,
    SIDE_COUNT,
};

enum {
    CHANGES_SHOWN = 50 /* in each direction */
};

struct side {
    const char *name, *file;
    const struct value *policy;
    struct plan plan;
};

static const char *fate_name(const struct fate *fate) {
    if (fate->evicted)
        return "evicted";
    if (fate->observed)
        return "observed";
    return fate->by ? "held" : "unproposed";
}

static void write_fate(FILE *out, const char *side, const struct fate *fate) {
    json_print(out, ", %s: {'fate': %s, 'rule': %s, 'by': %s, 'reason': %s}", side, fate_name(fate),
               fate->rule, fate->by, fate->reason);
}

static void write_errors(FILE *out, const struct side *sides) {
    size_t written = 0;
    for (const struct side *side = sides; side < sides + SIDE_COUNT; side++) {
        for (size_t i = 0; i < side->plan.errors.count; i++) {
            const struct value *row = side->plan.errors.items[i];
            fputs(written++ ? ",\n    " : "\n    ", out);
            json_print(out, "{'policy': %s, 'rule': %v, 'message': %v}", side->name, value_get(row, "rule"),
                       value_get(row, "message"));
        }
    }
    fputs(written ? "\n  ]" : "]", out);
}

static void write_changes(FILE *out, const struct change_list *changes, const struct side *sides,
                          int64_t now) {
    json_print(out, "{\n  'now': %s,\n  'changes': [", timestamp_format(now).text);
    for (size_t i = 0; i < changes->count; i++) {
        const struct change *change = &changes->items[i];
        fputs(i > 0 ? ",\n    " : "\n    ", out);
        json_print(out, "{'namespace': %s, 'name': %s, 'node': %s", change->namespace, change->name,
                   change->node);
        write_fate(out, sides[OLD].name, &change->old);
        write_fate(out, sides[NEW].name, &change->new);
        fputc('}', out);
    }
    json_print(out, changes->count > 0 ? "\n  ],\n  'errors': [" : "],\n  'errors': [");
    write_errors(out, sides);
    fputs("\n}\n", out);
}

static char *describe(const struct fate *fate) {
    if (!fate->rule)
        return text_copy("no rule proposes it");
    return text_format("%s by %s: %s", fate_name(fate), fate->by ? fate->by : fate->rule, fate->reason);
}

static void add_change(struct table *table, const struct change *change) {
    char *pod = text_format("%s/%s", change->namespace, change->name);
    char *old = describe(&change->old), *new = describe(&change->new);
    TABLE_ROW(table, {pod, STYLE_NAME}, {"old", STYLE_FAINT}, {old, STYLE_FAINT});
    TABLE_ROW(table, {"", STYLE_PLAIN}, {"new", STYLE_PLAIN},
              {new, change->new.evicted ? STYLE_NOTICE : STYLE_GOOD});
    free(new);
    free(old);
    free(pod);
}

static size_t count_changes(const struct change_list *changes, bool evicted) {
    size_t count = 0;
    for (size_t i = 0; i < changes->count; i++)
        count += changes->items[i].new.evicted == evicted;
    return count;
}

static void print_direction(struct printer *printer, const struct change_list *changes, bool evicted,
                            bool all) {
    size_t count = count_changes(changes, evicted),
           most = all || count < CHANGES_SHOWN ? count : CHANGES_SHOWN;
    if (count == 0)
        return;
    printer_heading(printer, "%s (%zu)", evicted ? "Newly evicted" : "No longer evicted", count);
    for (struct table table = {.printer = printer}; table_pass(&table);) {
        for (size_t i = 0, shown = 0; shown < most; i++) {
            if (changes->items[i].new.evicted != evicted)
                continue;
            add_change(&table, &changes->items[i]);
            shown++;
        }
    }
    if (count > most)
        printer_line(printer, STYLE_FAINT, "  ... and %zu more; --all lists them", count - most);
}

static void add_totals(struct table *table, const struct side *side) {
    const struct plan *plan = &side->plan;
    size_t waves = plan->evictions.count ? (size_t)plan->evictions.items[plan->evictions.count - 1].wave : 0;
    char *totals =
        text_format("%s in %s, %zu held, %zu observed", printer_count(plan->evictions.count, "eviction").text,
                    printer_count(waves, "wave").text, plan->held.count, plan->observed.count);
    bool dry = value_is_true(value_get(side->policy, "dry_run"));
    TABLE_ROW(table, {side->name, STYLE_PLAIN}, {side->file, STYLE_NAME}, {totals, STYLE_PLAIN},
              {dry ? "dry_run" : NULL, STYLE_NOTICE});
    free(totals);
}

static void print_errors(struct printer *printer, const struct side *side) {
    const struct value_list *errors = &side->plan.errors;
    if (errors->count == 0)
        return;
    printer_heading(printer, "Errors of the %s policy (%zu)", side->name, errors->count);
    for (struct table table = {.printer = printer}; table_pass(&table);)
        for (size_t i = 0; i < errors->count; i++)
            TABLE_ROW(&table, {value_get_text(errors->items[i], "rule"), STYLE_BAD},
                      {value_get_text(errors->items[i], "message"), STYLE_PLAIN});
}

static void print_changes(struct printer *printer, const struct change_list *changes,
                          const struct side *sides, bool all) {
    print_direction(printer, changes, true, all);
    print_direction(printer, changes, false, all);
    print_errors(printer, &sides[OLD]);
    print_errors(printer, &sides[NEW]);
    printer_heading(printer, "Plans");
    for (struct table table = {.printer = printer}; table_pass(&table);) {
        add_totals(&table, &sides[OLD]);
        add_totals(&table, &sides[NEW]);
    }
    printer_section(printer);
    if (changes->count == 0)
        printer_line(printer, STYLE_GOOD, "No pod changes its fate.");
    else
        printer_line(printer, STYLE_PLAIN, "Diff: %zu newly evicted, %zu no longer evicted.",
                     count_changes(changes, true), count_changes(changes, false));
}

static bool plan_both(struct session *session, struct side *sides, struct error *error) {
    for (struct side *side = sides; side < sides + SIDE_COUNT; side++)
        if (!(side->policy = session_read_policy(session, side->file, error)))
            return false;
    const struct value *needs = policy_join_needs(session->pool, value_get(sides[OLD].policy, "needs"),
                                                  value_get(sides[NEW].policy, "needs"), error);
    if (!needs || !session_load_cluster(session, needs, KUBE_CACHED, error))
        return false;
    for (struct side *side = sides; side < sides + SIDE_COUNT; side++) {
        struct plan_input input = {
            .snapshot = session->snapshot, .policy = side->policy, .now = session->now};
        if (!plan_make(&input, &side->plan, error))
            return false;
        report_log_prints(session, &side->plan.prints);
    }
    return true;
}

static bool report(struct session *session, const struct side *sides, struct error *error) {
    struct change_list changes = comparison_changes(&sides[OLD].plan, &sides[NEW].plan);
    if (session_wants_json(session))
        write_changes(session->printer->out, &changes, sides, session->now);
    else
        print_changes(session->printer, &changes, sides, arguments_have(session->arguments, FLAG_ALL));
    free(changes.items);
    for (const struct side *side = sides; side < sides + SIDE_COUNT; side++)
        if (!report_check(&side->plan, error))
            return error_prefix(error, "%s: ", side->file);
    /* The report has said it all, so there is no message. */
    return changes.count == 0 || !arguments_have(session->arguments, FLAG_EXIT_CODE) ||
           error_set(error, ERROR_FAILED, "%s", "");
}

static bool diff(struct session *session, struct error *error) {
    const char **files = session->arguments->operands.items;
    struct side sides[SIDE_COUNT] = {{.name = "old", .file = files[OLD]},
                                     {.name = "new", .file = files[NEW]}};
    bool done = plan_both(session, sides, error) && report(session, sides, error);
    plan_free(&sides[OLD].plan);
    plan_free(&sides[NEW].plan);
    return done;
}

const struct command command_diff = {
    .name = "diff",
    .operands = "OLD NEW",
    .fewest_operands = 2,
    .most_operands = 2,
    .summary = "Show which pods change their fate between two policy files",
    .description =
        "It plans both on one reading of the cluster, for one moment, and lists the pods that only\n"
        "one of them evicts. It never writes to the cluster.",
    .examples = "ebbtide diff policy.yaml proposed.yaml\n"
                "ebbtide diff main/policy.yaml policy.yaml --snapshot cluster.json --exit-code",
    .run = diff,
};
