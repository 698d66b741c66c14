/* The Eviction API, which is the only way in which ebbtide removes a pod. */
#ifndef EBBTIDE_KUBE_EVICTION_H
#define EBBTIDE_KUBE_EVICTION_H

#include "kube/errand.h"

void eviction_begin(struct errand *errand);

#endif
