/* What a process counts of its own work, for /metrics. docs/daemon.md lists it. */
#ifndef EBBTIDE_OBSERVE_TELEMETRY_H
#define EBBTIDE_OBSERVE_TELEMETRY_H

#include "plan/plan.h"

#include <stdio.h>

enum cycle_result {
    CYCLE_DONE,
    CYCLE_FAILED,
    CYCLE_STOPPED,
};

/* What holds at the moment of a scrape. */
struct telemetry_state {
    const struct state *kept;
    const struct snapshot *snapshot; /* or NULL */
    double now;                      /* by the cluster's clock */
    double interval;
    double cache_age;
    bool leads, dry_run, policy_broken;
};

struct telemetry;

struct telemetry *telemetry_new(void);
void telemetry_free(struct telemetry *telemetry);

/* Starts the counters of a policy's entries at 0, so that the first increase of each can be seen. */
void telemetry_count_policy(struct telemetry *telemetry, const struct value *policy);
void telemetry_count_reload(struct telemetry *telemetry, bool loaded);

/* Of each plan in a run. */
void telemetry_count_plan(struct telemetry *telemetry, const struct value *policy, const struct plan *plan);
void telemetry_count_eviction(struct telemetry *telemetry, const struct move *move);
void telemetry_count_cordon(struct telemetry *telemetry, const struct value *row, bool lifts);
void telemetry_count_landing(struct telemetry *telemetry, const struct move *move);
void telemetry_count_ready(struct telemetry *telemetry, const struct move *move);

/* `report` is NULL if the cycle failed before it could plan. */
void telemetry_count_cycle(struct telemetry *telemetry, enum cycle_result result, const struct plan *report,
                           double seconds);

void telemetry_write(struct telemetry *telemetry, const struct telemetry_state *state, FILE *out);

#endif
