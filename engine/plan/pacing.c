#include "plan/pacing.h"

#include "base/text.h"
#include "base/units.h"
#include "cluster/selector.h"
#include "plan/planner.h"

static struct group *find_group(struct planner *planner, const char *namespace, const char *name,
                                bool by_label) {
    char *key = text_format("%s/%s", namespace, name);
    void **place = map_place(&planner->pacing.groups, key);
    free(key);
    if (!*place) {
        struct group *group = *place = memory_zeroed(1, sizeof *group);
        *group = (struct group){.name = name, .namespace = namespace, .by_label = by_label};
    }
    return *place;
}

static const char *group_label(const struct planner *planner, const struct value *labels) {
    return value_text(value_get(labels, VALUE_TEXT(planner->policy.pacing, "group_by")));
}

static struct group *group_for(struct planner *planner, const char *namespace, const struct value *labels,
                               const struct controller *workload) {
    const char *value = group_label(planner, labels), *key = VALUE_TEXT(planner->policy.pacing, "group_by");
    if (value)
        return find_group(planner, namespace, planner_text(planner, "the group %s=%s", key, value), true);
    if (workload)
        return find_group(planner, namespace, planner_text(planner, "%s %s", workload->kind, workload->name),
                          false);
    return NULL;
}

/* A controller does not count a pod that has not yet been Ready for its minReadySeconds. */
static bool is_up(const struct planner *planner, const struct pod *pod) {
    if (surge_stands_in(planner, pod))
        return true;
    double min_ready = pod_is_available(pod) ? pod_min_ready(pod) : 0;
    return min_ready > 0 ? pod_available_at(pod->object, min_ready) <= (double)planner->input->now
                         : pod_is_available(pod);
}

static void count_pod(struct planner *planner, const struct pod *pod, const struct pod *previous) {
    struct group **of_pod = planner->pacing.of_pod;
    bool alike = previous && previous->controller == pod->controller &&
                 previous->namespace == pod->namespace &&
                 group_label(planner, previous->labels) == group_label(planner, pod->labels);
    struct group *group = of_pod[pod->index] =
        alike ? of_pod[previous->index]
              : group_for(planner, pod->namespace->name, pod->labels, pod_workload(pod));
    if (!group)
        return;
    group->stateful =
        group->stateful || (pod->controller && text_equal(pod->controller->kind, "StatefulSet"));
    group->sound += is_up(planner, pod) || (pod->finished && text_equal(pod_phase(pod), "Succeeded"));
    group->recovering = group->recovering || surge_awaits_replacement(planner, pod);
    group->immature += pod_is_available(pod) && !is_up(planner, pod);
    if (pod->finished || (pod->controller && pod->controller->scaler))
        return;
    group->loose = true;
    group->size += !pod->terminating;
    group->down += !is_up(planner, pod);
}

/* One that has pods only through other controllers leaves the counting to those. */
static bool counts_pods(const struct controller *controller) {
    if (controller->scaler != controller)
        return false;
    for (size_t i = 0; i < controller->pods.count; i++)
        if (controller->pods.items[i]->controller->scaler == controller)
            return true;
    return controller->pods.count == 0;
}

static int64_t shortfall(const struct planner *planner, const struct controller *scaler) {
    int64_t missing = scaler->replicas;
    for (size_t i = 0; i < scaler->pods.count; i++)
        if (scaler->pods.items[i]->controller->scaler == scaler)
            missing -= is_up(planner, scaler->pods.items[i]);
    return missing;
}

/* Each unready pod counts against its own group. A pod that is missing has no labels, so it counts against
 * the group of the template; and if the scaler's pods are in other groups, against all that it could be in.
 */
static void count_scaler(struct planner *planner, const struct controller *scaler, struct map *strays) {
    const struct value *labels = VALUE_PATH(scaler->object, "spec", "template", "metadata", "labels");
    struct group *home = group_for(planner, scaler->namespace, labels, scaler->top);
    int64_t missing = shortfall(planner, scaler);
    bool short_of_pods = missing > 0, scattered = false;
    home->size += scaler->replicas;
    for (size_t i = 0; i < scaler->pods.count; i++) {
        const struct pod *pod = scaler->pods.items[i];
        struct group *group = planner->pacing.of_pod[pod->index];
        if (group == home || pod->finished || pod->controller->scaler != scaler)
            continue;
        scattered = true;
        group->size += !pod->terminating;
        home->size -= !pod->terminating;
        if (short_of_pods && !is_up(planner, pod) && !pod->terminating) {
            group->down++;
            missing--;
        }
    }
    if (missing > 0 && !(scattered && home->by_label))
        home->down += missing;
    if (missing > 0 && scattered)
        *map_counter(strays, scaler->namespace) += missing;
}

/* The snapshot may not show how many pods a group wants, but a move knows how many it had. */
static void recall(struct planner *planner, const struct move *move, bool awaited) {
    if (!move->group.name)
        return;
    struct group *group = find_group(planner, move->namespace, move->group.name, false);
    int64_t down_now = move->group.down + move->group.sound - group->sound;
    if (!group->recalled)
        group->down_before = move->group.down;
    if (!group->recalled && (group->loose || group->by_label) && down_now > group->down)
        group->down = down_now;
    group->recalled = true;
    group->down_before += !move->replaced;
    group->awaited += move->replaced && awaited;
    group->overdue = move->phase == MOVE_OVERDUE ? move : group->overdue;
}

static int64_t limit_of(const struct value *settings, const struct group *group) {
    double usual_percent = group->stateful || group->by_label ? 0 : 10;
    double percent = value_number(value_get(settings, "max_unavailable_percent"), usual_percent);
    int64_t limit =
        value_integer(value_get(settings, "max_unavailable"), (int64_t)((double)group->size * percent / 100));
    return limit > 1 ? limit : 1;
}

/* Another pod than the one that was taken for the replacement may have made up for it. */
static bool is_overdue(const struct group *group) {
    return group->overdue && group->down > group->down_before;
}

static void set_room(const struct value *settings, struct group *group) {
    int64_t ours = group->down > group->down_before ? group->down - group->down_before : 0;
    int64_t coming = ours < group->awaited ? ours : group->awaited;
    group->limit = limit_of(settings, group);
    group->recovering = group->recovering || coming > 0;
    group->lane.room_now = group->limit - group->down;
    group->lane.room_later = is_overdue(group) ? 0 : group->lane.room_now + coming;
}

void pacing_open(struct planner *planner) {
    struct pacing *pacing = &planner->pacing;
    const struct cluster *cluster = planner->cluster;
    if (!planner->policy.pacing)
        return;
    pacing->of_pod = memory_zeroed(cluster->pods.count, sizeof(struct group *));
    for (size_t i = 0; i < cluster->pods.count; i++)
        count_pod(planner, cluster->pods.items[i], i > 0 ? cluster->pods.items[i - 1] : NULL);
    struct map strays = {0};
    for (size_t i = 0; i < cluster->controller_map.count; i++) {
        const struct controller *controller = cluster->controller_map.items[i].data;
        if (counts_pods(controller))
            count_scaler(planner, controller, &strays);
    }
    for (size_t i = 0; i < pacing->groups.count; i++) {
        struct group *group = pacing->groups.items[i].data;
        const int64_t *stray = group->by_label ? map_get(&strays, group->namespace) : NULL;
        group->down += stray ? *stray : 0;
    }
    map_clear(&strays, free);
    LIST_EACH (move, &planner->inherited)
        recall(planner, move, planner_awaits(planner, move));
    LIST_EACH (move, &planner->moves)
        if (move_is_spent(move))
            recall(planner, move, move_is_awaited(move));
    for (size_t i = 0; i < pacing->groups.count; i++)
        set_room(planner->policy.pacing, pacing->groups.items[i].data);
}

static void free_group(void *group) {
    free(((struct group *)group)->lane.taken.items);
    free(group);
}

void pacing_close(struct planner *planner) {
    map_clear(&planner->pacing.groups, free_group);
    free(planner->pacing.of_pod);
}

struct lane *pacing_lane(const struct decision *decision) {
    return decision->group && !decision->surge.chosen ? &decision->group->lane : NULL;
}

void pacing_spend(struct planner *planner, const struct decision *decision, int sign) {
    if (pacing_lane(decision))
        lane_spend(pacing_lane(decision), planner, decision->pod, sign);
}

bool pacing_is_last(const struct planner *planner, const struct pod *pod) {
    return selector_matches(value_get(planner->policy.pacing, "last"), pod->labels);
}

static const char *why_full(struct planner *planner, const struct group *group) {
    const char *count = planner_text(planner, "%s has %lld down, and at most %lld may be", group->name,
                                     (long long)group->down, (long long)group->limit);
    const struct move *late = is_overdue(group) ? group->overdue : NULL;
    if (late && late->detail && late->outcome == OUTCOME_EVICTED && !late->landed && !late->destination)
        return planner_text(planner, "%s was evicted, and %s; %s has %lld down", late->name, late->detail,
                            group->name, (long long)group->down);
    if (late)
        return planner_text(planner, "the replacement %s%s was not %s in time (%s); %s has %lld down",
                            late->replacement ? "" : "of ",
                            late->replacement ? late->replacement : late->name,
                            late->baseline.min_ready > 0 ? "available" : "Ready",
                            duration_format(late->patience).text, group->name, (long long)group->down);
    if (group->immature > 0)
        return planner_text(planner, "%s; %lld of them %s Ready, but not yet for minReadySeconds", count,
                            (long long)group->immature, group->immature == 1 ? "is" : "are");
    if (group->lane.lost > 0)
        return planner_text(planner, "%s; this plan takes %lld more that nothing replaces", count,
                            (long long)group->lane.lost);
    return count;
}

/* One that failed a probe a moment ago may be back in the next, so its eviction can still cost the group. */
static bool may_recover(const struct planner *planner, const struct pod *pod) {
    return pod->node && !pod->ready && !pod->finished && !pod->terminating && !pod_is_crash_looping(pod) &&
           (double)pod_unready_for(planner->cluster, pod) < planner->policy.timeout;
}

struct refusal pacing_check(struct planner *planner, struct decision *decision) {
    const struct pod *pod = decision->pod;
    struct group *group = planner->policy.pacing ? planner->pacing.of_pod[pod->index] : NULL;
    if (group && !decision->surge.chosen && pod_is_available(pod) && !lane_has_room(&group->lane))
        return (struct refusal){"pacing", why_full(planner, group)};
    /* It is among those that are down already, so it needs no further place. */
    if (group && group->down > group->limit && may_recover(planner, pod))
        return (struct refusal){
            "pacing", planner_text(planner, "it has been unready for only %s; %s",
                                   duration_format((double)pod_unready_for(planner->cluster, pod)).text,
                                   why_full(planner, group))};
    decision->group = pod_is_available(pod) ? group : NULL;
    return (struct refusal){0};
}
