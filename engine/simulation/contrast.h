/* How the simulations of two policies differ. */
#ifndef EBBTIDE_SIMULATION_CONTRAST_H
#define EBBTIDE_SIMULATION_CONTRAST_H

#include "base/value.h"

/* From two results that list every workload: {now, until, interval, seed, old, new, workloads, nodes}. */
const struct value *contrast_make(struct value_pool *pool, const struct value *old, const struct value *new);
bool contrast_has_changes(const struct value *contrast);

#endif
