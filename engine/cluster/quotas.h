/* Whether a namespace's ResourceQuotas would admit further pods like one that runs already. */
#ifndef EBBTIDE_CLUSTER_QUOTAS_H
#define EBBTIDE_CLUSTER_QUOTAS_H

#include "cluster/cluster.h"

struct quota_room {
    int64_t pods;            /* how many more would be admitted */
    const char *quota, *key; /* the tightest limit; NULL if none applies, and `pods` is then INT64_MAX */
};

struct quota_room quotas_room_for(struct cluster *cluster, const struct pod *pod);

#endif
