#include "cluster/cut.h"

#include "base/text.h"
#include "cluster/selector.h"
#include "cluster/slim.h"

static const char pod_kind[] = "v1/Pod", namespace_kind[] = "v1/Namespace",
                  claim_kind[] = "v1/PersistentVolumeClaim", volume_kind[] = "v1/PersistentVolume";

struct cut {
    struct cluster *cluster;
    const struct cut_request *request;
    const struct namespace *home;
    struct map kept;       /* the addresses of objects that stay whole */
    struct map followed;   /* the addresses of workloads and group labels whose pods are peers */
    struct pod_list peers; /* the pods that can change its fate, itself first */
    bool awaits_volume;    /* a peer has a claim that is not bound */
};

/* Whether it is new to the set. */
static bool add(struct map *set, const void *address) {
    if (!address || map_get_address(set, address))
        return false;
    *map_place_address(set, address) = set;
    return true;
}

static void add_peer(struct cut *cut, const struct pod *pod) {
    if (add(&cut->kept, pod->object))
        LIST_PUSH(&cut->peers, (struct pod *)pod);
}

static void follow_workload(struct cut *cut, const struct controller *workload) {
    if (add(&cut->followed, workload))
        for (size_t i = 0; i < workload->pods.count; i++)
            add_peer(cut, workload->pods.items[i]);
}

static const struct value *group_of(const struct cut *cut, const struct value *labels) {
    return value_get(labels, cut->request->group_by);
}

/* A workload counts against the group of its template even while it has no pod. */
static void follow_group(struct cut *cut, const struct value *group) {
    if (!add(&cut->followed, group))
        return;
    for (size_t i = 0; i < cut->home->pods.count; i++)
        if (group_of(cut, cut->home->pods.items[i]->labels) == group)
            add_peer(cut, cut->home->pods.items[i]);
    for (size_t i = 0; i < cut->cluster->controller_map.count; i++) {
        const struct controller *controller = cut->cluster->controller_map.items[i].data;
        if (text_equal(controller->namespace, cut->home->name) &&
            group_of(cut, VALUE_PATH(controller->object, "spec", "template", "metadata", "labels")) == group)
            follow_workload(cut, controller->top);
    }
}

static void follow_budgets(struct cut *cut, const struct pod *peer) {
    const struct value_list *budgets = cluster_list(cut->cluster, BUDGET_KIND, cut->home->name);
    for (size_t i = 0; i < budgets->count; i++) {
        const struct value *selector = VALUE_PATH(budgets->items[i], "spec", "selector");
        if (!selector_matches(selector, peer->labels) || !add(&cut->kept, budgets->items[i]))
            continue;
        for (size_t j = 0; j < cut->home->pods.count; j++)
            if (selector_matches(selector, cut->home->pods.items[j]->labels))
                add_peer(cut, cut->home->pods.items[j]);
    }
}

static bool serves(const struct value *service, const struct pod *pod) {
    const struct value *selector = VALUE_PATH(service, "spec", "selector");
    for (size_t i = 0; i < value_count(selector); i++)
        if (value_get(pod->labels, value_key_at(selector, i)) != value_at(selector, i))
            return false;
    return value_count(selector) > 0;
}

static void keep_services(struct cut *cut, const struct pod *peer) {
    const struct value_list *services = cluster_list(cut->cluster, "v1/Service", cut->home->name);
    for (size_t i = 0; i < services->count; i++)
        if (serves(services->items[i], peer))
            add(&cut->kept, services->items[i]);
}

/* Pods that share a workload, a group or a budget take turns, so a peer's peers count too. */
static void gather_peers(struct cut *cut) {
    add_peer(cut, cut->request->pod);
    for (size_t i = 0; i < cut->peers.count; i++) {
        const struct pod *peer = cut->peers.items[i];
        follow_workload(cut, pod_workload(peer));
        follow_group(cut, group_of(cut, peer->labels));
        follow_budgets(cut, peer);
        keep_services(cut, peer);
    }
}

static void keep_back_offs(struct cut *cut, const struct controller *workload) {
    const struct value_list *back_offs = cluster_list(cut->cluster, SNAPSHOT_BACK_OFF_KIND, cut->home->name);
    for (size_t i = 0; i < back_offs->count; i++) {
        const struct value *named = value_get(back_offs->items[i], "workload");
        if (text_equal(VALUE_TEXT(named, "kind"), workload->kind) &&
            text_equal(VALUE_TEXT(named, "name"), workload->name))
            add(&cut->kept, back_offs->items[i]);
    }
}

static void keep_owners(struct cut *cut) {
    for (size_t i = 0; i < cut->cluster->controller_map.count; i++) {
        const struct controller *controller = cut->cluster->controller_map.items[i].data;
        if (!map_get_address(&cut->followed, controller->top))
            continue;
        add(&cut->kept, controller->object);
        keep_back_offs(cut, controller);
    }
}

/* Returns whether one of its claims is not bound. */
static bool keep_volumes(struct cut *cut, const struct pod *pod) {
    const struct snapshot *snapshot = cut->cluster->snapshot;
    bool unbound = false;
    VALUE_EACH (volume, value_get(pod->spec, "volumes")) {
        char *generated = value_get(volume, "ephemeral")
                              ? text_format("%s-%s", pod->name, value_get_text(volume, "name"))
                              : NULL;
        const struct value *claim =
            snapshot_get(snapshot, claim_kind, pod->namespace->name,
                         generated ? generated : VALUE_TEXT(volume, "persistentVolumeClaim", "claimName"));
        const char *bound = value_text_or(VALUE_PATH(claim, "spec", "volumeName"), "");
        add(&cut->kept, claim);
        add(&cut->kept, snapshot_get(snapshot, volume_kind, NULL, bound));
        unbound = unbound || (claim && !*bound);
        free(generated);
    }
    return unbound;
}

static bool is_on_its_node(const struct cut *cut, const struct pod *pod) {
    return pod->node && pod->node == cut->request->pod->node;
}

/* A pod that preempted others holds room where it is nominated. */
static bool is_present(const struct cut *cut, const struct pod *pod) {
    bool holds_room = !pod->finished && (pod->node || VALUE_PATH(pod->object, "status", "nominatedNodeName"));
    return holds_room || is_on_its_node(cut, pod) || map_get_address(&cut->kept, pod->object);
}

static void keep_what_pods_use(struct cut *cut) {
    unsigned extent = cut->request->extent;
    for (size_t i = 0; i < cut->cluster->pods.count; i++) {
        const struct pod *pod = cut->cluster->pods.items[i];
        if ((extent & CUT_NAMESPACE && pod->namespace == cut->home) ||
            (extent & CUT_NODE && is_on_its_node(cut, pod)))
            add(&cut->kept, pod->object);
        if (!is_present(cut, pod))
            continue;
        add(&cut->kept, pod->namespace->object);
        if (keep_volumes(cut, pod) && map_get_address(&cut->kept, pod->object))
            cut->awaits_volume = true;
    }
}

static bool is_needed(const struct cut *cut, const char *kind) {
    VALUE_EACH (need, cut->request->kinds)
        if (snapshot_same_kind(VALUE_TEXT(need, "kind"), kind))
            return !snapshot_same_kind(kind, pod_kind);
    return false;
}

/* Default guards need these kinds only for the pod's own controllers, which stay anyway. */
static bool is_workload_kind(const char *kind) {
    return text_starts_with(kind, "apps/") || text_starts_with(kind, "batch/") ||
           snapshot_same_kind(kind, "v1/ReplicationController");
}

/* What stays of a kind, besides the objects that were chosen one by one. */
struct share {
    bool all, at_home, outside_namespaces, free_volumes;
};

static struct share share_of(const struct cut *cut, const char *kind) {
    unsigned extent = cut->request->extent;
    bool needed = is_needed(cut, kind), namespaces = snapshot_same_kind(kind, namespace_kind);
    bool volumes = snapshot_same_kind(kind, volume_kind);
    return (struct share){.all = extent & CUT_EVERYTHING || (extent & CUT_KINDS && (needed || namespaces)),
                          .at_home = (needed && !is_workload_kind(kind)) || extent & CUT_NAMESPACE,
                          .outside_namespaces = !namespaces && !volumes,
                          .free_volumes = volumes && cut->awaits_volume};
}

static bool stays_whole(const struct cut *cut, struct share share, const struct value *object) {
    const char *namespace = object_namespace(object);
    if (share.all || map_get_address(&cut->kept, object))
        return true;
    if (share.free_volumes)
        return !value_is_text(VALUE_PATH(object, "status", "phase"), "Bound");
    return *namespace ? share.at_home && text_equal(namespace, cut->home->name) : share.outside_namespaces;
}

/* Every object came from a snapshot, so it has the name without which snapshot_put() fails. */
static void copy_kind(const struct cut *cut, struct snapshot *part, const char *name) {
    struct snapshot_kind *kind = snapshot_declare(part, name);
    const struct value_list *objects = cluster_list(cut->cluster, name, NULL);
    struct share share = share_of(cut, name);
    for (size_t i = 0; i < objects->count; i++)
        if (stays_whole(cut, share, objects->items[i]))
            snapshot_put(part, kind, objects->items[i], &(struct error){0});
}

static void add_slim_pods(const struct cut *cut, struct snapshot *part) {
    const struct value *mask = slim_mask(part->pool);
    struct snapshot_kind *kind = snapshot_declare(part, pod_kind);
    for (size_t i = 0; i < cut->cluster->pods.count; i++) {
        const struct pod *pod = cut->cluster->pods.items[i];
        if (!is_present(cut, pod) || snapshot_get(part, pod_kind, pod->namespace->name, pod->name))
            continue;
        const struct value *slim = slim_pod(part->pool, mask, pod->object);
        snapshot_put(part, kind, slim, &(struct error){0});
        value_release(part->pool, slim);
    }
    value_release(part->pool, mask);
}

struct snapshot *cut_out(struct cluster *cluster, const struct cut_request *request) {
    struct cut cut = {.cluster = cluster, .request = request, .home = request->pod->namespace};
    gather_peers(&cut);
    keep_owners(&cut);
    keep_what_pods_use(&cut);

    const struct snapshot *whole = cluster->snapshot;
    struct snapshot *part = snapshot_new_like(whole);
    for (size_t i = 0; i < whole->kinds.count; i++)
        copy_kind(&cut, part, snapshot_kind_name(whole->kinds.items[i]));
    add_slim_pods(&cut, part);

    map_clear(&cut.kept, NULL);
    map_clear(&cut.followed, NULL);
    free(cut.peers.items);
    return part;
}
