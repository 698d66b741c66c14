/* Gives back the nodes that Pending pods need: if no open node takes a pod and one that we hold cordoned
 * would, that is uncordoned, whichever entry holds it. */
#ifndef EBBTIDE_PLAN_RELIEF_H
#define EBBTIDE_PLAN_RELIEF_H

#include "plan/planner.h"

/* It leaves every pod in the model where it stood. */
void relief_plan(struct planner *planner);

#endif
