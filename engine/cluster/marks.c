#include "cluster/marks.h"

#include "base/text.h"

bool marks_is_held(const struct value *pod) {
    return VALUE_PATH(pod, "metadata", "labels", MARK_HELD) &&
           !VALUE_PATH(pod, "metadata", "deletionTimestamp");
}

bool marks_is_gated(const struct value *pod) {
    return value_find(VALUE_PATH(pod, "spec", "schedulingGates"), "name", MARK_GATE) &&
           !VALUE_PATH(pod, "metadata", "deletionTimestamp");
}

bool marks_may_gate(const struct value *pod, const char *namespace) {
    return !text_starts_with(namespace, "kube-") && !text_equal(namespace, "openshift") &&
           !text_starts_with(namespace, "openshift-") &&
           !value_is_text(VALUE_PATH(pod, "metadata", "labels", "app.kubernetes.io/name"), "ebbtide");
}

const char *marks_cordoned_by(const struct value *node) {
    return value_is_true(VALUE_PATH(node, "spec", "unschedulable"))
               ? VALUE_TEXT(node, "metadata", "annotations", MARK_CORDONED_BY)
               : NULL;
}
