/* The life of the model's pods: what their controllers, the scheduler and the kubelets do. */
#ifndef EBBTIDE_MODEL_PODS_H
#define EBBTIDE_MODEL_PODS_H

#include "model/stage.h"

/* The pod takes its time to stop, and its controller makes another. */
void pods_delete(struct model *model, const struct value *pod);

/* A pod has been edited. If it left its ReplicaSet, that makes another. */
void pods_follow_edit(struct model *model, const struct value *old, const struct value *new);
/* Has each ReplicaSet that has too many pods delete one. */
void pods_trim(struct model *model, const struct cluster *cluster);

/* Gives the pods without a node one, as far as they fit. `cluster` indexes the model's truth. */
void pods_schedule(struct model *model, struct cluster *cluster);

#endif
