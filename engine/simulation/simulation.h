/* What a policy would do over time: the real planner and the real executor, run after run, on the model. The
 * same input gives the same result. docs/simulating.md has the result's keys. */
#ifndef EBBTIDE_SIMULATION_SIMULATION_H
#define EBBTIDE_SIMULATION_SIMULATION_H

#include "plan/plan.h"

enum {
    SIMULATION_MOST_RUNS = 20000,
    SIMULATION_MOST_DAYS = 366,
};

struct simulation_input {
    /* Its snapshot, policy and time, and for a spec its watchdog and coverage. The snapshot's pool must not
     * be sealed. */
    struct plan_input question;
    const struct value *state;    /* the data of the state's ConfigMap, or NULL */
    const struct value *what_ifs; /* an array of texts such as "lose-zone=a@2d", or NULL */
    double period, interval;      /* seconds */
    double evictions_per_second;
    uint64_t seed;
    const char *namespace; /* narrows the result; or NULL */
    bool every_workload;   /* lists those that lost no pod too */
    struct log *log;       /* for the progress, or NULL */
};

/* Of the period and the interval alone, so that it can come before the cluster is read. */
bool simulation_check(const struct simulation_input *input, struct error *error);

/* The result is of `pool`. It fails with ERROR_INPUT. A rule that fails shows in the result's `errors`. */
const struct value *simulation_run(struct value_pool *pool, const struct simulation_input *input,
                                   struct error *error);

#endif
