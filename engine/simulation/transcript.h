/* All that happens during a simulation, as the executor and the model tell of it. Private to
 * engine/simulation. */
#ifndef EBBTIDE_SIMULATION_TRANSCRIPT_H
#define EBBTIDE_SIMULATION_TRANSCRIPT_H

#include "model/model.h"
#include "moves/executor.h"

struct transcript_workload {
    const char *namespace;
    struct move_workload name;
    int first_ready, ready, fewest_ready, evictions;
    bool loops;
    bool renews;             /* a replacement has gone for its age in turn, so the next will too */
    struct value_list rules; /* that moved it for another cause than age or a drain */
};

/* What came after one pod. */
struct succession {
    const char *landed, *failure;
    double ready_at, evicted_at;
    int run;
    int repeats; /* how many evictions in a row led here that were no renewal */
};

struct transcript_row {
    struct move move;
    int run;
    const struct succession *succession;
};

struct transcript_hold {
    struct hold hold;
    double since;
};

struct transcript_holds {
    LIST_OF(struct transcript_hold);
    struct value_pool *pool;
};

/* It must not move while it is open. */
struct transcript {
    struct value_pool *pool;
    const struct value *policy;
    struct world *world; /* for the time; set it before the model's clock moves */
    int run;             /* the one in hand, from 1 */
    int last_cordon;     /* the last run that cordoned or uncordoned a node, and when */
    double cordoned_at;
    bool failed;                     /* a run has */
    int last_stir;                   /* the last run with a renewal or a drain */
    double run_began_at, what_if_at; /* of the last of each */
    struct {
        LIST_OF(struct transcript_row);
    } rows;
    struct transcript_holds holds; /* of the last run */
    struct value_list happenings, errors;
    struct map workloads, by_owner;    /* by "NAMESPACE/KIND/NAME"; the first owns them */
    struct map successions, forebears; /* by the UID of the old pod, which owns them; and of the new */
    struct map messages;
};

void transcript_open(struct transcript *transcript, struct value_pool *pool, const struct value *policy,
                     const struct cluster *cluster);
void transcript_close(struct transcript *transcript);

void transcript_hook(struct transcript *transcript, struct model_settings *settings);
struct executor_audience transcript_audience(struct transcript *transcript);

void transcript_note(struct transcript *transcript, const char *what, const char *detail);
void transcript_end_run(struct transcript *transcript, const struct plan *report, double began_at);

/* Whether the pod went, or is migrating. */
bool transcript_row_is_eviction(const struct transcript_row *row);

#endif
