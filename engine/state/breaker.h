/* The breaker: how many workloads may await replacements at once, by how the last moves went. It starts at
 * a few, grows with each success, and falls to none when several workloads in a row get no replacement. */
#ifndef EBBTIDE_STATE_BREAKER_H
#define EBBTIDE_STATE_BREAKER_H

#include "state/move.h"

/* All zeroes is closed, and at its start. */
struct breaker {
    int successes;              /* since the last overdue workload or rest */
    double active_at;           /* when a move last began or succeeded */
    const struct value *failed; /* the keys of the workloads that went overdue since the last success */
    double opened_at;           /* 0 while it is closed */
    double probe_at, probe_pause;
};

extern const struct record_field breaker_fields[];

/* How many more workloads may begin to wait, beside those of the moves under way. While it is open that is 1
 * for a probe, or 0. */
int breaker_room(const struct breaker *breaker, const struct move_list *moves, int max_waiting, double now);
/* Whether the move's workload awaits a replacement already. */
bool breaker_awaits(const struct move_list *moves, const struct move *move);

/* One of `failed`. A name that is too long is cut. */
struct breaker_workload {
    char namespace[64], kind[64], name[254];
};
struct breaker_workload breaker_failed_at(const struct breaker *breaker, size_t index);

void breaker_hear_eviction(struct breaker *breaker, const struct move *move, double now);
/* Also for an overdue workload that has recovered. */
void breaker_hear_success(struct breaker *breaker, const struct move *move, double now);
void breaker_hear_failure(struct breaker *breaker, struct value_pool *pool, const struct move *move,
                          double now);

#endif
