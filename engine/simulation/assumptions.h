/* What a simulation takes for granted, in sentences. Private to engine/simulation. */
#ifndef EBBTIDE_SIMULATION_ASSUMPTIONS_H
#define EBBTIDE_SIMULATION_ASSUMPTIONS_H

#include "model/model.h"
#include "simulation/simulation.h"

const struct value *assumptions_list(struct value_pool *pool, const struct simulation_input *input,
                                     const struct model *model);

#endif
