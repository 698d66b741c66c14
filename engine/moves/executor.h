/* One run: plan, carry out the first wave, refresh, and plan again until nothing is left. It is one loop,
 * which hears of changes, answers and the time from a world, and of nothing else. */
#ifndef EBBTIDE_MOVES_EXECUTOR_H
#define EBBTIDE_MOVES_EXECUTOR_H

#include "moves/keeper.h"
#include "moves/ledger.h"
#include "moves/review.h"

enum executor_news {
    NEWS_OUTCOME,
    NEWS_STEERING, /* its taints stand */
    NEWS_SURGE,    /* its pod is held */
    NEWS_LANDING,
    NEWS_ABSENCE,
};

/* Who is told what a run does. A function may be NULL. */
struct executor_audience {
    void (*planned)(void *context, const struct plan *plan);
    /* `remark` is what follows from a landing that did not help, or why there was none; else NULL. */
    void (*moved)(void *context, enum executor_news news, const struct move *move, const char *remark);
    /* After each write of the state. */
    void (*reviewed)(void *context, const struct state *state, const struct review *review);
    /* Is called often while nothing can be sent, and returns when it wants to be called again. */
    double (*waits)(void *context, const struct ledger *ledger);
    /* Of each row of the report's `cordons`, or with `lifts` of its `uncordons`. */
    void (*cordoned)(void *context, const struct value *row, bool lifts);
    void *context;
};

struct executor_input {
    struct world *world; /* whose snapshot has just been proven current */
    /* What each plan is asked with. The executor sets `snapshot`, `now`, `state` and `run`. */
    struct plan_input question;
    struct log *log;
    struct executor_audience audience;
    const char *token;           /* tells this run from all others */
    const char *own_pod;         /* the UID of the pod that ebbtide runs in, or NULL */
    struct keeper *keeper;       /* for a dry run, the caller has read the state */
    double evictions_per_second; /* above 0 */
    double notice_seconds;       /* until a webhook in another process knows of a recorded move */
    bool dry_run;
};

/* Fills `report` also when it fails, since pods may have gone by then.
 *
 * It fails if the run could not go on, if any eviction, cordon or uncordon has the outcome "failed", or if a
 * steering taint could not be removed. A refusal, a wait that timed out and a requested stop are no failures,
 * and a rule's errors show only in the report. */
bool executor_run(const struct executor_input *input, struct plan *report, struct error *error);

/* In place of a run, when there is none or its state cannot be read: uncordons the nodes that are needed
 * again. It uses the state that the keeper last read. `report` may be NULL, and else gets the uncordons. */
bool executor_relieve(const struct executor_input *input, struct plan *report, struct error *error);

/* Between runs: removes the taints, marks, holds and gates that were left behind, and settles the moves in
 * the state. Tells whether a pod is still held or gated, so that it should be done again soon. */
bool executor_sweep(struct world *world, struct keeper *keeper, const struct executor_audience *audience);

#endif
