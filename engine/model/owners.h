/* The controllers that keep their pods: they replace those that go, and remove those that are too many. */
#ifndef EBBTIDE_MODEL_OWNERS_H
#define EBBTIDE_MODEL_OWNERS_H

#include "model/stage.h"

void owners_open(struct model *model);
void owners_close(struct model *model);
void owners_follow(struct model *model, const struct value *old, const struct value *new);
/* Someone else has written this object, which may be a controller. */
void owners_notice(struct model *model, const struct value *object);

#endif
