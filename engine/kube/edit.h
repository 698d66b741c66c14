/* Reads an object, and writes what a caller makes of it unless another writer came between. */
#ifndef EBBTIDE_KUBE_EDIT_H
#define EBBTIDE_KUBE_EDIT_H

#include "kube/errand.h"

void edit_begin(struct errand *errand);

#endif
