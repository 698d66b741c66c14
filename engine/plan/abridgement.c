#include "plan/abridgement.h"

#include "plan/waves.h"

/* In times the workloads that the breaker lets start. plan/rivalry.c looks as far for their rivals. */
enum {
    FORESIGHT = 2
};

void abridgement_open(struct planner *planner) {
    struct abridgement *abridgement = &planner->abridgement;
    abridgement->entangled = value_get(planner->policy.pacing, "last") != NULL;
    for (size_t i = 0; i < planner->entry_count; i++)
        abridgement->entangled = abridgement->entangled || planner->entries[i].settings.cordons;
    abridgement->next_count = (FORESIGHT * (size_t)planner->policy.max_waiting) + 1;
}

static bool is_allowed(const struct planner *planner) {
    return planner->input->run && planner->input->run->abridges;
}

/* A run plans again after each landing that it has predicted. */
static bool awaits_landing(const struct planner *planner) {
    LIST_EACH (decision, &planner->accepted)
        if (decision->course.destination)
            return true;
    LIST_EACH (move, &planner->moves)
        if (move_holds(move) || (move->destination && move_is_unsettled(move)))
            return true;
    return false;
}

/* Those in the first wave that the breaker counts. */
static size_t count_first_workloads(const struct planner *planner) {
    struct map workloads = {0};
    LIST_EACH (decision, &planner->accepted)
        if (decision->wave == 1 && decision->pod->node && planner_is_serving(decision->pod))
            map_place_address(&workloads, pod_workload(decision->pod));
    size_t count = workloads.count;
    map_clear(&workloads, NULL);
    return count;
}

static bool has_moves_that_wait(const struct planner *planner) {
    LIST_EACH (decision, &planner->accepted)
        if (decision->wave > 1)
            return true;
    return planner->policy.max_waiting && !planner->state->breaker.opened_at &&
           count_first_workloads(planner) > (size_t)planner->restraint.room;
}

void abridgement_settle(struct planner *planner) {
    if (is_allowed(planner) && planner->abridgement.extent == PLAN_WHOLE &&
        (awaits_landing(planner) || has_moves_that_wait(planner)))
        planner->abridgement.extent = PLAN_ABRIDGED;
}

static bool begins(struct planner *planner) {
    struct abridgement *abridgement = &planner->abridgement;
    if (abridgement->extent == PLAN_WHOLE && planner->accepted.count >= abridgement->next_doubt) {
        abridgement->next_doubt = planner->accepted.count + 1;
        if (!awaits_landing(planner))
            waves_assign(planner);
        abridgement_settle(planner);
    }
    return abridgement->extent != PLAN_WHOLE;
}

/* Whether the first wave has all that the breaker could let start. Asking at each doubling keeps it linear.
 */
static bool has_enough(struct planner *planner) {
    struct abridgement *abridgement = &planner->abridgement;
    if (abridgement->entangled || !planner->policy.max_waiting || planner->serial_moves > 0 ||
        planner->accepted.count < abridgement->next_count)
        return false;
    abridgement->next_count = 2 * planner->accepted.count;
    waves_assign(planner);
    return count_first_workloads(planner) > FORESIGHT * (size_t)planner->policy.max_waiting;
}

/* A balance entry that can make no move of its own still has vetoes for those of others. */
static bool is_spent(const struct planner *planner, const struct entry *entry) {
    if (entry->settings.balances)
        return !planner->abridgement.entangled && limits_are_spent(planner, NULL);
    return limits_are_spent(planner, NULL) || limits_are_spent(planner, entry);
}

/* The run learns of a loop from its hold, and an observing entry's moves are no reason to plan again. */
bool abridgement_skips(struct planner *planner, const struct entry *entry) {
    struct abridgement *abridgement = &planner->abridgement;
    if (!is_allowed(planner))
        return false;
    if (abridgement->extent == PLAN_CUT_SHORT)
        return true;
    if (planner->loops.found)
        return false;
    if (entry->settings.observes)
        return abridgement->extent != PLAN_WHOLE;
    if (is_spent(planner, entry))
        return begins(planner);
    if (has_enough(planner))
        abridgement->extent = PLAN_CUT_SHORT;
    return abridgement->extent == PLAN_CUT_SHORT;
}
