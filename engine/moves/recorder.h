/* Writes a run's moves into the state before they are sent, and what came of them afterwards. After each of
 * these fails it has ended the wave, or the run. */
#ifndef EBBTIDE_MOVES_RECORDER_H
#define EBBTIDE_MOVES_RECORDER_H

#include "moves/run.h"

/* Before a plan: brings the state up to date with the run and the snapshot. */
bool recorder_settle(struct run *run);
/* Notes the loops that the newest plan has found, for the next write. */
void recorder_note_loops(struct run *run);

/* Whether the wave's next move is recorded, and nothing has come up against it within the last second. Those
 * that can follow soon are recorded with it, as far as the breaker has room. */
bool recorder_clears(struct run *run, const struct move *next);

/* Reads the state, unless that was done within the last second. */
bool recorder_look(struct run *run);
/* Renews the run's claims, and leaves the wave as it is. */
void recorder_renew(struct run *run);

/* At the end. What cannot be written is left to the next process. */
void recorder_finish(struct run *run);

#endif
