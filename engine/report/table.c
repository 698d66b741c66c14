#include "report/table.h"

#include <assert.h>
#include <stdlib.h>

enum {
    GAP = 2,
    /* A wider cell pushes its own row along, and not every other row with it. */
    WIDEST_COLUMN = 100,
};

bool table_pass(struct table *table) {
    if (table->stage == TABLE_PRINTING)
        return false;
    table->stage = table->stage == TABLE_NEW ? TABLE_MEASURING : TABLE_PRINTING;
    return true;
}

static void measure_row(struct table *table, const struct table_cell *cells) {
    for (size_t i = 0; i < TABLE_COLUMN_LIMIT; i++) {
        size_t width = cells[i].text ? printer_width(table->printer, cells[i].text) + GAP : 0;
        if (width > table->widths[i] && width <= WIDEST_COLUMN)
            table->widths[i] = width;
    }
}

/* Padding is written only before more text, so that no line ends in blanks. */
static void print_row(struct table *table, const struct table_cell *cells) {
    size_t padding = GAP;
    for (size_t i = 0; i < TABLE_COLUMN_LIMIT; i++) {
        if (!cells[i].text || !*cells[i].text) {
            padding += table->widths[i];
            continue;
        }
        fprintf(table->printer->out, "%*s", (int)padding, "");
        printer_text(table->printer, cells[i].style, "%s", cells[i].text);
        size_t width = printer_width(table->printer, cells[i].text);
        padding = width + GAP < table->widths[i] ? table->widths[i] - width : GAP;
    }
    fputc('\n', table->printer->out);
}

void table_row(struct table *table, const struct table_cell cells[TABLE_COLUMN_LIMIT]) {
    if (table->stage == TABLE_MEASURING)
        measure_row(table, cells);
    else
        print_row(table, cells);
    while (table->text_count > 0)
        free(table->texts[--table->text_count]);
}

const char *table_take(struct table *table, char *text) {
    assert(table->text_count < TABLE_COLUMN_LIMIT);
    return table->texts[table->text_count++] = text;
}

void table_headings(struct table *table, const char *const headings[TABLE_COLUMN_LIMIT]) {
    struct table_cell cells[TABLE_COLUMN_LIMIT];
    for (size_t i = 0; i < TABLE_COLUMN_LIMIT; i++)
        cells[i] = (struct table_cell){headings[i], STYLE_FAINT};
    table_row(table, cells);
}

void table_omit(const struct table *table, size_t omitted) {
    if (omitted > 0 && table->stage == TABLE_PRINTING)
        printer_line(table->printer, STYLE_FAINT, "  ... and %zu more; --all lists them", omitted);
}

bool table_sample_takes(struct table_sample *sample, const char *sort) {
    bool taken = (size_t)++ * map_counter(&sample->seen, sort) <= sample->most;
    sample->omitted += !taken;
    return taken;
}

void table_sample_end(struct table_sample *sample, const struct table *table) {
    table_omit(table, sample->omitted);
    map_clear(&sample->seen, free);
}
