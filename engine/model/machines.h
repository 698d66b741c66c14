/* KubeVirt, which answers the eviction of a virtual machine by migrating it. */
#ifndef EBBTIDE_MODEL_MACHINES_H
#define EBBTIDE_MODEL_MACHINES_H

#include "model/stage.h"

bool machines_would_migrate(const struct model *model, const struct value *pod);
void machines_migrate(struct model *model, const struct value *pod);
/* The replacement of `source` is Ready. If that is the target of a migration, the machine moves. */
void machines_arrive(struct model *model, const struct value *source, const struct value *target);

#endif
