/* All that outlives a process, and the ConfigMap's data in which it is kept. It sends nothing and reads no
 * clock. docs/safety.md describes the format. */
#ifndef EBBTIDE_STATE_STATE_H
#define EBBTIDE_STATE_STATE_H

#include "state/back_off.h"
#include "state/breaker.h"
#include "state/past.h"

#define STATE_CONFIG_MAP "ebbtide-state"
/* The label, with the value "true", of a state that an installation uses. */
#define STATE_MARK "ebbtide/installation"

struct pause {
    double since, until; /* the first is 0 without a pause, and the second without an end */
    const char *by, *reason;
};

/* All zeroes is empty. It owns its lists, and borrows from its own pool. */
struct state {
    struct value_pool *pool;
    const char *stamp; /* changes whenever moves are added */
    double last_run;
    double run_before; /* what `last_run` was before the write in hand, or 0; it is not kept */
    struct pause pause;
    struct breaker breaker;
    /* Those under way; those that are ready, while a crash would still make them failures; and for each
     * overdue workload one. */
    struct move_list moves;
    struct back_off_list back_offs;
    struct past past;
    double remembers;            /* the longest window that any run has had, in seconds */
    const struct value *windows; /* those of the last run, with window_fields */
};

/* From a ConfigMap's `data`, which is NULL for none. If that is damaged or in a newer format, the state is
 * empty and the message names the mend. Either way, end with state_clear(). */
bool state_read(struct state *state, const struct value *data, const char *namespace, struct error *error);
/* Drops what is of no more use, and gives a reference to `data` with the state in it. */
const struct value *state_write(struct state *state, struct value_pool *pool, const struct value *data,
                                double now);
void state_clear(struct state *state);

bool state_is_paused(const struct state *state, double now);
/* Whether another move can be recorded without the ConfigMap growing too large. */
bool state_has_room(const struct state *state);
/* The record of the move's workload if that is overdue, or NULL. */
struct move *state_overdue(const struct state *state, const struct move *move);
/* Also has the evictions so far count for no loop. */
void state_lift_back_offs(struct state *state);

#endif
