/* Leaves a workload alone for a while after one of its replacements landed where it did not help. The
 * snapshot has the records, as objects of a made-up kind. */
#ifndef EBBTIDE_PLAN_BACK_OFF_H
#define EBBTIDE_PLAN_BACK_OFF_H

#include "plan/planner.h"

void backing_off_open(struct planner *planner);
void backing_off_close(struct planner *planner);
struct refusal backing_off_check(struct planner *planner, struct decision *decision);

#endif
