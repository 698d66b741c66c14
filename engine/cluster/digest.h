/* What must stay the same for a verdict on a pod to stand. A pod's resourceVersion also changes with parts of
 * its status that can change all the time. Every annotation counts, even one that an agent keeps rewriting,
 * since a rule may read any. */
#ifndef EBBTIDE_CLUSTER_DIGEST_H
#define EBBTIDE_CLUSTER_DIGEST_H

#include "base/value.h"

struct digest {
    char text[17];
};

struct digest digest_of_pod(const struct value *pod);
/* For a person, what makes two digests differ: "its label keep changed". `judged` may be NULL. The caller
 * frees it. */
char *digest_difference(const struct value *judged, const struct value *pod);

#endif
