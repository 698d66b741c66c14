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

bool marks_is_unschedulable(const struct value *pod) {
    if (VALUE_PATH(pod, "spec", "nodeName") || VALUE_PATH(pod, "metadata", "deletionTimestamp"))
        return false;
    const struct value *condition =
        value_find(VALUE_PATH(pod, "status", "conditions"), "type", "PodScheduled");
    return value_is_text(value_get(condition, "reason"), "Unschedulable");
}

/* These find a node cordoned and leave it so, which is why the cordon itself does not show them. */
static const struct sign {
    const char *taint, *annotation, *value; /* patterns, but for the annotation's key */
    const char *meaning;
} signs[] = {
    {"ToBeDeletedByClusterAutoscaler", .meaning = "cluster-autoscaler is removing it"},
    {"karpenter.sh/disrupt*", .meaning = "Karpenter is removing it"},
    {"aws-node-termination-handler/*", .meaning = "its instance is about to end"},
    {"cloud.google.com/impending-node-termination", .meaning = "its instance is about to end"},
    {"node.kubernetes.io/out-of-service", .meaning = "it is out of service"},
    {NULL, "weave.works/kured-reboot-in-progress", "*", "kured is rebooting it"},
    {NULL, "machineconfiguration.openshift.io/desiredDrain", "drain-*",
     "the machine-config operator is updating it"},
};

static bool shows(const struct value *node, const struct sign *sign) {
    const char *value = sign->taint ? NULL : VALUE_TEXT(node, "metadata", "annotations", sign->annotation);
    VALUE_EACH (taint, sign->taint ? VALUE_PATH(node, "spec", "taints") : NULL)
        if (text_glob(sign->taint, value_get_text(taint, "key")))
            return true;
    return value && text_glob(sign->value, value);
}

const char *marks_node_taken(const struct value *node) {
    for (size_t i = 0; i < COUNT_OF(signs); i++)
        if (shows(node, &signs[i]))
            return signs[i].meaning;
    return VALUE_PATH(node, "metadata", "deletionTimestamp") ? "it is being deleted" : NULL;
}

/* One write sets the cordon and the mark, so whoever owns only the cordon has set it anew since. */
static bool has_cordon_of_another(const struct value *node) {
    static const char mark_field[] = "f:" MARK_CORDONED_BY;
    VALUE_EACH (manager, VALUE_PATH(node, "metadata", "managedFields"))
        if (VALUE_PATH(manager, "fieldsV1", "f:spec", "f:unschedulable") &&
            !VALUE_PATH(manager, "fieldsV1", "f:metadata", "f:annotations", mark_field))
            return true;
    return false;
}

static const char *mark_of(const struct value *node) {
    return VALUE_TEXT(node, "metadata", "annotations", MARK_CORDONED_BY);
}

bool marks_cordon_is_stale(const struct value *node) {
    return mark_of(node) &&
           (!value_is_true(VALUE_PATH(node, "spec", "unschedulable")) || has_cordon_of_another(node));
}

const char *marks_cordoned_by(const struct value *node) {
    return !mark_of(node) || marks_cordon_is_stale(node) || marks_node_taken(node) ? NULL : mark_of(node);
}

size_t marks_count_cordons(const struct snapshot *snapshot) {
    struct value_list nodes = snapshot_peek(snapshot, "v1/Node");
    size_t count = 0;
    LIST_EACH (node, &nodes)
        count += marks_cordoned_by(*node) != NULL;
    return count;
}
