/* Back-off records: as BackOff objects in a snapshot, which the planner reads, and as the text in which they
 * are kept between runs. It sends nothing and reads no clock. */
#ifndef EBBTIDE_STATE_BACK_OFF_H
#define EBBTIDE_STATE_BACK_OFF_H

#include "cluster/snapshot.h"

/* Where one move of a workload ended. */
struct back_off_landing {
    const char *namespace, *kind, *name, *node;
    bool helped;
    int64_t time;
};

/* Tells whether a record changed. None does while it is in force, since that move was sent before the miss:
 * so the moves of one wave count once, and applying a landing twice is harmless. */
bool back_off_apply(struct snapshot *snapshot, const struct back_off_landing *landing);
/* Until when the landing's workload is left alone, or 0. */
int64_t back_off_until(const struct snapshot *snapshot, const struct back_off_landing *landing);

/* Replaces the snapshot's records with those of `text`, which is NULL for none. If the text is damaged or in
 * a newer format, it fails and changes nothing. */
bool back_off_parse(struct snapshot *snapshot, const char *text, struct error *error);
/* Leaves out the records that ended long ago, and beyond 256 KiB those that end first. The caller frees it.
 */
char *back_off_format(const struct snapshot *snapshot, int64_t now);

#endif
