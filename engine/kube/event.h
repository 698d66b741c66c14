/* Events, which `kubectl describe` and `kubectl events` show beside a pod, a workload or a node. */
#ifndef EBBTIDE_KUBE_EVENT_H
#define EBBTIDE_KUBE_EVENT_H

#include "kube/errand.h"

/* The note is made printable, and cut to what the server takes. */
void event_begin(struct errand *errand);

#endif
