#include "report/simulation.h"

#include "base/units.h"
#include "report/report.h"
#include "report/table.h"

enum {
    ROWS_SHOWN = 10,
    DAYS_SHOWN = 31,
    NAMES_IN_A_CELL = 3,
    BAR_WIDTH = 20,
};

struct sheet {
    struct printer *printer;
    const struct value *result;
    bool all;
};

/* A list of the result, as a table. */
struct section {
    const char *key, *title;
    const char *headings[TABLE_COLUMN_LIMIT];
    void (*add)(const struct sheet *sheet, struct table *table, const struct value *row);
    size_t most;
};

static size_t count_of(const struct value *row, const char *key) {
    return (size_t)value_integer(value_get(row, key), 0);
}

static const char *figure(struct table *table, const struct value *row, const char *key) {
    return TABLE_TEXT(table, "%zu", count_of(row, key));
}

static double seconds_into(const struct value *result, const struct value *time) {
    return (double)(timestamp_of(time, 0) - timestamp_of(value_get(result, "now"), 0));
}

static const char *after(const struct sheet *sheet, struct table *table, const struct value *row) {
    return TABLE_TEXT(table, "%s", duration_format(seconds_into(sheet->result, value_get(row, "time"))).text);
}

static const char *workload_name(struct table *table, const struct value *row, const struct value *workload) {
    return TABLE_TEXT(table, "%s %s/%s", value_get_text(workload, "kind"), value_get_text(row, "namespace"),
                      value_get_text(workload, "name"));
}

static const char *pod_name(struct table *table, const struct value *row) {
    return TABLE_TEXT(table, "%s/%s", value_get_text(row, "namespace"), value_get_text(row, "name"));
}

static char *shares(const struct value *rows, const char *key, bool all) {
    char *text = NULL;
    size_t count = value_count(rows), shown = all || count <= NAMES_IN_A_CELL + 1 ? count : NAMES_IN_A_CELL;
    for (size_t i = 0; i < shown; i++)
        text_add_item(&text, "%s %zu", value_get_text(value_at(rows, i), key),
                      count_of(value_at(rows, i), "evictions"));
    if (shown < count)
        text_add_item(&text, "%zu more", count - shown);
    return text;
}

static void add_day(const struct sheet *sheet, struct table *table, const struct value *day) {
    size_t most = 1, count = count_of(day, "evictions");
    VALUE_EACH (other, value_get(sheet->result, "days"))
        most = count_of(other, "evictions") > most ? count_of(other, "evictions") : most;
    int marks = (int)((count * BAR_WIDTH + most - 1) / most);
    TABLE_ROW(
        table, {TABLE_TEXT(table, "%.10s", value_get_text(day, "from")), STYLE_PLAIN},
        {TABLE_TEXT(table, "%*zu%.*s", snprintf(NULL, 0, "%zu", most), count, marks + (marks > 0),
                    " ####################"),
         STYLE_PLAIN},
        {table_take(table, shares(value_get(day, "rules"), "rule", sheet->all)), STYLE_PLAIN},
        {table_take(table, shares(value_get(day, "namespaces"), "namespace", sheet->all)), STYLE_PLAIN});
}

static void add_workload(const struct sheet *sheet, struct table *table, const struct value *row) {
    (void)sheet;
    bool down = count_of(row, "fewest_ready") == 0 && count_of(row, "ready") > 0;
    TABLE_ROW(table, {workload_name(table, row, row), STYLE_NAME},
              {figure(table, row, "evictions"), STYLE_PLAIN},
              {TABLE_TEXT(table, "%zu of %zu", count_of(row, "fewest_ready"), count_of(row, "ready")),
               down ? STYLE_BAD : STYLE_PLAIN});
}

static void add_loop(const struct sheet *sheet, struct table *table, const struct value *row) {
    (void)sheet;
    char *rules = NULL;
    VALUE_EACH (rule, value_get(row, "rules"))
        text_add_item(&rules, "%s", value_text_or(rule, ""));
    TABLE_ROW(table, {workload_name(table, row, value_get(row, "workload")), STYLE_NAME},
              {table_take(table, rules), STYLE_BAD});
}

static void add_happening(const struct sheet *sheet, struct table *table, const struct value *row) {
    TABLE_ROW(table, {after(sheet, table, row), STYLE_PLAIN}, {value_get_text(row, "what"), STYLE_NOTICE},
              {value_get_text(row, "detail"), STYLE_PLAIN});
}

static void add_setback(const struct sheet *sheet, struct table *table, const struct value *row) {
    TABLE_ROW(table, {after(sheet, table, row), STYLE_PLAIN}, {pod_name(table, row), STYLE_NAME},
              {value_get_text(row, "outcome"), STYLE_NOTICE}, {value_get_text(row, "detail"), STYLE_PLAIN});
}

static void add_eviction(const struct sheet *sheet, struct table *table, const struct value *row) {
    TABLE_ROW(table, {after(sheet, table, row), STYLE_PLAIN}, {pod_name(table, row), STYLE_NAME},
              {value_get_text(row, "node"), STYLE_PLAIN}, {value_get_text(row, "landed"), STYLE_PLAIN},
              {value_get_text(row, "rule"), STYLE_PLAIN}, {value_get_text(row, "reason"), STYLE_PLAIN});
}

static void add_error(const struct sheet *sheet, struct table *table, const struct value *row) {
    (void)sheet;
    TABLE_ROW(table, {value_get_text(row, "rule"), STYLE_BAD}, {value_get_text(row, "message"), STYLE_PLAIN});
}

static void print_section(const struct sheet *sheet, const struct section *section) {
    const struct value *rows = value_get(sheet->result, section->key);
    size_t count = value_count(rows), shown = sheet->all || count < section->most ? count : section->most;
    if (shown == 0)
        return;
    printer_heading(sheet->printer, "%s (%zu)", section->title, count);
    for (struct table table = {.printer = sheet->printer}; table_pass(&table);) {
        table_headings(&table, section->headings);
        for (size_t i = 0; i < shown; i++)
            section->add(sheet, &table, value_at(rows, i));
        table_omit(&table, count - shown);
    }
}

struct holder {
    const struct value *example; /* the one that has been held longest */
    size_t pods, throughout;
};

static void print_holds(const struct sheet *sheet) {
    const struct value *start = value_get(sheet->result, "now");
    struct map holders = {0};
    VALUE_EACH (row, value_get(sheet->result, "held")) {
        void **place = map_place(&holders, value_get_text(row, "by"));
        struct holder *holder = *place = *place ? *place : memory_zeroed(1, sizeof *holder);
        bool throughout = value_get(row, "since") == start;
        holder->example = !holder->example || (throughout && !holder->throughout) ? row : holder->example;
        holder->pods++;
        holder->throughout += throughout;
    }
    if (holders.count > 0)
        printer_heading(sheet->printer, "Held at the end (%zu)",
                        value_count(value_get(sheet->result, "held")));
    for (struct table table = {.printer = sheet->printer}; holders.count > 0 && table_pass(&table);) {
        TABLE_HEADINGS(&table, "HELD BY", "PODS", "ALL ALONG", "FOR EXAMPLE");
        LIST_EACH (item, &holders) {
            const struct holder *holder = item->data;
            TABLE_ROW(&table, {item->key, STYLE_NOTICE},
                      {TABLE_TEXT(&table, "%zu", holder->pods), STYLE_PLAIN},
                      {TABLE_TEXT(&table, "%zu", holder->throughout), STYLE_PLAIN},
                      {TABLE_TEXT(&table, "%s/%s: %s", value_get_text(holder->example, "namespace"),
                                  value_get_text(holder->example, "name"),
                                  value_get_text(holder->example, "reason")),
                       STYLE_PLAIN});
        }
    }
    map_clear(&holders, free);
}

static void print_nodes(const struct sheet *sheet) {
    struct value_list nodes = {0};
    bool changed = false;
    VALUE_EACH (node, value_get(sheet->result, "nodes")) {
        changed = changed || value_get(node, "before") != value_get(node, "after");
        LIST_PUSH(&nodes, node);
    }
    if (changed || sheet->all)
        report_nodes(sheet->printer, &nodes, sheet->all);
    free(nodes.items);
}

static char *describe_end(const struct value *result, const struct value *side) {
    const struct value *settled = value_get(side, "settled");
    size_t loops = value_count(value_get(side, "loops"));
    if (loops > 0)
        return text_format("rules move %s again and again", printer_count(loops, "workload").text);
    if (!settled)
        return text_copy("it has not settled by the end");
    if (count_of(settled, "run") == 0)
        return text_copy("ebbtide does nothing in this period");
    return text_format("it settles with run %zu, after %s", count_of(settled, "run"),
                       duration_format(seconds_into(result, value_get(settled, "time"))).text);
}

static void print_verdict(const struct sheet *sheet) {
    const struct value *result = sheet->result, *pending = value_get(result, "pending");
    bool loops = value_count(value_get(result, "loops")) > 0;
    char *end = describe_end(result, result);
    printer_section(sheet->printer);
    printer_text(sheet->printer, STYLE_PLAIN, "Simulation: %s in %s over %s; ",
                 printer_count(value_count(value_get(result, "evictions")), "eviction").text,
                 printer_count(count_of(result, "runs"), "run").text,
                 duration_format(seconds_into(result, value_get(result, "until"))).text);
    printer_line(sheet->printer, loops ? STYLE_BAD : STYLE_PLAIN, "%s.", end);
    if (count_of(pending, "after") > count_of(pending, "before"))
        printer_line(sheet->printer, STYLE_BAD, "Pods without a node: %zu at the end, and %zu at first.",
                     count_of(pending, "after"), count_of(pending, "before"));
    free(end);
}

void report_simulation(struct printer *printer, const struct value *result, bool all) {
    static const struct section days = {
        "days", "Days", {"DAY FROM", "EVICTIONS", "BY RULE", "BY NAMESPACE"}, add_day, DAYS_SHOWN};
    static const struct section sections[] = {
        {"evictions", "Evictions", {"AFTER", "POD", "NODE", "TO", "RULE", "REASON"}, add_eviction, 0},
        {"workloads",
         "Workloads, the hardest hit first",
         {"WORKLOAD", "EVICTIONS", "FEWEST READY"},
         add_workload,
         ROWS_SHOWN},
        {"loops", "Moved again and again", {"WORKLOAD", "BY"}, add_loop, ROWS_SHOWN},
        {"happenings", "Along the way", {"AFTER", "WHAT", "DETAIL"}, add_happening, ROWS_SHOWN},
        {"setbacks",
         "Moves that did not go through",
         {"AFTER", "POD", "OUTCOME", "DETAIL"},
         add_setback,
         ROWS_SHOWN},
        {"errors", "Errors", {"RULE", "MESSAGE"}, add_error, ROWS_SHOWN},
    };
    const struct sheet sheet = {printer, result, all};
    if (value_count(value_get(result, "evictions")) > 0)
        print_section(&sheet, &days);
    for (size_t i = 0; i < COUNT_OF(sections); i++)
        print_section(&sheet, &sections[i]);
    print_holds(&sheet);
    print_nodes(&sheet);
    printer_heading(printer, "It assumes");
    VALUE_EACH (assumption, value_get(result, "assumptions"))
        printer_line(printer, STYLE_FAINT, "  %s", value_text(assumption));
    print_verdict(&sheet);
}

static const char *change_of(struct table *table, const struct value *row, const char *key) {
    size_t old = count_of(value_get(row, "old"), key), new = count_of(value_get(row, "new"), key);
    return old == new ? TABLE_TEXT(table, "%zu", new) : TABLE_TEXT(table, "%zu -> %zu", old, new);
}

static void add_changed_workload(const struct sheet *sheet, struct table *table, const struct value *row) {
    (void)sheet;
    bool old = value_is_true(VALUE_PATH(row, "old", "loops")),
         new = value_is_true(VALUE_PATH(row, "new", "loops"));
    const char *loop = new ? "now loops" : "no longer loops";
    TABLE_ROW(table, {workload_name(table, row, row), STYLE_NAME},
              {change_of(table, row, "evictions"), STYLE_PLAIN},
              {change_of(table, row, "fewest_ready"), STYLE_PLAIN},
              {old == new ? NULL : loop, new ? STYLE_BAD : STYLE_GOOD});
}

static void add_changed_node(const struct sheet *sheet, struct table *table, const struct value *row) {
    (void)sheet;
    TABLE_ROW(table, {value_get_text(row, "name"), STYLE_NAME},
              {value_is_true(VALUE_PATH(row, "new", "cordoned")) ? "now cordoned" : "no longer cordoned",
               STYLE_PLAIN});
}

void report_contrast(struct printer *printer, const struct value *contrast, const char *const *files,
                     bool all) {
    static const struct section sections[] = {
        {"workloads",
         "Workloads that fare otherwise",
         {"WORKLOAD", "EVICTIONS", "FEWEST READY"},
         add_changed_workload,
         DAYS_SHOWN},
        {"nodes", "Nodes that end otherwise", {"NODE", "AT THE END"}, add_changed_node, ROWS_SHOWN},
    };
    static const char *const sides[] = {"old", "new"};
    for (size_t i = 0; i < COUNT_OF(sections); i++)
        print_section(&(struct sheet){printer, contrast, all}, &sections[i]);
    printer_heading(printer, "Over %s, with a run every %s",
                    duration_format(seconds_into(contrast, value_get(contrast, "until"))).text,
                    duration_format(value_number(value_get(contrast, "interval"), 0)).text);
    for (struct table table = {.printer = printer}; table_pass(&table);) {
        for (size_t i = 0; i < COUNT_OF(sides); i++) {
            const struct value *side = value_get(contrast, sides[i]);
            char *end = describe_end(contrast, side);
            TABLE_ROW(&table, {sides[i], STYLE_PLAIN}, {files[i], STYLE_NAME},
                      {TABLE_TEXT(&table, "%s, %zu held at the end; %s",
                                  printer_count(count_of(side, "evictions"), "eviction").text,
                                  count_of(side, "held"), end),
                       STYLE_PLAIN});
            free(end);
        }
    }
    printer_section(printer);
    printer_line(printer, STYLE_PLAIN, "Diff: %s and %s differ.",
                 printer_count(value_count(value_get(contrast, "workloads")), "workload").text,
                 printer_count(value_count(value_get(contrast, "nodes")), "node").text);
}
