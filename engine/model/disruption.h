/* Disruption budgets, as their controller counts them and the API server enforces them. */
#ifndef EBBTIDE_MODEL_DISRUPTION_H
#define EBBTIDE_MODEL_DISRUPTION_H

#include "model/stage.h"

/* Brings each budget's status up to date. `cluster` indexes the model's truth. */
void disruption_count(struct model *model, struct cluster *cluster);

/* Why the pod may not be evicted, or NULL. Unless it is a `trial`, that spends its budget. */
const char *disruption_admit(struct model *model, const struct value *pod, bool trial);

#endif
