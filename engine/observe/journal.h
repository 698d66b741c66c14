/* The log's lines on decisions, one for each. As JSON, a line has `event` and the keys of its row in a
 * report. */
#ifndef EBBTIDE_OBSERVE_JOURNAL_H
#define EBBTIDE_OBSERVE_JOURNAL_H

#include "base/log.h"
#include "plan/plan.h"

void journal_steering(struct log *log, const struct move *move);
void journal_surge(struct log *log, const struct move *move);
void journal_eviction(struct log *log, const struct move *move);
/* `miss` says what follows from a move that did not help, or is NULL. */
void journal_landing(struct log *log, const struct move *move, const char *miss);

/* Of a row of a report's `cordons`, or with `lifts` of its `uncordons`. */
void journal_cordon(struct log *log, const struct value *row, bool lifts);

void journal_overdue(struct log *log, const struct move *move);
void journal_holds(struct log *log, const struct plan *report);
void journal_prints(struct log *log, const struct value_list *prints);

/* For a run whose report nobody reads: what was observed, each error, and the totals. */
void journal_cycle(struct log *log, const struct plan *report, uint64_t number, double seconds);

#endif
