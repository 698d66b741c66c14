/* Builds a cluster from a snapshot, and frees it. */
#include "cluster/cluster.h"
#include "cluster/controllers.h"
#include "cluster/marks.h"
#include "cluster/pod_facts.h"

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
static int32_t priority_of_class(const struct cluster *cluster, const struct value *spec) {
    const char *name = VALUE_TEXT(spec, "priorityClassName");
    const struct value *class =
        name ? snapshot_get(cluster->snapshot, "scheduling.k8s.io/v1/PriorityClass", NULL, name) : NULL;
    return (int32_t)value_integer(value_get(class, "value"), 0);
}

static struct pod pod_of(const struct cluster *cluster, const struct value *object,
                         const struct pod_facts *facts) {
    const struct value *spec = pod_facts_value(object, facts->spec);
    return (struct pod){
        .object = object,
        .index = (uint32_t)cluster->pods.count,
        .name = pod_facts_text(object, facts->name),
        .uid = pod_facts_text(object, facts->uid),
        .labels = pod_facts_value(object, facts->labels),
        .annotations = pod_facts_value(object, facts->annotations),
        .spec = spec,
        .owner = pod_facts_value(object, facts->owner),
        .requests = facts->requests_more
                        ? amounts_requested(spec, value_get(object, "status"), &(struct amounts){0})
                        : (struct amounts){.cpu = facts->cpu, .memory = facts->memory, .pods = 1},
        .created_at = facts->created_at,
        .priority = facts->has_priority ? facts->priority : priority_of_class(cluster, spec),
        .ready = facts->ready,
        .pending = facts->pending,
        .finished = facts->finished,
        .terminating = facts->terminating,
        .slimmed = facts->slimmed,
    };
}

static void add_pod(struct cluster *cluster, struct pod *pod, const struct value *object,
                    const struct pod_facts *facts) {
    *pod = pod_of(cluster, object, facts);
    const char *home = pod_facts_text(object, facts->namespace);
    struct namespace *last = pod->index > 0 ? cluster->pods.items[pod->index - 1]->namespace : NULL;
    pod->namespace = last && last->name == home ? last : namespace_named(cluster, home);
    LIST_PUSH(&cluster->pods, pod);
    LIST_PUSH(&pod->namespace->pods, pod);

    const char *node_name = pod_facts_text(object, facts->node);
    if (!*node_name)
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
    struct snapshot_pod *pods = snapshot_pods(snapshot, &cluster->stored_pods);
    cluster->pod_storage = memory_zeroed(cluster->stored_pods, sizeof *cluster->pod_storage);
    for (size_t i = 0; i < cluster->stored_pods; i++)
        add_pod(cluster, &cluster->pod_storage[i], pods[i].object, pods[i].facts);
    free(pods);
    controllers_link(cluster);
    return cluster;
}

struct pod *cluster_add_pod(struct cluster *cluster, const struct value *object) {
    const char *node = value_get_text(value_get(object, "spec"), "nodeName");
    if (*node && !map_get(&cluster->node_map, node))
        return NULL;
    struct pod *pod = memory_zeroed(1, sizeof *pod);
    struct pod_facts facts = pod_facts_read(object);
    add_pod(cluster, pod, object, &facts);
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
