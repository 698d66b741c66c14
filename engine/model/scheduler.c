#include "model/scheduler.h"

#include "base/json.h"
#include "base/text.h"
#include "cluster/marks.h"
#include "model/kubelets.h"
#include "placement/forecast.h"

#include <math.h>

enum {
    LONGEST_BACK_OFF = 10,
    SPARE_PODS = 1024,
};

/* A cluster must not outlive a change of its snapshot, so it has a copy. Each new version of a pod that
 * matters is added to it, and the one before dropped. */
struct view {
    struct snapshot *snapshot;
    struct cluster *cluster;
    struct placement *placement;
    struct value_list added;
    struct map pods; /* by "NAMESPACE/NAME" */
    bool *steered; /* by node. A cluster hides these taints, which the real scheduler sees like any other. */
};

struct scheduler {
    struct view view;
    struct value_list fresh, parked; /* the second have found no node */
    double back_off;
    bool pass_due, retry_due;
};

static void **place_of(struct view *view, const struct value *pod) {
    char *path = text_format("%s/%s", object_namespace(pod), VALUE_TEXT(pod, "metadata", "name"));
    void **place = map_place(&view->pods, path);
    free(path);
    return place;
}

static bool is_steered(const struct value *node) {
    return value_find(VALUE_PATH(node, "spec", "taints"), "key", CLUSTER_STEERING_KEY) != NULL;
}

static void close_view(struct model *model) {
    struct view *view = &model->scheduler->view;
    if (!view->cluster)
        return;
    placement_free(view->placement);
    cluster_free(view->cluster);
    snapshot_free(view->snapshot);
    value_list_clear(model->pool, &view->added);
    map_clear(&view->pods, NULL);
    free(view->steered);
    *view = (struct view){0};
}

static struct view *view_of(struct model *model) {
    struct view *view = &model->scheduler->view;
    if (view->cluster && view->added.count < 2 * view->cluster->stored_pods + SPARE_PODS)
        return view;
    close_view(model);
    view->snapshot = snapshot_copy(model->truth);
    view->cluster = cluster_new(view->snapshot, (int64_t)model->now);
    view->placement = placement_new(view->cluster, model->settings.scheduler);
    view->steered = memory_zeroed(view->cluster->node_map.count, sizeof *view->steered);
    LIST_EACH (pod, &view->cluster->pods)
        *place_of(view, (*pod)->object) = *pod;
    LIST_EACH (node, &view->cluster->nodes)
        view->steered[(*node)->index] =
            is_steered(snapshot_get(view->snapshot, "v1/Node", NULL, (*node)->name));
    return view;
}

/* One that is only `read` stands nowhere. NULL if its node is unknown. */
static struct pod *add_to_view(struct view *view, const struct value *object, bool read) {
    struct pod *pod = cluster_add_pod(view->cluster, object);
    if (!pod)
        return NULL;
    LIST_PUSH(&view->added, value_retain(object));
    pod->finished = pod->finished || read;
    placement_add(view->placement, pod);
    return pod;
}

const struct value *scheduler_replacement(struct model *model, const struct value *pod) {
    struct view *view = view_of(model);
    const struct pod *read = add_to_view(view, pod, true);
    return read ? candidate_replacement(view->placement, read)
                : stage_with(model, pod, "spec", "nodeName", NULL);
}

bool scheduler_suits(struct model *model, const struct value *pod, const char *node) {
    const struct value *spec = VALUE_PATH(stage_owner(model, pod), "spec", "template", "spec");
    const struct node *wanted = map_get(&view_of(model)->cluster->node_map, node);
    return wanted && (!spec || placement_matches_node(&(struct pod){.spec = spec}, wanted));
}

/* The target of a migration keeps off the machine's node. */
static const char *shunned_node(const struct model *model, const struct pod *pod) {
    const struct value *source = map_get(&model->forerunners, pod->uid);
    bool migrates = source && stage_is(pod->owner, "VirtualMachineInstance");
    return migrates ? stage_node_name(stage_current(model, source)) : NULL;
}

static const struct node *best_of(struct model *model, const struct forecast *forecast,
                                  const char *nominated) {
    struct chance best = {.total = -1};
    size_t ties = 0;
    FORECAST_EACH (chance, forecast) {
        if (nominated && text_equal(nominated, chance.node->name))
            return chance.node;
        if (chance.total < best.total)
            continue;
        ties = chance.total == best.total ? ties + 1 : 1;
        best = ties == 1 || stage_draw(model) * (double)ties < 1 ? chance : best;
    }
    return best.node;
}

/* A node that is not alive has a taint, which only a hand-written one may lack. */
static const struct node *choose_node(struct model *model, const struct candidate *candidate,
                                      const struct pod *pod) {
    const struct view *view = &model->scheduler->view;
    const char *shunned = shunned_node(model, pod);
    bool heeds_steering = landing_can_steer(candidate);
    struct forecast forecast = forecast_make(view->placement, candidate);
    FORECAST_EACH (chance, &forecast) {
        const struct node *node = chance.node;
        if ((!node->alive && !node->taints) || text_equal(shunned, node->name))
            forecast_exclude(&forecast, node);
        else if (heeds_steering && view->steered[node->index])
            bits_put(forecast.steered, node->index, true);
    }
    forecast_apply_taints(&forecast);
    const struct node *chosen =
        best_of(model, &forecast, VALUE_TEXT(pod->object, "status", "nominatedNodeName"));
    forecast_clear(&forecast);
    return chosen;
}

static void bind(struct model *model, const struct value *pod, const struct node *node) {
    struct value_pool *pool = model->pool;
    const struct value *bound =
        stage_with_condition(model, pod, "PodScheduled", json_build(pool, "{'status':'True'}"));
    struct value_member status[] = {{"nominatedNodeName", NULL}, {"startTime", stage_timestamp(model)}};
    bound = value_amend(pool, bound, "status",
                        value_with_all(pool, value_get(bound, "status"), status, COUNT_OF(status)));
    stage_put(model, stage_with(model, bound, "spec", "nodeName", value_new_string(pool, node->name)));
    value_release(pool, bound);
}

static void turn_down(struct model *model, const struct value *pod, const struct pod_list *victims) {
    if (marks_is_unschedulable(pod) && victims->count == 0)
        return;
    const struct value *marked = stage_with_condition(
        model, pod, "PodScheduled", json_build(model->pool, "{'status':'False','reason':'Unschedulable'}"));
    if (victims->count > 0)
        marked = value_amend(model->pool, marked, "status",
                             value_with(model->pool, value_get(marked, "status"), "nominatedNodeName",
                                        value_new_string(model->pool, victims->items[0]->node->name)));
    stage_put(model, marked);
    LIST_EACH (victim, victims)
        kubelets_delete(model, stage_current(model, (*victim)->object), -1);
}

static bool schedule(struct model *model, const struct value *object) {
    struct view *view = view_of(model);
    const struct pod *pod = *place_of(view, object);
    /* The real scheduler has turned it down, perhaps for what we cannot see. */
    bool doubted =
        marks_is_unschedulable(object) && (double)object_created_at(object) < model->settings.now - 1;
    struct candidate *candidate = candidate_new(view->placement, pod, !doubted);
    const struct node *node =
        doubted && candidate_unknown(candidate) ? NULL : choose_node(model, candidate, pod);
    bool may_preempt = !node && !VALUE_PATH(object, "status", "nominatedNodeName");
    struct pod_list victims =
        may_preempt ? forecast_victims(view->placement, candidate) : (struct pod_list){0};
    candidate_free(candidate);
    if (node)
        bind(model, object, node);
    else
        turn_down(model, object, &victims);
    free(victims.items);
    return node != NULL;
}

static bool wants_node(const struct value *pod) {
    return stage_is_active(pod) && !stage_node_name(pod) &&
           value_count(VALUE_PATH(pod, "spec", "schedulingGates")) == 0;
}

struct turn {
    const struct value *pod;
    int64_t priority;
    size_t position;
};

static int compare_turns(const void *left_pointer, const void *right_pointer) {
    const struct turn *left = left_pointer, *right = right_pointer;
    if (left->priority != right->priority)
        return left->priority > right->priority ? -1 : 1;
    return left->position < right->position ? -1 : 1;
}

/* Takes over the queue. */
static void work_through(struct model *model, struct value_list queue) {
    struct turn *turns = memory_zeroed(queue.count, sizeof *turns);
    for (size_t i = 0; i < queue.count; i++)
        turns[i] = (struct turn){queue.items[i],
                                 value_integer(VALUE_PATH(queue.items[i], "spec", "priority"), 0), i};
    qsort(turns, queue.count, sizeof *turns, compare_turns);
    for (size_t i = 0; i < queue.count; i++) {
        const struct value *pod = stage_current(model, turns[i].pod);
        if (wants_node(pod) && !schedule(model, pod))
            LIST_PUSH(&model->scheduler->parked, value_retain(turns[i].pod));
    }
    free(turns);
    value_list_clear(model->pool, &queue);
}

static void pass(struct model *model, struct happening *happening) {
    (void)happening;
    struct scheduler *scheduler = model->scheduler;
    struct value_list queue = scheduler->fresh;
    size_t parked = scheduler->parked.count;
    scheduler->fresh = (struct value_list){0};
    scheduler->pass_due = false;
    work_through(model, queue);
    scheduler->back_off = parked == 0 ? 1 : scheduler->back_off;
}

static void retry(struct model *model, struct happening *happening) {
    (void)happening;
    struct scheduler *scheduler = model->scheduler;
    struct value_list queue = scheduler->parked;
    scheduler->parked = (struct value_list){0};
    scheduler->retry_due = false;
    scheduler->back_off = fmin(2 * scheduler->back_off, LONGEST_BACK_OFF);
    work_through(model, queue);
}

static void enqueue(struct model *model, const struct value *pod) {
    LIST_PUSH(&model->scheduler->fresh, value_retain(pod));
    if (!model->scheduler->pass_due)
        stage_expect(model, STAGE_MOMENT, (struct happening){.happen = pass});
    model->scheduler->pass_due = true;
}

static void wake_parked(struct model *model) {
    struct scheduler *scheduler = model->scheduler;
    if (scheduler->parked.count == 0 || scheduler->retry_due)
        return;
    scheduler->retry_due = true;
    stage_expect(model, scheduler->back_off, (struct happening){.happen = retry});
}

static void show_pod(struct model *model, const struct value *old, const struct value *new) {
    struct view *view = &model->scheduler->view;
    struct pod **known = (struct pod **)place_of(view, new ? new : old), *pod = *known;
    if (pod && pod->node && new && !pod_has_finished(new) &&
        text_equal(pod->node->name, stage_node_name(new)) &&
        pod->labels == VALUE_PATH(new, "metadata", "labels") &&
        VALUE_PATH(old, "metadata", "uid") == VALUE_PATH(new, "metadata", "uid")) {
        if (stage_is_leaving(new))
            placement_put(view->placement, pod, (struct placement_spot){.ghost = pod->node});
        return;
    }
    if (pod) {
        placement_drop(view->placement, pod);
        pod->finished = true;
    }
    *known = new ? add_to_view(view, new, false) : NULL;
    if (new && !*known)
        close_view(model);
}

void scheduler_follow_pod(struct model *model, const struct value *old, const struct value *new) {
    if (model->scheduler->view.cluster)
        show_pod(model, old, new);
    if (wants_node(new) && !wants_node(old))
        enqueue(model, new);
    if (stage_node_name(old) != stage_node_name(new) || (stage_node_name(old) && !stage_is_active(new)) ||
        (old && VALUE_PATH(old, "metadata", "labels") != VALUE_PATH(new, "metadata", "labels")))
        wake_parked(model);
}

void scheduler_forget(struct model *model) {
    close_view(model);
    wake_parked(model);
}

static bool has_taints_of(const struct value *node, const struct value *other) {
    VALUE_EACH (wanted, VALUE_PATH(other, "spec", "taints")) {
        bool found = value_is_text(value_get(wanted, "key"), CLUSTER_STEERING_KEY);
        VALUE_EACH (taint, VALUE_PATH(node, "spec", "taints"))
            found = found || taint == wanted;
        if (!found)
            return false;
    }
    return true;
}

void scheduler_follow_node(struct model *model, const struct value *old, const struct value *new) {
    struct view *view = &model->scheduler->view;
    if (!old || value_get(old, "status") != value_get(new, "status") ||
        VALUE_PATH(old, "metadata", "labels") != VALUE_PATH(new, "metadata", "labels") ||
        VALUE_PATH(old, "spec", "unschedulable") != VALUE_PATH(new, "spec", "unschedulable") ||
        !has_taints_of(old, new) || !has_taints_of(new, old))
        scheduler_forget(model);
    const struct node *node =
        view->cluster ? map_get(&view->cluster->node_map, VALUE_TEXT(new, "metadata", "name")) : NULL;
    if (node)
        view->steered[node->index] = is_steered(new);
}

void scheduler_open(struct model *model) {
    model->scheduler = memory_zeroed(1, sizeof *model->scheduler);
    struct value_list pods = snapshot_list(model->truth, "v1/Pod");
    LIST_EACH (pod, &pods)
        if (wants_node(*pod))
            enqueue(model, *pod);
    free(pods.items);
}

void scheduler_close(struct model *model) {
    close_view(model);
    value_list_clear(model->pool, &model->scheduler->fresh);
    value_list_clear(model->pool, &model->scheduler->parked);
    free(model->scheduler);
}
