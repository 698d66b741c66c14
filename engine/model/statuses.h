/* The counts in the controllers' statuses. They move with the pods, from where the snapshot had them. */
#ifndef EBBTIDE_MODEL_STATUSES_H
#define EBBTIDE_MODEL_STATUSES_H

#include "model/stage.h"

void statuses_follow(struct model *model, const struct value *old, const struct value *new);

#endif
