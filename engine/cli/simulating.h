/* What `simulate` and `diff --for` share. */
#ifndef EBBTIDE_CLI_SIMULATING_H
#define EBBTIDE_CLI_SIMULATING_H

#include "cli/session.h"
#include "simulation/simulation.h"

#define FLAGS_OF_SIMULATION (TAKES(FOR) | TAKES(INTERVAL) | TAKES(WHAT_IF) | TAKES(SEED) | TAKES(RATE))

/* Fails with ERROR_INPUT. */
bool simulating_read_flags(struct session *session, struct simulation_input *input, struct error *error);
bool simulating_read_count(const struct arguments *arguments, enum flag_id id, uint64_t *count,
                           struct error *error);

/* On the cluster that the session has loaded. The result is of its pool. */
const struct value *simulating_run(struct session *session, struct simulation_input input,
                                   const struct value *policy, struct error *error);

/* Fails with ERROR_FAILED if a rule or a run did. */
bool simulating_check(const struct value *result, struct error *error);

#endif
