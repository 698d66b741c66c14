/* The scheduler. It keeps one placement up to date as pods change, and makes another only when a node does.
 */
#ifndef EBBTIDE_MODEL_SCHEDULER_H
#define EBBTIDE_MODEL_SCHEDULER_H

#include "model/stage.h"

void scheduler_open(struct model *model);
void scheduler_close(struct model *model);
void scheduler_follow_pod(struct model *model, const struct value *old, const struct value *new);
void scheduler_follow_node(struct model *model, const struct value *old, const struct value *new);
/* Something else that it reads has changed. */
void scheduler_forget(struct model *model);

/* A reference to the pod with the labels and spec that its owner's template would give it. */
const struct value *scheduler_replacement(struct model *model, const struct value *pod);
/* Whether a DaemonSet would want a pod like this one on that node. */
bool scheduler_suits(struct model *model, const struct value *pod, const char *node);

#endif
