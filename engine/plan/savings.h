/* What reports show of a rule that empties nodes: the rows `savings` and `staying` of struct plan. */
#ifndef EBBTIDE_PLAN_SAVINGS_H
#define EBBTIDE_PLAN_SAVINGS_H

#include "plan/planner.h"

/* Returns the bytes that it keeps. */
size_t savings_keep(const struct entry *entry, const struct node *node, const char *reason,
                    const struct script_pin *pins, size_t count);
/* Once the entry has run. */
void savings_count(const struct entry *entry);

#endif
