#include "plan/fit.h"

#include "base/text.h"
#include "cluster/deployments.h"
#include "placement/forecast.h"
#include "plan/course.h"

enum {
    /* Each is tried on the node of every eviction. */
    MOST_RIVALS = 256,
};

/* Pending pods that are alike, and judged as the first of them. */
struct rival {
    struct pod_list pods;
    struct candidate *candidate;
};

static bool is_replaced(const struct pod *pod) {
    return pod->controller && !pod->finished && !pod->terminating;
}

static struct node *first_feasible(struct planner *planner, const struct candidate *candidate,
                                   struct placement_refusals *refusals) {
    const struct node_list *nodes = &planner->cluster->nodes;
    for (size_t i = 0; i < nodes->count; i++) {
        struct node *node = nodes->items[(planner->next_node + i) % nodes->count];
        struct placement_refusal refusal = course_filter(planner, candidate, node);
        if (!refusal.plugin) {
            planner->next_node = node->index;
            return node;
        }
        placement_refusals_add(refusals, refusal);
    }
    return NULL;
}

/* Whether it fits nowhere, though some node could take it if other pods left. */
static bool waits_for_room(struct planner *planner, const struct candidate *candidate) {
    const struct node_list *nodes = &planner->cluster->nodes;
    bool could = false;
    for (size_t i = 0; i < nodes->count; i++) {
        struct placement_refusal refusal = course_filter(planner, candidate, nodes->items[i]);
        if (!refusal.plugin)
            return false;
        could = could || !refusal.lasting;
    }
    return could;
}

/* Returns its position from 1, or 0 if the pod is no rival. */
static size_t add_rival(struct planner *planner, const struct pod *pod) {
    struct candidate *candidate = candidate_new(planner->model, pod, false);
    if (candidate_unknown(candidate) || !waits_for_room(planner, candidate)) {
        candidate_free(candidate);
        return 0;
    }
    LIST_PUSH(&planner->rivals, (struct rival){.candidate = candidate});
    return planner->rivals.count;
}

/* A StatefulSet's pods differ in their claims, and a DaemonSet's in their nodes. */
static const void *likeness_of(const struct pod *pod) {
    const char *kind = pod->controller ? pod->controller->kind : NULL;
    bool alike = text_equal(kind, "ReplicaSet") || text_equal(kind, "ReplicationController") ||
                 text_equal(kind, "Job");
    return alike ? (const void *)pod->controller : pod;
}

/* Pods that fit nowhere compete for the room that an eviction frees. */
static void find_rivals(struct planner *planner) {
    const struct pod_list *pods = &planner->cluster->pods;
    struct map positions = {0};
    for (size_t i = 0; i < pods->count && planner->rivals.count < MOST_RIVALS; i++) {
        struct pod *pod = pods->items[i];
        if (pod->node || pod->finished || pod->terminating)
            continue;
        size_t known = positions.count;
        void **position = map_place_address(&positions, likeness_of(pod));
        if (positions.count > known)
            *position = (void *)(uintptr_t)add_rival(planner, pod);
        if (*position)
            LIST_PUSH(&planner->rivals.items[(uintptr_t)*position - 1].pods, pod);
    }
    map_clear(&positions, NULL);
    planner->rivals_found = true;
}

static const struct pod *seat_rivals(struct planner *planner, const struct pod *leaving) {
    const struct pod *seated = NULL;
    for (size_t i = 0; i < planner->rivals.count; i++) {
        const struct rival *rival = &planner->rivals.items[i];
        for (size_t at = 0; at < rival->pods.count && rival->pods.items[at]->priority >= leaving->priority &&
                            !placement_filter_as_is(planner->model, rival->candidate, leaving->node).plugin;
             at++)
            placement_put(planner->model, seated = rival->pods.items[at],
                          (struct placement_spot){.node = leaving->node});
    }
    return seated;
}

static struct node *first_by_preemption(struct planner *planner, const struct candidate *candidate) {
    struct forecast forecast = forecast_preempt(planner->model, candidate);
    struct node *node = NULL;
    FORECAST_EACH (chance, &forecast)
        if (!node && !placement_filter_start(planner->model, candidate, chance.node).plugin)
            node = chance.node;
    forecast_clear(&forecast);
    return node;
}

/* The scheduler does not know that only the old node can attach the claim, so it must choose that anyway. */
static struct refusal check_return(struct planner *planner, const struct pod *pod,
                                   const struct candidate *candidate, const char *claim) {
    struct forecast forecast = course_forecast(planner, pod, candidate);
    if (forecast_has(&forecast, pod->node))
        bits_put(forecast.helpful, pod->node->index, true);
    struct landing landing = landing_judge(planner->model, &forecast);
    forecast_clear(&forecast);
    if (!landing.rival || (landing.odds >= 1 && !candidate_unknown(candidate)))
        return (struct refusal){0};
    return (struct refusal){
        "fit", planner_text(planner,
                            "its replacement might land on %s, and not start while another pod holds the "
                            "ReadWriteOnce claim %s on %s",
                            landing.rival->name, claim, pod->node->name)};
}

static struct refusal find_any_place(struct planner *planner, struct decision *decision,
                                     const struct candidate *candidate) {
    const struct pod *pod = decision->pod;
    struct placement_refusals refusals = {0};
    placement_put(planner->model, pod, candidate_vacated(candidate));
    const struct pod *rival = seat_rivals(planner, pod);
    bool stays = pod->node->object && !course_filter(planner, candidate, pod->node).plugin;
    if (!stays && value_count(value_get(pod->spec, "resourceClaims")) > 0)
        return (struct refusal){
            "fit",
            "its own node would not take its replacement, and no other node is known to have its devices"};
    struct node *node = stays ? pod->node : first_feasible(planner, candidate, &refusals);
    node = node ? node : first_by_preemption(planner, candidate);
    decision->course.spot =
        (struct placement_spot){node, node == pod->node && !decision->surge.chosen ? NULL : pod->node};
    if (node) {
        const char *claim = candidate_held_claim(planner->model, candidate, NULL);
        free(refusals.items);
        return claim ? check_return(planner, pod, candidate, claim) : (struct refusal){0};
    }
    decision->waits = rival && planner_is_new(planner, rival);
    const char *lead =
        rival ? planner_text(
                    planner,
                    "the pending pod %s/%s could take its place, and no node would then take its replacement",
                    rival->namespace->name, rival->name)
        : decision->surge.chosen ? "no node would take its replacement while it runs"
                                 : "no node would take its replacement";
    return course_refuse_fit(planner, lead, &refusals);
}

/* A pod whose landing is unknown still needs a node that passes the filters that are known. */
static struct refusal check_any(struct planner *planner, struct decision *decision) {
    const struct pod *pod = decision->pod;
    if (!planner->rivals_found)
        find_rivals(planner);
    struct candidate *candidate = course_candidate(planner, decision);
    struct refusal refusal = {0};
    size_t mark = placement_mark(planner->model);
    decision->course.spot = placement_spot(planner->model, pod);
    if (pod->node->object || planner->input->snapshot->live)
        refusal = find_any_place(planner, decision, candidate);
    placement_undo(planner->model, mark);
    candidate_free(candidate);
    return refusal;
}

struct elsewhere {
    struct script_target public; /* first, so that the callback finds the rest */
    const struct entry *entry;
    const struct node_list *nodes;
};

static struct node *node_elsewhere(struct script_target *target, size_t index) {
    const struct entry *entry = ((struct elsewhere *)target)->entry;
    struct node *node = ((struct elsewhere *)target)->nodes->items[index];
    return entry->settings.fit == FIT_UNMATCHED && scope_has_node(&entry->scope, node) ? NULL : node;
}

static struct refusal check_elsewhere(struct planner *planner, struct decision *decision) {
    bool steers =
        (planner->policy.steers || planner->policy.steers_exactly) && decision->entry->settings.predicts;
    const struct node_list *nodes = steers && decision->to ? decision->to : &planner->cluster->nodes;
    struct elsewhere elsewhere = {
        {.count = nodes->count, .node_at = node_elsewhere, .independent = true}, decision->entry, nodes};
    return course_find(planner, decision, &elsewhere.public);
}

/* Without prediction, a pod that nothing replaces must fit elsewhere too, though it takes no room there. */
struct refusal fit_check(struct planner *planner, struct decision *decision) {
    const struct pod *pod = decision->pod;
    const struct entry *entry = decision->entry;
    if (!pod->node)
        return (struct refusal){0};
    if (decision->target)
        return course_find(planner, decision, decision->target);
    if (entry->settings.fit != FIT_NONE && is_replaced(pod))
        return (entry->settings.fit == FIT_ANY ? check_any : check_elsewhere)(planner, decision);
    struct refusal refusal = {0};
    if (entry->settings.fit >= FIT_OTHER && !entry->settings.predicts)
        refusal = check_elsewhere(planner, decision);
    decision->course.spot = (struct placement_spot){.ghost = pod->finished ? NULL : pod->node};
    return refusal;
}

/* A Pending replacement may call up a node, which mends a lack of room. Where the old pod itself is all that
 * is in the way, none should be needed. */
static struct refusal check_unplaced(struct planner *planner, const struct pod *pod,
                                     const struct candidate *candidate) {
    struct placement_refusals refusals = {0};
    if (first_feasible(planner, candidate, &refusals)) {
        free(refusals.items);
        return (struct refusal){0};
    }
    bool barred = candidate_is_pinned(candidate) || !candidate_has_domain(planner->model, candidate);
    if (!barred && pod->node->object &&
        !text_equal(course_filter(planner, candidate, pod->node).plugin, "NodeResourcesFit")) {
        size_t mark = placement_mark(planner->model);
        placement_put(planner->model, pod, (struct placement_spot){0});
        barred = !placement_filter_as_is(planner->model, candidate, pod->node).plugin;
        placement_undo(planner->model, mark);
    }
    if (barred)
        return course_refuse_fit(planner, "no node would take its replacement while it runs", &refusals);
    free(refusals.items);
    return (struct refusal){0};
}

/* If no node takes the replacement now, one may be added to any domain. */
static struct refusal check_skew(struct planner *planner, const struct pod *pod,
                                 const struct candidate *candidate) {
    if (planner->accepted.count >= COURSE_MOST_FORECASTS)
        return (struct refusal){"fit", "the plan is too long to predict its landing"};
    struct forecast forecast = course_forecast(planner, pod, candidate);
    const struct node *wrong = NULL;
    FORECAST_EACH (chance, &forecast)
        bits_put(forecast.helpful, chance.node->index,
                 !candidate_skews(planner->model, candidate, chance.node));
    struct landing landing = landing_judge(planner->model, &forecast);
    if (landing.odds < LANDING_LIKELY)
        wrong = landing.rival;
    for (size_t i = 0; forecast.count == 0 && !wrong && i < planner->cluster->nodes.count; i++)
        if (candidate_skews(planner->model, candidate, planner->cluster->nodes.items[i]))
            wrong = planner->cluster->nodes.items[i];
    forecast_clear(&forecast);
    if (!wrong)
        return (struct refusal){0};
    return (struct refusal){
        "fit", planner_text(planner,
                            "its spread on %s would still count it, so the replacement might land on %s and "
                            "break that; add pod-template-hash to the constraint's matchLabelKeys",
                            candidate_skews(planner->model, candidate, wrong), wrong->name)};
}

struct refusal fit_check_beside(struct planner *planner, struct decision *decision) {
    const struct policy_entry *entry = &decision->entry->settings;
    bool aimed = decision->course.exact || decision->course.taints || (entry->balances && entry->predicts);
    if (!decision->surge.chosen || aimed ||
        (entry->fit != FIT_NONE && !deployment_pod_spreads(decision->pod, false)))
        return (struct refusal){0};
    struct candidate *candidate = course_candidate(planner, decision);
    struct refusal refusal = {0};
    size_t mark = placement_mark(planner->model);
    placement_put(planner->model, decision->pod, candidate_vacated(candidate));
    if (entry->fit == FIT_NONE)
        refusal = check_unplaced(planner, decision->pod, candidate);
    if (!refusal.by && candidate_counts_old_pod(candidate))
        refusal = check_skew(planner, decision->pod, candidate);
    placement_undo(planner->model, mark);
    candidate_free(candidate);
    return refusal;
}

void fit_settle(struct planner *planner) {
    for (size_t i = planner->settled; i < planner->accepted.count; i++) {
        const struct pod *pod = planner->accepted.items[i].pod;
        struct node *node = placement_spot(planner->model, pod).node;
        if (!planner->accepted.items[i].course.destination && is_replaced(pod)) {
            placement_put(planner->model, pod, (struct placement_spot){0});
            struct node *best =
                i < COURSE_MOST_FORECASTS ? forecast_best_place(planner->model, pod, false) : NULL;
            node = best ? best : node;
        }
        placement_put(planner->model, pod, (struct placement_spot){.node = node});
    }
    planner->settled = planner->accepted.count;
}

static void forget_rivals(struct planner *planner) {
    for (size_t i = 0; i < planner->rivals.count; i++) {
        candidate_free(planner->rivals.items[i].candidate);
        free(planner->rivals.items[i].pods.items);
    }
    planner->rivals.count = 0;
    planner->rivals_found = false;
}

struct fit_checkpoint fit_checkpoint(const struct planner *planner) {
    return (struct fit_checkpoint){planner->next_node, planner->settled, planner->rivals_found};
}

void fit_roll_back(struct planner *planner, struct fit_checkpoint checkpoint) {
    planner->next_node = checkpoint.next_node;
    planner->settled = checkpoint.settled;
    if (!checkpoint.rivals_found)
        forget_rivals(planner);
}

void fit_close(struct planner *planner) {
    forget_rivals(planner);
    free(planner->rivals.items);
    planner->rivals.items = NULL;
    planner->rivals.capacity = 0;
}
