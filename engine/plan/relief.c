#include "plan/relief.h"

#include "base/text.h"
#include "base/units.h"
#include "cluster/controllers.h"
#include "cluster/marks.h"

enum {
    TAINT_SECONDS = 15, /* that the node controller gets to remove the taint of a lifted cordon */
    DOUBT_SECONDS =
        3600, /* a pod that the model cannot judge, and that has waited longer, has other trouble */
};

struct seeker {
    struct pod *pod;
    struct candidate *candidate;
    const void *likeness; /* the same for pods that fit the same nodes */
    bool doubtful;        /* only the scheduler knows why it has turned down the open nodes */
    bool sociable;        /* where other pods land may open a node to it */
    bool housed;
};

struct reserve {
    struct node *node;
    bool empty;
    size_t gain; /* how many seekers it took when that was last tried */
    bool current;
};

struct relief {
    struct planner *planner;
    struct {
        LIST_OF(struct seeker);
    } seekers;
    struct {
        LIST_OF(struct reserve);
    } reserves;
    size_t next_node;
};

static bool is_of(const struct pod *pod, const char *kind) {
    return pod->controller && text_equal(pod->controller->kind, kind);
}

static int64_t uncordoned_at(const struct node *node) {
    return timestamp_of(VALUE_PATH(node->object, "metadata", "annotations", MARK_UNCORDONED_AT), 0);
}

/* Until its taint goes, a node that was opened for a pod would seem not to take it. */
static bool is_opening(const struct cluster *cluster, const struct node *node) {
    return !node->cordoned && value_find(node->taints, "key", "node.kubernetes.io/unschedulable") &&
           cluster->now < uncordoned_at(node) + TAINT_SECONDS;
}

static bool is_empty(const struct node *node) {
    LIST_EACH (pod, &node->pods)
        if (pod_is_tenant((*pod)->object))
            return false;
    return true;
}

static void find_reserves(struct relief *relief) {
    const struct cluster *cluster = relief->planner->cluster;
    LIST_EACH (node, &cluster->nodes) {
        if (is_opening(cluster, *node)) {
            relief->reserves.count = 0;
            return;
        }
        if ((*node)->cordoned_by && (*node)->closed && (*node)->alive)
            LIST_PUSH(&relief->reserves, (struct reserve){*node, is_empty(*node), .gain = SIZE_MAX});
    }
}

/* By the UID of a controller: how many replacements our moves await whose old pod is there, or has gone. */
struct awaited {
    struct map beside, instead;
};

static void count_awaited(const struct planner *planner, const struct move_list *moves,
                          struct awaited *awaited) {
    LIST_EACH (move, moves) {
        const char *owner = VALUE_TEXT(controllers_among(move->owners), "uid");
        if (owner && !move->landed && (move_is_under_way(move) || move_holds(move)))
            ++*map_counter(planner_pod_of(planner, move) ? &awaited->beside : &awaited->instead, owner);
    }
}

static bool take_one(const struct map *counts, const char *owner) {
    int64_t *count = owner ? map_get(counts, owner) : NULL;
    return count && (*count)-- > 0;
}

/* A replacement that the scheduler has turned down, and whose old pod has gone, is an outage like any other.
 */
static bool is_on_its_way(const struct awaited *awaited, const struct pod *pod) {
    const char *owner = VALUE_TEXT(pod->owner, "uid");
    return take_one(&awaited->beside, owner) ||
           (!marks_is_unschedulable(pod->object) && take_one(&awaited->instead, owner));
}

/* As after a surge that was undone: the ReplicaSet is about to delete it. */
static bool is_surplus(const struct pod *pod) {
    const struct controller *set = pod->controller;
    return is_of(pod, "ReplicaSet") && set->replicas >= 0 && (int64_t)set->available >= set->replicas;
}

static bool seeks_room(const struct pod *pod) {
    return !pod->node && !pod->finished && !pod->terminating && !pod->slimmed && !is_of(pod, "DaemonSet") &&
           value_count(value_get(pod->spec, "schedulingGates")) == 0 && !is_surplus(pod);
}

static struct seeker seeker_of(const struct planner *planner, struct pod *pod) {
    struct candidate *candidate = candidate_new(planner->model, pod, false);
    bool alike = is_of(pod, "ReplicaSet") || is_of(pod, "Job");
    return (struct seeker){pod, candidate, alike ? (const void *)pod->controller : pod,
                           .doubtful = candidate_unknown(candidate) && marks_is_unschedulable(pod->object) &&
                                       cluster_age(planner->cluster, pod->object) < DOUBT_SECONDS,
                           .sociable = value_get(pod->spec, "topologySpreadConstraints") ||
                                       VALUE_PATH(pod->spec, "affinity", "podAffinity")};
}

static int compare_seekers(const void *left_pointer, const void *right_pointer) {
    const struct pod *left = ((const struct seeker *)left_pointer)->pod,
                     *right = ((const struct seeker *)right_pointer)->pod;
    if (left->priority != right->priority)
        return left->priority > right->priority ? -1 : 1;
    if (left->requests.cpu != right->requests.cpu)
        return left->requests.cpu > right->requests.cpu ? -1 : 1;
    if (left->requests.memory != right->requests.memory)
        return left->requests.memory > right->requests.memory ? -1 : 1;
    return left->index < right->index ? -1 : 1;
}

static void find_seekers(struct relief *relief) {
    const struct planner *planner = relief->planner;
    struct awaited awaited = {0};
    count_awaited(planner, &planner->moves, &awaited);
    count_awaited(planner, &planner->inherited, &awaited);
    LIST_EACH (pod, &planner->cluster->pods)
        if (seeks_room(*pod) && !is_on_its_way(&awaited, *pod))
            LIST_PUSH(&relief->seekers, seeker_of(planner, *pod));
    if (relief->seekers.count > 0)
        qsort(relief->seekers.items, relief->seekers.count, sizeof(struct seeker), compare_seekers);
    map_clear(&awaited.beside, free);
    map_clear(&awaited.instead, free);
}

static bool enter(const struct relief *relief, const struct seeker *seeker, struct node *node) {
    struct placement *model = relief->planner->model;
    if (placement_filter_as_is(model, seeker->candidate, node).plugin)
        return false;
    placement_put(model, seeker->pod, (struct placement_spot){.node = node});
    return true;
}

/* A doubtful pod is given one node, and no more if that does not take it either. */
static bool was_opened_for(const struct seeker *seeker, const struct node *node) {
    return node->cordoned ||
           uncordoned_at(node) >=
               timestamp_of(VALUE_PATH(seeker->pod->object, "metadata", "creationTimestamp"), 1);
}

/* The model knows which pods tolerate a cordon. */
static bool enter_any(struct relief *relief, const struct seeker *seeker) {
    const struct node_list *nodes = &relief->planner->cluster->nodes;
    for (size_t tried = 0; tried < nodes->count; tried++, relief->next_node++) {
        struct node *node = nodes->items[relief->next_node % nodes->count];
        if (node->alive && (!seeker->doubtful || was_opened_for(seeker, node)) && enter(relief, seeker, node))
            return true;
    }
    return false;
}

static void drop_housed(struct relief *relief) {
    LIST_EACH (seeker, &relief->seekers)
        if (seeker->housed)
            candidate_free(seeker->candidate);
    LIST_KEEP(&relief->seekers, !item->housed);
}

/* Tells whether any pod found a place. */
static bool fill_open_nodes(struct relief *relief, bool only_sociable) {
    size_t before = relief->seekers.count;
    const void *refused = NULL;
    LIST_EACH (seeker, &relief->seekers) {
        if (seeker->likeness == refused || (only_sociable && !seeker->sociable))
            continue;
        seeker->housed = enter_any(relief, seeker);
        refused = seeker->housed ? NULL : seeker->likeness;
    }
    drop_housed(relief);
    return relief->seekers.count < before;
}

/* Returns how many it takes. */
static size_t fill(struct relief *relief, struct node *node) {
    size_t count = 0;
    const void *refused = NULL;
    LIST_EACH (seeker, &relief->seekers) {
        seeker->housed = seeker->likeness != refused && enter(relief, seeker, node);
        refused = seeker->housed ? NULL : seeker->likeness;
        count += seeker->housed;
    }
    return count;
}

static size_t try_reserve(struct relief *relief, struct node *node) {
    struct planner *planner = relief->planner;
    size_t mark = placement_mark(planner->model);
    cluster_close_node(planner->cluster, node, false);
    size_t gain = fill(relief, node);
    placement_undo(planner->model, mark);
    cluster_close_node(planner->cluster, node, true);
    return gain;
}

static bool is_better(const struct reserve *one, const struct reserve *other) {
    if (one->gain != other->gain)
        return one->gain > other->gain;
    if (one->empty != other->empty)
        return one->empty;
    return one->node->allocatable.cpu < other->node->allocatable.cpu;
}

/* A node takes no more as the seekers grow fewer, so only one whose last gain leads is tried again. */
static struct reserve *choose_reserve(struct relief *relief) {
    LIST_EACH (reserve, &relief->reserves)
        reserve->current = false;
    for (;;) {
        struct reserve *best = NULL;
        LIST_EACH (reserve, &relief->reserves)
            if (reserve->node->closed && (!best || is_better(reserve, best)))
                best = reserve;
        if (!best || best->current)
            return best && best->gain > 0 ? best : NULL;
        best->gain = try_reserve(relief, best->node);
        best->current = true;
    }
}

static void open_reserve(struct relief *relief, struct node *node) {
    struct planner *planner = relief->planner;
    cluster_close_node(planner->cluster, node, false);
    size_t count = fill(relief, node);
    const struct pod *first = NULL;
    LIST_EACH (seeker, &relief->seekers)
        first = !first && seeker->housed ? seeker->pod : first;
    if (!first)
        return;
    const char *more = count > 1 ? planner_text(planner, " and %zu more are", count - 1) : " is";
    cordons_lift(planner, node,
                 planner_text(planner, "%s/%s%s Pending for want of a node", first->namespace->name,
                              first->name, more));
    drop_housed(relief);
}

void relief_plan(struct planner *planner) {
    struct relief relief = {.planner = planner};
    find_reserves(&relief);
    if (relief.reserves.count > 0) {
        size_t mark = placement_mark(planner->model);
        find_seekers(&relief);
        fill_open_nodes(&relief, false);
        while (relief.seekers.count > 0) {
            if (fill_open_nodes(&relief, true))
                continue;
            const struct reserve *reserve = choose_reserve(&relief);
            if (!reserve)
                break;
            open_reserve(&relief, reserve->node);
        }
        placement_undo(planner->model, mark);
    }
    LIST_EACH (seeker, &relief.seekers)
        candidate_free(seeker->candidate);
    free(relief.seekers.items);
    free(relief.reserves.items);
}
