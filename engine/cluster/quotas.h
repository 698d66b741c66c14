/* Whether a namespace's ResourceQuotas would admit further pods like one that runs already. */
#ifndef EBBTIDE_CLUSTER_QUOTAS_H
#define EBBTIDE_CLUSTER_QUOTAS_H

#include "cluster/cluster.h"

struct quota_room {
    int64_t pods;            /* how many more would be admitted */
    const char *quota, *key; /* the tightest limit; NULL if none applies, and `pods` is then INT64_MAX */
};

struct quota_room quotas_room_for(struct cluster *cluster, const struct pod *pod);

/* Both take one quota and a pod's object. The first gives the limit that the pod would exceed, or NULL. The
 * second gives a reference to the quota's `status.used` with that pod added, or with a `sign` of -1 taken. */
const char *quotas_exceeded_by(const struct value *quota, const struct value *pod);
const struct value *quotas_used_with(struct value_pool *pool, const struct value *quota,
                                     const struct value *pod, int sign);

#endif
