#include "plan/order.h"

#include "plan/admission.h"
#include "plan/course.h"

static void predict_again(struct planner *planner, struct decision *decision) {
    struct named_target helpful = course_named_target(planner, decision->course.helpful);
    helpful.public.independent = decision->course.independent;
    struct decision again = {.pod = decision->pod, .entry = decision->entry, .surge = decision->surge};
    struct refusal refusal = course_find(planner, &again, &helpful.public);
    if (refusal.by)
        decision->refusal = (struct refusal){
            "pacing",
            planner_text(planner, "once the pods of pacing.last go last, its move no longer works%s%s",
                         refusal.reason ? ": " : "", refusal.reason ? refusal.reason : "")};
    else
        decision->course = again.course;
}

/* `stalled` has the groups with a held move, which the next plan would make after their `last` pods. */
static void replay(struct planner *planner, struct decision *decision, struct map *stalled) {
    const struct pod *held = decision->group ? map_get_address(stalled, decision->group) : NULL;
    if (held && pacing_is_last(planner, decision->pod))
        decision->refusal =
            (struct refusal){"pacing", planner_text(planner, "it goes last, and %s is held", held->name)};
    else if (decision->course.helpful)
        predict_again(planner, decision);
    if (decision->refusal.by) {
        if (decision->group)
            *map_place_address(stalled, decision->group) = decision->pod;
        admission_withdraw(planner, decision);
        return;
    }
    decision->course.serial = true;
    placement_put(planner->model, decision->pod, decision->course.spot);
    LIST_PUSH(&planner->accepted, *decision);
}

/* A batch goes whole or not at all. */
static void withdraw_batch(struct planner *planner, const struct decision *held) {
    size_t kept = 0;
    for (size_t i = 0; i < planner->accepted.count; i++) {
        struct decision *decision = &planner->accepted.items[i];
        if (decision->batch != held->batch || decision->promised != held->promised) {
            planner->accepted.items[kept++] = *decision;
            continue;
        }
        decision->refusal = (struct refusal){
            "pacing", planner_text(planner, "it goes only together with %s, which is held", held->pod->name)};
        placement_put(planner->model, decision->pod, (struct placement_spot){.node = decision->pod->node});
        admission_withdraw(planner, decision);
    }
    planner->accepted.count = kept;
}

/* By group: its final serial move, of a pod that is not `last`. */
static struct map find_finals(const struct planner *planner) {
    struct map finals = {0};
    for (size_t i = 0; i < planner->accepted.count; i++) {
        struct decision *decision = &planner->accepted.items[i];
        if (decision->group && decision->course.serial && !pacing_is_last(planner, decision->pod))
            *map_place_address(&finals, decision->group) = decision;
    }
    return finals;
}

/* Other evictions come before all serial moves, wherever they are listed. */
static bool is_early(const struct planner *planner, const struct map *finals,
                     const struct decision *decision) {
    const struct decision *final = decision->group ? map_get_address(finals, decision->group) : NULL;
    return final && pacing_is_last(planner, decision->pod) && (decision < final || !decision->course.serial);
}

void order_put_last_pods_last(struct planner *planner) {
    if (!value_get(planner->policy.pacing, "last"))
        return;
    struct map finals = find_finals(planner), stalled = {0};
    struct decision_list all = planner->accepted, kept = {0}, later = {0}, early = {0};
    for (const struct decision *decision = all.items; decision && decision < all.items + all.count;
         decision++) {
        struct decision_list *list = is_early(planner, &finals, decision)         ? &early
                                     : early.count > 0 && decision->course.serial ? &later
                                                                                  : &kept;
        LIST_PUSH(list, *decision);
    }
    for (size_t i = 0; i < early.count; i++)
        LIST_PUSH(&later, early.items[i]);
    planner->accepted = kept;
    for (size_t i = 0; i < later.count; i++)
        placement_put(planner->model, later.items[i].pod,
                      (struct placement_spot){.node = later.items[i].pod->node});
    for (size_t i = 0; i < later.count; i++)
        replay(planner, &later.items[i], &stalled);
    for (size_t i = 0; i < later.count; i++)
        if (later.items[i].batch && later.items[i].refusal.by)
            withdraw_batch(planner, &later.items[i]);
    free(later.items);
    free(early.items);
    free(all.items);
    map_clear(&finals, NULL);
    map_clear(&stalled, NULL);
}
