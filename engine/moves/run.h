/* The state of a run, and how it carries out what a move's life asks for. Private to engine/moves. */
#ifndef EBBTIDE_MOVES_RUN_H
#define EBBTIDE_MOVES_RUN_H

#include "moves/executor.h"
#include "moves/replacements.h"
#include "moves/steering.h"

/* The first wave of the newest plan. One eviction is asked for at a time, so an outage leaves one pod in
 * doubt. */
struct wave {
    size_t next, end; /* among the plan's evictions */
    size_t recorded;  /* the end of those that are in the state */
    double recorded_at;
    double stale_at;   /* from then on, what is unsent is left to the next plan */
    size_t on_trial;   /* the member of the next move's batch whose dry run comes next */
    int cleared_batch; /* all of whose members passed theirs */
    bool gave_way;     /* to another run's taints */
};

struct run {
    const struct executor_input *input;
    struct world *world;
    struct policy policy;
    struct ledger ledger;
    struct replacements replacements;
    struct steering steering;
    struct wave wave;

    const char *stamp; /* of the state that the newest plan knew */
    struct {
        LIST_OF(struct back_off_news);
    } back_offs;       /* that have yet to be written */
    bool unwritten;    /* the state may have moves of this run that are only recorded */
    double written_at; /* when the last write began */
    int writes;
    int state_failures, stalls; /* since moves were last recorded */

    struct move *asking; /* the move between its turn and its answer, or NULL */
    bool trying;         /* a dry run is unanswered */
    double next_request;
    int throttled_in_a_row;
    struct map changed_pods; /* by UID: how often each was no longer as it had been judged */
    size_t failed;

    struct map gated_pods; /* by UID: those whose gate is being lifted, or has been */
    bool webhook_proven;
    size_t errands; /* requests for surges and gates that are unanswered */

    bool plan_due; /* the newest plan is not the last word */
    bool over;     /* nothing more is begun */
    struct error *error;
};

double run_now(const struct run *run);

/* Ends the run as a failure. A later one is only logged. */
void run_fail(struct run *run, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Steps the move, and takes the actions that come of it. */
void run_step(struct run *run, struct move *move, struct move_event event);

/* For an answer that comes when the list of moves may have grown. */
size_t run_index_of(const struct run *run, const struct move *move);

/* Asks for an eviction, or with `answered` for its dry run. */
void run_evict(struct run *run, const struct move *move,
               void (*answered)(void *run, const struct world_answer *answer));
/* Tells whether the answer only means that the eviction is to be asked for later. If so it has seen to that.
 */
bool run_is_put_off(struct run *run, const struct move *move, const struct world_answer *answer);
void run_end_wave(struct run *run);

/* Applies it to the state in hand, and if that changes anything, keeps it for the next write. */
bool run_note_back_off(struct run *run, struct back_off_news news);

/* When to look again at the moves of other runs that this one waits for, or INFINITY if there are none. */
double run_inherited_due(const struct run *run);
/* Whether any replacement is awaited, of this run or another. */
bool run_awaits(const struct run *run);

#endif
