/* Makes new pods, as a controller and the API server's admission do. */
#ifndef EBBTIDE_MODEL_BIRTHS_H
#define EBBTIDE_MODEL_BIRTHS_H

#include "model/stage.h"

/* A reference to a new pod like `like`, which is a pod or NULL for the template of `owner`. Without a `name`
 * it gets one. A DaemonSet's pod or a static one is meant for `node`, or with NULL for that of `like`. */
const struct value *births_draft(struct model *model, const struct value *owner, const struct value *like,
                                 const char *name, const char *node);
/* Creates the pod, whose reference it takes over. `forerunner` is the one that it replaces, or NULL. */
void births_create(struct model *model, const struct value *pod, const struct value *forerunner);

#endif
