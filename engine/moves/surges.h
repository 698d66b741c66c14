/* Sees the surges of a run to their end, and keeps up its claim on them and on the gates that it awaits. */
#ifndef EBBTIDE_MOVES_SURGES_H
#define EBBTIDE_MOVES_SURGES_H

#include "moves/run.h"

/* Takes the steps that are due, and lowers `wake_at`. Tells whether any pod is still held or any gate
 * awaited. */
bool surges_tend(struct run *run, double *wake_at);
/* Whether a held pod can be evicted now. That comes before a plan, during which its replacement could fail
 * unseen. */
bool surges_are_due(const struct run *run);
bool surges_hold(const struct run *run, const char *uid);

#endif
