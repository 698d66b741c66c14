/* A move: one eviction with all that follows from it, as one value from the planner to the report.
 * moves/life.h has its life. Its texts and values are borrowed from the pool of the plan that lists it. */
#ifndef EBBTIDE_STATE_MOVE_H
#define EBBTIDE_STATE_MOVE_H

#include "base/record.h"

enum {
    /* After this long, a move that is only recorded is taken over. It is sent well before, or not at all. */
    MOVE_CLAIM_SECONDS = 30,
    MOVE_REASON_BYTES = 300,
};

enum move_phase {
    MOVE_PLANNED,
    MOVE_RECORDED, /* it is in the state, and may be sent */
    MOVE_STEERING, /* its taints are going up */
    MOVE_SENT,
    MOVE_EVICTED, /* from here to MOVE_OVERDUE, the pod is or may be on its way out */
    MOVE_PLACED,
    MOVE_READY, /* its replacement is, or none is to come; but budgets and counts may lag until the deadline
                 */
    MOVE_DONE,
    MOVE_OVERDUE,
    MOVE_REFUSED,
};

enum move_outcome {
    OUTCOME_NONE,
    OUTCOME_EVICTED,
    OUTCOME_DRY_RUN,
    OUTCOME_MIGRATING,
    OUTCOME_REFUSED,
    OUTCOME_GONE,
    OUTCOME_REPLACED,
    OUTCOME_FAILED,
    OUTCOME_UNDONE,
    OUTCOME_NOT_TRIED,
    OUTCOME_COUNT,
};

extern const char *const move_outcome_names[OUTCOME_COUNT + 1];

enum move_method {
    METHOD_NONE,
    METHOD_EVICT,
    METHOD_SURGE,
};

/* What has become of the old pod of a surge. The phase follows the replacement, as if the hold had been an
 * eviction. */
enum move_hold {
    HOLD_NONE,
    HOLD_STANDS,
    HOLD_EVICTING,
    HOLD_RELEASING,
    HOLD_OVER,
};

struct move_workload {
    const char *kind, *name;
};

/* How the pod's workload stood, so that any process can tell whether it has recovered. */
struct move_baseline {
    double patience;  /* for how many seconds after it can be created the replacement may be late */
    double delay;     /* for how many more its controller may wait for the old pod */
    double min_ready; /* for how long a pod must have been Ready to count */
    double newest;    /* when the youngest pod was created */
    int sound;        /* pods that were available, or done with their work */
    const char *type; /* of the workload's object, as "apps/v1/Deployment"; NULL if that was not seen */
};

/* The place that a move takes in a pacing group or a disruption budget, and how that stood before. */
struct move_lane {
    const char *name; /* NULL if it takes none */
    int down, sound;  /* of a group */
    int room;         /* of a budget */
};

struct move {
    const char *namespace, *name, *uid;
    const char *node; /* "" for a pod without one */
    const char *rule, *reason;
    struct move_workload workload;
    int wave;
    enum move_method method;
    const char *cannot_surge; /* why, if its entry asks for a surge */
    int batch;                /* moves that a rule made in one attempt share a number above 0 */

    /* Where the replacement is meant to land. Without a destination, anywhere will do. */
    const char *destination;
    const struct value *helpful;        /* the names of the nodes where it helps; or else every other node */
    const struct value *within, *avoid; /* that the first selector selects, and the second does not */
    const struct value *taints;         /* the names of the nodes to steer it away from */

    /* Only a run is told the rest. */
    const struct value *owners;   /* the pod's references */
    const char *version, *digest; /* as a world_request has them */
    int replicas;                 /* that its controller wanted; -1 if that was not seen */
    struct move_lane group, budget;
    const struct value
        *holder; /* of a surge: the reference to the Deployment, as the held pod will have it */
    struct move_baseline baseline;
    double patience; /* for how many seconds a replacement is awaited */

    enum move_phase phase;
    enum move_hold hold;
    enum move_outcome outcome;
    const char *detail;
    const char *claim; /* in the state: the token of the run that may yet send it */
    double claimed_at, sent_at, deadline, ready_at;
    double ask_at, give_up_at; /* for the eviction of a held pod */
    int restarts;              /* of the replacement's containers, when it became available */
    const char *replacement, *replacement_uid, *landed;
    int helped; /* 1, -1, or 0 if there is no verdict */

    bool steered; /* by taints, or else `exact` */
    bool exact;   /* its replacement is gated, and nominated for the destination */
    bool nominated;
    bool drops_hash; /* the held pod loses its pod-template-hash, so that a spread no longer counts it */
    bool futile;     /* a surge is undone, and the next would be too */
    bool late;       /* the same, since its replacement did not come */
    bool finished;   /* the pod had ended already */
    bool replaced;   /* a controller is expected to make another */
    bool serving;    /* the pod was available, and is replaced */
    bool counted;    /* the breaker hears of it */
    bool probe;      /* it tests an open breaker */
    bool alone;      /* another replacement could take the only room of its own */
    bool blameless;  /* it cannot be part of a loop */
    bool renews;     /* the pod goes for its age; known only in a simulation */
    bool promised;   /* its batch has begun */
    bool unanswered; /* the server may be down */
    bool left;       /* the old pod holds no room any more */
};

struct move_list {
    LIST_OF(struct move);
};

enum {
    SHOWN_IN_LOGS = 1 << 0,
    SHOWN_IN_REPORTS = 1 << 1,
    KEPT_IN_STATE = 1 << 2,
    SHOWN_TO_USERS = SHOWN_IN_LOGS | SHOWN_IN_REPORTS,
};

extern const struct record_field move_fields[], move_workload_fields[];

/* "NAMESPACE/KIND/NAME" of its workload, or without a kind of its pod. The caller frees it. */
char *move_workload_key(const struct move *move);
/* A reason as it is stored, in the pool: cut to MOVE_REASON_BYTES. */
const char *move_short_reason(struct value_pool *pool, const char *reason);
bool move_shares_workload(const struct move *move, const struct move *other);
/* No pod that was created before this second is its replacement. */
double move_replaced_since(const struct move *move);
/* Whether its pod may be down, and the replacement has neither come nor been given up. */
bool move_is_under_way(const struct move *move);

/* For one in the state: whether a run still answers for it, as it does until it is sent, while its pod is
 * held, and while its replacement may be gated. */
bool move_is_claimed(const struct move *move, double now);
/* Whether the pod, which need not exist yet, is the replacement that this move waits to steer. */
bool move_expects(const struct move *move, const struct value *pod, const char *namespace);
/* Until when a run waits for such a move of another. */
double move_awaited_until(const struct move *move, double timeout);

/* Whether its run has yet to evict the old pod of a surge, or to put it back. */
bool move_holds(const struct move *move);
/* Whether it counts against limits and pacing. */
bool move_is_spent(const struct move *move);
/* Whether its group or budget may still get the pod back. */
bool move_is_awaited(const struct move *move);
/* Whether it is awaited, and the old pod has yet to go or the new one to get a node. */
bool move_is_unsettled(const struct move *move);

#endif
