/* The Eviction API, which is the only way in which ebbtide removes a pod, and only as it was judged. */
#ifndef EBBTIDE_KUBE_EVICTION_H
#define EBBTIDE_KUBE_EVICTION_H

#include "kube/errand.h"

/* Set the errand's `object` and `read_at` first. */
void eviction_begin(struct errand *errand);

#endif
