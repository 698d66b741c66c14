#include "plan/admission.h"

#include "plan/back_off.h"
#include "plan/destination.h"
#include "plan/fit.h"

struct refusal admission_check_guards(struct planner *planner, struct decision *decision) {
    for (size_t i = 0; i < decision->entry->guards.count; i++) {
        struct entry *guard = decision->entry->guards.items[i];
        struct verdict verdict = entry_judge(guard, decision->pod);
        if (verdict.kind == VERDICT_KEEPS)
            return (struct refusal){guard->name, verdict.reason};
        if (verdict.kind == VERDICT_FAILED)
            return (struct refusal){guard->name,
                                    planner_text(planner, "the guard failed: %s", verdict.reason)};
    }
    return (struct refusal){0};
}

static struct refusal check_namespace(struct planner *planner, struct decision *decision) {
    const struct namespace *namespace = decision->pod->namespace;
    if (namespace->object || !planner->input->snapshot->live)
        return (struct refusal){0};
    return (struct refusal){
        "unseen-namespace",
        planner_text(planner, "the namespace %s is too new for its labels to be known", namespace->name)};
}

static struct refusal check_run(struct planner *planner, struct decision *decision) {
    if (value_is_text(planner->input->history.own_pod, decision->pod->uid))
        return (struct refusal){"run", "ebbtide itself runs in it"};
    const struct map *known = planner->input->history.known_pods;
    if (!known || map_get(known, decision->pod->uid))
        return (struct refusal){0};
    return (struct refusal){"run", "it was created after this run began"};
}

/* What would keep the pod for good comes before what only makes it wait for another run. */
static struct refusal (*const checks[])(struct planner *, struct decision *) = {
    departures_check, admission_check_guards, check_namespace, check_run,
    back_off_check,   budgets_check,          pacing_check,    limits_check,
};

static void spend(struct planner *planner, const struct decision *decision, int sign) {
    limits_spend(planner, decision, sign);
    departures_note(&planner->departures, decision->pod, sign);
    if (decision->group)
        lane_spend(&decision->group->lane, planner, decision->pod, sign);
    if (decision->budget)
        lane_spend(&decision->budget->lane, planner, decision->pod, sign);
    planner->serial_moves += decision->move.serial ? (size_t)sign : 0;
    planner->fates[decision->pod->index] = sign > 0 ? POD_PLANNED : POD_UNTOUCHED;
}

struct refusal admission_check(struct planner *planner, struct decision *decision) {
    struct refusal refusal = {0};
    for (size_t i = 0; i < COUNT_OF(checks) && !refusal.by; i++)
        refusal = checks[i](planner, decision);
    return refusal;
}

/* A balance rule may try a pod more than once. The last reason stands. */
static void hold(struct planner *planner, const struct decision *decision) {
    void **position =
        decision->entry->balances ? map_place_address(&decision->entry->holds, decision->pod) : NULL;
    if (position && *position) {
        planner->held.items[(uintptr_t)*position - 1] = *decision;
        return;
    }
    LIST_PUSH(&planner->held, *decision);
    if (position)
        *position = (void *)(uintptr_t)planner->held.count;
}

void admission_record(struct planner *planner, const struct decision *decision) {
    if (decision->refusal.by) {
        hold(planner, decision);
        return;
    }
    spend(planner, decision, 1);
    LIST_PUSH(&planner->accepted, *decision);
    if (planner->model)
        placement_put(planner->model, decision->pod, decision->move.spot);
}

void admission_withdraw(struct planner *planner, const struct decision *decision) {
    spend(planner, decision, -1);
    hold(planner, decision);
}

void admission_propose(struct planner *planner, struct entry *entry, struct pod *pod,
                       struct verdict verdict) {
    struct decision decision = {.pod = pod, .entry = entry, .reason = verdict.reason};
    /* Only an observing entry is asked about a pod that goes anyway, and then just its guards matter. */
    bool goes_anyway = planner->fates[pod->index] == POD_PLANNED;
    decision.refusal = (goes_anyway ? admission_check_guards : admission_check)(planner, &decision);
    if (!decision.refusal.by && !goes_anyway && pod->node)
        decision.refusal = fit_check(planner, &decision);
    if (!decision.refusal.by && !goes_anyway && verdict.to)
        decision.refusal = destination_check(planner, &decision, verdict.to);
    if (!decision.refusal.by && goes_anyway)
        LIST_PUSH(&planner->observed, decision);
    else
        admission_record(planner, &decision);
}

struct script_checkpoint admission_checkpoint(const struct planner *planner) {
    return (struct script_checkpoint){planner->accepted.count,
                                      planner->model ? placement_mark(planner->model) : 0};
}

void admission_roll_back(struct planner *planner, struct script_checkpoint checkpoint) {
    while (planner->accepted.count > checkpoint.decisions)
        spend(planner, &planner->accepted.items[--planner->accepted.count], -1);
    if (planner->model)
        placement_undo(planner->model, checkpoint.changes);
}
