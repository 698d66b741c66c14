#include "cluster/pod_facts.h"

#include "base/units.h"
#include "cluster/cluster.h"
#include "cluster/controllers.h"
#include "cluster/slim.h"

static uint32_t handle_of(const struct value *object, const void *part) {
    return arena_handle(part ? part : object);
}

struct pod_facts pod_facts_read(const struct value *object) {
    const struct value *metadata = value_get(object, "metadata"), *spec = value_get(object, "spec");
    const struct value *status = value_get(object, "status"), *priority = value_get(spec, "priority");
    struct amounts requests = amounts_requested(spec, status, &(struct amounts){0});
    bool finished = pod_has_finished(object);
    struct pod_facts facts = {
        .cpu = requests.cpu,
        .memory = requests.memory,
        .created_at = timestamp_of(value_get(metadata, "creationTimestamp"), INT64_MAX),
        .name = handle_of(object, VALUE_TEXT(metadata, "name")),
        .namespace = handle_of(object, VALUE_TEXT(metadata, "namespace")),
        .uid = handle_of(object, VALUE_TEXT(metadata, "uid")),
        .node = handle_of(object, VALUE_TEXT(spec, "nodeName")),
        .labels = handle_of(object, value_get(metadata, "labels")),
        .annotations = handle_of(object, value_get(metadata, "annotations")),
        .spec = handle_of(object, spec),
        .owner = handle_of(object, controllers_reference(object)),
        .priority = (int32_t)value_integer(priority, 0),
        .has_priority = priority != NULL,
        .requests_more = requests.other_count > 0,
        .ready = object_is_ready(object) && !finished,
        .pending = value_is_text(value_get(status, "phase"), "Pending"),
        .finished = finished,
        .terminating = value_get(metadata, "deletionTimestamp") != NULL,
        .slimmed = slim_is_marked(object),
    };
    amounts_clear(&requests);
    return facts;
}
