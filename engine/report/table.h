/* Aligned columns. A table stores no rows: its caller gives them twice, to be measured and then printed.
 *
 *     for (struct table table = {.printer = printer}; table_pass(&table);) {
 *         TABLE_HEADINGS(&table, "POD", "REASON");
 *         TABLE_ROW(&table, {name, STYLE_NAME}, {reason, STYLE_PLAIN});
 *     }
 */
#ifndef EBBTIDE_REPORT_TABLE_H
#define EBBTIDE_REPORT_TABLE_H

#include "base/map.h"
#include "base/text.h"
#include "report/printer.h"

enum {
    TABLE_COLUMN_LIMIT = 9
};

/* A column whose text is NULL in every row takes no room. */
struct table_cell {
    const char *text;
    enum style style;
};

struct table {
    struct printer *printer;
    enum {
        TABLE_NEW,
        TABLE_MEASURING,
        TABLE_PRINTING
    } stage;
    size_t widths[TABLE_COLUMN_LIMIT];
    char *texts[TABLE_COLUMN_LIMIT]; /* of the next row */
    size_t text_count;
};

bool table_pass(struct table *table);

/* The text of a cell of the next row, which frees it. The first takes over a text, or NULL. */
const char *table_take(struct table *table, char *text);
#define TABLE_TEXT(table, ...) table_take(table, text_format(__VA_ARGS__))

void table_row(struct table *table, const struct table_cell cells[TABLE_COLUMN_LIMIT]);
void table_headings(struct table *table, const char *const headings[TABLE_COLUMN_LIMIT]);
/* Says how many rows were left out, if any. */
void table_omit(const struct table *table, size_t omitted);

/* Shows only so many rows of each sort, so that a rare one is never lost among the common. One lasts a pass.
 */
struct table_sample {
    size_t most, omitted;
    struct map seen;
};

bool table_sample_takes(struct table_sample *sample, const char *sort);
void table_sample_end(struct table_sample *sample, const struct table *table);

#define TABLE_ROW(table, ...) table_row(table, (const struct table_cell[TABLE_COLUMN_LIMIT]){__VA_ARGS__})
#define TABLE_HEADINGS(table, ...) table_headings(table, (const char *const[TABLE_COLUMN_LIMIT]){__VA_ARGS__})

#endif
