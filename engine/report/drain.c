#include "report/report.h"
#include "report/table.h"

enum {
    MOST_ROWS = 20
};

static size_t rows_shown(size_t count, bool all) {
    return all || count <= MOST_ROWS ? count : MOST_ROWS;
}

static const char *method_of(const struct move *move) {
    return move->method == METHOD_SURGE ? "surge" : "evict";
}

void report_drain_moves(struct printer *printer, const struct move_list *moves, bool all) {
    if (moves->count == 0)
        return;
    size_t shown = rows_shown(moves->count, all);
    printer_heading(printer, "Moves (%zu)", moves->count);
    for (struct table table = {.printer = printer}; table_pass(&table);) {
        TABLE_HEADINGS(&table, "WAVE", "POD", "NODE", "METHOD");
        for (const struct move *move = moves->items; move < moves->items + shown; move++)
            TABLE_ROW(&table, {TABLE_TEXT(&table, "%d", move->wave), STYLE_PLAIN},
                      {TABLE_TEXT(&table, "%s/%s", move->namespace, move->name), STYLE_NAME},
                      {move->node, STYLE_PLAIN}, {method_of(move), STYLE_PLAIN});
        table_omit(&table, moves->count - shown);
    }
}

static void print_block(struct printer *printer, const struct hold_list *holds, const struct map_item *tally,
                        const struct value *block, bool all) {
    size_t count = (size_t) * (const int64_t *)tally->data, shown = rows_shown(count, all);
    const char *mend = VALUE_TEXT(block, "mend");
    printer_heading(printer, "%s %s (%zu)%s%s",
                    value_is_true(value_get(block, "lasts")) ? "Blocked by" : "Waits for", tally->key, count,
                    mend ? ": " : "", mend ? mend : "");
    for (struct table table = {.printer = printer}; table_pass(&table);) {
        size_t rows = 0;
        LIST_EACH (hold, holds)
            if (text_equal(hold->by, tally->key) && rows++ < shown)
                TABLE_ROW(&table, {TABLE_TEXT(&table, "%s/%s", hold->namespace, hold->name), STYLE_NAME},
                          {hold->reason, STYLE_PLAIN});
        table_omit(&table, count - shown);
    }
}

void report_drain_blocks(struct printer *printer, const struct hold_list *holds, const struct value *policy,
                         bool all) {
    struct map tallies = {0};
    LIST_EACH (hold, holds)
        ++*map_counter(&tallies, hold->by);
    LIST_EACH (tally, &tallies)
        print_block(printer, holds, tally, VALUE_PATH(policy, "blocks", tally->key), all);
    map_clear(&tallies, free);
}
