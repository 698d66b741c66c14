/* One pass over a policy's entries. */
#ifndef EBBTIDE_PLAN_PASS_H
#define EBBTIDE_PLAN_PASS_H

#include "plan/plan.h"

/* Writes [LIST, ROW] on a line for each row of struct plan; or only ["drop", {entry, message, prints}].
 * `drops` has that row, or NULL, for each entry. */
void pass_run(const struct plan_input *input, const struct value *const *drops, struct watchdog *watchdog,
              FILE *out);

#endif
