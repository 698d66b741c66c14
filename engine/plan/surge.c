#include "plan/surge.h"

#include "cluster/deployments.h"
#include "cluster/marks.h"
#include "cluster/quotas.h"
#include "plan/planner.h"

/* A Deployment's room above its replicas. */
struct headroom {
    struct lane lane;
    const char *why_not;
    int64_t most, used;
    int64_t ours; /* of those that are used, by the holds of known moves */
};

/* A namespace's room under its quotas. */
struct allowance {
    struct lane lane;
    int64_t held; /* pods whose replacements a quota's status may not show yet */
    bool busy;    /* it may still count the old pod of a move */
};

static struct allowance *allowance_of(struct planner *planner, const char *namespace) {
    void **place = map_place(&planner->surges.by_namespace, namespace);
    return *place = *place ? *place : memory_zeroed(1, sizeof(struct allowance));
}

static void mark_held(struct planner *planner, struct pod *pod) {
    struct allowance *allowance = allowance_of(planner, pod->namespace->name);
    allowance->held++;
    allowance->busy = pod->held = true;
    pod_mark_terminating(pod);
}

/* The snapshot may show neither the hold nor its end yet. */
static void recall(struct planner *planner, const struct move *move) {
    struct pod *pod = planner_pod_of(planner, move);
    if (move->phase != MOVE_OVERDUE && move->phase != MOVE_DONE)
        allowance_of(planner, move->namespace)->busy = true;
    if (!pod || pod->finished)
        return;
    LIST_PUSH(&planner->surges.leaving, pod);
    *map_place_address(&planner->surges.of_moves, pod) = (void *)move;
    if (move->method == METHOD_SURGE && move->hold != HOLD_OVER &&
        !VALUE_PATH(pod->object, "metadata", "deletionTimestamp"))
        mark_held(planner, pod);
}

void surge_open(struct planner *planner) {
    if (planner->policy.surges)
        planner->surges.rolling = deployments_rolling_out(planner->cluster);
    LIST_EACH (move, &planner->moves)
        if (move_is_spent(move))
            recall(planner, move);
    LIST_EACH (move, &planner->inherited)
        if (move_is_under_way(move))
            recall(planner, move);
    LIST_EACH (each, &planner->cluster->pods) {
        struct pod *pod = *each;
        if (pod->finished || !value_get(pod->labels, MARK_HELD) || !marks_is_held(pod->object) ||
            map_get_address(&planner->surges.of_moves, pod))
            continue;
        mark_held(planner, pod);
        LIST_PUSH(&planner->surges.leaving, pod);
    }
}

/* Each of the two begins with its lane. */
static void free_lane(void *lane) {
    free(((struct lane *)lane)->taken.items);
    free(lane);
}

void surge_close(struct planner *planner) {
    map_clear(&planner->surges.by_deployment, free_lane);
    map_clear(&planner->surges.by_namespace, free_lane);
    map_clear(&planner->surges.of_moves, NULL);
    map_clear(&planner->surges.rolling, NULL);
    free(planner->surges.leaving.items);
}

static const char *keep_text(struct planner *planner, char *text) {
    const char *kept = text ? planner_text(planner, "%s", text) : NULL;
    free(text);
    return kept;
}

static struct headroom *headroom_of(struct planner *planner, const struct pod *pod) {
    const struct controller *deployment = deployment_of(pod);
    void **place = map_place_address(&planner->surges.by_deployment, deployment);
    if (*place)
        return *place;
    struct headroom *headroom = *place = memory_zeroed(1, sizeof *headroom);
    int64_t excess = deployment->replicas >= 0 ? -deployment->replicas : -1;
    LIST_EACH (each, &deployment->pods) {
        excess += !(*each)->terminating && !(*each)->finished;
        headroom->used += (*each)->held;
        headroom->ours += (*each)->held && map_get_address(&planner->surges.of_moves, *each);
    }
    headroom->used += excess > 0 ? excess : 0;
    headroom->why_not = keep_text(planner, deployment_why_no_surge(deployment, &planner->surges.rolling));
    /* Each landing is judged with one old pod in the spread's counts. */
    headroom->most = deployment_pod_spreads(pod, false) ? 1 : deployment_max_surge(deployment);
    headroom->lane.room_now = headroom->most - headroom->used;
    headroom->lane.room_later = headroom->lane.room_now + headroom->ours;
    return headroom;
}

static const char *why_not(struct planner *planner, const struct pod *pod, struct surge *surge) {
    if (!deployment_of(pod) || deployment_of(pod) == pod->controller)
        return "it belongs to no Deployment";
    if (!pod->node || !pod_is_available(pod))
        return "it is not Ready";
    if (departures_is_by_request(pod))
        return "another controller carries out its eviction";
    const char *why = headroom_of(planner, pod)->why_not;
    why = why ? why : keep_text(planner, deployment_why_pod_stands_alone(planner->cluster, pod));
    if (why)
        return why;
    struct quota_room room = quotas_room_for(planner->cluster, pod);
    struct allowance *allowance = allowance_of(planner, pod->namespace->name);
    if (room.pods == 0 && !allowance->busy)
        return planner_text(planner, "the quota %s has no room for a second pod (%s)", room.quota, room.key);
    surge->quota_room = room.pods;
    surge->lanes[0] = &headroom_of(planner, pod)->lane;
    surge->lanes[1] = room.quota ? &allowance->lane : NULL;
    return NULL;
}

void surge_choose(struct planner *planner, struct decision *decision) {
    struct surge *surge = &decision->surge;
    *surge = (struct surge){0};
    if (!decision->entry->settings.surges)
        return;
    surge->why_not = why_not(planner, decision->pod, surge);
    surge->chosen = !surge->why_not;
}

static const char *why_wait(struct planner *planner, const struct decision *decision) {
    const struct controller *deployment = deployment_of(decision->pod);
    const struct headroom *headroom = headroom_of(planner, decision->pod);
    if (deployment_is_unobserved(deployment))
        return planner_text(planner, "Deployment %s has a change that its controller has not seen yet",
                            deployment->name);
    if (!lane_has_room(&headroom->lane))
        return planner_text(planner, "Deployment %s has %lld above its replicas already, and may have %lld",
                            deployment->name, (long long)headroom->used, (long long)headroom->most);
    if (decision->surge.quota_room == 0)
        return planner_text(planner, "the quota %s is full, and may still count the pods of earlier moves",
                            quotas_room_for(planner->cluster, decision->pod).quota);
    return NULL;
}

struct refusal surge_check(struct planner *planner, struct decision *decision) {
    const char *why = decision->surge.chosen ? why_wait(planner, decision) : NULL;
    if (!why)
        return (struct refusal){0};
    decision->waits = true;
    return (struct refusal){"pacing", planner_text(planner, "it waits its turn to surge: %s", why)};
}

/* A wave takes as many of a namespace's pods as would fit if all were like the most costly. */
void surge_reset_waves(struct planner *planner) {
    LIST_EACH (item, &planner->surges.by_deployment)
        lane_reset_waves(item->data);
    LIST_EACH (item, &planner->surges.by_namespace) {
        lane_reset_waves(item->data);
        ((struct lane *)item->data)->room_later = INT64_MAX;
    }
    LIST_EACH (decision, &planner->accepted) {
        struct allowance *allowance = (struct allowance *)decision->surge.lanes[1];
        if (!allowance || decision->surge.quota_room >= allowance->lane.room_later)
            continue;
        allowance->lane.room_later = decision->surge.quota_room;
        allowance->lane.room_now = decision->surge.quota_room - allowance->held;
    }
}

bool surge_stands_in(const struct planner *planner, const struct pod *pod) {
    if (!pod->held || !pod->ready)
        return false;
    const struct move *move = map_get_address(&planner->surges.of_moves, pod);
    return !move || (move->phase != MOVE_READY && move->phase != MOVE_DONE);
}

bool surge_awaits_replacement(const struct planner *planner, const struct pod *pod) {
    return surge_stands_in(planner, pod) && map_get_address(&planner->surges.of_moves, pod);
}

bool surge_is_under_way(const struct planner *planner, const struct pod *pod) {
    const struct headroom *headroom =
        deployment_of(pod) ? map_get_address(&planner->surges.by_deployment, deployment_of(pod)) : NULL;
    return headroom && headroom->ours > 0;
}

static bool remove_ghost(struct placement *model, const struct pod *pod) {
    struct placement_spot spot = placement_spot(model, pod);
    if (spot.ghost)
        placement_put(model, pod, (struct placement_spot){.node = spot.node});
    return spot.ghost != NULL;
}

bool surge_suppose_old_pods_gone(struct planner *planner) {
    bool any = false;
    LIST_EACH (pod, &planner->surges.leaving)
        any |= remove_ghost(planner->model, *pod);
    LIST_EACH (decision, &planner->accepted)
        any |= remove_ghost(planner->model, decision->pod);
    return any;
}
