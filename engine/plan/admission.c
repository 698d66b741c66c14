#include "plan/admission.h"

#include "base/text.h"
#include "plan/back_off.h"
#include "plan/course.h"
#include "plan/destination.h"
#include "plan/fit.h"

static struct refusal check_guards(struct planner *planner, struct decision *decision) {
    const struct entry *entry = decision->entry;
    uint8_t none = 0, *passed = entry->passed_guards ? &entry->passed_guards[decision->pod->index] : &none;
    for (size_t i = *passed; i < entry->guards.count; i++) {
        struct entry *guard = entry->guards.items[i];
        struct verdict verdict = entry_judge(guard, decision->pod);
        if (verdict.kind != VERDICT_KEEPS && verdict.kind != VERDICT_FAILED && !guard->counts_evictions &&
            *passed == i && i < UINT8_MAX)
            ++*passed;
        if (verdict.kind == VERDICT_KEEPS && guard->settings.lifted_by_surge && decision->surge.chosen)
            continue;
        if (verdict.kind == VERDICT_KEEPS && guard->settings.lifted_by_surge && decision->surge.why_not)
            return (struct refusal){guard->settings.name,
                                    planner_text(planner, "%s, and it cannot surge: %s", verdict.reason,
                                                 decision->surge.why_not)};
        if (verdict.kind == VERDICT_KEEPS)
            return (struct refusal){guard->settings.name, verdict.reason};
        if (verdict.kind == VERDICT_FAILED)
            return (struct refusal){guard->settings.name,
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
    if (planner->input->run && text_equal(planner->input->run->own_pod, decision->pod->uid))
        return (struct refusal){"run", "ebbtide itself runs in it"};
    return planner_is_new(planner, decision->pod)
               ? (struct refusal){"run", "it was created after this run began"}
               : (struct refusal){0};
}

/* Without a replacement a move would be a plain deletion, and a run would wait for a landing in vain. */
static struct refusal check_owner(struct planner *planner, struct decision *decision) {
    (void)planner;
    const struct policy_entry *entry = &decision->entry->settings;
    return entry->balances && entry->predicts && !decision->pod->controller
               ? (struct refusal){"landing", "it has no owner, so nothing would replace it"}
               : (struct refusal){0};
}

/* What would keep the pod for good comes before what only makes it wait for another run. */
static const struct check {
    struct refusal (*judge)(struct planner *planner, struct decision *decision);
    enum admission_depth depth;
    /* Any of these may be NULL. `sign` is 1, or -1 to give back what was spent. */
    void (*spend)(struct planner *planner, const struct decision *decision, int sign);
    void (*open)(struct planner *planner), (*close)(struct planner *planner);
} checks[] = {
    {departures_check, ADMISSION_LEAVE, departures_spend, departures_open, departures_close},
    {check_guards, .depth = ADMISSION_GUARDS},
    {check_namespace, .depth = ADMISSION_LEAVE},
    {check_run, .depth = ADMISSION_LEAVE},
    {backing_off_check, ADMISSION_LEAVE, NULL, backing_off_open, backing_off_close},
    {loops_check, ADMISSION_LEAVE, NULL, loops_open, loops_close},
    {surge_check, ADMISSION_LEAVE, NULL, surge_open, surge_close},
    {budgets_check, ADMISSION_LEAVE, budgets_spend, budgets_open, budgets_close},
    {pacing_check, ADMISSION_LEAVE, pacing_spend, pacing_open, pacing_close},
    {restraint_check, ADMISSION_LEAVE, restraint_spend, restraint_open, NULL},
    {windows_check, ADMISSION_LEAVE, windows_spend, windows_open, windows_close},
    {limits_check, ADMISSION_LEAVE, limits_spend, limits_open, limits_close},
    {check_owner, .depth = ADMISSION_LEAVE},
    {fit_check, ADMISSION_PLACE, NULL, NULL, fit_close},
    {destination_check, .depth = ADMISSION_PLACE},
    {fit_check_beside, .depth = ADMISSION_PLACE},
};

#define EACH_CHECK(check) for (const struct check *check = checks; check < checks + COUNT_OF(checks); check++)

void admission_open(struct planner *planner) {
    EACH_CHECK (check)
        if (check->open)
            check->open(planner);
}

void admission_close(struct planner *planner) {
    EACH_CHECK (check)
        if (check->close)
            check->close(planner);
}

static void spend(struct planner *planner, const struct decision *decision, int sign) {
    EACH_CHECK (check)
        if (check->spend)
            check->spend(planner, decision, sign);
    planner->serial_moves += decision->course.serial ? (size_t)sign : 0;
    planner->tight_moves += decision->course.tight ? (size_t)sign : 0;
    if (decision->course.serial && decision->entry->settings.cordons) {
        void **count = map_place_address(&planner->serial_workloads, pod_workload(decision->pod));
        *count = (void *)((intptr_t)*count + sign);
    }
    planner->fates[decision->pod->index] = sign > 0 ? POD_PLANNED : POD_UNTOUCHED;
}

static struct refusal check_between(struct planner *planner, struct decision *decision,
                                    enum admission_depth least, enum admission_depth most) {
    struct refusal refusal = {0};
    EACH_CHECK (check)
        if (!refusal.by && check->depth >= least && check->depth <= most)
            refusal = check->judge(planner, decision);
    return refusal;
}

/* Each answer costs a step for every move so far, so a long plan leaves the question to a later one. */
static bool may_have_place_after_other_moves(struct planner *planner, struct decision trial) {
    if (planner->accepted.count >= COURSE_MOST_FORECASTS)
        return true;
    size_t mark = placement_mark(planner->model);
    bool has = surge_suppose_old_pods_gone(planner) &&
               !check_between(planner, &trial, ADMISSION_PLACE, ADMISSION_PLACE).by;
    placement_undo(planner->model, mark);
    return has;
}

/* If it may not be evicted first either, what would make it land well says more than what a gap would cost.
 */
static struct refusal evict_first(struct planner *planner, struct decision *decision, struct refusal beside) {
    decision->surge = (struct surge){.why_not = beside.reason};
    decision->course = (struct course){.searched = decision->course.searched};
    struct refusal refusal = check_between(planner, decision, ADMISSION_GUARDS, ADMISSION_PLACE);
    return refusal.by && !decision->waits && !decision->obstacle && text_equal(beside.by, "landing")
               ? beside
               : refusal;
}

struct refusal admission_check(struct planner *planner, struct decision *decision,
                               enum admission_depth depth) {
    surge_choose(planner, decision);
    if (!decision->surge.chosen || depth < ADMISSION_PLACE)
        return check_between(planner, decision, ADMISSION_GUARDS, depth);
    struct refusal refusal = check_between(planner, decision, ADMISSION_GUARDS, ADMISSION_LEAVE);
    if (refusal.by)
        return refusal;
    struct decision unplaced = *decision;
    refusal = check_between(planner, decision, ADMISSION_PLACE, ADMISSION_PLACE);
    if (!refusal.reason || decision->course.needs_webhook)
        return refusal;
    decision->waits = may_have_place_after_other_moves(planner, unplaced);
    if (decision->waits)
        return (struct refusal){
            "pacing",
            "it waits its turn to surge: earlier moves come first, since their old pods may be in the way"};
    return evict_first(planner, decision, refusal);
}

/* A balance rule may try a pod more than once. The last reason stands. */
static void hold(struct planner *planner, const struct decision *decision) {
    void **position =
        decision->entry->settings.balances ? map_place_address(&decision->entry->holds, decision->pod) : NULL;
    struct refused refused = {decision->pod,      decision->entry, decision->reason,      decision->refusal,
                              decision->obstacle, decision->loop,  decision->until,       decision->limit,
                              decision->lasts,    decision->waits, decision->surge.chosen};
    if (position && *position) {
        planner->held.items[(uintptr_t)*position - 1] = refused;
        return;
    }
    LIST_PUSH(&planner->held, refused);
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
        placement_put(planner->model, decision->pod, decision->course.spot);
}

void admission_withdraw(struct planner *planner, const struct decision *decision) {
    spend(planner, decision, -1);
    hold(planner, decision);
}

void admission_propose(struct planner *planner, struct entry *entry, struct pod *pod,
                       struct verdict verdict) {
    struct decision decision = {.pod = pod, .entry = entry, .reason = verdict.reason, .to = verdict.to};
    /* Only an observing entry is asked about a pod that goes anyway, and then just its guards matter. */
    bool goes_anyway = planner->fates[pod->index] == POD_PLANNED;
    decision.refusal = admission_check(planner, &decision, goes_anyway ? ADMISSION_GUARDS : ADMISSION_PLACE);
    if (!decision.refusal.by && goes_anyway)
        LIST_PUSH(&planner->observed, decision);
    else
        admission_record(planner, &decision);
}

struct checkpoint admission_checkpoint(const struct planner *planner) {
    return (struct checkpoint){planner->accepted.count, planner->model ? placement_mark(planner->model) : 0,
                               planner->cordons.count};
}

void admission_roll_back(struct planner *planner, struct checkpoint checkpoint) {
    while (planner->accepted.count > checkpoint.decisions)
        spend(planner, &planner->accepted.items[--planner->accepted.count], -1);
    cordons_roll_back(planner, checkpoint.cordons);
    if (planner->model)
        placement_undo(planner->model, checkpoint.changes);
}
