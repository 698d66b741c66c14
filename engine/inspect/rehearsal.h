/* Runs a file of specs, and plans the clusters that they describe. */
#ifndef EBBTIDE_INSPECT_REHEARSAL_H
#define EBBTIDE_INSPECT_REHEARSAL_H

#include "base/error.h"
#include "base/value.h"

/* Request and result are those of run_file in lua/spec/runner.lua. */
const struct value *rehearsal_run(struct value_pool *pool, const struct value *request, struct error *error);

#endif
