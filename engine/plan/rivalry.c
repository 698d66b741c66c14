#include "plan/rivalry.h"

#include "base/text.h"
#include "plan/waves.h"

enum {
    FEW_PLACES = 3,       /* with more, a replacement is taken to find one */
    MOST_LOOKS = 2000000, /* at rivals; past that, a pod with few places goes alone */
    BYTES_PER_MILLICORE = 4 << 20,
};

struct mover {
    struct decision *decision; /* NULL if its move has begun */
    struct pod *pod;
    struct candidate *candidate; /* once it is needed */
};

struct contest {
    LIST_OF(struct mover); /* the rivals, the largest first */
    struct placement *model;
    struct map roomy; /* the controllers whose pods have many places */
    size_t next_node, looks;
};

static int compare_largest_first(const void *left_pointer, const void *right_pointer) {
    const struct pod *left = ((const struct mover *)left_pointer)->pod,
                     *right = ((const struct mover *)right_pointer)->pod;
    double more = ((double)right->requests.cpu - (double)left->requests.cpu) +
                  (((double)right->requests.memory - (double)left->requests.memory) / BYTES_PER_MILLICORE);
    return more != 0 ? (more > 0) - (more < 0) : (left->index > right->index) - (left->index < right->index);
}

static bool fits(struct contest *contest, struct mover *mover, struct node *node) {
    if (!mover->candidate)
        mover->candidate = candidate_new(contest->model, mover->pod, true);
    return node && node->object && node->alive &&
           !placement_filter(contest->model, mover->candidate, node).plugin;
}

static struct node_list find_places(struct contest *contest, struct mover *mover) {
    const struct node_list *nodes = placement_usable(contest->model, mover->pod);
    struct node_list places = {0};
    for (size_t i = 0, start = contest->next_node; i < nodes->count && places.count <= FEW_PLACES; i++) {
        if (!fits(contest, mover, nodes->items[(start + i) % nodes->count]))
            continue;
        contest->next_node = places.count ? contest->next_node : (start + i) % nodes->count;
        LIST_PUSH(&places, nodes->items[(start + i) % nodes->count]);
    }
    return places;
}

/* Siblings are alike, so one that takes its room leaves it another. Other rivals leave room too. */
static bool can_be_crowded_out(struct contest *contest, struct mover *mover, struct node_list *places) {
    for (size_t i = 0, count = places->count; i < count; i++) {
        struct node *node = places->items[i];
        bool open = true;
        for (struct mover *rival = contest->items; open && rival < contest->items + contest->count; rival++) {
            struct node *home = rival->pod->node;
            if (++contest->looks > MOST_LOOKS)
                return true;
            const struct node *now_on = placement_spot(contest->model, rival->pod).node;
            if (rival->pod->controller == mover->pod->controller || home == node ||
                (now_on && now_on != home) || !fits(contest, rival, node))
                continue;
            placement_put(contest->model, rival->pod, (struct placement_spot){.node = node});
            if (home)
                LIST_PUSH(places, home);
            open = fits(contest, mover, node);
        }
        if (open)
            return false;
    }
    LIST_EACH (node, places)
        if (fits(contest, mover, *node))
            return false;
    return places->count > 0;
}

static void judge(struct contest *contest, struct mover *mover) {
    struct pod *pod = mover->pod;
    if (!planner_is_serving(pod) || map_get_address(&contest->roomy, pod->controller))
        return;
    size_t mark = placement_mark(contest->model);
    placement_put(contest->model, pod, (struct placement_spot){0});
    struct node_list places = find_places(contest, mover);
    /* Each member of a StatefulSet has volumes of its own. */
    if (places.count > FEW_PLACES && candidate_meets_old_pod(mover->candidate))
        *map_place_address(&contest->roomy, pod->controller) = pod;
    mover->decision->course.alone = places.count <= FEW_PLACES && can_be_crowded_out(contest, mover, &places);
    placement_undo(contest->model, mark);
    free(places.items);
}

/* A replacement that has no node yet stands for itself, and one that does not exist yet is like the old pod.
 */
static void add_unplaced(struct contest *contest, struct planner *planner, const struct move_list *moves) {
    LIST_EACH (move, moves) {
        if (move->phase != MOVE_RECORDED && move->phase != MOVE_EVICTED)
            continue;
        struct pod *pod = planner_pod_of(planner, move);
        const struct namespace *home = map_get(&planner->cluster->namespace_map, move->namespace);
        for (size_t i = 0; !pod && home && i < home->pods.count; i++) {
            struct pod *other = home->pods.items[i];
            bool waits = !other->node && !other->finished && other->controller;
            pod = waits && text_equal(pod_workload(other)->name, move->workload.name) ? other : NULL;
        }
        if (pod && pod->controller)
            LIST_PUSH(contest, (struct mover){.pod = pod});
    }
}

static bool may_start_now(const struct decision *decision) {
    const struct pod *pod = decision->pod;
    return decision->wave == 1 && pod->controller && pod->node && !pod->finished && !decision->course.serial;
}

/* Tells how many workloads the map has then. */
static size_t count_workload(struct map *workloads, const struct decision *decision) {
    map_place_address(workloads, pod_workload(decision->pod));
    return workloads->count;
}

/* The breaker lets only so many workloads start from one plan, so a later plan judges those beyond them. */
static void judge_first_moves(struct contest *contest, struct planner *planner, size_t most) {
    struct map judged = {0}, together = {0};
    LIST_EACH (decision, &planner->accepted) {
        if (!may_start_now(decision) || together.count > most)
            continue;
        struct mover mover = {decision, .pod = decision->pod};
        /* A pod that surges gives up no room until its replacement has some. */
        if (!decision->surge.chosen && count_workload(&judged, decision) > 4 * most)
            decision->course.alone = true;
        else if (!decision->surge.chosen)
            judge(contest, &mover);
        if (!decision->course.alone)
            count_workload(&together, decision);
        if (mover.candidate)
            candidate_free(mover.candidate);
    }
    map_clear(&together, NULL);
    map_clear(&judged, NULL);
}

void rivalry_find(struct planner *planner) {
    size_t most = (size_t)planner->policy.max_waiting;
    struct contest contest = {0};
    struct map workloads = {0};
    size_t unordered = 0;
    LIST_EACH (decision, &planner->accepted)
        unordered += !decision->course.serial;
    if (!most || !unordered)
        return;
    waves_assign(planner);
    LIST_EACH (decision, &planner->accepted)
        if (may_start_now(decision) && count_workload(&workloads, decision) <= 2 * most)
            LIST_PUSH(&contest, (struct mover){decision, .pod = decision->pod});
    add_unplaced(&contest, planner, &planner->moves);
    add_unplaced(&contest, planner, &planner->inherited);
    if (workloads.count > 0 && contest.count > 1) {
        qsort(contest.items, contest.count, sizeof *contest.items, compare_largest_first);
        contest.model = placement_new(planner->cluster, planner->policy.scheduler);
        judge_first_moves(&contest, planner, most);
        LIST_EACH (mover, &contest)
            if (mover->candidate)
                candidate_free(mover->candidate);
        placement_free(contest.model);
    }
    map_clear(&workloads, NULL);
    map_clear(&contest.roomy, NULL);
    free(contest.items);
}
