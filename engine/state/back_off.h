/* The workloads that are left alone for a time: since a move did not help, or since entries would move them
 * for ever. The planner and saved snapshots have them as BackOff objects. */
#ifndef EBBTIDE_STATE_BACK_OFF_H
#define EBBTIDE_STATE_BACK_OFF_H

#include "base/record.h"
#include "cluster/snapshot.h"

struct back_off {
    const char *namespace, *kind, *name;
    const char *node;          /* where a replacement landed, or where a loop was seen */
    const struct value *rules; /* the names of a loop's entries; NULL after a landing */
    bool undone;               /* a surge was, so no entry may take its pods */
    int misses;
    double until;
};

struct back_off_list {
    LIST_OF(struct back_off);
};

extern const struct record_field back_off_fields[];

/* A landing, or a loop that was seen. `misses` and `until` of its subject are not read. */
struct back_off_news {
    struct back_off subject;
    bool helped;
    double time;
};

/* Tells whether a record changed. None does while it is in force, since that move was sent before the miss:
 * so the moves of one wave count once, and applying news twice is harmless. Texts are copied to the pool. */
bool back_off_apply(struct back_off_list *list, struct value_pool *pool, const struct back_off_news *news);
/* The record of the same workload and cause, or NULL. */
struct back_off *back_off_find(const struct back_off_list *list, const struct back_off *subject);

/* Drops those that ended long ago, and puts first those that end last. */
void back_off_prune(struct back_off_list *list, double now);
/* Replaces the snapshot's BackOff objects. */
/* The record that such an object stands for. It borrows from the object. */
struct back_off back_off_from_published(const struct value *object);
void back_off_publish(const struct back_off_list *list, struct snapshot *snapshot);

#endif
