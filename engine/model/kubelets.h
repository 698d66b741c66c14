/* What becomes of a pod on its node: it starts, crashes and stops. */
#ifndef EBBTIDE_MODEL_KUBELETS_H
#define EBBTIDE_MODEL_KUBELETS_H

#include "model/stage.h"

/* Learns from the snapshot how each controller's pods fare, and carries on with those that start or stop. */
void kubelets_open(struct model *model);
void kubelets_close(struct model *model);
void kubelets_follow(struct model *model, const struct value *old, const struct value *new);

/* The pod takes its time to stop. A negative `grace` leaves it its own. */
void kubelets_delete(struct model *model, const struct value *pod, int64_t grace);
/* Starts the pods that `never_starts` kept waiting, if that is 0. */
void kubelets_resume(struct model *model);
/* Starts or stops a pod whose node has come back. */
void kubelets_recover(struct model *model, const struct value *pod);

#endif
