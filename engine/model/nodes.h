/* The node controller, and nodes that are lost or added. */
#ifndef EBBTIDE_MODEL_NODES_H
#define EBBTIDE_MODEL_NODES_H

#include "model/stage.h"

void nodes_open(struct model *model);
void nodes_follow(struct model *model, const struct value *old, const struct value *new);

#endif
