/* A compiled policy, as the engine reads it. policy/load.h makes the value, and lua/meta/compiled.lua gives
 * its shape. Everything here borrows from that value. */
#ifndef EBBTIDE_POLICY_POLICY_H
#define EBBTIDE_POLICY_POLICY_H

#include "placement/placement.h"

enum limit_scope {
    LIMIT_NONE,
    LIMIT_TOTAL,
    LIMIT_PER_NODE,
    LIMIT_PER_NAMESPACE,
    LIMIT_SCOPES,
};

/* The keys under `limits`, ended by a NULL. */
extern const char *const policy_limit_keys[LIMIT_SCOPES + 1];

struct policy {
    const struct value *entries, *limits;
    const struct value *pacing; /* NULL for `pacing: false` */
    double timeout;             /* for how many seconds a replacement is awaited */
    int64_t grace_seconds;      /* negative leaves a pod its own */
    int max_waiting;            /* 0 for `breaker: false` */
    struct placement_settings scheduler;
    bool steers, dry_run, failure_events;
    bool steers_exactly; /* `steers` is by taints */
    bool surges;         /* some entry does */
    bool on_demand;      /* someone asked for these moves, so no pause, window or back-off holds them */
    bool foreign;        /* it was in upstream's or OpenShift's format */
};

enum fit {
    FIT_NONE,
    FIT_ANY,
    FIT_OTHER,
    FIT_UNMATCHED,
};

struct policy_entry {
    const struct value *value, *match, *when, *limits;
    const struct value *destinations; /* the selector of the nodes that a replacement may count on, or NULL */
    const char *name;
    enum fit fit;
    bool guard, balances, observes, predicts;
    bool surges;          /* it starts a replacement first, where a pod allows that */
    bool cordons;         /* its rule has an `uncordon` function, and so may cordon nodes */
    bool lifted_by_surge; /* of a guard */
    bool moves;           /* its evictions are meant to end on another node, and are followed there */
};

struct policy policy_read(const struct value *compiled);
struct policy_entry policy_read_entry(const struct value *entry);

#endif
