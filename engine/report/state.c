/* What `status` shows. The table is printed from the JSON, so that both say the same. */
#include "base/json.h"
#include "base/units.h"
#include "report/report.h"
#include "report/table.h"

#include <math.h>

enum {
    MOST_ROWS = 20
};

static const struct value *time_value(struct value_pool *pool, double time) {
    return time > 0 ? value_new_string(pool, timestamp_format((int64_t)time).text) : NULL;
}

/* Names are not kept, so of a window for each workload, namespace or node it tells of the one that has spent
 * the most, and how many have nothing left. */
static const struct value *window_value(struct value_pool *pool, const struct state *state,
                                        const struct value *given, int64_t now) {
    struct window window;
    record_read(pool, window_fields, given, &window);
    struct map spent = {0};
    double most = 0, room_at = 0;
    size_t full = 0;
    for (size_t i = state->past.count; i-- > 0;) {
        const struct past_row *row = &state->past.items[i];
        uint64_t subject = window_subject(&window, row);
        if (!subject || window_release(&window, row->time) <= (double)now)
            continue;
        void **count = map_place_address(&spent, (const void *)(uintptr_t)subject);
        *count = (char *)(uintptr_t)((uintptr_t)*count + 1);
        most = fmax(most, (double)(uintptr_t)*count);
        if ((uintptr_t)*count == (uintptr_t)window.max) {
            full++;
            room_at = fmax(room_at, window_release(&window, row->time));
        }
    }
    map_clear(&spent, NULL);
    return json_build(pool, "{'rule':%s,'max':%d,'within':%f,'per':%s,'left':%f,'full':%z,'until':%v}",
                      window.rule, window.max, window.within, window.per, fmax(window.max - most, 0), full,
                      time_value(pool, room_at));
}

static const struct value *moves_value(struct value_pool *pool, const struct state *state, bool overdue) {
    struct value_list rows = {0};
    LIST_EACH (move, &state->moves) {
        if (overdue ? move->phase != MOVE_OVERDUE : !move_is_under_way(move))
            continue;
        const struct value *kept = record_value(pool, move_fields, move, KEPT_IN_STATE);
        LIST_PUSH(
            &rows,
            json_build(pool,
                       "{'namespace':%s,'name':%s,'node':%s,'workload':%v,'rule':%s,'phase':%v,'time':%v,"
                       "'replacement':%s,'landed':%s,'detail':%s}",
                       move->namespace, move->name, move->node, value_get(kept, "workload"), move->rule,
                       value_get(kept, "phase"), time_value(pool, move->sent_at), move->replacement,
                       move->landed, move->detail));
    }
    return value_list_finish(pool, &rows);
}

const struct value *report_state_value(struct value_pool *pool, const struct state *state,
                                       struct report_site site, int64_t now) {
    const struct pause *pause = &state->pause;
    const struct breaker *breaker = &state->breaker;
    struct value_list windows = {0}, back_offs = {0}, failed = {0};
    for (size_t i = 0; i < value_count(breaker->failed); i++) {
        struct breaker_workload workload = breaker_failed_at(breaker, i);
        LIST_PUSH(&failed, json_build(pool, "{'namespace':%s,'workload':{'kind':%s,'name':%s}}",
                                      workload.namespace, workload.kind, workload.name));
    }
    VALUE_EACH (window, state->windows)
        LIST_PUSH(&windows, window_value(pool, state, window, now));
    LIST_EACH (record, &state->back_offs)
        if (record->until > (double)now)
            LIST_PUSH(&back_offs, json_build(pool,
                                             "{'namespace':%s,'workload':{'kind':%s,'name':%s},'node':%s,'"
                                             "rules':%v,'undone':%b,'until':%v}",
                                             record->namespace, record->kind, record->name, record->node,
                                             record->rules, record->undone, time_value(pool, record->until)));
    const struct value *paused =
        json_build(pool, "{'by':%s,'reason':%s,'since':%v,'until':%v}", pause->by, pause->reason,
                   time_value(pool, pause->since), time_value(pool, pause->until));
    return json_build(pool,
                      "{'now':%v,'namespace':%s,'installed':%b,'last_run':%v,'pause':%v,"
                      "'breaker':{'open':%b,'since':%v,'next_probe':%v,'failed':%v},"
                      "'windows':%v,'moves':%v,'overdue':%v,'back_offs':%v}",
                      time_value(pool, (double)now), site.namespace, site.installed,
                      time_value(pool, state->last_run), state_is_paused(state, (double)now) ? paused : NULL,
                      breaker->opened_at > 0, time_value(pool, breaker->opened_at),
                      time_value(pool, breaker->probe_at), value_list_finish(pool, &failed),
                      value_list_finish(pool, &windows), moves_value(pool, state, false),
                      moves_value(pool, state, true), value_list_finish(pool, &back_offs));
}

struct page {
    struct printer *printer;
    const struct value *status;
    int64_t now;
    bool all;
};

/* How far the time is from now, either way. */
static struct units_text distance(const struct page *page, const struct value *time) {
    return duration_format(fmax(fabs((double)(timestamp_of(time, page->now) - page->now)), 1));
}

static void print_head(const struct page *page) {
    const struct value *status = page->status, *pause = value_get(status, "pause"),
                       *breaker = value_get(status, "breaker");
    const struct value *last_run = value_get(status, "last_run"), *until = value_get(pause, "until");
    struct printer *printer = page->printer;
    printer_section(printer);
    printer_line(printer, STYLE_PLAIN, "State:    in namespace %s%s; %s%s%s", VALUE_TEXT(status, "namespace"),
                 value_is_true(value_get(status, "installed")) ? "" : ", which is no installation's",
                 last_run ? "last run " : "no run yet", last_run ? distance(page, last_run).text : "",
                 last_run ? " ago" : "");
    if (pause)
        printer_line(printer, STYLE_NOTICE, "Pause:    set %s ago by %s%s%s; it ends %s%s",
                     distance(page, value_get(pause, "since")).text,
                     value_text_or(value_get(pause, "by"), "someone"), value_get(pause, "reason") ? ": " : "",
                     value_get_text(pause, "reason"), until ? "in " : "with ebbtide resume",
                     until ? distance(page, until).text : "");
    else
        printer_line(printer, STYLE_PLAIN, "Pause:    none");
    bool later = timestamp_of(value_get(breaker, "next_probe"), 0) > page->now;
    if (value_is_true(value_get(breaker, "open")))
        printer_line(printer, STYLE_BAD,
                     "Breaker:  open for %s, so no serving pod goes; one move is tried %s%s",
                     distance(page, value_get(breaker, "since")).text, later ? "in " : "by the next run",
                     later ? distance(page, value_get(breaker, "next_probe")).text : "");
    else
        printer_line(printer, STYLE_PLAIN, "Breaker:  closed");
}

static const char *workload_text(struct table *table, const struct value *row) {
    const struct value *workload = value_get(row, "workload");
    return TABLE_TEXT(table, "%s %s/%s", value_text_or(value_get(workload, "kind"), "Pod"),
                      value_get_text(row, "namespace"), value_get_text(workload ? workload : row, "name"));
}

static void window_row(const struct page *page, struct table *table, const struct value *row) {
    const char *per = VALUE_TEXT(row, "per"), *rule = VALUE_TEXT(row, "rule");
    const struct value *until = value_get(row, "until");
    TABLE_ROW(
        table,
        {TABLE_TEXT(table, "%g within %s%s%s", value_number(value_get(row, "max"), 0),
                    duration_format(value_number(value_get(row, "within"), 0)).text, per ? " per " : "",
                    per ? per : ""),
         STYLE_NAME},
        {rule ? rule : "all", STYLE_PLAIN},
        {per && until
             ? TABLE_TEXT(table, "0 for %s",
                          printer_count((size_t)value_integer(value_get(row, "full"), 0), per).text)
             : TABLE_TEXT(table, "%s%g", per ? "at least " : "", value_number(value_get(row, "left"), 0)),
         STYLE_PLAIN},
        {until ? TABLE_TEXT(table, "in %s", distance(page, until).text) : "", STYLE_PLAIN});
}

static void move_row(const struct page *page, struct table *table, const struct value *row) {
    const char *replacement = VALUE_TEXT(row, "replacement"), *detail = VALUE_TEXT(row, "detail");
    const char *waits = value_is_text(value_get(row, "phase"), "recorded") ? "about to be moved"
                                                                           : "waiting for a replacement";
    TABLE_ROW(table, {workload_text(table, row), STYLE_NAME}, {value_get_text(row, "name"), STYLE_PLAIN},
              {value_get_text(row, "rule"), STYLE_PLAIN},
              {TABLE_TEXT(table, "%s ago", distance(page, value_get(row, "time")).text), STYLE_PLAIN},
              {detail ? detail
               : replacement
                   ? TABLE_TEXT(table, "%s is starting on %s", replacement, value_get_text(row, "landed"))
                   : waits,
               STYLE_PLAIN});
}

static void back_off_row(const struct page *page, struct table *table, const struct value *row) {
    char *rules = NULL;
    VALUE_EACH (rule, value_get(row, "rules"))
        text_add_item(&rules, "%s", value_text_or(rule, ""));
    TABLE_ROW(table, {workload_text(table, row), STYLE_NAME},
              {TABLE_TEXT(table, "in %s", distance(page, value_get(row, "until")).text), STYLE_PLAIN},
              {value_is_true(value_get(row, "undone")) ? "a surge had to be undone"
               : rules                                 ? TABLE_TEXT(table, "a loop of %s", rules)
                       : TABLE_TEXT(table, "a replacement landed on %s, where it did not help",
                                    value_get_text(row, "node")),
               STYLE_PLAIN});
    free(rules);
}

static const struct section {
    const char *key, *title, *headings[TABLE_COLUMN_LIMIT];
    void (*print_row)(const struct page *page, struct table *table, const struct value *row);
} sections[] = {
    {"windows", "Windows", {"LIMIT", "ENTRY", "LEFT", "ROOM AGAIN"}, window_row},
    {"moves", "Moves under way", {"WORKLOAD", "POD", "RULE", "BEGAN", "STATE"}, move_row},
    {"overdue", "Overdue workloads", {"WORKLOAD", "POD", "RULE", "EVICTED", "WHY"}, move_row},
    {"back_offs", "Back-offs", {"WORKLOAD", "ENDS", "WHY"}, back_off_row},
};

static void print_section(const struct page *page, const struct section *section) {
    const struct value *rows = value_get(page->status, section->key);
    size_t count = value_count(rows), shown = page->all || count < MOST_ROWS ? count : MOST_ROWS;
    struct table table = {.printer = page->printer};
    if (count == 0)
        return;
    printer_heading(page->printer, "%s (%zu)", section->title, count);
    while (table_pass(&table)) {
        table_headings(&table, section->headings);
        for (size_t i = 0; i < shown; i++)
            section->print_row(page, &table, value_at(rows, i));
    }
    table_omit(&table, count - shown);
}

void report_state(struct printer *printer, const struct state *state, struct report_site site, int64_t now,
                  bool all) {
    struct value_pool *pool = value_pool_new();
    struct page page = {printer, report_state_value(pool, state, site, now), now, all};
    print_head(&page);
    for (size_t i = 0; i < COUNT_OF(sections); i++)
        print_section(&page, &sections[i]);
    value_pool_free(pool);
}
