/* What one run has done and has yet to do: its moves, its newest plan, and the report that grows from them.
 * It sends nothing and reads no clock. */
#ifndef EBBTIDE_MOVES_LEDGER_H
#define EBBTIDE_MOVES_LEDGER_H

#include "plan/plan.h"

/* It must not move while it is open. */
struct ledger {
    struct plan report; /* its evictions are the moves that have had their turn */
    struct plan plan;   /* the newest */
    struct plan whole;  /* while that is abridged, the newest that is not */
    struct plan_run run;
    struct move_list promised, shown;
    struct map known_pods, tried_pods, reported_rows;
    struct map kept_waves;            /* by UID, to an int64_t */
    int waves_before, batches_before; /* the newest plan's numbers start after these */
    int waves_before_whole;
    int waves, batches;
};

void ledger_open(struct ledger *ledger, const char *own_pod);
/* Only the pods that the snapshot has now can be evicted. A dry run, with its one plan, can do without. */
void ledger_know_pods(struct ledger *ledger, const struct snapshot *snapshot);
/* Hands over the report, in which what is left of the newest plan has the outcome `leftover`. If that plan is
 * abridged, as after a stop, the last whole one makes up for what it lacks. */
struct plan ledger_close(struct ledger *ledger, enum move_outcome leftover);

/* Takes over the plan. */
void ledger_set_plan(struct ledger *ledger, struct plan plan);

/* Copies a move of the newest plan into the report. The address holds until the next call. */
struct move *ledger_begin(struct ledger *ledger, const struct move *planned);
/* For the newest move: takes it back, or keeps it and has the planner pass over its pod from now on. */
void ledger_put_off(struct ledger *ledger);
void ledger_settle(struct ledger *ledger);
/* Has what is left of the newest plan keep its wave numbers, whichever later plan carries it out. */
void ledger_keep_waves(struct ledger *ledger);
/* Lets later plans drop what is left of the move's batch. */
void ledger_break_promise(struct ledger *ledger, const struct move *move);

/* A text that lasts as long as the report. */
const char *ledger_text(struct ledger *ledger, const char *text);
void ledger_add_detail(struct ledger *ledger, struct move *move, const char *detail);

/* How many of the planned evictions have not been tried. */
size_t ledger_untried(const struct ledger *ledger);
/* Whether there is reason to wait and plan again: a move has yet to land, or the newest plan has pods that
 * wait for a replacement that may still come. */
bool ledger_should_wait(const struct ledger *ledger, bool awaits);

#endif
