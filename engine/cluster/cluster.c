#include "cluster/cluster.h"

#include "base/text.h"
#include "base/units.h"
#include "cluster/controllers.h"
#include "cluster/slim.h"

#include <string.h>

static const struct value *ready_condition(const struct value *status) {
    return value_find(value_get(status, "conditions"), "type", "Ready");
}

bool object_is_ready(const struct value *object) {
    return value_is_text(value_get(ready_condition(value_get(object, "status")), "status"), "True");
}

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
    const struct value *taints = kept.count ? value_new_array(pool, kept.items, kept.count) : NULL;
    free(kept.items);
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
    node->cordoned = value_is_true(VALUE_PATH(object, "spec", "unschedulable"));
    node->allocatable = amounts_read(allocatable ? allocatable : value_get(status, "capacity"));
    LIST_PUSH(&cluster->nodes, node);
}

static const char *namespace_of(const struct value *object) {
    return value_text_or(VALUE_PATH(object, "metadata", "namespace"), "");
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
    pod->uid = value_text_or(value_get(metadata, "uid"), "");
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

static void add_pod(struct cluster *cluster, const struct value *object) {
    struct pod *pod = &cluster->pod_storage[cluster->pods.count];
    *pod = (struct pod){.object = object, .index = (uint32_t)cluster->pods.count};
    read_pod(cluster, pod);
    LIST_PUSH(&cluster->pods, pod);
    pod->namespace = namespace_named(cluster, namespace_of(object));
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
        add_pod(cluster, pods.items[i]);
    free(pods.items);
    controllers_link(cluster);
    return cluster;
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

static int compare_with_pod(const void *name, const void *pod) {
    return strcmp(name, (*(struct pod *const *)pod)->name);
}

struct pod *cluster_pod(const struct cluster *cluster, const char *namespace, const char *name) {
    const struct namespace *home = namespace && name ? map_get(&cluster->namespace_map, namespace) : NULL;
    struct pod **found =
        home ? bsearch(name, home->pods.items, home->pods.count, sizeof(struct pod *), compare_with_pod)
             : NULL;
    return found ? *found : NULL;
}

struct pod *cluster_pod_at(const struct cluster *cluster, const char *path) {
    const char *slash = path ? strchr(path, '/') : NULL;
    if (!slash)
        return NULL;
    char *namespace = text_format("%.*s", (int)(slash - path), path);
    struct pod *pod = cluster_pod(cluster, namespace, slash + 1);
    free(namespace);
    return pod;
}

/* The position of the first object whose namespace compares at or above `least` with this one. */
static size_t boundary(const struct value_list *all, const char *namespace, int least) {
    size_t low = 0, high = all->count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (strcmp(namespace_of(all->items[middle]), namespace) < least)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static struct value_list make_list(struct cluster *cluster, const char *kind, const char *namespace) {
    if (namespace) {
        const struct value_list *all = cluster_list(cluster, kind, NULL);
        size_t first = boundary(all, namespace, 0), count = boundary(all, namespace, 1) - first;
        return (struct value_list){.items = count ? all->items + first : NULL, .count = count};
    }
    struct value_list all = snapshot_list(cluster->snapshot, kind);
    all.capacity = all.count + 1;
    return all;
}

const struct value_list *cluster_list(struct cluster *cluster, const char *kind, const char *namespace) {
    char *key = namespace ? text_format("%s %s", kind, namespace) : text_copy(kind);
    struct value_list *list = map_get(&cluster->list_map, key);
    if (!list) {
        list = memory_zeroed(1, sizeof *list);
        *list = make_list(cluster, kind, namespace);
        *map_place(&cluster->list_map, key) = list;
    }
    free(key);
    return list;
}

struct budget_selection cluster_budgets(struct cluster *cluster, const struct pod *pod) {
    struct namespace *home = pod->namespace;
    if (!home->budgets)
        home->budgets = budget_shelf_new(cluster_list(cluster, BUDGET_KIND, home->name));
    return budget_shelf_select(home->budgets, pod->labels);
}

bool pod_is_available(const struct pod *pod) {
    return pod->ready && !pod->terminating;
}

bool pod_has_finished(const struct value *object) {
    const char *phase = VALUE_TEXT(object, "status", "phase");
    return text_equal(phase, "Succeeded") || text_equal(phase, "Failed");
}

const char *pod_phase(const struct pod *pod) {
    return value_text_or(VALUE_PATH(pod->object, "status", "phase"), "Unknown");
}

const char *pod_node_name(const struct pod *pod) {
    return pod->node ? pod->node->name : "";
}

int32_t pod_deletion_cost(const struct pod *pod) {
    const char *text =
        VALUE_TEXT(pod->object, "metadata", "annotations", "controller.kubernetes.io/pod-deletion-cost");
    long long cost = text ? strtoll(text, NULL, 10) : 0;
    return cost < INT32_MIN || cost > INT32_MAX ? 0 : (int32_t)cost;
}

int64_t pod_unready_for(const struct cluster *cluster, const struct pod *pod) {
    const struct value *since =
        value_get(ready_condition(value_get(pod->object, "status")), "lastTransitionTime");
    return since ? cluster->now - timestamp_of(since, cluster->now) : cluster_age(cluster, pod->object);
}

bool pod_is_crash_looping(const struct pod *pod) {
    static const char *const lists[] = {"initContainerStatuses", "containerStatuses"};
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        VALUE_EACH (container, VALUE_PATH(pod->object, "status", lists[i]))
            if (value_is_text(VALUE_PATH(container, "state", "waiting", "reason"), "CrashLoopBackOff"))
                return true;
    return false;
}

static void weigh(const struct value *resources, const char *name, bool *asks, bool *guaranteed) {
    const struct value *request = VALUE_PATH(resources, "requests", name);
    int64_t limit = quantity_of(VALUE_PATH(resources, "limits", name)).millis;
    *asks = *asks || limit > 0 || quantity_of(request).millis > 0;
    *guaranteed = *guaranteed && limit > 0 && (!request || quantity_of(request).millis == limit);
}

/* The API server sets the class, so only a hand-written pod lacks it. */
const char *pod_quality_of_service(const struct pod *pod) {
    static const char *const container_lists[] = {"initContainers", "containers"};
    const char *recorded = VALUE_TEXT(pod->object, "status", "qosClass");
    bool asks = false, guaranteed = true;
    for (size_t i = 0; i < COUNT_OF(container_lists) && !recorded; i++) {
        VALUE_EACH (container, value_get(pod->spec, container_lists[i])) {
            weigh(value_get(container, "resources"), "cpu", &asks, &guaranteed);
            weigh(value_get(container, "resources"), "memory", &asks, &guaranteed);
        }
    }
    if (recorded)
        return recorded;
    if (!asks)
        return "BestEffort";
    return guaranteed ? "Guaranteed" : "Burstable";
}

struct controller *pod_workload(const struct pod *pod) {
    return pod->controller ? pod->controller->top : NULL;
}

void pod_mark_terminating(struct pod *pod) {
    for (struct controller *controller = pod->controller; controller; controller = controller->parent)
        controller->available -= pod_is_available(pod);
    pod->terminating = true;
}

int64_t cluster_age(const struct cluster *cluster, const struct value *object) {
    int64_t created = timestamp_of(VALUE_PATH(object, "metadata", "creationTimestamp"), cluster->now);
    return created < cluster->now ? cluster->now - created : 0;
}
