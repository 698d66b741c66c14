/* Settles the moves in the state from what the snapshot shows, whichever process made them, and tells the
 * breaker. It sends nothing and reads no clock, and doing it twice changes nothing more. */
#ifndef EBBTIDE_MOVES_REVIEW_H
#define EBBTIDE_MOVES_REVIEW_H

#include "cluster/world.h"
#include "state/state.h"

/* What a review changed. Its texts are the state's. End with review_clear(). */
struct review {
    struct move_list ready, overdue;
    struct move_list sent; /* all that have an outcome, also those that the state is now done with */
    bool opened, closed;   /* the breaker */
};

/* The snapshot was last shown to be current at `proven_at`. */
struct review review_moves(struct state *state, const struct snapshot *snapshot, double proven_at,
                           double now);
void review_clear(struct review *review);

/* For a recorded move that was sent at its `sent_at`, and may have been carried out. */
void review_book(struct state *state, struct move *record, enum move_outcome outcome);

#endif
