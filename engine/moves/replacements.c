#include "moves/replacements.h"

#include "base/text.h"
#include "base/units.h"
#include "cluster/controllers.h"
#include "cluster/selector.h"

#include <math.h>
#include <string.h>

enum {
    LONGEST_CHAIN = 32
};

/* How well a new pod fits an eviction. Each outweighs all that follow it. */
enum {
    AWAITED = 32,
    SAME_NAME = 16,
    SAME_CONTROLLER = 8,
    CAME_BACK = 4, /* replicas are alike, so one that stands where another stood has undone that move */
    HELPS = 2,
    SAME_WORKLOAD = 1,
};

struct newcomer {
    size_t moves_before;
    bool claimed;
};

static const char *metadata(const struct value *object, const char *key) {
    return VALUE_TEXT(object, "metadata", key);
}

/* NULL if the snapshot lacks it, or has only a namesake. */
static const struct value *find(const struct snapshot *snapshot, const char *kind, const char *namespace,
                                const char *name, const char *uid) {
    const struct value *object = snapshot_get(snapshot, kind, namespace, name);
    return text_equal(metadata(object, "uid"), uid) ? object : NULL;
}

static char *kind_of(const struct value *reference) {
    return text_format("%s/%s", value_get_text(reference, "apiVersion"), value_get_text(reference, "kind"));
}

static const struct value *owner_of(const struct snapshot *snapshot, const char *namespace,
                                    const struct value *reference) {
    char *kind = kind_of(reference);
    const struct value *owner =
        find(snapshot, kind, namespace, value_get_text(reference, "name"), VALUE_TEXT(reference, "uid"));
    free(kind);
    return owner;
}

const struct value *replacements_top(const struct snapshot *snapshot, const char *namespace,
                                     const struct value *reference) {
    const struct value *top = NULL;
    for (int depth = 0; reference && depth < LONGEST_CHAIN; depth++) {
        top = reference;
        reference = controllers_reference(owner_of(snapshot, namespace, top));
    }
    return top;
}

static bool helps(const struct snapshot *snapshot, const struct move *move, const char *node) {
    if (move->helpful)
        return value_contains_text(move->helpful, node);
    const struct value *labels =
        VALUE_PATH(snapshot_get(snapshot, "v1/Node", NULL, node), "metadata", "labels");
    return move->destination && !text_equal(move->node, node) && !selector_matches(move->avoid, labels) &&
           (!move->within || selector_matches(move->within, labels));
}

static int fit_of(const struct snapshot *snapshot, const struct move *move, const struct value *pod,
                  const struct value *workload) {
    if ((move->phase != MOVE_EVICTED && move->phase != MOVE_OVERDUE) || move->replacement ||
        !text_equal(move->namespace, metadata(pod, "namespace")))
        return 0;
    const struct value *controller = controllers_among(move->owners);
    const char *node = VALUE_TEXT(pod, "spec", "nodeName");
    bool same_name = text_equal(move->name, metadata(pod, "name"));
    bool same_controller =
        text_equal(VALUE_TEXT(controller, "uid"), VALUE_TEXT(controllers_reference(pod), "uid"));
    bool same_workload = text_equal(move->workload.kind, VALUE_TEXT(workload, "kind")) &&
                         text_equal(move->workload.name, VALUE_TEXT(workload, "name"));
    bool keeps_names = value_is_text(value_get(controller, "kind"), "StatefulSet");
    if (!same_name && (keeps_names || !(same_controller || same_workload)))
        return 0;
    return (move_is_awaited(move) * AWAITED) + (same_name * SAME_NAME) + (same_controller * SAME_CONTROLLER) +
           (text_equal(node, move->node) * CAME_BACK) + (helps(snapshot, move, node) * HELPS) + SAME_WORKLOAD;
}

static const char *kept(const struct replacements *replacements, const char *text) {
    return value_text(value_new_string(replacements->pool, text));
}

/* Among the first `count` moves, and those whose replacement may have been created at that time. */
static struct move *best_fit(const struct replacements *replacements, const struct value *pod, size_t count,
                             double created, struct move_event *event) {
    const struct value *workload =
        replacements_top(replacements->snapshot, metadata(pod, "namespace"), controllers_reference(pod));
    const char *node = VALUE_TEXT(pod, "spec", "nodeName");
    struct move *best = NULL;
    int most = 0;
    for (size_t i = 0; i < count && i < replacements->moves->count; i++) {
        struct move *move = &replacements->moves->items[i];
        bool young = created >= move_replaced_since(move) && !text_equal(move->uid, metadata(pod, "uid"));
        int fit = young ? fit_of(replacements->snapshot, move, pod, workload) : 0;
        if (fit > most) {
            best = move;
            most = fit;
        }
    }
    if (best)
        *event = (struct move_event){EVENT_LANDED, .replacement = kept(replacements, metadata(pod, "name")),
                                     .replacement_uid = kept(replacements, metadata(pod, "uid")),
                                     .node = kept(replacements, node),
                                     .helps = helps(replacements->snapshot, best, node)};
    return best;
}

struct move *replacements_match(struct replacements *replacements, const struct value *pod,
                                struct move_event *event) {
    if (!metadata(pod, "uid") || !VALUE_TEXT(pod, "spec", "nodeName") || metadata(pod, "deletionTimestamp"))
        return NULL;
    return best_fit(replacements, pod, SIZE_MAX, (double)object_created_at(pod), event);
}

struct move *replacements_meet(struct replacements *replacements, const struct value *pod,
                               struct move_event *event) {
    const char *uid = metadata(pod, "uid"), *node = value_get_text(value_get(pod, "spec"), "nodeName");
    if (!uid || map_get(replacements->known_pods, uid))
        return NULL;
    void **place = map_place(&replacements->newcomers, uid);
    if (!*place) {
        *place = memory_zeroed(1, sizeof(struct newcomer));
        ((struct newcomer *)*place)->moves_before = replacements->moves->count;
    }
    struct newcomer *newcomer = *place;
    if (newcomer->claimed || !*node)
        return NULL;
    newcomer->claimed = true;
    return best_fit(replacements, pod, newcomer->moves_before, INFINITY, event);
}

static bool is_seen(const struct snapshot *snapshot, const struct value *reference) {
    char *kind = kind_of(reference);
    bool seen = snapshot_has(snapshot, kind);
    free(kind);
    return seen;
}

static bool has_condition(const struct value *object, const char *type) {
    return value_is_text(
        value_get(value_find(VALUE_PATH(object, "status", "conditions"), "type", type), "status"), "True");
}

/* Whether the pod's workload has been deleted, has ended, or has shrunk and has all the pods that it wants on
 * nodes. */
static bool is_unwanted(const struct snapshot *snapshot, const struct move *move) {
    const struct value *owner = owner_of(snapshot, move->namespace, controllers_among(move->owners));
    if (!owner || metadata(owner, "deletionTimestamp"))
        return move->replicas >= 0 && is_seen(snapshot, controllers_among(move->owners));
    if (value_is_text(value_get(owner, "kind"), "Job"))
        return has_condition(owner, "Complete") || has_condition(owner, "Failed") ||
               value_is_true(VALUE_PATH(owner, "spec", "suspend"));
    int64_t wanted = value_integer(VALUE_PATH(owner, "spec", "replicas"), -1);
    if (wanted < 0 || wanted >= move->replicas)
        return false;
    struct value_list pods = snapshot_peek(snapshot, "v1/Pod");
    for (size_t i = 0; i < pods.count; i++) {
        const struct value *pod = pods.items[i];
        wanted -= text_equal(VALUE_TEXT(controllers_reference(pod), "uid"), metadata(owner, "uid")) &&
                  VALUE_PATH(pod, "spec", "nodeName") && !metadata(pod, "deletionTimestamp") &&
                  !pod_has_finished(pod);
    }
    return wanted <= 0;
}

const struct value *replacements_old_pod(const struct snapshot *snapshot, const struct move *move) {
    return find(snapshot, "v1/Pod", move->namespace, move->name, move->uid);
}

const struct value *replacements_new_pod(const struct snapshot *snapshot, const struct move *move) {
    return move->replacement
               ? find(snapshot, "v1/Pod", move->namespace, move->replacement, move->replacement_uid)
               : NULL;
}

double replacements_available_at(const struct snapshot *snapshot, const struct move *move) {
    const struct value *pod = replacements_new_pod(snapshot, move);
    double at = pod_available_at(pod, move->baseline.min_ready);
    /* Without a time to wait, a kubelet's clock that is ahead must not matter. */
    bool at_once = value_is_text(VALUE_PATH(pod, "status", "phase"), "Succeeded") ||
                   (isfinite(at) && !move->baseline.min_ready);
    return at_once ? 0 : at;
}

const char *replacements_trouble(const struct snapshot *snapshot, const struct move *move) {
    VALUE_EACH (container, VALUE_PATH(replacements_new_pod(snapshot, move), "status", "containerStatuses"))
        if (VALUE_TEXT(container, "state", "waiting", "reason"))
            return VALUE_TEXT(container, "state", "waiting", "reason");
    return NULL;
}

int replacements_restarts(const struct value *pod) {
    double count = 0;
    VALUE_EACH (container, VALUE_PATH(pod, "status", "containerStatuses"))
        count += value_number(value_get(container, "restartCount"), 0);
    return (int)fmin(count, INT32_MAX);
}

/* A quota may have room again once the old pod has gone, and the controller then tries again. */
static const char *creation_failure(const struct snapshot *snapshot, const struct move *move) {
    const struct value *owner = owner_of(snapshot, move->namespace, controllers_among(move->owners));
    const struct value *condition =
        value_find(VALUE_PATH(owner, "status", "conditions"), "type", "ReplicaFailure");
    const char *message = value_get_text(condition, "message");
    bool fails = has_condition(owner, "ReplicaFailure") &&
                 value_is_text(value_get(condition, "reason"), "FailedCreate");
    return fails && (move_holds(move) || !strstr(message, "exceeded quota")) ? message : NULL;
}

bool replacements_next_event(const struct replacements *replacements, const struct move *move, double now,
                             struct move_event *event) {
    const struct snapshot *snapshot = replacements->snapshot;
    if (!move_is_spent(move) || move->phase == MOVE_DONE || (move_holds(move) && move->hold != HOLD_STANDS))
        return false;
    const struct value *old = move->left ? NULL : replacements_old_pod(snapshot, move);
    const struct value *new = move_holds(move) ? replacements_new_pod(snapshot, move) : NULL;
    bool leaving = !old || metadata(old, "deletionTimestamp");
    const char *failure = move->phase == MOVE_EVICTED && (leaving || move_holds(move))
                              ? creation_failure(snapshot, move)
                              : NULL;
    /* A pod that has finished holds nothing, and one whose virtual machine migrated stays that way. */
    if (!move->left && (!old || pod_has_finished(old))) {
        *event = (struct move_event){.kind = EVENT_LEFT};
    } else if (move->phase != MOVE_READY && now >= replacements_available_at(snapshot, move)) {
        const struct value *pod = replacements_new_pod(snapshot, move);
        *event = (struct move_event){EVENT_READY, .ready_at = fmin(pod_available_at(pod, 0), now),
                                     .restarts = replacements_restarts(pod)};
    } else if (move->phase != MOVE_READY && (move->left || move_holds(move)) && is_unwanted(snapshot, move)) {
        *event = (struct move_event){.kind = EVENT_UNWANTED};
    } else if (move_holds(move) && move->replacement && (!new || metadata(new, "deletionTimestamp"))) {
        *event = (struct move_event){EVENT_CALLED_OFF, .detail = "its replacement was deleted"};
    } else if (failure) {
        char *detail = text_format("its replacement cannot be created: %.300s", failure);
        *event = (struct move_event){EVENT_FAILED, .detail = kept(replacements, detail)};
        free(detail);
    } else {
        return false;
    }
    return true;
}

void replacements_clear(struct replacements *replacements) {
    map_clear(&replacements->newcomers, free);
}
