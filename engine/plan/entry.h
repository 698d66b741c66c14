/* An entry of the policy while it is planned: its scope, its rules, and what they say of a pod. */
#ifndef EBBTIDE_PLAN_ENTRY_H
#define EBBTIDE_PLAN_ENTRY_H

#include "script/rule.h"

struct planner;

enum verdict_kind {
    VERDICT_UNASKED,
    VERDICT_OUT_OF_SCOPE,
    VERDICT_NO_OPINION,
    VERDICT_PROPOSES,
    VERDICT_KEEPS,
    VERDICT_WAIVED,
    VERDICT_FAILED, /* a guard's failure keeps the pod */
};

struct verdict {
    enum verdict_kind kind;
    const char *reason; /* lasts as long as the planner, or NULL */
    double rank;
    const struct node_list *to; /* where the replacement must land, or NULL */
};

enum fit {
    FIT_NONE,
    FIT_ANY,
    FIT_OTHER,
    FIT_UNMATCHED,
};

struct entry {
    struct planner *planner;
    const struct value *settings, *match; /* an ebbtide.Entry of lua/meta/compiled.lua, and its `match` */
    const struct value *destinations; /* the selector of the nodes that a replacement may count on, or NULL */
    const char *name;
    bool guard, balances, observes, predicts;
    enum fit fit;
    size_t when_count;
    struct balance *balance; /* once a balance entry has run */
    struct map holds;        /* of a balance entry: by pod, the position from 1 in the planner's `held` */
    const char *failure;     /* why it is dropped */
    size_t matched;          /* pods that it was shown */
    const char *why_idle;    /* what a balance rule said when it returned, or NULL */
    struct {
        LIST_OF(struct script_rule *);
    } rules; /* its own, then those of `when` */
    struct {
        LIST_OF(struct entry *);
    } guards;

    /* A guard is asked about a pod once, unless it counts evictions, which change as the plan grows. By pod:
     * the verdict's kind, and its reason if it has one. */
    bool counts_evictions;
    uint8_t *verdict_kinds;
    struct map reasons;
    struct verdict focus_verdict;

    const struct pod *judging;
    struct map error_messages;
    size_t prints;
    double seconds; /* spent on it; of one that is dropped, the whole attempt that it spoilt */
    /* The last namespace that `match` was tried on, since pods come by namespace. */
    const struct namespace *tried_namespace;
    bool namespace_matched;
};

void entries_open(struct planner *planner, const struct value *const *drops);
void entries_close(struct planner *planner);
/* Frees the rules of one that will not be asked again. */
void entry_retire(struct entry *entry);

/* Whether its evictions are meant to end on another node, and are followed there. */
bool entry_moves(const struct entry *entry);

/* Charges the time from now on to this entry, or to none, and returns the one that was charged so far. */
struct entry *entry_time(struct planner *planner, struct entry *entry);

/* Any of these may set the planner's `dropping`. */
void entry_prepare(struct entry *entry);
struct verdict entry_judge(struct entry *entry, const struct pod *pod);
struct verdict entry_judge_conditions(struct entry *entry, const struct pod *pod);
void entry_balance(struct entry *entry, struct script_plan *plan);
/* The entry's objection to a move, until its next call; or NULL. */
const char *entry_veto(struct entry *entry, const struct pod *pod, const struct node *node);

#endif
