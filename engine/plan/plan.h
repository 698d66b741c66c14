/* The one planner: a pure function of snapshot, policy, time, state and the run so far. It does no I/O, and
 * the same input gives the same plan. A rule that fails is no failure of planning: it shows in `errors`. */
#ifndef EBBTIDE_PLAN_PLAN_H
#define EBBTIDE_PLAN_PLAN_H

#include "base/map.h"
#include "base/pulse.h"
#include "policy/policy.h"
#include "script/coverage.h"
#include "script/watchdog.h"
#include "state/state.h"

/* What the run that asks for a plan has done so far. */
struct plan_run {
    const struct move_list *moves;    /* those that have had their turn; their pods are not planned again */
    const struct move_list *promised; /* what is left of the batches that have begun, which comes first */
    /* The UIDs of the pods that existed when the run began, each with any pointer but NULL. No other pod
     * is evicted, so a run ends. NULL if the snapshot has no others. */
    const struct map *known_pods;
    const struct move_list
        *shown;    /* each entry's moves, with only `rule` and `node`, in its first plan with any; or NULL */
    bool abridges; /* it has had a whole plan, and does not need one now */
    bool webhook_is_dead; /* a replacement that should have been gated was not */
    const char *own_pod;  /* the UID of the pod that ebbtide runs in, or NULL */
};

struct plan_input {
    const struct snapshot *snapshot;
    const struct value *policy;
    int64_t now;
    const struct state *state;   /* NULL for none. Back-offs are read from the snapshot. */
    const struct plan_run *run;  /* NULL outside a run */
    const struct value *origins; /* for a spec: the names of the nodes that a run set out from, or NULL */
    const char *explain;         /* "NAMESPACE/POD" to gather `verdicts` for, or NULL */
    struct pulse *pulse;         /* beats during planning, which fails once it is cancelled; or NULL */
    bool only_uncordons;         /* plan nothing else */
    bool tells_renewals;         /* set `renews` of the moves that can start */
    bool timed;                  /* gather `timings` */
    /* Only a caller that is a watched child itself sets this, to plan without another process. */
    struct watchdog *watchdog;
    struct script_coverage *coverage; /* with `watchdog`: where to count the lines that ran, or NULL */
};

/* A proposal that is not carried out. */
struct hold {
    const char *namespace, *name, *uid, *node;
    const char *rule, *by, *reason;
    struct move_workload workload;
    double until;             /* when it ends by itself, if that is known */
    const struct value *loop; /* the entries of a loop that this plan has found, or NULL */
    const char *obstacle; /* the same for all that one limit or budget holds of entries that act; else NULL */
    enum limit_scope limit; /* if that is a limit */
    bool lasts;             /* a budget holds it that allows nothing even when all its pods are healthy */
    bool waits;             /* it may yet go, once its group has recovered from this run */
};

struct hold_list {
    LIST_OF(struct hold);
};

extern const struct record_field hold_fields[];

enum plan_extent {
    PLAN_WHOLE,
    PLAN_ABRIDGED,  /* it has all its evictions, but nothing observed, and no holds but those of loops */
    PLAN_CUT_SHORT, /* the same, and it has only the first of its evictions: more than can start */
};

/* All zeroes is an empty plan. */
struct plan {
    struct value_pool *pool; /* of all its texts and rows */
    enum plan_extent extent; /* whole, unless a run `abridges` */
    /* By wave. During a run, wave 1 is empty while every pod that is left waits for a replacement. */
    struct move_list evictions, observed;
    struct hold_list held;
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
    /* Outside a run, if there are moves or cordons, for each node: {name, allocatable, before, after}. Each
     * has `cpu`, `memory` and `pods`; the last two also `cordoned`, and how many pods are `matched` by
     * balance entries. */
    struct value_list nodes;
    /* {node, rule, reason}: what is to be done to nodes before any move. */
    struct value_list cordons, uncordons;
    /* Outside a run, for each entry that claims any: {rule, nodes, cpu, memory, monthly or null, bound,
     * percent_of_bound}. It counts the nodes that the entry cordoned earlier too. */
    struct value_list savings;
    /* Outside a run: {node, rule, reason, pins}. A pin is {namespace, name, workload, by, reason, release}.
     */
    struct value_list staying;
    /* If asked for, {rule, seconds} for each entry: the one list that differs from plan to plan. */
    struct value_list timings;
};

/* Plans in a child process. The caller must have no other thread. After a failure the plan is empty. */
bool plan_make(const struct plan_input *input, struct plan *plan, struct error *error);
void plan_free(struct plan *plan);

/* Drops the rows of other pods. Errors stay whichever pod raised them, since any can change this pod's fate.
 */
void plan_narrow(struct plan *plan, const struct value *pod);
/* The lists as reports show them, in one object under their names. */
const struct value *plan_to_value(struct value_pool *pool, const struct plan *plan);

#endif
