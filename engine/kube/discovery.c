#include "kube/discovery.h"

#include "base/text.h"
#include "kube/endpoint.h"
#include "kube/request.h"

#include <string.h>

/* These save a round trip before the first list. Any other kind is asked about, never guessed. */
static const struct {
    const char *kind, *plural;
} well_known[] = {
    {"v1/Namespace", "namespaces"},
    {"v1/Node", "nodes"},
    {"v1/PersistentVolume", "persistentvolumes"},
    {"v1/PersistentVolumeClaim", "persistentvolumeclaims"},
    {"v1/Pod", "pods"},
    {"v1/ReplicationController", "replicationcontrollers"},
    {"v1/Service", "services"},
    {"apps/v1/DaemonSet", "daemonsets"},
    {"apps/v1/Deployment", "deployments"},
    {"apps/v1/ReplicaSet", "replicasets"},
    {"apps/v1/StatefulSet", "statefulsets"},
    {"batch/v1/CronJob", "cronjobs"},
    {"batch/v1/Job", "jobs"},
    {"policy/v1/PodDisruptionBudget", "poddisruptionbudgets"},
    {"scheduling.k8s.io/v1/PriorityClass", "priorityclasses"},
    {"storage.k8s.io/v1/CSIDriver", "csidrivers"},
    {"storage.k8s.io/v1/CSINode", "csinodes"},
    {"storage.k8s.io/v1/CSIStorageCapacity", "csistoragecapacities"},
    {"storage.k8s.io/v1/StorageClass", "storageclasses"},
    {"storage.k8s.io/v1/VolumeAttachment", "volumeattachments"},
};

struct kind_parts {
    char *group; /* NULL for the core group */
    char *path;  /* of the group's version */
    const char *name;
};

static struct kind_parts split_kind(const char *kind) {
    const char *first = strchr(kind, '/'), *last = strrchr(kind, '/');
    const char *start = first == last ? kind : first + 1;
    char *version = memory_check(strndup(start, (size_t)(last - start))), *segment = kube_escape(version);
    struct kind_parts parts = {.name = last + 1};
    if (first == last) {
        parts.path = text_format("/api/%s", segment);
    } else {
        parts.group = memory_check(strndup(kind, (size_t)(first - kind)));
        char *group = kube_escape(parts.group);
        parts.path = text_format("/apis/%s/%s", group, segment);
        free(group);
    }
    free(segment);
    free(version);
    return parts;
}

static struct resource resource_of(const struct kind_parts *parts, const char *plural, bool watchable) {
    char *segment = kube_escape(plural);
    struct resource resource = {
        .path = text_format("%s/%s", parts->path, segment),
        .name = parts->group ? text_format("%s.%s", plural, parts->group) : text_copy(plural),
        .watchable = watchable,
    };
    free(segment);
    return resource;
}

static bool refuse_kind(const char *kind, const char *rule, const char *nearest, struct error *error) {
    error_set(error, ERROR_FAILED, "the cluster has no kind %s", kind);
    if (rule)
        error_set(error, ERROR_FAILED, "%s, which the rule %s needs", error->message, rule);
    if (nearest)
        return error_set(error, ERROR_FAILED, "%s; did you mean %s?", error->message, nearest);
    return error_set(error, ERROR_FAILED, "%s; `kubectl api-resources` lists its kinds", error->message);
}

static bool read_reply(const struct kube_reply *reply, const char *kind, const struct kind_parts *parts,
                       bool optional, const char *rule, struct resource *resource, struct error *error) {
    if (reply->status == 403 && optional)
        return true;
    if (reply->status != 200 && reply->status != 404)
        return kube_reply_error(reply, "get", parts->path, error);
    if (reply->status == 200 && !value_is_text(value_get(reply->body, "kind"), "APIResourceList"))
        return error_set(error, ERROR_FAILED, "cannot get %s: the reply is not a list of resources",
                         parts->path);
    struct text_suggestion suggestion = {.misspelt = parts->name};
    VALUE_EACH (entry, value_get(reply->body, "resources")) {
        const char *plural = VALUE_TEXT(entry, "name"), *name = VALUE_TEXT(entry, "kind");
        if (!plural || !name || strchr(plural, '/'))
            continue;
        if (text_equal(name, parts->name)) {
            *resource = resource_of(parts, plural, value_contains_text(value_get(entry, "verbs"), "watch"));
            return true;
        }
        text_suggest(&suggestion, name);
    }
    return optional || refuse_kind(kind, rule, suggestion.nearest, error);
}

static bool find(struct kube_client *client, const char *kind, const struct kind_parts *parts, bool optional,
                 const char *rule, struct resource *resource, struct error *error) {
    for (size_t i = 0; i < COUNT_OF(well_known); i++)
        if (text_equal(well_known[i].kind, kind)) {
            *resource = resource_of(parts, well_known[i].plural, true);
            return true;
        }
    struct kube_reply reply;
    bool settled = kube_request(client, &(struct kube_request){.path = parts->path}, &reply, error) &&
                   read_reply(&reply, kind, parts, optional, rule, resource, error);
    kube_reply_clear(client, &reply);
    return settled;
}

bool discovery_find(struct kube_client *client, const char *kind, bool optional, const char *rule,
                    struct resource *resource, struct error *error) {
    *resource = (struct resource){0};
    if (!strchr(kind, '/'))
        return error_set(error, ERROR_FAILED, "\"%s\" is not a kind; spell it like apps/v1/Deployment", kind);
    struct kind_parts parts = split_kind(kind);
    bool settled = find(client, kind, &parts, optional, rule, resource, error);
    free(parts.group);
    free(parts.path);
    return settled;
}

void discovery_clear(struct resource *resource) {
    free(resource->path);
    free(resource->name);
    *resource = (struct resource){0};
}
