/* Puts back the pods that a dead run held, and lifts the gates that nobody will. It needs only the pods, so
 * it works also after the state was deleted. */
#ifndef EBBTIDE_MOVES_LEFTOVERS_H
#define EBBTIDE_MOVES_LEFTOVERS_H

#include "moves/keeper.h"

struct leftovers {
    size_t mended; /* so the snapshot is behind */
    size_t living; /* pods that a run may still answer for */
    bool stuck;    /* some could not be mended, and that has been logged */
};

/* The keeper's state has just been read. It waits for the answers. */
struct leftovers leftovers_mend(struct world *world, const struct keeper *keeper);

#endif
