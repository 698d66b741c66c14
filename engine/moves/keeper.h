/* Keeps the back-off records in the ConfigMap ebbtide-state, so that they outlast a run.
 *
 * Back-off only spares needless moves, so trouble with the ConfigMap is a warning and never a failure. One
 * that cannot be understood is never written to. */
#ifndef EBBTIDE_MOVES_KEEPER_H
#define EBBTIDE_MOVES_KEEPER_H

#include "cluster/world.h"
#include "state/back_off.h"

#define KEEPER_CONFIG_MAP "ebbtide-state"

/* Set the first three. It must not move until the world has answered, and then ends with keeper_clear(). */
struct keeper {
    struct world *world;
    struct log *log;
    const char *namespace;

    struct {
        LIST_OF(struct back_off_landing);
    } landings;
    size_t saved, saving; /* how many of them are, and will be once the edit is answered */
    struct error fault;   /* in the ConfigMap */
    bool warned;
};

/* Replaces the snapshot's records with the ConfigMap's, if those can be read. It waits for the answer. */
void keeper_load(struct keeper *keeper);

/* Applies the landing to the snapshot at once, and to whatever the ConfigMap holds by now. Its texts must
 * last as long as the keeper. */
void keeper_note(struct keeper *keeper, const struct back_off_landing *landing);

void keeper_clear(struct keeper *keeper);

#endif
