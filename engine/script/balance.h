/* What the planner lends to a `balance` rule as its `plan` argument. */
#ifndef EBBTIDE_SCRIPT_BALANCE_H
#define EBBTIDE_SCRIPT_BALANCE_H

#include "placement/spread.h"

/* Where a move would help. Its functions never raise; once one has `failed`, the move must be refused. */
struct script_target {
    size_t count;
    const uint8_t *members; /* by node, whether it is one of them; or NULL */
    struct node *(*node_at)(struct script_target *target, size_t index); /* NULL for one that is left out */
    /* Adds them all to a set of base/bits.h, faster than by `node_at`. It may be NULL. */
    void (*mark)(struct script_target *target, uint64_t *set);
    /* Asked with the pod standing on the node, unless it is NULL. It may say why not, until its next call. */
    bool (*accepts)(struct script_target *target, struct node *node, const char **why);
    bool foresees;    /* `accepts` has the same answer wherever the pod stands */
    bool independent; /* those nodes help wherever the pods of other workloads land */
    bool failed;
};

/* It is accepted if `by` is NULL. The texts last as long as the plan. */
struct script_ruling {
    const char *by, *reason;
    struct node *destination;
    size_t nodes_searched; /* if this was the pod's first search, whose time is not the rule's fault */
    size_t bytes_kept;     /* by the planner for a later search, which is the rule's fault */
};

/* What a rule does all or nothing. */
struct script_attempt {
    /* Returns whether its moves are kept. If not, it may set `why`, which lasts until the attempt ends. */
    bool (*action)(struct script_attempt *attempt);
    const char *why;
    bool quiet; /* moves that are taken back are not reported */
};

/* A pod that keeps its node from being emptied. */
struct script_pin {
    const struct pod *pod;
    const char *by, *reason, *release;
};

struct script_plan {
    struct placement *model;
    struct pod_list pods, pending, arrived;
    struct node_list nodes, origins;
    struct spread_scope scope; /* `pods` and `nodes`, by index */
    bool lenient;              /* for candidate_new() */
    bool settled;              /* no move of any run is under way */
    int *supposing;            /* above 0 while the model is in a state that will be taken back */

    struct script_ruling (*can_move)(struct script_plan *plan, struct pod *pod);
    bool (*is_guarded)(struct script_plan *plan, struct pod *pod);
    struct script_ruling (*move)(struct script_plan *plan, struct pod *pod, const char *reason,
                                 struct script_target *target);
    /* These two return the bytes that the planner keeps for their reports. */
    size_t (*attempt)(struct script_plan *plan, struct script_attempt *attempt);
    size_t (*hold)(struct script_plan *plan, struct pod *pod, const char *why);
    struct script_ruling (*cordon)(struct script_plan *plan, struct node *node, const char *reason);
    struct script_ruling (*uncordon)(struct script_plan *plan, struct node *node, const char *reason);
    bool (*holds)(struct script_plan *plan, const struct node *node); /* whether the entry has it cordoned */
    /* For the report. The first returns the bytes that are kept; `monthly` is NAN without prices. */
    size_t (*keep)(struct script_plan *plan, const struct node *node, const char *reason,
                   const struct script_pin *pins, size_t count);
    void (*claim)(struct script_plan *plan, double bound, double monthly);
    uint64_t (*cost)(struct script_plan *plan, const struct pod *pod);
    /* By cost, the lowest first. */
    void (*sort)(struct script_plan *plan, struct pod_list *pods);
};

#endif
