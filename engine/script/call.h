/* The way into a sandbox: one protected call on its budgets. If that fails, the sandbox's `message` says
 * where and why. */
#ifndef EBBTIDE_SCRIPT_CALL_H
#define EBBTIDE_SCRIPT_CALL_H

#include "script/sandbox.h"

enum call_outcome {
    CALL_DONE,
    CALL_RAISED,
    CALL_OVERRAN, /* and so does every later call */
};

/* Calls `function` with `argument` as a light userdata at index 1. The first call opens the globals. */
enum call_outcome call_run(struct sandbox *sandbox, lua_CFunction function, void *argument);

#endif
