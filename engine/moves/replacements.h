/* Finds in the snapshot what has become of evicted pods. Kubernetes does not link a pod to its replacement,
 * so that is a pod of the same controller, or else workload, that was first seen after the eviction. */
#ifndef EBBTIDE_MOVES_REPLACEMENTS_H
#define EBBTIDE_MOVES_REPLACEMENTS_H

#include "base/map.h"
#include "moves/life.h"

/* Set the first four, and end with replacements_clear(). */
struct replacements {
    const struct snapshot *snapshot;
    const struct move_list *moves;
    const struct map *known_pods; /* by UID: those that there were before any move */
    struct value_pool *pool;      /* for the texts of events */
    struct map newcomers;
};

/* For each pod that has changed. Returns the move that it replaces, with the event, the first time that it is
 * seen on a node; else NULL. */
struct move *replacements_meet(struct replacements *replacements, const struct value *pod,
                               struct move_event *event);

/* The same for a pod whose first sight is not known, among the moves that it is young enough for. */
struct move *replacements_match(struct replacements *replacements, const struct value *pod,
                                struct move_event *event);

/* Tells whether there is an event for an evicted move, other than its landing. Ask until there is none. */
bool replacements_next_event(const struct replacements *replacements, const struct move *move, double now,
                             struct move_event *event);

/* Each is NULL if the snapshot lacks it. */
const struct value *replacements_old_pod(const struct snapshot *snapshot, const struct move *move);
const struct value *replacements_new_pod(const struct snapshot *snapshot, const struct move *move);
/* When the replacement will have been Ready for long enough, or INFINITY. */
double replacements_available_at(const struct snapshot *snapshot, const struct move *move);
/* From the reference to a pod's own controller, that to the one at the top; or NULL. */
const struct value *replacements_top(const struct snapshot *snapshot, const char *namespace,
                                     const struct value *reference);
/* Why the replacement is not Ready, as far as its status says, or NULL. */
const char *replacements_trouble(const struct snapshot *snapshot, const struct move *move);
int replacements_restarts(const struct value *pod);

void replacements_clear(struct replacements *replacements);

#endif
