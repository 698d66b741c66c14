/* Disruption budgets, as their controller counts them and the API server enforces them. */
#ifndef EBBTIDE_MODEL_DISRUPTION_H
#define EBBTIDE_MODEL_DISRUPTION_H

#include "model/stage.h"

/* Counts every budget. With `trusting`, a current status keeps its word on how many pods are wanted, since
 * the cluster's controller can read scales that a snapshot lacks. */
void disruption_open(struct model *model, bool trusting);
void disruption_follow(struct model *model, const struct value *old, const struct value *new);

/* Why the pod may not be evicted, or NULL. */
const char *disruption_refusal(const struct model *model, const struct value *pod);

#endif
