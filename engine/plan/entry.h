/* An entry of the policy while it is planned: its scope, its rules, and what they say of a pod. */
#ifndef EBBTIDE_PLAN_ENTRY_H
#define EBBTIDE_PLAN_ENTRY_H

#include "policy/scope.h"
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

struct entry {
    struct planner *planner;
    struct policy_entry settings;
    struct scope scope;
    struct balance *balance; /* once a balance entry has run */
    struct map holds;        /* of a balance entry: by pod, the position from 1 in the planner's `held` */
    /* While a balance rule runs, since it may try a pod many times. By pod: how many of the first guards have
     * let it go for good, and the replacement of one that it has tried twice. */
    uint8_t *passed_guards;
    struct map candidates;
    const char *failure;  /* why it is dropped */
    size_t matched;       /* pods that it was shown */
    const char *why_idle; /* what a balance rule said when it returned, or NULL */
    bool claims;          /* it has called plan:claim(), with these two */
    double bound, monthly;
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
};

void entries_open(struct planner *planner, const struct value *const *drops);
void entries_close(struct planner *planner);
/* Frees the rules of one that will not be asked again. */
void entry_retire(struct entry *entry);

/* Charges the time from now on to this entry, or to none, and returns the one that was charged so far. */
struct entry *entry_time(struct planner *planner, struct entry *entry);

/* Any of these may set the planner's `dropping`. */
void entry_prepare(struct entry *entry);
struct verdict entry_judge(struct entry *entry, const struct pod *pod);
/* As if it were that time. What the rules print meanwhile is left out. */
struct verdict entry_judge_at(struct entry *entry, const struct pod *pod, int64_t time);
struct verdict entry_judge_conditions(struct entry *entry, const struct pod *pod);
void entry_balance(struct entry *entry, struct script_plan *plan, bool uncordons);

/* Why a balance entry cannot move the pod, if that is for the state of its node; or NULL. */
const char *entry_why_stranded(const struct entry *entry, const struct pod *pod);

/* Whether an earlier entry may object to this one's moves. */
bool entry_meets_vetoes(const struct entry *entry);
/* Its objection to the pod standing on the node, as it must in the model; or NULL. */
const char *entry_veto(const struct entry *entry, const struct pod *pod, const struct node *node);

#endif
