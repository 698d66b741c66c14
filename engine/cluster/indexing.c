/* Builds a cluster from a snapshot, and frees it. */
#include "cluster/cluster.h"
#include "cluster/controllers.h"
#include "cluster/marks.h"
#include "cluster/slim.h"

static struct node *node_named(struct cluster *cluster, const char *name) {
    void **place = map_place(&cluster->node_map, name);
    if (!*place) {
        struct node *node = *place = memory_zeroed(1, sizeof *node);
        *node = (struct node){.name = name, .index = cluster->node_map.count - 1};
    }
    return *place;
}

static const struct value *without_steering(struct cluster *cluster, const struct value *object) {
    if (!value_find(VALUE_PATH(object, "spec", "taints"), "key", CLUSTER_STEERING_KEY))
        return object;
    struct value_pool *pool = cluster->pool = cluster->pool ? cluster->pool : value_pool_new();
    struct value_list kept = {0};
    object = value_copy(pool, object);
    VALUE_EACH (taint, VALUE_PATH(object, "spec", "taints"))
        if (!value_is_text(value_get(taint, "key"), CLUSTER_STEERING_KEY))
            LIST_PUSH(&kept, value_retain(taint));
    const struct value *taints = kept.count ? value_list_finish(pool, &kept) : NULL;
    return value_with(pool, object, "spec", value_with(pool, value_get(object, "spec"), "taints", taints));
}

static void add_node(struct cluster *cluster, const struct value *object) {
    struct node *node = node_named(cluster, VALUE_TEXT(object, "metadata", "name"));
    const struct value *status = value_get(object, "status"), *allocatable = value_get(status, "allocatable");
    if (node->object)
        return;
    node->object = without_steering(cluster, object);
    node->taints = VALUE_PATH(node->object, "spec", "taints");
    node->labels = VALUE_PATH(object, "metadata", "labels");
    node->ready = object_is_ready(object);
    node->alive = node->ready || !object_ready_condition(object);
    node->taken = marks_node_taken(object);
    node->cordoned_by = marks_cordoned_by(object);
    node->closed = node->cordoned = value_is_true(VALUE_PATH(object, "spec", "unschedulable"));
    node->allocatable = amounts_read(allocatable ? allocatable : value_get(status, "capacity"));
    LIST_PUSH(&cluster->nodes, node);
}

static struct namespace *namespace_named(struct cluster *cluster, const char *name) {
    void **place = map_place(&cluster->namespace_map, name);
    if (!*place) {
        struct namespace *namespace = *place = memory_zeroed(1, sizeof *namespace);
        namespace->name = name;
        namespace->object = snapshot_get(cluster->snapshot, "v1/Namespace", NULL, name);
        namespace->labels = VALUE_PATH(namespace->object, "metadata", "labels");
    }
    return *place;
}

/* The API server fills in `priority`, so only a hand-written pod has the class alone. */
static int32_t priority_of(const struct cluster *cluster, const struct value *spec) {
    const struct value *priority = value_get(spec, "priority");
    if (!priority)
        priority = value_get(snapshot_get(cluster->snapshot, "scheduling.k8s.io/v1/PriorityClass", NULL,
                                          VALUE_TEXT(spec, "priorityClassName")),
                             "value");
    return (int32_t)value_integer(priority, 0);
}

static void read_pod(struct cluster *cluster, struct pod *pod) {
    const struct value *metadata = value_get(pod->object, "metadata");
    const struct value *status = value_get(pod->object, "status");
    pod->name = VALUE_TEXT(metadata, "name");
    pod->uid = value_get_text(metadata, "uid");
    pod->labels = value_get(metadata, "labels");
    pod->spec = value_get(pod->object, "spec");
    pod->requests = amounts_requested(pod->spec, status, &(struct amounts){0});
    pod->priority = priority_of(cluster, pod->spec);
    pod->pending = value_is_text(value_get(status, "phase"), "Pending");
    pod->finished = pod_has_finished(pod->object);
    pod->ready = object_is_ready(pod->object) && !pod->finished;
    pod->terminating = value_get(metadata, "deletionTimestamp") != NULL;
    pod->slimmed = slim_is_marked(pod->object);
}

static void add_pod(struct cluster *cluster, struct pod *pod, const struct value *object) {
    *pod = (struct pod){.object = object, .index = (uint32_t)cluster->pods.count};
    read_pod(cluster, pod);
    LIST_PUSH(&cluster->pods, pod);
    pod->namespace = namespace_named(cluster, object_namespace(object));
    LIST_PUSH(&pod->namespace->pods, pod);

    const char *node_name = VALUE_TEXT(pod->spec, "nodeName");
    if (!node_name || !*node_name)
        return;
    pod->node = node_named(cluster, node_name);
    LIST_PUSH(&pod->node->pods, pod);
    if (!pod->finished)
        amounts_add(&pod->node->requested, &pod->requests, 1);
}

struct cluster *cluster_new(const struct snapshot *snapshot, int64_t now) {
    struct cluster *cluster = memory_zeroed(1, sizeof *cluster);
    *cluster = (struct cluster){.snapshot = snapshot, .now = now};
    const struct value_list *nodes = cluster_list(cluster, "v1/Node", NULL);
    for (size_t i = 0; i < nodes->count; i++)
        add_node(cluster, nodes->items[i]);
    struct value_list pods = snapshot_list(snapshot, "v1/Pod");
    cluster->pod_storage = memory_zeroed(pods.count, sizeof *cluster->pod_storage);
    for (size_t i = 0; i < pods.count; i++)
        add_pod(cluster, &cluster->pod_storage[cluster->stored_pods++], pods.items[i]);
    free(pods.items);
    controllers_link(cluster);
    return cluster;
}

struct pod *cluster_add_pod(struct cluster *cluster, const struct value *object) {
    const char *node = value_get_text(value_get(object, "spec"), "nodeName");
    if (*node && !map_get(&cluster->node_map, node))
        return NULL;
    struct pod *pod = memory_zeroed(1, sizeof *pod);
    add_pod(cluster, pod, object);
    controllers_link_pod(cluster, pod, NULL);
    return pod;
}

static void free_node(void *data) {
    struct node *node = data;
    amounts_clear(&node->allocatable);
    amounts_clear(&node->requested);
    free(node->pods.items);
    free(node);
}

static void free_namespace(void *namespace) {
    budget_shelf_free(((struct namespace *)namespace)->budgets);
    free(((struct namespace *)namespace)->pods.items);
    free(namespace);
}

static void free_controller(void *controller) {
    free(((struct controller *)controller)->pods.items);
    free(controller);
}

/* The list of one namespace points into the list of all, and has no capacity. */
static void free_list(void *data) {
    struct value_list *list = data;
    if (list->capacity > 0)
        free(list->items);
    free(list);
}

void cluster_free(struct cluster *cluster) {
    for (size_t i = 0; i < cluster->pods.count; i++)
        amounts_clear(&cluster->pods.items[i]->requests);
    for (size_t i = cluster->stored_pods; i < cluster->pods.count; i++)
        free(cluster->pods.items[i]);
    map_clear(&cluster->node_map, free_node);
    map_clear(&cluster->namespace_map, free_namespace);
    map_clear(&cluster->controller_map, free_controller);
    map_clear(&cluster->list_map, free_list);
    if (cluster->pool)
        value_pool_free(cluster->pool);
    free(cluster->pod_storage);
    free(cluster->pods.items);
    free(cluster->nodes.items);
    free(cluster);
}
