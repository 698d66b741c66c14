/* When to look whether a node that we hold cordoned is needed again. A pod that the scheduler has turned down
 * calls for that soon, and any other change of a pod or node in a while. The rest between two looks grows
 * with what the last one cost, so a large and busy cluster pays a small share of its time. It reads no clock.
 */
#ifndef EBBTIDE_MOVES_LOOKOUT_H
#define EBBTIDE_MOVES_LOOKOUT_H

#include "cluster/snapshot.h"

/* All zeroes is one that has never looked, and has no reason to. */
struct lookout {
    bool posted; /* we hold some node cordoned */
    bool changed, urgent;
    double looked_at, cost;
    double not_before; /* after a failure */
};

/* For a snapshot whose changes may have gone unheard. */
void lookout_survey(struct lookout *lookout, const struct snapshot *snapshot);
/* Of an object that came, changed or went. */
void lookout_hear(struct lookout *lookout, const struct value *object);

/* INFINITY if there is no reason to look. */
double lookout_due(const struct lookout *lookout);

/* Call the first right before a look, so that what is heard during it counts for the next. */
void lookout_begin(struct lookout *lookout, const struct snapshot *snapshot, double now);
void lookout_end(struct lookout *lookout, double now, bool failed);

#endif
