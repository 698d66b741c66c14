#include "report/history.h"

#include "base/json.h"
#include "base/units.h"
#include "report/table.h"

#include <math.h>
#include <string.h>

enum {
    MOST_ROWS = 40
};

struct tally {
    const char *rule;
    size_t evictions, failures;
    LIST_OF(double); /* the times to Ready that are known */
};

const struct value *report_history_row(struct value_pool *pool, const struct history_row *row) {
    return value_amend(pool, record_value(pool, history_row_fields, row, 0), "ready_after",
                       row->ready_at ? value_new_number(pool, row->ready_at - row->time)
                                     : value_new_null(pool));
}

static int compare_numbers(const void *left, const void *right) {
    return (*(const double *)left > *(const double *)right) -
           (*(const double *)left < *(const double *)right);
}

static int compare_most_first(const void *left_pointer, const void *right_pointer) {
    const struct value *left = *(const struct value *const *)left_pointer;
    const struct value *right = *(const struct value *const *)right_pointer;
    int64_t more =
        value_integer(value_get(right, "evictions"), 0) - value_integer(value_get(left, "evictions"), 0);
    return more ? (int)more : strcmp(value_get_text(left, "rule"), value_get_text(right, "rule"));
}

static const struct value *sum_by_rule(struct value_pool *pool, const struct history *history) {
    struct map tallies = {0};
    LIST_EACH (row, history) {
        struct tally **place = (struct tally **)map_place(&tallies, row->rule);
        struct tally *tally = *place = *place ? *place : memory_zeroed(1, sizeof **place);
        tally->rule = row->rule;
        tally->evictions++;
        tally->failures += row->failure != NULL;
        if (row->ready_at)
            LIST_PUSH(tally, row->ready_at - row->time);
    }
    struct value_list rules = {0};
    LIST_EACH (item, &tallies) {
        struct tally *tally = item->data;
        const struct value *median = NULL, *longest = NULL;
        if (tally->count > 0) {
            qsort(tally->items, tally->count, sizeof *tally->items, compare_numbers);
            median = value_new_number(pool, tally->items[tally->count / 2]);
            longest = value_new_number(pool, tally->items[tally->count - 1]);
        }
        LIST_PUSH(
            &rules,
            json_build(
                pool,
                "{'rule':%s,'evictions':%z,'failures':%z,'median_ready_after':%v,'longest_ready_after':%v}",
                tally->rule, tally->evictions, tally->failures, median, longest));
        free(tally->items);
    }
    map_clear(&tallies, free);
    if (rules.count > 1)
        qsort(rules.items, rules.count, sizeof(const struct value *), compare_most_first);
    return value_list_finish(pool, &rules);
}

const struct value *report_history_value(struct value_pool *pool, const struct history *history,
                                         int64_t now) {
    struct value_list rows = {0};
    LIST_EACH (row, history)
        LIST_PUSH(&rows, report_history_row(pool, row));
    struct units_text since = timestamp_format((int64_t)history->since);
    const struct value *report =
        json_build(pool, "{'now':%s,'reaches_back_to':%s,'rules':%v}", timestamp_format(now).text,
                   history->since ? since.text : NULL, sum_by_rule(pool, history));
    return value_amend(pool, report, "evictions", value_list_finish(pool, &rows));
}

static struct units_text age_of(const struct value *time, int64_t now) {
    return duration_format(fmax((double)(now - timestamp_of(time, now)), 1));
}

static struct units_text seconds_at(const struct value *row, const char *key) {
    const struct value *seconds = value_get(row, key);
    return seconds ? duration_format(value_number(seconds, 0)) : (struct units_text){"-"};
}

char *report_history_reach(const struct value *report) {
    const struct value *since = value_get(report, "reaches_back_to");
    return text_format("The history reaches back %s, to %s.",
                       age_of(since, timestamp_of(value_get(report, "now"), 0)).text, value_text(since));
}

static void print_row(struct table *table, const struct value *row) {
    const struct value *workload = value_get(row, "workload");
    const char *node = value_get_text(row, "node");
    bool migrates = value_is_text(value_get(row, "outcome"), "migrating");
    const char *failure = VALUE_TEXT(row, "failure"), *reason = value_get_text(row, "reason");
    TABLE_ROW(table, {value_get_text(row, "time"), STYLE_FAINT},
              {TABLE_TEXT(table, "%s/%s", value_get_text(row, "namespace"), value_get_text(row, "name")),
               STYLE_NAME},
              {workload ? TABLE_TEXT(table, "%s/%s", value_get_text(workload, "kind"),
                                     value_get_text(workload, "name"))
                        : "-",
               STYLE_PLAIN},
              {migrates ? "migrate" : value_get_text(row, "method"), STYLE_PLAIN},
              {*node ? node : "-", STYLE_PLAIN}, {value_text_or(value_get(row, "landed"), "-"), STYLE_PLAIN},
              {failure ? "failed" : TABLE_TEXT(table, "%s", seconds_at(row, "ready_after").text),
               failure ? STYLE_BAD : STYLE_PLAIN},
              {value_get_text(row, "rule"), STYLE_PLAIN},
              {failure ? TABLE_TEXT(table, "%s; %s", reason, failure) : reason, STYLE_PLAIN});
}

static void print_rules(struct printer *printer, const struct value *rules) {
    printer_heading(printer, "By rule");
    for (struct table table = {.printer = printer}; table_pass(&table);) {
        TABLE_HEADINGS(&table, "RULE", "EVICTIONS", "FAILED", "MEDIAN TO READY", "LONGEST");
        VALUE_EACH (row, rules)
            TABLE_ROW(&table, {value_get_text(row, "rule"), STYLE_NAME},
                      {TABLE_TEXT(&table, "%.0f", value_number(value_get(row, "evictions"), 0)), STYLE_PLAIN},
                      {TABLE_TEXT(&table, "%.0f", value_number(value_get(row, "failures"), 0)), STYLE_PLAIN},
                      {TABLE_TEXT(&table, "%s", seconds_at(row, "median_ready_after").text), STYLE_PLAIN},
                      {TABLE_TEXT(&table, "%s", seconds_at(row, "longest_ready_after").text), STYLE_PLAIN});
    }
}

size_t report_history_failures(const struct value *report) {
    size_t count = 0;
    VALUE_EACH (row, value_get(report, "evictions"))
        count += VALUE_TEXT(row, "failure") != NULL;
    return count;
}

void report_history(struct printer *printer, const struct value *report, bool all) {
    const struct value *rows = value_get(report, "evictions");
    size_t count = value_count(rows), first = all || count <= MOST_ROWS ? 0 : count - MOST_ROWS;
    printer_heading(printer, first > 0 ? "The latest evictions" : "Evictions");
    for (struct table table = {.printer = printer}; table_pass(&table);) {
        TABLE_HEADINGS(&table, "TIME", "POD", "WORKLOAD", "METHOD", "NODE", "LANDED", "READY", "RULE",
                       "REASON");
        for (size_t i = first; i < count; i++)
            print_row(&table, value_at(rows, i));
        table_omit(&table, first);
    }
    print_rules(printer, value_get(report, "rules"));
    char *reach = report_history_reach(report);
    printer_section(printer);
    size_t failures = report_history_failures(report);
    printer_text(printer, STYLE_PLAIN, "%s", printer_count(count, "eviction").text);
    if (failures > 0)
        printer_text(printer, STYLE_BAD, "; %s failed", printer_count(failures, "replacement").text);
    printer_line(printer, STYLE_PLAIN, ". %s", reach);
    free(reach);
}

void report_history_story(struct printer *printer, const struct value *row, bool replaced, int64_t now) {
    const char *node = value_get_text(row, "node");
    bool migrates = value_is_text(value_get(row, "outcome"), "migrating");
    printer_section(printer);
    if (replaced)
        printer_text(printer, STYLE_NOTICE, "It replaced %s, which", value_get_text(row, "name"));
    else
        printer_text(printer, STYLE_NOTICE, "It");
    printer_line(printer, STYLE_NOTICE, " was %s%s%s %s ago, at %s, by %s: %s",
                 migrates ? "told to migrate" : "evicted", *node ? " from " : "", node,
                 age_of(value_get(row, "time"), now).text, value_get_text(row, "time"),
                 value_get_text(row, "rule"), value_get_text(row, "reason"));
    if (value_is_text(value_get(row, "method"), "surge"))
        printer_line(printer, STYLE_PLAIN, "That was a surge: the replacement was started first.");
    const char *failure = VALUE_TEXT(row, "failure");
    if (failure)
        printer_line(printer, STYLE_BAD, "That went wrong: %s.", failure);
    if (!value_get(row, "landed")) {
        if (!failure)
            printer_line(printer, STYLE_PLAIN,
                         "No run has seen a replacement yet; the next run looks, if the pod was serving.");
        return;
    }
    printer_text(printer, STYLE_PLAIN, "The replacement %s landed on %s", value_get_text(row, "replacement"),
                 value_get_text(row, "landed"));
    if (value_get(row, "ready_after"))
        printer_line(printer, STYLE_PLAIN, ", and was Ready after %s.", seconds_at(row, "ready_after").text);
    else
        printer_line(printer, STYLE_PLAIN, ". No run has seen it Ready.");
}
