/* Gives a replacement that the webhook has gated its node, and lets it go. */
#ifndef EBBTIDE_MOVES_GATES_H
#define EBBTIDE_MOVES_GATES_H

#include "moves/run.h"

/* For each pod that has changed, before replacements_meet(). */
void gates_meet(struct run *run, const struct value *pod);

/* For a move whose replacement has just got its node. */
void gates_check_landing(struct run *run, struct move *move);

/* Whether a move of this run has yet to see its replacement gated. */
bool gates_are_awaited(const struct run *run);

#endif
