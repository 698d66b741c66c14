/* The questions that a cluster and its pods answer. */
#include "cluster/cluster.h"

#include "base/json.h"
#include "base/text.h"
#include "base/units.h"

#include <math.h>
#include <string.h>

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
        if (strcmp(object_namespace(all->items[middle]), namespace) < least)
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
    char *joined = namespace ? text_format("%s %s", kind, namespace) : NULL;
    const char *key = joined ? joined : kind;
    struct value_list *list = map_get(&cluster->list_map, key);
    if (!list) {
        list = memory_zeroed(1, sizeof *list);
        *list = make_list(cluster, kind, namespace);
        *map_place(&cluster->list_map, key) = list;
    }
    free(joined);
    return list;
}

struct budget_selection cluster_budgets(struct cluster *cluster, const struct pod *pod) {
    struct namespace *home = pod->namespace;
    if (!home->budgets)
        home->budgets = budget_shelf_new(cluster_list(cluster, BUDGET_KIND, home->name));
    return budget_shelf_select(home->budgets, pod->labels);
}

void pod_list_prefetch(const struct pod_list *pods, size_t index) {
    const size_t step = 2; /* each of the three stages has the time of so many pods */
    if (index + 3 * step >= pods->count)
        return;
    const struct pod *far = pods->items[index + 3 * step], *middle = pods->items[index + 2 * step],
                     *near = pods->items[index + step];
    const void *parts[] = {far,
                           &far->requests,
                           &far->ready,
                           middle->object,
                           middle->spec,
                           middle->annotations,
                           middle->labels,
                           middle->owner,
                           middle->controller,
                           middle->node};
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        __builtin_prefetch(parts[i]);
    value_prefetch_members(near->object);
    value_prefetch_members(near->spec);
}

bool pod_is_available(const struct pod *pod) {
    return pod->ready && !pod->terminating;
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

double pod_available_at(const struct value *object, double min_ready) {
    const struct value *ready = object_ready_condition(object);
    if (!value_is_text(value_get(ready, "status"), "True") ||
        VALUE_PATH(object, "metadata", "deletionTimestamp"))
        return INFINITY;
    return (double)timestamp_of(value_get(ready, "lastTransitionTime"), 0) + min_ready;
}

double pod_min_ready(const struct pod *pod) {
    return pod->controller ? value_number(VALUE_PATH(pod->controller->object, "spec", "minReadySeconds"), 0)
                           : 0;
}

int64_t pod_unready_for(const struct cluster *cluster, const struct pod *pod) {
    const struct value *since = value_get(object_ready_condition(pod->object), "lastTransitionTime");
    return since ? cluster->now - timestamp_of(since, cluster->now) : pod_age(cluster, pod);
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

void pod_assume_node(struct pod *pod, struct node *node) {
    pod->node = node;
    amounts_add(&node->requested, &pod->requests, 1);
    LIST_PUSH(&node->pods, pod);
    struct pod **place = &node->pods.items[node->pods.count - 1];
    for (; place > node->pods.items && place[-1]->index > pod->index; place--)
        *place = place[-1];
    *place = pod;
}

int64_t cluster_age(const struct cluster *cluster, const struct value *object) {
    int64_t created = timestamp_of(VALUE_PATH(object, "metadata", "creationTimestamp"), cluster->now);
    return created < cluster->now ? cluster->now - created : 0;
}

int64_t pod_age(const struct cluster *cluster, const struct pod *pod) {
    return pod->created_at < cluster->now ? cluster->now - pod->created_at : 0;
}

void cluster_close_node(struct cluster *cluster, struct node *node, bool closed) {
    node->closed = closed;
    cluster->closings++;
}

const struct value *node_load(struct value_pool *pool, const struct node *node, bool cordoned) {
    struct amounts sum = {0};
    LIST_EACH (pod, &node->pods)
        if (!(*pod)->finished && !(*pod)->terminating)
            amounts_add(&sum, &(*pod)->requests, 1);
    const struct value *load =
        json_build(pool, "{'cpu':%f,'memory':%f,'pods':%f,'cordoned':%b}", (double)sum.cpu / 1000,
                   (double)sum.memory, (double)sum.pods, cordoned);
    amounts_clear(&sum);
    return load;
}
