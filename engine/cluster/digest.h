/* What must stay the same for a verdict on a pod to stand. A pod's resourceVersion also changes with parts of
 * its status that can change all the time. */
#ifndef EBBTIDE_CLUSTER_DIGEST_H
#define EBBTIDE_CLUSTER_DIGEST_H

#include "base/value.h"

struct digest {
    char text[17];
};

struct digest digest_of_pod(const struct value *pod);

#endif
