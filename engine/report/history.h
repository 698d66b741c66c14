/* What `history` shows, and what `explain` adds from it. Tables are printed from the JSON. */
#ifndef EBBTIDE_REPORT_HISTORY_H
#define EBBTIDE_REPORT_HISTORY_H

#include "report/printer.h"
#include "state/history.h"

const struct value *report_history_row(struct value_pool *pool, const struct history_row *row);
const struct value *report_history_value(struct value_pool *pool, const struct history *history, int64_t now);

/* Of a report that has evictions. Only the newest are listed, unless `all`. */
void report_history(struct printer *printer, const struct value *report, bool all);
/* A sentence on how far back it reaches. The caller frees it. */
char *report_history_reach(const struct value *report);

/* Tells in sentences of one row, whose pod is the subject or, with `replaced`, the one before it. */
void report_history_story(struct printer *printer, const struct value *row, bool replaced, int64_t now);
/* How many of the evictions, also of a simulation, had a replacement that failed. */
size_t report_history_failures(const struct value *report);

#endif
