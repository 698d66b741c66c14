/* The state that the parts of one pass share. Private to engine/plan. */
#ifndef EBBTIDE_PLAN_PLANNER_H
#define EBBTIDE_PLAN_PLANNER_H

#include "cluster/cluster.h"
#include "placement/forecast.h"
#include "plan/abridgement.h"
#include "plan/budgets.h"
#include "plan/cordons.h"
#include "plan/departures.h"
#include "plan/entry.h"
#include "plan/limits.h"
#include "plan/loops.h"
#include "plan/pacing.h"
#include "plan/plan.h"
#include "plan/restraint.h"
#include "plan/surge.h"
#include "plan/windows.h"

/* Why a proposal is not carried out. It is accepted if `by` is NULL. */
struct refusal {
    const char *by, *reason;
};

/* Where a replacement goes. */
struct course {
    struct placement_spot spot;           /* of the pod, once it is accepted */
    const struct value *helps;            /* a plan/node_set.h, where landings are predicted */
    bool independent;                     /* as in struct script_target */
    struct node *expected, *destination;  /* the second only where landings are predicted */
    const struct value *helpful, *taints; /* names of nodes, or NULL */
    bool searched;
    bool needs_webhook; /* it is refused only because that is not being called */
    bool exact;         /* its replacement is nominated for the destination */
    bool serial;        /* it was predicted with all earlier moves done, and may have to wait for them */
    bool loose;         /* it leaves a cordoned node, and lands well whenever it goes */
    bool takes_turns;   /* of a loose one: but only once its workload's earlier moves have landed */
    bool sketched;      /* of a loose one: only a few nodes were compared, so a later plan must start it */
    bool tight;         /* it leaves a cordoned node in its turn, and few nodes would do */
    bool trails;        /* of a loose one: it could take the room of a tight one, and so goes after that */
    bool alone;         /* it has a wave to itself, since another replacement could take its only room */
};

struct decision {
    struct pod *pod;
    struct entry *entry;
    const char *reason;
    struct script_target *target; /* where a balance rule wants it, or NULL */
    const struct node_list *to;   /* where an evict rule does, or NULL */
    int batch;
    bool promised, probe, blameless; /* as in struct move */
    bool retried;                    /* its balance rule has had a place sought for the pod before */
    struct refusal refusal;
    const char *obstacle; /* as in struct hold, like the next four */
    enum limit_scope limit;
    double until;
    const struct value *loop;
    bool lasts, waits;
    /* What it takes a place in, if anything. */
    struct group *group;
    struct budget *budget;
    struct surge surge;
    struct course course;
    int wave;
};

struct decision_list {
    LIST_OF(struct decision);
};

/* What is kept of a decision that was refused. Each entry may leave one for every pod. */
struct refused {
    struct pod *pod;
    struct entry *entry;
    const char *reason;
    struct refusal refusal;
    const char *obstacle;
    const struct value *loop;
    double until;
    enum limit_scope limit;
    bool lasts, waits, surges;
};

enum pod_fate {
    POD_UNTOUCHED,
    POD_PLANNED,
    POD_TRIED, /* by an earlier wave of this run */
};

struct planner {
    const struct plan_input *input;
    struct policy policy;
    struct move_list moves; /* those of the run, if there is one */
    const struct state *state;
    struct move_list
        inherited; /* those in the state that other runs made, and that are under way or overdue */
    struct watchdog *watchdog;
    struct value_pool *pool; /* holds the texts and rows that the plan gains, until the end */
    size_t text_bytes;       /* that planner_text() has added to it */
    struct cluster *cluster;
    struct entry *entries;
    size_t entry_count;

    uint8_t *fates; /* by pod */
    struct limits limits;
    struct windows windows;
    struct loops loops;
    struct restraint restraint;
    struct departures departures;
    struct cordons cordons;
    struct surges surges;
    struct pacing pacing;
    struct budgets budgets;
    struct abridgement abridgement;
    struct decision_list accepted, observed;
    struct {
        LIST_OF(struct refused);
    } held;

    struct placement *model; /* NULL if nothing asks where pods would land */
    int batch, batches;      /* that of the attempt in hand, or 0; and how many there have been */
    int supposing;
    size_t next_node;    /* where the search for a place goes on */
    size_t settled;      /* how many of `accepted` have landed in the model */
    size_t serial_moves; /* among `accepted` */
    size_t tight_moves;
    struct last_forecast {
        struct forecast forecast;
        const struct pod *pod;
        size_t version, closings;
        bool surges;
    } last;                      /* a rule often tries one pod twice, with more nodes the second time */
    struct map serial_workloads; /* how many of those each has, as a pointer */
    uint64_t *ranks;             /* by pod, for balance rules */
    struct map back_offs;
    struct {
        LIST_OF(struct entry *);
    } objectors;
    struct {
        LIST_OF(struct rival);
    } rivals;
    bool rivals_found;

    struct pod *focus; /* the pod to explain */
    struct value_list errors, prints, places, staying, savings;
    /* An entry that failed as a whole. The pass then ends, since others may have built on it. */
    struct entry *dropping;
    struct entry *timed; /* whose time runs, or NULL */
    double timed_since;
};

/* Whether the pod was created during the run. */
bool planner_is_new(const struct planner *planner, const struct pod *pod);
/* Whether a run would wait for this move of another. */
bool planner_awaits(const struct planner *planner, const struct move *inherited);
/* The same, and its old pod has yet to go or the new one to get a node. */
bool planner_awaits_settling(const struct planner *planner, const struct move *inherited);
/* A move with only the names of the pod, its workload and the entry. */
struct move planner_name_move(const struct entry *entry, const struct pod *pod);
/* Whether the pod is available, and would be replaced. */
bool planner_is_serving(const struct pod *pod);
/* Each is NULL if it is there no more. */
struct pod *planner_pod_of(const struct planner *planner, const struct move *move);
struct entry *planner_entry_of(const struct planner *planner, const struct move *move);

/* A text that lasts as long as the planner. What is too long for a report is cut. */
const char *planner_text(struct planner *planner, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

#endif
