#include "cluster/controllers.h"

#include "base/text.h"

#include <string.h>

enum {
    LONGEST_CHAIN = 32
};

static const char *const scaling_kinds[] = {"apps/v1/Deployment", "apps/v1/StatefulSet", "apps/v1/ReplicaSet",
                                            "v1/ReplicationController"};

static const struct value *object_of(const struct cluster *cluster, const struct controller *controller,
                                     const char *api_version) {
    char *kind = text_format("%s/%s", api_version, controller->kind);
    const struct value *object =
        snapshot_get(cluster->snapshot, kind, controller->namespace, controller->name);
    free(kind);
    return object;
}

/* Only a Deployment is known to count the pods of what it controls. Other owners count shards or leaders. */
static struct controller *scaler_of(struct controller *controller) {
    struct controller *parent = controller->parent;
    if (parent && parent->replicas >= 0 && text_equal(parent->kind, "Deployment") &&
        text_equal(controller->kind, "ReplicaSet"))
        return parent;
    return controller->replicas >= 0 ? controller : NULL;
}

/* `typed` has the apiVersion and kind, and `named` the name and UID. A controller that was made again
 * under its name is one with its forerunner, so that their pods are paced together. */
static struct controller *find(struct cluster *cluster, const char *namespace, const struct value *typed,
                               const struct value *named, int depth) {
    const char *api_version = value_get_text(typed, "apiVersion");
    int group_length = strchr(api_version, '/') ? (int)strcspn(api_version, "/") : 0;
    char *key = text_format("%s/%.*s/%s/%s", namespace, group_length, api_version,
                            value_get_text(typed, "kind"), value_get_text(named, "name"));
    void **place = map_place(&cluster->controller_map, key);
    free(key);
    if (*place)
        return *place;

    struct controller *controller = *place = memory_zeroed(1, sizeof *controller);
    *controller = (struct controller){.kind = value_get_text(typed, "kind"),
                                      .name = value_get_text(named, "name"),
                                      .uid = value_get_text(named, "uid"),
                                      .namespace = namespace,
                                      .index = cluster->controller_map.count - 1};
    controller->object = object_of(cluster, controller, api_version);
    controller->replicas = (int32_t)value_integer(VALUE_PATH(controller->object, "spec", "replicas"), -1);

    const struct value *above = depth < LONGEST_CHAIN ? controllers_reference(controller->object) : NULL;
    struct controller *parent = above ? find(cluster, namespace, above, above, depth + 1) : NULL;
    /* One that has no top yet is still being followed: the references form a loop. */
    controller->parent = parent = parent && parent->top ? parent : NULL;
    controller->top = parent ? parent->top : controller;
    controller->scaler = scaler_of(controller);
    return controller;
}

void controllers_link_pod(struct cluster *cluster, struct pod *pod, const struct pod *previous) {
    if (previous && previous->owner == pod->owner && previous->namespace == pod->namespace)
        pod->controller = previous->controller;
    else if (pod->owner)
        pod->controller = find(cluster, pod->namespace->name, pod->owner, pod->owner, 0);
    for (struct controller *controller = pod->controller; controller; controller = controller->parent) {
        LIST_PUSH(&controller->pods, pod);
        controller->available += pod_is_available(pod);
    }
}

static void add_scalers(struct cluster *cluster, const char *kind) {
    const struct value_list *objects = cluster_list(cluster, kind, NULL);
    for (size_t i = 0; i < objects->count; i++) {
        const struct value *object = objects->items[i], *metadata = value_get(object, "metadata");
        if (value_number(VALUE_PATH(object, "spec", "replicas"), 0) > 0)
            find(cluster, value_get_text(metadata, "namespace"), object, metadata, 0);
    }
}

void controllers_link(struct cluster *cluster) {
    for (size_t i = 0; i < cluster->pods.count; i++)
        controllers_link_pod(cluster, cluster->pods.items[i], i > 0 ? cluster->pods.items[i - 1] : NULL);
    for (size_t i = 0; i < COUNT_OF(scaling_kinds); i++)
        add_scalers(cluster, scaling_kinds[i]);
}

/* A pod failure policy implies the replacement policy Failed. */
bool controllers_replace_at_once(const char *kind, const struct value *object) {
    const struct value *spec = value_get(object, "spec");
    if (text_equal(kind, "Job"))
        return !value_is_text(value_get(spec, "podReplacementPolicy"), "Failed") &&
               !value_get(spec, "podFailurePolicy");
    return text_equal(kind, "ReplicaSet") || text_equal(kind, "ReplicationController");
}

bool controllers_migrate(const char *kind, const struct value *object) {
    if (!text_equal(kind, "VirtualMachineInstance"))
        return false;
    const struct value *able =
        value_find(VALUE_PATH(object, "status", "conditions"), "type", "LiveMigratable");
    return !value_is_text(VALUE_PATH(object, "spec", "evictionStrategy"), "None") &&
           !value_is_text(value_get(able, "status"), "False");
}
