/* The questions of cluster.h and controllers.h that an object answers by itself, without any index. */
#include "base/text.h"
#include "base/units.h"
#include "cluster/cluster.h"
#include "cluster/controllers.h"

const char *object_namespace(const struct value *object) {
    return value_text_or(VALUE_PATH(object, "metadata", "namespace"), "");
}

int64_t object_created_at(const struct value *object) {
    return timestamp_of(VALUE_PATH(object, "metadata", "creationTimestamp"), 0);
}

const struct value *object_ready_condition(const struct value *object) {
    return value_find(VALUE_PATH(object, "status", "conditions"), "type", "Ready");
}

bool object_is_ready(const struct value *object) {
    return value_is_text(value_get(object_ready_condition(object), "status"), "True");
}

bool pod_has_finished(const struct value *object) {
    const char *phase = VALUE_TEXT(object, "status", "phase");
    return text_equal(phase, "Succeeded") || text_equal(phase, "Failed");
}

bool pod_is_tenant(const struct value *object) {
    const char *owner = VALUE_TEXT(controllers_reference(object), "kind");
    const struct value *annotations = VALUE_PATH(object, "metadata", "annotations");
    return !pod_has_finished(object) && !text_equal(owner, "DaemonSet") &&
           !text_equal(owner, "ExtendedDaemonSetReplicaSet") &&
           !value_is_text(value_get(annotations, "cluster-autoscaler.kubernetes.io/daemonset-pod"), "true") &&
           !value_get(annotations, "kubernetes.io/config.mirror");
}

const struct value *controllers_reference(const struct value *object) {
    return controllers_among(VALUE_PATH(object, "metadata", "ownerReferences"));
}

const struct value *controllers_among(const struct value *references) {
    VALUE_EACH (reference, references)
        if (value_is_true(value_get(reference, "controller")))
            return reference;
    return NULL;
}
