#include "cluster/deployments.h"

#include "base/text.h"
#include "cluster/controllers.h"

#include <math.h>

enum {
    USUAL_SURGE_PERCENT = 25
};

/* Inline volumes that one node attaches, or one pod writes. */
static const char *const disk_kinds[] = {"awsElasticBlockStore", "azureDisk", "cinder",         "fc",
                                         "gcePersistentDisk",    "iscsi",     "portworxVolume", "rbd",
                                         "vsphereVolume"};

static bool names(const struct value *reference, const struct controller *controller, const char *kind) {
    return controller && controller->object && text_equal(controller->kind, kind) &&
           text_starts_with(value_get_text(reference, "apiVersion"), "apps/") &&
           text_equal(VALUE_TEXT(reference, "uid"), VALUE_TEXT(controller->object, "metadata", "uid"));
}

struct controller *deployment_of(const struct pod *pod) {
    struct controller *own = pod->controller;
    if (names(pod->owner, own, "Deployment"))
        return own;
    return names(pod->owner, own, "ReplicaSet") &&
                   names(controllers_reference(own->object), own->parent, "Deployment")
               ? own->parent
               : NULL;
}

static bool recreates(const struct controller *deployment) {
    return value_is_text(VALUE_PATH(deployment->object, "spec", "strategy", "type"), "Recreate");
}

int64_t deployment_max_surge(const struct controller *deployment) {
    const struct value *given =
        VALUE_PATH(deployment->object, "spec", "strategy", "rollingUpdate", "maxSurge");
    const char *text = value_text(given);
    double percent = text ? strtod(text, NULL) : USUAL_SURGE_PERCENT;
    double replicas = deployment->replicas >= 0 ? (double)deployment->replicas : 1;
    double most = value_number(given, ceil(replicas * percent / 100));
    return recreates(deployment) ? 0 : (int64_t)fmin(fmax(most, 0), INT32_MAX);
}

bool deployment_is_unobserved(const struct controller *deployment) {
    const struct value *seen = VALUE_PATH(deployment->object, "status", "observedGeneration");
    return seen && value_integer(seen, 0) <
                       value_integer(VALUE_PATH(deployment->object, "metadata", "generation"), 0);
}

static const struct value *revision_of(const struct value *object) {
    return VALUE_PATH(object, "metadata", "annotations", "deployment.kubernetes.io/revision");
}

/* The counts in a Deployment's status cannot tell, since they leave out a pod that is held. */
struct map deployments_rolling_out(const struct cluster *cluster) {
    struct map active = {0}, rolling = {0};
    LIST_EACH (item, &cluster->controller_map) {
        const struct controller *set = item->data;
        if (!set->parent || !set->parent->object || set->replicas == 0 ||
            !text_equal(set->kind, "ReplicaSet"))
            continue;
        const struct value *own = revision_of(set->object), *newest = revision_of(set->parent->object);
        if (map_get_address(&active, set->parent) || (own && newest && own != newest))
            *map_place_address(&rolling, set->parent) = set->parent;
        *map_place_address(&active, set->parent) = set->parent;
    }
    map_clear(&active, NULL);
    return rolling;
}

char *deployment_why_no_surge(const struct controller *deployment, const struct map *rolling) {
    const char *why = NULL;
    if (VALUE_PATH(deployment->object, "metadata", "deletionTimestamp"))
        why = "is being deleted";
    else if (recreates(deployment))
        why = "has the strategy Recreate";
    else if (deployment_max_surge(deployment) == 0)
        why = "has a maxSurge of 0";
    else if (value_is_true(VALUE_PATH(deployment->object, "spec", "paused")))
        why = "is paused";
    else if (map_get_address(rolling, deployment))
        why = "is rolling out";
    return why ? text_format("Deployment %s %s", deployment->name, why) : NULL;
}

/* Two pods on one node could both mount a ReadWriteOnce volume, but its data is meant for one writer. */
static char *why_claim_is_unshared(const struct cluster *cluster, const struct pod *pod,
                                   const struct value *source) {
    const char *name = value_get_text(source, "claimName");
    const struct value *claim =
        snapshot_get(cluster->snapshot, "v1/PersistentVolumeClaim", pod->namespace->name, name);
    const struct value *modes = VALUE_PATH(claim, "spec", "accessModes");
    if (!claim)
        return text_format("nothing is known of its claim %s", name);
    bool only_reads = value_count(modes) == 1 || value_is_true(value_get(source, "readOnly"));
    if (value_contains_text(modes, "ReadWriteMany") ||
        (only_reads && value_contains_text(modes, "ReadOnlyMany")))
        return NULL;
    return text_format("its claim %s is %s", name,
                       value_contains_text(modes, "ReadWriteOncePod") ? "ReadWriteOncePod" : "ReadWriteOnce");
}

static char *why_volume_is_unshared(const struct cluster *cluster, const struct pod *pod,
                                    const struct value *volume) {
    for (size_t i = 0; i < COUNT_OF(disk_kinds); i++)
        if (value_get(volume, disk_kinds[i]))
            return text_format("its volume %s is a disk that only one pod may use",
                               value_get_text(volume, "name"));
    const struct value *source = value_get(volume, "persistentVolumeClaim");
    return source ? why_claim_is_unshared(cluster, pod, source) : NULL;
}

char *deployment_why_pod_stands_alone(const struct cluster *cluster, const struct pod *pod) {
    if (value_count(value_get(pod->spec, "resourceClaims")) > 0)
        return text_copy("it has resource claims, and no second set of devices is known to be free");
    VALUE_EACH (volume, value_get(pod->spec, "volumes")) {
        char *why = why_volume_is_unshared(cluster, pod, volume);
        if (why)
            return why;
    }
    return NULL;
}

bool deployment_pod_spreads(const struct pod *pod, bool by_hash) {
    VALUE_EACH (constraint, value_get(pod->spec, "topologySpreadConstraints"))
        if (!value_is_text(value_get(constraint, "whenUnsatisfiable"), "ScheduleAnyway") &&
            value_contains_text(value_get(constraint, "matchLabelKeys"), "pod-template-hash") == by_hash)
            return true;
    return false;
}
