#include "plan/restraint.h"

#include "base/text.h"
#include "base/units.h"
#include "plan/planner.h"

void restraint_open(struct planner *planner) {
    const struct state *state = planner->state;
    planner->restraint.room = breaker_room(&state->breaker, &state->moves, planner->policy.max_waiting,
                                           (double)planner->input->now);
    LIST_EACH (move, &state->moves)
        planner->restraint.hopeful =
            planner->restraint.hopeful || (move->counted && planner_awaits(planner, move));
}

void restraint_spend(struct planner *planner, const struct decision *decision, int sign) {
    planner->restraint.room -= decision->probe * sign;
    if (!decision->probe)
        return;
    const struct node *node = decision->pod->node;
    if (sign > 0)
        planner->restraint.probe_batch = decision->batch;
    planner->restraint.probe_node =
        sign > 0 && decision->entry->settings.cordons && node && node->closed ? node : NULL;
}

static const char *time_left(struct planner *planner, double until) {
    return planner_text(planner, "%s", duration_format(until - (double)planner->input->now).text);
}

static const char *why_paused(struct planner *planner, const struct pause *pause) {
    return planner_text(
        planner, "paused%s%s%s%s%s; it ends %s%s", pause->by ? " by " : "", pause->by ? pause->by : "",
        pause->reason ? " (" : "", pause->reason ? pause->reason : "", pause->reason ? ")" : "",
        pause->until ? "in " : "with ebbtide resume", pause->until ? time_left(planner, pause->until) : "");
}

static const char *why_open(struct planner *planner, struct decision *decision) {
    const struct breaker *breaker = &planner->state->breaker;
    bool later = breaker->probe_at > (double)planner->input->now;
    char *names = NULL;
    for (size_t i = 0; i < value_count(breaker->failed) && i < 3; i++) {
        struct breaker_workload workload = breaker_failed_at(breaker, i);
        text_add_item(&names, "%s %s/%s", workload.kind, workload.namespace, workload.name);
    }
    decision->until = later ? breaker->probe_at : 0;
    decision->waits = !later || planner->restraint.hopeful;
    const char *reason = planner_text(planner,
                                      "the breaker is open, since no replacement started for %s; it closes "
                                      "when one of them recovers or a probe succeeds, and %s%s",
                                      names ? names : "several workloads",
                                      later ? "the next probe is in " : "a probe comes first",
                                      later ? time_left(planner, breaker->probe_at) : "");
    free(names);
    return reason;
}

static const char *why_broken(struct planner *planner, struct decision *decision) {
    const struct state *state = planner->state;
    struct move move = planner_name_move(decision->entry, decision->pod);
    const struct move *overdue = state_overdue(state, &move);
    if (overdue)
        return planner_text(planner,
                            "%s %s loses no serving pod until it is whole again: %s was evicted, and %s",
                            move.workload.kind, move.workload.name, overdue->name,
                            overdue->detail ? overdue->detail : "not replaced");
    if (state->breaker.opened_at) {
        decision->probe = planner->restraint.room > 0 ||
                          decision->pod->node == planner->restraint.probe_node ||
                          (decision->batch && decision->batch == planner->restraint.probe_batch);
        return decision->probe ? NULL : why_open(planner, decision);
    }
    if (planner->restraint.room > 0 || planner->restraint.hopeful || breaker_awaits(&state->moves, &move))
        return NULL;
    return "as many workloads as may are still waiting for slow replacements; it ends when one is available";
}

struct refusal restraint_check(struct planner *planner, struct decision *decision) {
    const struct state *state = planner->state;
    if (decision->entry->settings.observes)
        return (struct refusal){0};
    if (!planner->policy.on_demand && state_is_paused(state, (double)planner->input->now)) {
        decision->until = state->pause.until;
        return (struct refusal){"pause", why_paused(planner, &state->pause)};
    }
    const char *reason = planner->policy.max_waiting && planner_is_serving(decision->pod)
                             ? why_broken(planner, decision)
                             : NULL;
    return (struct refusal){reason ? "breaker" : NULL, reason};
}

struct refusal restraint_check_cordon(struct planner *planner, const struct entry *entry) {
    const struct state *state = planner->state;
    if (entry->settings.observes)
        return (struct refusal){0};
    if (!planner->policy.on_demand && state_is_paused(state, (double)planner->input->now))
        return (struct refusal){"pause", why_paused(planner, &state->pause)};
    if (planner->policy.max_waiting && state->breaker.opened_at &&
        state->breaker.probe_at > (double)planner->input->now)
        return (struct refusal){"breaker", why_open(planner, &(struct decision){0})};
    return (struct refusal){0};
}
