/* Keeps the state in its ConfigMap. Every write names the version that was read. */
#ifndef EBBTIDE_MOVES_KEEPER_H
#define EBBTIDE_MOVES_KEEPER_H

#include "cluster/world.h"
#include "state/state.h"

/* Set the first five, and end with keeper_clear(). It may outlast a world. */
struct keeper {
    struct log *log;
    char *namespace; /* which it frees */
    bool marks;      /* it is an installation's */
    bool makes_do;   /* where the ConfigMap is forbidden, memory lasts for the process */
    bool narrates;   /* it logs when a pause begins and ends */

    double told_pause;        /* the start of the one that it last logged, or 0 */
    struct state state;       /* as last read or written, and empty before that */
    double read_at;           /* when the request that brought it was sent */
    bool exists, marked;      /* of the ConfigMap, as it was read */
    bool denied, unreachable; /* it was, the last time */
    bool written;             /* the ConfigMap has been, so a denial is a fault that memory must not hide */
    bool in_memory;           /* set it to false to try the ConfigMap again */
    struct value_pool *pool;
    const struct value *data, *memory; /* of the ConfigMap as last read, and of its stand-in */
};

/* Reads the state and, unless `change` is NULL, has it changed and writes it if it differs. It waits for the
 * answer. If another writer comes between, `change` is called again with the newer state, which may already
 * have its own change. After a failure nothing may be evicted, and the message names the mend. */
bool keeper_change(struct keeper *keeper, struct world *world,
                   void (*change)(void *context, struct state *state), void *context, struct error *error);

void keeper_clear(struct keeper *keeper);

#endif
