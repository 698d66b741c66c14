#include "plan/departures.h"

#include "plan/planner.h"

static const struct value *owners_of(const struct pod *pod) {
    return VALUE_PATH(pod->object, "metadata", "ownerReferences");
}

static int64_t *counter_of(struct map *by_owner, const struct value *owner) {
    return map_counter(by_owner, value_text_or(value_get(owner, "uid"), ""));
}

void departures_spend(struct planner *planner, const struct decision *decision, int sign) {
    struct departures *departures = &planner->departures;
    const struct pod *pod = decision->pod;
    if (pod->finished)
        return;
    *map_counter(&departures->by_node, pod_node_name(pod)) += sign;
    if (!pod->terminating)
        VALUE_EACH (owner, owners_of(pod))
            *counter_of(&departures->by_owner, owner) += sign;
}

/* An evicted pod has left its owner's live pods already, so it counts again only once it is replaced. */
static void count_replacements(struct planner *planner, struct map *unreplaced) {
    for (size_t i = 0; i < planner->cluster->pods.count && unreplaced->count > 0; i++) {
        const struct pod *pod = planner->cluster->pods.items[i];
        if (pod->finished || pod->terminating || !planner_is_new(planner, pod))
            continue;
        VALUE_EACH (owner, owners_of(pod))
            if ((*counter_of(unreplaced, owner))-- > 0)
                ++*counter_of(&planner->departures.by_owner, owner);
    }
}

static void count_moves(struct planner *planner) {
    struct map evicted = {0};
    for (size_t i = 0; i < planner->moves.count; i++) {
        const struct move *move = &planner->moves.items[i];
        if (!move_is_spent(move) || move->finished)
            continue;
        ++*map_counter(&planner->departures.by_node, move->node);
        VALUE_EACH (owner, move->owners)
            ++*counter_of(&evicted, owner);
    }
    count_replacements(planner, &evicted);
    map_clear(&evicted, free);
}

static bool is_annotated(const struct pod *pod, const char *key) {
    return value_get(pod->annotations, key) != NULL;
}

bool departures_is_by_request(const struct pod *pod) {
    return is_annotated(pod, "descheduler.alpha.kubernetes.io/request-evict-only");
}

static bool is_in_background(const struct pod *pod) {
    return pod->node && !pod->finished && departures_is_by_request(pod) &&
           is_annotated(pod, "descheduler.alpha.kubernetes.io/eviction-in-progress");
}

void departures_open(struct planner *planner) {
    count_moves(planner);
    for (size_t i = 0; i < planner->cluster->pods.count; i++) {
        struct pod *pod = planner->cluster->pods.items[i];
        bool spent_by_run = planner->fates[i] == POD_TRIED && pod->terminating;
        if (spent_by_run || !is_in_background(pod))
            continue;
        *map_place_address(&planner->departures.in_background, pod) = pod;
        pod_mark_terminating(pod);
    }
    LIST_EACH (item, &planner->departures.inherited)
        pod_mark_terminating(item->data);
}

void departures_close(struct planner *planner) {
    struct departures *departures = &planner->departures;
    map_clear(&departures->by_node, free);
    map_clear(&departures->by_owner, free);
    map_clear(&departures->inherited, NULL);
    map_clear(&departures->in_background, NULL);
}

int64_t departures_count(const struct departures *departures, const struct node *node,
                         const char *owner_uid) {
    const int64_t *counted =
        node ? map_get(&departures->by_node, node->name) : map_get(&departures->by_owner, owner_uid);
    return counted ? *counted : 0;
}

struct refusal departures_check(struct planner *planner, struct decision *decision) {
    if (map_get_address(&planner->departures.in_background, decision->pod))
        return (struct refusal){"background-eviction",
                                "another controller is carrying out its eviction already"};
    if (map_get_address(&planner->departures.inherited, decision->pod))
        return (struct refusal){"run",
                                "another run has begun to move it; if that has died, this ends within 30s"};
    if (decision->pod->held)
        return (struct refusal){"run", "it is held while its replacement starts"};
    return (struct refusal){0};
}
