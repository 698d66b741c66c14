/* ResourceQuotas, as their controller counts them and the API server enforces them. */
#ifndef EBBTIDE_MODEL_QUOTA_H
#define EBBTIDE_MODEL_QUOTA_H

#include "model/stage.h"

void quota_open(struct model *model);
void quota_follow(struct model *model, const struct value *old, const struct value *new);

/* Why the pod may not be created, or NULL. The caller frees it. */
char *quota_refusal(const struct model *model, const struct value *pod);

#endif
