/* The evictions of the last day or more, for limits.windows and to see loops. Names are kept as short hashes,
 * so that a row has a fixed size. Two names with one hash can only keep a pod. */
#ifndef EBBTIDE_STATE_PAST_H
#define EBBTIDE_STATE_PAST_H

#include "state/move.h"

enum {
    PAST_MOST_ROWS = 11000,
    PAST_LAG_SECONDS = 3, /* an eviction may be this much later than its row's time */
};

struct past_row {
    uint64_t workload;
    uint32_t time; /* no older pod is its replacement */
    uint32_t namespace, node, rule;
    uint32_t landed; /* 0 if that is unknown */
    bool blameless;
};

struct past {
    LIST_OF(struct past_row); /* in the order in which they were learned of */
    double forgotten_until;   /* the time of the newest row that was dropped for lack of room */
};

/* Never 0. */
uint32_t past_hash(const char *name);
struct past_row past_row_of(const struct move *move);
void past_note_landing(struct past *past, const struct move *move);
void past_forget(struct past *past, const struct move *move);
void past_prune(struct past *past, double oldest);

/* Fails with the number of the first line that is no row. */
bool past_parse(struct past *past, const char *text, size_t *line);
/* The caller frees it. */
char *past_format(const struct past *past);

/* One of limits.windows, with what has been spent of it. */
struct window {
    const char *rule; /* NULL for the policy's */
    const char *per;  /* "workload", "namespace", "node", or NULL */
    int max;
    double within;
};

extern const struct record_field window_fields[];

/* Which of the window's allowances the row spends: never 0, or 0 if it spends none. */
uint64_t window_subject(const struct window *window, const struct past_row *row);
/* When the row stops to count. */
double window_release(const struct window *window, double time);

#endif
