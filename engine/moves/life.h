/* The life of a move, as a pure function: it does no I/O and reads no clock.
 *
 *   planned -> recorded -> (steering) -> sent -> evicted -> placed -> ready -> done
 *                                          \-> refused  \---------\--------\-> overdue -/
 *
 * A surge holds the old pod in place of evicting it. Once the replacement is ready, its turn comes again:
 *
 *   hold stands -> evicting -> over
 *              \----------\-> releasing -> over, and the move is refused
 *
 * A run follows its own copy of a move, for as long as it waits. The copy in the state is followed by
 * whichever process comes next, and only that one counts for the breaker.
 */
#ifndef EBBTIDE_MOVES_LIFE_H
#define EBBTIDE_MOVES_LIFE_H

#include "cluster/world.h"
#include "state/move.h"

enum move_event_kind {
    EVENT_RECORDED,
    EVENT_TURN,
    EVENT_TAINTED,
    EVENT_PUT_OFF, /* nothing was evicted, and it may be planned again */
    EVENT_ANSWERED,
    EVENT_LEFT, /* the old pod is gone, or has finished */
    EVENT_LANDED,
    EVENT_READY,      /* its replacement is available */
    EVENT_FAILED,     /* its replacement cannot be created, or has crashed */
    EVENT_STAYED,     /* the old pod is not leaving after all */
    EVENT_UNWANTED,   /* its workload has been deleted or scaled down */
    EVENT_CALLED_OFF, /* a held pod is to be put back */
    EVENT_TIME,
};

/* Its texts must last as long as the move. */
struct move_event {
    enum move_event_kind kind;
    enum world_result result;
    const char *detail;
    const char *replacement, *replacement_uid, *node;
    bool helps;
    double ready_at;
    int restarts;
};

enum move_action {
    DO_RAISE_TAINTS = 1 << 0,
    DO_EVICT = 1 << 1,
    DO_LOWER_TAINTS = 1 << 2,
    DO_TELL_OUTCOME = 1 << 3,
    DO_TELL_LANDING = 1 << 4,
    DO_TELL_ABSENCE = 1 << 5,  /* a move with a destination ends without a landing */
    DO_BREAK_PROMISE = 1 << 6, /* the rest of its batch no longer follows from it */
    DO_PLAN_AGAIN = 1 << 7,
    DO_END_WAVE = 1 << 8,
    DO_END_RUN = 1 << 9, /* no later eviction could succeed either */
    DO_HOLD = 1 << 10,
    DO_RELEASE = 1 << 11,
    DO_END_TURN = 1 << 12, /* without an outcome as yet */
};

/* Returns the actions to take. An event that does not concern the move's phase changes nothing. */
unsigned move_step(struct move *move, const struct move_event *event, double now);

#endif
