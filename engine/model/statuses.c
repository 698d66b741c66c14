#include "model/statuses.h"

#include "base/text.h"
#include "cluster/controllers.h"

#include <math.h>

/* What a pod may count as. */
enum {
    PRESENT = 1,
    ACTIVE = 2,
    SERVING = 4,
    UPDATED = 8,
};

static const struct counter {
    const char *kind, *key;
    int trait, sign;
} counters[] = {
    {"ReplicaSet", "replicas", ACTIVE, 1},
    {"ReplicaSet", "readyReplicas", SERVING, 1},
    {"ReplicaSet", "availableReplicas", SERVING, 1},
    {"ReplicationController", "replicas", ACTIVE, 1},
    {"ReplicationController", "readyReplicas", SERVING, 1},
    {"ReplicationController", "availableReplicas", SERVING, 1},
    {"Deployment", "replicas", ACTIVE, 1},
    {"Deployment", "updatedReplicas", UPDATED, 1},
    {"Deployment", "readyReplicas", SERVING, 1},
    {"Deployment", "availableReplicas", SERVING, 1},
    {"Deployment", "unavailableReplicas", SERVING, -1},
    {"StatefulSet", "replicas", PRESENT, 1},
    {"StatefulSet", "updatedReplicas", UPDATED, 1},
    {"StatefulSet", "readyReplicas", SERVING, 1},
    {"StatefulSet", "availableReplicas", SERVING, 1},
    {"DaemonSet", "numberReady", SERVING, 1},
    {"DaemonSet", "numberAvailable", SERVING, 1},
    {"Job", "active", ACTIVE, 1},
    {"Job", "ready", SERVING, 1},
};

static const struct value *revision_of(const struct value *object) {
    return VALUE_PATH(object, "metadata", "annotations", "deployment.kubernetes.io/revision");
}

static bool is_updated(const struct value *pod, const struct value *owner, const struct value *deployment) {
    const struct value *own =
        deployment ? revision_of(owner) : VALUE_PATH(pod, "metadata", "labels", "controller-revision-hash");
    const struct value *newest =
        deployment ? revision_of(deployment) : VALUE_PATH(owner, "status", "updateRevision");
    return !own || !newest || own == newest;
}

static int traits_of(const struct value *pod, const struct value *owner, const struct value *deployment) {
    bool active = stage_is_active(pod);
    return (pod ? PRESENT : 0) | (active ? ACTIVE : 0) | (stage_is_serving(pod) ? SERVING : 0) |
           (active && is_updated(pod, owner, deployment) ? UPDATED : 0);
}

/* Only a hand-written controller has no status, and a part of one would read as a rollout. */
static void recount(struct model *model, const struct value *object, int before, int after) {
    const struct value *given = value_get(object, "status");
    if (value_count(given) == 0)
        return;
    const struct value *status = value_retain(given);
    for (const struct counter *counter = counters; counter < counters + COUNT_OF(counters); counter++) {
        int change = counter->sign * (((after & counter->trait) != 0) - ((before & counter->trait) != 0));
        if (change == 0 || !stage_is(object, counter->kind))
            continue;
        double count = fmax(value_number(value_get(status, counter->key), 0) + change, 0);
        status = value_amend(model->pool, status, counter->key, value_new_number(model->pool, count));
    }
    if (status != given)
        stage_put(model, value_with(model->pool, object, "status", status));
    else
        value_release(model->pool, status);
}

/* A Deployment counts only through its ReplicaSets, so it leaves out a pod that is held. */
static void follow_sibling(struct model *model, const struct value *old, const struct value *new) {
    const struct value *owner = old || new ? stage_owner(model, new ? new : old) : NULL;
    if (!owner || stage_is(owner, "Deployment"))
        return;
    const struct value *above = stage_is(owner, "ReplicaSet") ? stage_owner(model, owner) : NULL;
    const struct value *deployment = stage_is(above, "Deployment") ? above : NULL;
    int before = traits_of(old, owner, deployment), after = traits_of(new, owner, deployment);
    recount(model, owner, before, after);
    recount(model, deployment, before, after);
}

void statuses_follow(struct model *model, const struct value *old, const struct value *new) {
    if (controllers_reference(old) == controllers_reference(new)) {
        follow_sibling(model, old, new);
    } else {
        follow_sibling(model, old, NULL);
        follow_sibling(model, NULL, new);
    }
}
