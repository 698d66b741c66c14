/* A replacement is made from its owner's template and passed through admission, which no snapshot shows. So
 * the old pod stands in for it, except where the template has since changed. Labels and tolerations can also
 * be added to a running pod, so of those it keeps only what Kubernetes is known to add again. */
#include "base/text.h"
#include "placement/model.h"

#include <string.h>

static const char revision_label[] = "controller-revision-hash";

static const char *const known_kinds[] = {"ReplicaSet", "ReplicationController", "StatefulSet", "DaemonSet",
                                          "Job"};

static const char *const controllers_labels[] = {"pod-template-hash",
                                                 revision_label,
                                                 "pod-template-generation",
                                                 "statefulset.kubernetes.io/pod-name",
                                                 "apps.kubernetes.io/pod-index",
                                                 "batch.kubernetes.io/job-completion-index",
                                                 "batch.kubernetes.io/job-name",
                                                 "batch.kubernetes.io/controller-uid",
                                                 "job-name",
                                                 "controller-uid"};

static bool is_among(const char *text, const char *const *texts, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (text_equal(text, texts[i]))
            return true;
    return false;
}

/* Whether `whole` has all of `part`, as it has after admission added to it. */
static bool contains(const struct value *whole, const struct value *part) {
    if (whole == part || !part || value_type(part) == VALUE_NULL)
        return true;
    if (value_type(part) != VALUE_OBJECT && value_type(part) != VALUE_ARRAY)
        return false;
    for (size_t i = 0; i < value_count(part); i++) {
        const char *key = value_key_at(part, i);
        bool found = key && contains(value_get(whole, key), value_at(part, i));
        for (size_t at = 0; !key && !found && at < value_count(whole); at++)
            found = contains(value_at(whole, at), value_at(part, i));
        if (!found)
            return false;
    }
    return true;
}

static bool is_below_partition(const struct pod *pod) {
    const char *dash = strrchr(pod->name, '-');
    const struct value *spec = value_get(pod->controller->object, "spec");
    const struct value *partition = VALUE_PATH(spec, "updateStrategy", "rollingUpdate", "partition");
    return partition && dash &&
           (double)strtoll(dash + 1, NULL, 10) <
               value_number(VALUE_PATH(spec, "ordinals", "start"), 0) + value_number(partition, 0);
}

/* Only a hand-written template has no spec, and it says nothing of the pods. */
const struct value *template_of(const struct pod *pod) {
    if (!pod->node || !pod->controller || is_below_partition(pod))
        return NULL;
    const struct value *template = VALUE_PATH(pod->controller->object, "spec", "template");
    return value_get(template, "spec") ? template : NULL;
}

const struct value *template_field(const struct pod *pod, const struct value *template, const char *key) {
    const struct value *own = value_get(pod->spec, key), *wanted = VALUE_PATH(template, "spec", key);
    return contains(own, wanted) ? own : wanted;
}

/* There is no telling what another kind of controller adds. */
static bool has_known_controller(const struct pod *pod) {
    const char *version = VALUE_TEXT(pod->owner, "apiVersion");
    return is_among(pod->controller->kind, known_kinds, COUNT_OF(known_kinds)) &&
           (text_equal(version, "apps/v1") || text_equal(version, "batch/v1") || text_equal(version, "v1"));
}

/* What the replacement has in place of one of the old pod's labels, or NULL. */
static const struct value *label_after(const struct pod *pod, const struct value *wanted, size_t index) {
    const char *key = value_key_at(pod->labels, index);
    const struct value *given = value_get(wanted, key);
    if (!given && text_equal(key, revision_label))
        given = VALUE_PATH(pod->controller->object, "status", "updateRevision");
    if (given)
        return given;
    bool added =
        is_among(key, controllers_labels, COUNT_OF(controllers_labels)) || !has_known_controller(pod);
    return added ? value_at(pod->labels, index) : NULL;
}

const struct value *template_labels(struct placement *model, const struct pod *pod,
                                    const struct value *template) {
    const struct value *wanted = VALUE_PATH(template, "metadata", "labels");
    if (!wanted || wanted == pod->labels)
        return pod->labels;
    bool same = contains(pod->labels, wanted);
    for (size_t i = 0; same && value_key_at(pod->labels, i); i++)
        same = label_after(pod, wanted, i) == value_at(pod->labels, i);
    if (same)
        return pod->labels;
    struct value_member *members =
        memory_zeroed(value_count(pod->labels) + value_count(wanted), sizeof *members);
    size_t count = 0;
    for (size_t i = 0; value_key_at(wanted, i); i++)
        members[count++] =
            (struct value_member){value_key_at(wanted, i), value_copy(model->pool, value_at(wanted, i))};
    for (size_t i = 0; value_key_at(pod->labels, i); i++) {
        const struct value *label = label_after(pod, wanted, i);
        if (label)
            members[count++] =
                (struct value_member){value_key_at(pod->labels, i), value_copy(model->pool, label)};
    }
    const struct value *labels = value_new_object(model->pool, members, count);
    free(members);
    return labels;
}

/* By a DaemonSet, or by the admission plugins DefaultTolerationSeconds, ExtendedResourceToleration,
 * PodTolerationRestriction and RuntimeClass. What the last two add is not read, so it may be any. */
static bool is_added_again(const struct pod *pod, const struct value *toleration) {
    const char *key = value_get_text(toleration, "key");
    if (text_equal(key, "node.kubernetes.io/memory-pressure") ||
        (text_starts_with(key, "node.kubernetes.io/") && text_equal(pod->controller->kind, "DaemonSet")))
        return true;
    if (text_equal(key, "node.kubernetes.io/not-ready") || text_equal(key, "node.kubernetes.io/unreachable"))
        return value_is_text(value_get(toleration, "effect"), "NoExecute");
    return (strchr(key, '/') && amounts_get(&pod->requests, key) > 0) ||
           value_get(pod->spec, "runtimeClassName") ||
           VALUE_PATH(pod->namespace->object, "metadata", "annotations",
                      "scheduler.alpha.kubernetes.io/defaultTolerations") ||
           !has_known_controller(pod);
}

const struct value *template_tolerations(struct placement *model, const struct pod *pod,
                                         const struct value *template) {
    const struct value *own = value_get(pod->spec, "tolerations");
    const struct value *wanted = VALUE_PATH(template, "spec", "tolerations");
    if (!template || own == wanted)
        return own;
    /* Admission appends, so an untouched pod starts with its template's. */
    bool same = value_count(own) >= value_count(wanted);
    for (size_t i = 0; same && i < value_count(own); i++)
        same = i < value_count(wanted) ? value_at(own, i) == value_at(wanted, i)
                                       : is_added_again(pod, value_at(own, i));
    if (same)
        return own;
    struct value_list all = {0};
    VALUE_EACH (toleration, wanted)
        LIST_PUSH(&all, value_copy(model->pool, toleration));
    VALUE_EACH (toleration, own)
        if (is_added_again(pod, toleration))
            LIST_PUSH(&all, value_copy(model->pool, toleration));
    return value_list_finish(model->pool, &all);
}
