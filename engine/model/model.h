/* A cluster that lives in memory, as a world: controllers that replace pods, our model of the scheduler,
 * budgets, and pods that take time to start and stop. Its clock moves only while it is waited for, so a day
 * takes a moment.
 *
 * The same snapshot, settings and requests always give the same history. */
#ifndef EBBTIDE_MODEL_MODEL_H
#define EBBTIDE_MODEL_MODEL_H

#include "cluster/world.h"
#include "placement/placement.h"

/* Chances from 0 to 1. */
struct model_faults {
    double lost_request, lost_answer, throttled, conflict; /* of each request */
    double never_starts, crashes;                          /* of each replacement */
    double failed_refresh;
    double death;      /* of the process, at each request and each wait */
    uint64_t death_at; /* it dies for certain at that one of them, counted from 1 */
};

struct model_settings {
    uint64_t seed; /* for the faults, and the scheduler's ties */
    double now;
    double start_seconds; /* 0 for what each workload's pods took in the snapshot */
    double stop_seconds;  /* 0 for each pod's whole grace period */
    struct placement_settings scheduler;
    struct model_faults faults;
    const char *webhook; /* the namespace of the state by which new pods are gated, or NULL */

    /* May be NULL. It plays an admission webhook. */
    bool (*refuses)(void *context, const struct value *pod);
    /* May be NULL. It hears of each pod that is evicted, while the cluster is still as it was. */
    void (*evicting)(void *context, const struct snapshot *cluster, const struct value *pod);
    /* May be NULL. It hears of each edit before that reads its object, and tells whether the roles forbid it.
     */
    bool (*forbids)(void *context, const char *kind, const char *name);
    /* May be NULL. It hears of a pod's replacement when that is created, when it is bound and when it is
     * Ready.
     */
    void (*replacing)(void *context, const char *old_uid, const struct value *pod);
    /* May be NULL. It hears of each change of a pod in the truth. Either pod may be NULL. */
    void (*changed)(void *context, const struct value *old, const struct value *new);
    void *context;
};

struct model;

/* Copies the snapshot. Its pool must outlive the model. */
struct model *model_new(const struct snapshot *snapshot, const struct model_settings *settings);
void model_free(struct model *model);

/* The world as a process sees it that has just started and read the cluster. The one before it has ended. */
struct world *model_connect(struct model *model);
/* The same world, only to read its clock. */
struct world *model_world(struct model *model);
/* Whether the process died. From then on its world is stopped, and nothing that it sends has any effect. */
bool model_has_died(const struct model *model);

/* They may be changed at any time. When `never_starts` returns to 0, the pods that were waiting start. */
struct model_settings *model_settings(struct model *model);
/* Someone else writes the object. It takes over the reference. */
void model_put(struct model *model, const struct value *object);

/* Calls the function at that time, even in the middle of a run. */
void model_at(struct model *model, double time, void (*happen)(void *context, struct model *model),
              void *context);
/* The node stops answering. Its pods turn unready, and are deleted once they no longer tolerate that. False
 * if there is no such node. */
bool model_lose_node(struct model *model, const char *name);
/* Adds a copy of the node `like` with its DaemonSet pods, in that zone unless it is NULL. If `name` is
 * `like`, that node becomes Ready and open. False if `like` is unknown, or another node has the name. */
bool model_add_node(struct model *model, const char *like, const char *name, const char *zone);
/* The seconds that a pod takes to start if its workload's pods do not tell. */
double model_usual_start(const struct model *model);

/* Lets time pass without a process. */
void model_idle(struct model *model, double seconds);
/* What the cluster really holds. A world's snapshot lags behind it. */
const struct snapshot *model_truth(const struct model *model);

#endif
