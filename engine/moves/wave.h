/* Gives the moves of a plan's first wave their turns: at a bounded rate, only while the plan is fresh, and a
 * batch only once the server has said in dry runs that it would evict all of it. */
#ifndef EBBTIDE_MOVES_WAVE_H
#define EBBTIDE_MOVES_WAVE_H

#include "moves/run.h"

/* Call it right after planning. */
void wave_begin(struct run *run);

/* Whether its next move must wait for taints to go. */
bool wave_awaits_steering(const struct run *run);
/* Takes the next step if it is due, or lowers `wake_at`. Tells whether the wave goes on. */
bool wave_tend(struct run *run, double *wake_at);

#endif
