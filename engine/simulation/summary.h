/* The result of a simulation, from its chronicle. Private to engine/simulation. */
#ifndef EBBTIDE_SIMULATION_SUMMARY_H
#define EBBTIDE_SIMULATION_SUMMARY_H

#include "simulation/chronicle.h"
#include "simulation/simulation.h"

/* All but `assumptions`, of the chronicle's pool. It sorts the chronicle's rows. */
const struct value *summary_make(struct chronicle *chronicle, const struct simulation_input *input,
                                 const struct cluster *first, const struct cluster *last);

#endif
