/* Keeps the history in its ConfigMap, beside the state. It gathers what a process learns, and now and then
 * merges that into what is there, by a write that names the version that was read. A run never waits for it,
 * and its trouble is one warning. What a process dies with, the next one learns from the state's moves. */
#ifndef EBBTIDE_OBSERVE_CHRONICLE_H
#define EBBTIDE_OBSERVE_CHRONICLE_H

#include "moves/keeper.h"
#include "state/history.h"

/* Set `keeper`, and end with chronicle_clear(). It may outlast a world that has answered. */
struct chronicle {
    const struct keeper *keeper; /* for its namespace and its log */

    struct history known; /* what has yet to be written, or may be heard of again */
    bool unwritten, writing, finishing;
    bool troubled; /* it has warned, and no write has succeeded since */
    double next_write;
    struct world *world; /* of the write that is on its way */
    struct error fault;
};

/* `own` is for a run's own copy of a move, and not the state's. */
void chronicle_hear(struct chronicle *chronicle, const struct world *world, const struct move *move,
                    bool own);
/* Begins a write if one is due. Returns when the next will be, or INFINITY. */
double chronicle_tend(struct chronicle *chronicle, struct world *world);
/* Writes what is left, and waits for the answer. */
void chronicle_finish(struct chronicle *chronicle, struct world *world);
void chronicle_clear(struct chronicle *chronicle);

/* An absent ConfigMap is an empty history. Either way, end with history_clear(). */
bool chronicle_read(struct world *world, const char *namespace, struct history *history, struct error *error);

#endif
