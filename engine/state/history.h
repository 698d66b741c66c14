/* Past evictions as people ask about them, and the ConfigMap's data in which they are kept. No decision rests
 * on it. It sends nothing and reads no clock. docs/safety.md describes the format. */
#ifndef EBBTIDE_STATE_HISTORY_H
#define EBBTIDE_STATE_HISTORY_H

#include "base/error.h"
#include "state/move.h"

#define HISTORY_CONFIG_MAP "ebbtide-history"

enum {
    HISTORY_MOST_BYTES = 768 << 10
};

struct history_row {
    double time;
    const char *namespace, *name, *node, *rule, *reason, *method, *outcome;
    struct move_workload workload;
    const char *replacement, *landed; /* NULL until they are known */
    double ready_at;                  /* 0 until it is known */
    int tag, replacement_tag;         /* of the UIDs, since a StatefulSet's pods share a name */
    const char *failure;              /* how the replacement went overdue or crashed, or NULL */

    /* These two are not kept. */
    bool witnessed; /* the run that evicted the pod saw its replacement come */
    double heard_at;
};

/* All zeroes is empty. It borrows from its own pool. */
struct history {
    struct value_pool *pool;
    LIST_OF(struct history_row);
    double since; /* nothing earlier is known; 0 if nothing is */
};

extern const struct record_field history_row_fields[];

int history_tag(const char *uid);
/* Tells whether the move is an eviction. The row borrows from it. */
bool history_row_of(const struct move *move, struct history_row *row);
/* Adds the row, or what it knows more than the one of that eviction. Tells whether anything changed. */
bool history_learn(struct history *history, const struct history_row *news);

/* From a ConfigMap's `data`, which is NULL for none; oldest first. If that is damaged or in a newer format,
 * the message names the mend. Either way, end with history_clear(). */
bool history_read(struct history *history, const struct value *data, const char *namespace,
                  struct error *error);
/* Gives a reference to `data` with the newest rows in it, as many as fit. */
const struct value *history_write(struct history *history, struct value_pool *pool, const struct value *data);
void history_clear(struct history *history);

#endif
