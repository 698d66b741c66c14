/* The one planner: a pure function of snapshot, policy, time and history. It does no I/O, and the same
 * input gives the same plan. A rule that fails is no failure of planning: it shows in `errors`. */
#ifndef EBBTIDE_PLAN_PLAN_H
#define EBBTIDE_PLAN_PLAN_H

#include "base/map.h"
#include "base/pulse.h"
#include "cluster/snapshot.h"
#include "script/coverage.h"
#include "script/watchdog.h"

/* An eviction that this run has already sent. The pod is not planned again. */
struct plan_attempt {
    const struct value *eviction; /* as an earlier plan listed it */
    bool accepted;                /* it spends limits, and its pod is down whatever the snapshot says */
    bool gone;                    /* something else removed its pod, whatever the snapshot says */
    bool timed_out;               /* its replacement is no longer waited for */
    bool settled;                 /* its pod is gone, and its replacement has a node or none is to come */
};

/* All zeroes outside a run. */
struct plan_history {
    struct {
        LIST_OF(struct plan_attempt);
    } attempts;
    /* The UIDs of the pods that existed when the run began, each with any pointer but NULL. No other pod
     * is evicted, so a run ends. */
    const struct map *known_pods;
    const struct value *own_pod; /* the UID of the pod that ebbtide runs in, or NULL */
};

struct plan_input {
    const struct snapshot *snapshot;
    const struct value *policy;
    int64_t now;
    struct plan_history history;
    const char *explain; /* "NAMESPACE/POD" to gather `verdicts` for, or NULL */
    struct pulse *pulse; /* beats during planning, which fails once it is cancelled; or NULL */
    bool timed;          /* gather `timings` */
    /* Only a caller that is a watched child itself sets this, to plan without another process. */
    struct watchdog *watchdog;
    struct script_coverage *coverage; /* with `watchdog`: where to count the lines that ran, or NULL */
};

/* Lists of objects, which the plan owns. */
struct plan {
    /* {namespace, name, uid, node, wave, rule, reason, private}, by wave. Reports leave out `private`,
     * which the planner reads back from history. During a run, wave 1 is empty while every pod that is
     * left waits for a replacement. */
    struct value_list evictions;
    /* {namespace, name, rule, by, reason}, and during a run also {uid, node}. */
    struct value_list held;
    /* As `evictions`. */
    struct value_list observed;
    /* If nothing is or was evicted, {rule, matched, reason} for each entry that proposed nothing. */
    struct value_list idle;
    /* {rule, message, pod or null}, each message once, with the first pod that raised it. */
    struct value_list errors;
    /* {rule, kind, verdict, reason or null}, one for each entry. `kind` is "protect", "evict" or "balance".
     * `verdict` is "proposes", "keeps", "no-opinion", "out-of-scope", "waived" or "failed". */
    struct value_list verdicts;
    /* {rule, pod, text}: what rules printed. `pod` is the "NAMESPACE/POD" being judged, or null. */
    struct value_list prints;
    /* With `explain`, for each node: {node, verdict}, where that is "best" or "feasible" with {score,
     * scores}, "refused" with {plugin, reason}, or "unknown" with {reason}. */
    struct value_list places;
    /* Outside a run, if there are moves, for each node: {name, allocatable, before, after}. Each has `cpu`,
     * `memory` and `pods`, and the last two also how many pods are `matched` by balance entries. */
    struct value_list nodes;
    /* If asked for, {rule, seconds} for each entry: the one list that differs from plan to plan. */
    struct value_list timings;
};

/* Plans in a child process. The caller must have no other thread. `pool` should not be the snapshot's: each
 * page of that which a row's arrival touched would be copied, since the child still shares it. */
bool plan_make(struct value_pool *pool, const struct plan_input *input, struct plan *plan,
               struct error *error);
/* Drops the rows of other pods. Errors stay whichever pod raised them, since any can change this pod's fate.
 */
void plan_narrow(struct value_pool *pool, struct plan *plan, const struct value *pod);
/* The lists as one object, under their names. */
const struct value *plan_to_value(struct value_pool *pool, const struct plan *plan);
void plan_clear(struct value_pool *pool, struct plan *plan);

/* The same at once, by leaving the rows to a pool that is about to be freed. */
void plan_abandon(struct plan *plan);

#endif
