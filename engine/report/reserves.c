#include "report/reserves.h"

#include "base/json.h"
#include "cluster/marks.h"
#include "report/table.h"

enum {
    MOST_ROWS = 20
};

const struct value *report_reserves_value(const struct snapshot *snapshot) {
    if (!snapshot_has(snapshot, "v1/Node"))
        return value_new_null(snapshot->pool);
    struct value_list nodes = snapshot_list(snapshot, "v1/Node"), rows = {0};
    LIST_EACH (node, &nodes)
        if (marks_cordoned_by(*node))
            LIST_PUSH(&rows, json_build(snapshot->pool, "{'node':%s,'rule':%s}",
                                        VALUE_TEXT(*node, "metadata", "name"), marks_cordoned_by(*node)));
    free(nodes.items);
    return value_list_finish(snapshot->pool, &rows);
}

void report_reserves(struct printer *printer, const struct value *rows, bool all) {
    size_t count = value_count(rows), shown = all || count < MOST_ROWS ? count : MOST_ROWS;
    struct table table = {.printer = printer};
    if (count == 0)
        return;
    printer_heading(printer, "Cordoned nodes (%zu)", count);
    while (table_pass(&table)) {
        table_headings(&table, (const char *const[TABLE_COLUMN_LIMIT]){"NODE", "RULE"});
        for (size_t i = 0; i < shown; i++)
            TABLE_ROW(&table, {value_get_text(value_at(rows, i), "node"), STYLE_NAME},
                      {value_get_text(value_at(rows, i), "rule"), STYLE_PLAIN});
    }
    table_omit(&table, count - shown);
}
