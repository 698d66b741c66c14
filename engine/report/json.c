#include "base/json.h"
#include "base/units.h"
#include "report/report.h"

/* The public keys of a row, in order. Whatever else a row holds is the planner's own. */
struct shape {
    const char *always[14], *if_present[8];
};

static const struct shape idle_shape = {.always = {"rule", "matched", "reason"}};
static const struct shape error_shape = {.always = {"rule", "message"}, .if_present = {"pod"}};
static const struct shape verdict_shape = {.always = {"rule", "kind", "verdict", "reason"}};
static const struct shape place_shape = {.always = {"node", "verdict"},
                                         .if_present = {"plugin", "reason", "score", "scores"}};
static const struct shape print_shape = {.always = {"rule", "text"}};
static const struct shape cordon_shape = {.always = {"node", "rule", "reason"},
                                          .if_present = {"outcome", "detail"}};
static const struct shape savings_shape = {
    .always = {"rule", "nodes", "cpu", "memory", "monthly", "bound", "percent_of_bound"}};
static const struct shape staying_shape = {.always = {"node", "rule", "reason", "pins"}};
static const struct shape node_shape = {.always = {"name", "zone", "allocatable", "before", "after"}};
static const struct shape history_shape = {.always = {"time", "namespace", "name", "node", "workload", "rule",
                                                      "reason", "method", "outcome", "replacement", "landed",
                                                      "ready_after", "failure"}};
static const struct shape match_shape = {.always = {"namespace", "name", "node", "workload", "value"}};
static const struct shape failure_shape = {.always = {"message", "count", "pod"}};

/* A list has a line for each row. These take the number of rows that are written already. */
static void begin_row(FILE *out, size_t written) {
    fputs(written > 0 ? ",\n    " : "\n    ", out);
}

static void end_list(FILE *out, size_t written) {
    fputs(written > 0 ? "\n  ]" : "]", out);
}

static void write_row(FILE *out, const struct value *row, const struct shape *shape) {
    for (const char *const *key = shape->always; *key; key++)
        json_print(out, key == shape->always ? "{%s: %v" : ", %s: %v", *key, value_get(row, *key));
    for (const char *const *key = shape->if_present; *key; key++)
        if (value_get(row, *key))
            json_print(out, ", %s: %v", *key, value_get(row, *key));
    fputc('}', out);
}

static void write_list(FILE *out, const char *name, const struct value_list *rows,
                       const struct shape *shape) {
    json_print(out, ",\n  %s: [", name);
    for (size_t i = 0; i < rows->count; i++) {
        begin_row(out, i);
        write_row(out, rows->items[i], shape);
    }
    end_list(out, rows->count);
}

static void write_records(FILE *out, const char *name, const struct record_field *fields, const void *items,
                          size_t count, size_t size) {
    json_print(out, ",\n  %s: [", name);
    for (size_t i = 0; i < count; i++) {
        begin_row(out, i);
        record_write(out, fields, (const char *)items + i * size, SHOWN_IN_REPORTS);
    }
    end_list(out, count);
}

static void write_plan(FILE *out, const struct plan *plan, int64_t now) {
    json_print(out, "{\n  'now': %s", timestamp_format(now).text);
    write_records(out, "evictions", move_fields, plan->evictions.items, plan->evictions.count,
                  sizeof(struct move));
    write_records(out, "held", hold_fields, plan->held.items, plan->held.count, sizeof(struct hold));
    write_records(out, "observed", move_fields, plan->observed.items, plan->observed.count,
                  sizeof(struct move));
    write_list(out, "errors", &plan->errors, &error_shape);
    if (plan->idle.count > 0)
        write_list(out, "idle", &plan->idle, &idle_shape);
}

void report_json(FILE *out, const struct plan *plan, int64_t now) {
    write_plan(out, plan, now);
    write_list(out, "cordons", &plan->cordons, &cordon_shape);
    write_list(out, "uncordons", &plan->uncordons, &cordon_shape);
    write_list(out, "savings", &plan->savings, &savings_shape);
    write_list(out, "staying", &plan->staying, &staying_shape);
    write_list(out, "nodes", &plan->nodes, &node_shape);
    fputs("\n}\n", out);
}

const struct value *report_plan_value(struct value_pool *pool, const struct plan *plan, int64_t now) {
    const struct value *report = plan_to_value(pool, plan);
    report = value_amend(pool, report, "prints", NULL);
    return value_amend(pool, report, "now", value_new_string(pool, timestamp_format(now).text));
}

void report_json_explanation(FILE *out, const struct plan *plan, int64_t now, const struct value *pod,
                             bool gone, const struct value_list *history) {
    write_plan(out, plan, now);
    json_print(out, ",\n  'pod': {'namespace': %v, 'name': %v, 'node': %v}",
               VALUE_PATH(pod, "metadata", "namespace"), VALUE_PATH(pod, "metadata", "name"),
               VALUE_PATH(pod, "spec", "nodeName"));
    if (gone)
        json_print(out, ",\n  'gone': true");
    if (history->count > 0)
        write_list(out, "history", history, &history_shape);
    write_list(out, "verdicts", &plan->verdicts, &verdict_shape);
    write_list(out, "places", &plan->places, &place_shape);
    write_list(out, "prints", &plan->prints, &print_shape);
    fputs("\n}\n", out);
}

void report_json_query(FILE *out, const struct query_result *result, int64_t now) {
    json_print(out, "{\n  'now': %s,\n  'pods': %z,\n  'skipped': %z", timestamp_format(now).text,
               result->pods, result->skipped);
    write_list(out, "matches", &result->matches, &match_shape);
    write_list(out, "errors", &result->errors, &failure_shape);
    fputs("\n}\n", out);
}

static void write_fate(FILE *out, const char *side, const struct fate *fate) {
    json_print(out, ", %s: {'fate': %s, 'rule': %s, 'by': %s, 'reason': %s}", side, report_fate(fate),
               fate->rule, fate->by, fate->reason);
}

static void write_errors(FILE *out, const struct report_side *sides) {
    size_t written = 0;
    json_print(out, ",\n  'errors': [");
    for (const struct report_side *side = sides; side < sides + SIDE_COUNT; side++) {
        for (size_t i = 0; i < side->plan.errors.count; i++) {
            const struct value *row = side->plan.errors.items[i];
            begin_row(out, written++);
            json_print(out, "{'policy': %s, 'rule': %v, 'message': %v}", side->name, value_get(row, "rule"),
                       value_get(row, "message"));
        }
    }
    end_list(out, written);
}

static void write_change(FILE *out, const struct change *change, const struct report_side *sides) {
    if (change->name) {
        json_print(out, "{'namespace': %s, 'name': %s, 'node': %s", change->namespace, change->name,
                   change->node);
        json_print(out,
                   change->workload.kind ? ", 'workload': {'kind': %s, 'name': %s}" : ", 'workload': null",
                   change->workload.kind, change->workload.name);
    } else {
        json_print(out, "{'node': %s", change->node);
    }
    write_fate(out, sides[SIDE_OLD].name, &change->old);
    write_fate(out, sides[SIDE_NEW].name, &change->new);
    fputc('}', out);
}

static void write_changes(FILE *out, const struct change_list *changes, const struct report_side *sides,
                          bool of_pods) {
    size_t written = 0;
    json_print(out, ",\n  %s: [", of_pods ? "changes" : "cordons");
    LIST_EACH (change, changes) {
        if ((change->name != NULL) != of_pods)
            continue;
        begin_row(out, written++);
        write_change(out, change, sides);
    }
    end_list(out, written);
}

void report_json_changes(FILE *out, const struct change_list *changes, const struct report_side *sides,
                         int64_t now) {
    json_print(out, "{\n  'now': %s", timestamp_format(now).text);
    write_changes(out, changes, sides, true);
    write_changes(out, changes, sides, false);
    write_errors(out, sides);
    fputs("\n}\n", out);
}

void report_json_entries(FILE *out, const struct value *policy) {
    const struct value *entries = value_get(policy, "entries");
    json_print(out, "{\n  'dry_run': %b,\n  'entries': [", value_is_true(value_get(policy, "dry_run")));
    for (size_t i = 0; i < value_count(entries); i++) {
        const struct value *entry = value_at(entries, i);
        begin_row(out, i);
        json_print(out, "{'name': %v, 'kind': %v, 'use': %v, 'observe': %b}", value_get(entry, "name"),
                   value_get(entry, "kind"), value_get(entry, "use"),
                   value_is_true(value_get(entry, "observe")));
    }
    fputs("\n  ]\n}\n", out);
}
