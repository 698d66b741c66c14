/* The result of a simulation, from its transcript. Private to engine/simulation. */
#ifndef EBBTIDE_SIMULATION_SUMMARY_H
#define EBBTIDE_SIMULATION_SUMMARY_H

#include "simulation/simulation.h"
#include "simulation/transcript.h"

/* All but `assumptions`, of the transcript's pool. It sorts the transcript's rows. */
const struct value *summary_make(struct transcript *transcript, const struct simulation_input *input,
                                 const struct cluster *first, const struct cluster *last);

#endif
