/* The pods for which an expression holds. */
#include "base/json.h"
#include "base/text.h"
#include "report/report.h"
#include "report/table.h"

static void add_match(struct table *table, const struct value *row) {
    const struct value *value = value_get(row, "value");
    const char *pod =
        TABLE_TEXT(table, "%s/%s", value_get_text(row, "namespace"), value_get_text(row, "name"));
    const char *shown = table_take(table, *value_text_or(value, "") ? text_copy(value_text(value))
                                                                    : json_format("%v", value));
    TABLE_ROW(table, {pod, STYLE_NAME}, {value_text_or(value_get(row, "node"), "-"), STYLE_PLAIN},
              {shown, STYLE_PLAIN});
}

static void print_matches(struct printer *printer, const struct value_list *matches) {
    if (matches->count == 0)
        return;
    printer_heading(printer, "Matches (%zu)", matches->count);
    for (struct table table = {.printer = printer}; table_pass(&table);) {
        TABLE_HEADINGS(&table, "POD", "NODE", "VALUE");
        for (size_t i = 0; i < matches->count; i++)
            add_match(&table, matches->items[i]);
    }
}

static void print_errors(struct printer *printer, const struct value_list *errors) {
    if (errors->count == 0)
        return;
    printer_heading(printer, "Errors (%zu)", errors->count);
    for (struct table table = {.printer = printer}; table_pass(&table);) {
        TABLE_HEADINGS(&table, "COUNT", "FIRST", "MESSAGE");
        for (size_t i = 0; i < errors->count; i++)
            TABLE_ROW(
                &table,
                {printer_count((size_t)value_integer(value_get(errors->items[i], "count"), 0), "pod").text,
                 STYLE_BAD},
                {value_text_or(value_get(errors->items[i], "pod"), "-"), STYLE_NAME},
                {value_get_text(errors->items[i], "message"), STYLE_PLAIN});
    }
}

void report_query(struct printer *printer, const struct query_result *result) {
    print_matches(printer, &result->matches);
    print_errors(printer, &result->errors);
    if (result->stopped)
        return;
    printer_section(printer);
    printer_line(printer, STYLE_PLAIN, "It holds for %zu of %s.", result->matches.count,
                 printer_count(result->pods, "pod").text);
    if (result->skipped > 0)
        printer_line(printer, STYLE_FAINT, "Skipped %s, for which pod.node is nil.",
                     printer_count(result->skipped, "unscheduled pod").text);
}
