/* limits.windows: the most evictions within a time, across runs and processes. */
#ifndef EBBTIDE_PLAN_WINDOWS_H
#define EBBTIDE_PLAN_WINDOWS_H

#include "base/map.h"

struct planner;
struct decision;

struct windows {
    LIST_OF(struct window_account);
};

void windows_open(struct planner *planner);
void windows_close(struct planner *planner);

struct refusal windows_check(struct planner *planner, struct decision *decision);
void windows_spend(struct planner *planner, const struct decision *decision, int sign);

#endif
