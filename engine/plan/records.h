/* Writes what a planner decided, in the form that planner_run() promises. */
#ifndef EBBTIDE_PLAN_RECORDS_H
#define EBBTIDE_PLAN_RECORDS_H

#include "plan/planner.h"

void records_write_plan(struct planner *planner, FILE *out);
void records_write_drop(const struct planner *planner, FILE *out);

#endif
