#include "moves/life.h"

#include "base/text.h"

#include <math.h>

enum {
    /* A budget's status lags behind the replacement, so a refusal is not final at first. */
    ASKING_SECONDS = 30,
    ASKING_PAUSE_SECONDS = 1,
};

/* After an answer that leaves the server in doubt, a refresh finds out whether it is down, without putting
 * more pods in doubt. */
static const struct treatment {
    enum move_outcome outcome;
    bool spends;
    unsigned actions;
} treatments[] = {
    [WORLD_ACCEPTED] = {OUTCOME_EVICTED, .spends = true},
    [WORLD_MIGRATING] = {OUTCOME_MIGRATING, .spends = true},
    [WORLD_REFUSED] = {.outcome = OUTCOME_REFUSED},
    [WORLD_GONE] = {.outcome = OUTCOME_GONE},
    [WORLD_REPLACED] = {.outcome = OUTCOME_REPLACED},
    [WORLD_CHANGED] = {.outcome = OUTCOME_REFUSED},
    [WORLD_THROTTLED] = {OUTCOME_FAILED, .actions = DO_END_RUN},
    [WORLD_DENIED] = {OUTCOME_FAILED, .actions = DO_END_RUN},
    [WORLD_REJECTED] = {.outcome = OUTCOME_FAILED},
    [WORLD_UNSENT] = {OUTCOME_FAILED, .actions = DO_END_WAVE},
    [WORLD_UNCERTAIN] = {OUTCOME_FAILED, .spends = true, .actions = DO_END_WAVE},
};

static unsigned lower_taints(const struct move *move) {
    return move->taints ? DO_LOWER_TAINTS | DO_END_WAVE : 0;
}

static unsigned evict(struct move *move, double now) {
    move->phase = MOVE_SENT;
    move->sent_at = now;
    return move->method == METHOD_SURGE ? DO_HOLD : DO_EVICT;
}

static unsigned on_turn(struct move *move, double now) {
    move->phase = MOVE_STEERING;
    return move->taints ? DO_RAISE_TAINTS : evict(move, now);
}

static unsigned release(struct move *move, const char *why) {
    move->hold = HOLD_RELEASING;
    move->detail = why ? why : move->detail;
    return DO_RELEASE;
}

/* Giving up early would undo every surge of a workload that starts slowly. */
static unsigned on_held(struct move *move, const struct move_event *event, double now) {
    move->phase = MOVE_EVICTED;
    move->hold = HOLD_STANDS;
    move->deadline = now + fmax(move->patience, move->baseline.patience) + move->baseline.min_ready;
    return DO_END_TURN | (event->result == WORLD_ACCEPTED ? 0 : release(move, event->detail) | DO_END_WAVE);
}

static unsigned on_answer(struct move *move, const struct move_event *event, double now) {
    const struct treatment *treatment = &treatments[event->result];
    if (move->method == METHOD_SURGE && move->phase == MOVE_SENT && treatment->spends)
        return on_held(move, event, now);
    move->outcome = treatment->outcome;
    move->detail = event->detail;
    move->unanswered = event->result == WORLD_UNSENT || event->result == WORLD_UNCERTAIN;
    move->deadline = now + move->patience;
    if (!treatment->spends) {
        move->phase = MOVE_REFUSED;
        return treatment->actions | DO_TELL_OUTCOME | DO_BREAK_PROMISE | DO_PLAN_AGAIN | lower_taints(move);
    }
    move->phase = move->replaced ? MOVE_EVICTED : MOVE_READY;
    return treatment->actions | DO_TELL_OUTCOME;
}

static unsigned before_eviction(struct move *move, const struct move_event *event, double now) {
    switch (event->kind) {
    case EVENT_RECORDED:
        if (move->phase == MOVE_PLANNED) {
            move->phase = MOVE_RECORDED;
            move->claimed_at = move->sent_at = now;
            move->deadline = now + MOVE_CLAIM_SECONDS;
        }
        return 0;
    case EVENT_TURN:
        return move->phase == MOVE_RECORDED ? on_turn(move, now) : 0;
    case EVENT_TAINTED:
        return move->phase == MOVE_STEERING ? evict(move, now) : 0;
    case EVENT_STAYED:
        move->phase = MOVE_REFUSED;
        return 0;
    case EVENT_PUT_OFF:
        move->phase = MOVE_PLANNED;
        return lower_taints(move);
    case EVENT_ANSWERED:
        return on_answer(move, event, now);
    default:
        return 0;
    }
}

/* One that comes after its deadline is noted, but no longer judged. */
static unsigned on_landing(struct move *move, const struct move_event *event) {
    move->replacement = event->replacement;
    move->replacement_uid = event->replacement_uid;
    if (move->phase != MOVE_EVICTED)
        return 0;
    move->phase = MOVE_PLACED;
    move->landed = event->node;
    if (!move->destination)
        return DO_TELL_LANDING;
    move->helped = event->helps ? 1 : -1;
    return DO_TELL_LANDING | lower_taints(move) |
           (text_equal(event->node, move->destination) ? 0 : DO_BREAK_PROMISE);
}

static unsigned end_without_landing(const struct move *move) {
    bool expected = move->phase == MOVE_EVICTED;
    return expected && move->destination ? DO_TELL_ABSENCE | DO_BREAK_PROMISE | lower_taints(move) : 0;
}

static unsigned on_ready(struct move *move, const struct move_event *event) {
    unsigned actions = end_without_landing(move);
    move->phase = move_is_awaited(move) ? MOVE_READY : MOVE_DONE;
    move->ready_at = event->ready_at;
    move->restarts = event->restarts;
    /* Nothing changes in the cluster when a pod has been Ready for long enough. */
    return actions | (move->baseline.min_ready > 0 ? DO_PLAN_AGAIN : 0);
}

static unsigned give_up(struct move *move, enum move_phase phase) {
    unsigned actions = end_without_landing(move) | DO_PLAN_AGAIN;
    move->phase = phase;
    return actions;
}

static unsigned after_eviction(struct move *move, const struct move_event *event, double now) {
    switch (event->kind) {
    case EVENT_LEFT:
        move->left = true;
        move->deadline = fmin(move->deadline, now + move->patience);
        return 0;
    case EVENT_LANDED:
        return on_landing(move, event);
    case EVENT_READY:
    case EVENT_UNWANTED:
        return on_ready(move, event);
    case EVENT_FAILED:
        move->detail = event->detail;
        return give_up(move, MOVE_OVERDUE);
    case EVENT_STAYED:
        return give_up(move, MOVE_DONE);
    case EVENT_TIME:
        if (!move_is_awaited(move) || now < move->deadline)
            return 0;
        return give_up(move, move->phase == MOVE_READY ? MOVE_DONE : MOVE_OVERDUE);
    default:
        return 0;
    }
}

static unsigned end_hold(struct move *move, enum move_outcome outcome, double now) {
    move->hold = HOLD_OVER;
    move->outcome = outcome;
    move->deadline = outcome == OUTCOME_EVICTED ? now + move->patience : move->deadline;
    if (outcome == OUTCOME_EVICTED || outcome == OUTCOME_GONE)
        return DO_TELL_OUTCOME | DO_PLAN_AGAIN;
    move->phase = MOVE_REFUSED;
    return DO_TELL_OUTCOME | DO_PLAN_AGAIN | DO_BREAK_PROMISE | lower_taints(move) |
           (outcome == OUTCOME_FAILED ? DO_END_RUN : 0);
}

/* A pod that is found leaving after an eviction without an answer was evicted. */
static unsigned on_late_answer(struct move *move, const struct move_event *event, double now) {
    enum world_result result = event->result;
    bool gone = result == WORLD_GONE || result == WORLD_REPLACED;
    if (gone || (result == WORLD_ACCEPTED && move->hold == HOLD_EVICTING)) {
        move->detail = gone && !move->unanswered ? "it was deleted meanwhile" : NULL;
        return end_hold(move, gone && !move->unanswered ? OUTCOME_GONE : OUTCOME_EVICTED, now);
    }
    if (move->hold == HOLD_RELEASING) {
        move->detail = result == WORLD_ACCEPTED ? move->detail : event->detail;
        return end_hold(move, result == WORLD_ACCEPTED ? OUTCOME_UNDONE : OUTCOME_FAILED, now);
    }
    move->unanswered = move->unanswered || result == WORLD_UNCERTAIN;
    move->futile = result == WORLD_CHANGED || result == WORLD_DENIED || now >= move->give_up_at;
    if (move->futile)
        return release(move, event->detail) | (result == WORLD_DENIED ? DO_END_RUN : 0);
    move->hold = HOLD_STANDS;
    move->ask_at = now + ASKING_PAUSE_SECONDS;
    return 0;
}

static unsigned while_standing(struct move *move, const struct move_event *event, double now) {
    if (event->kind == EVENT_TURN && move->phase == MOVE_READY) {
        move->hold = HOLD_EVICTING;
        return DO_EVICT;
    }
    if (event->kind == EVENT_CALLED_OFF)
        return release(move, event->detail);
    if (event->kind == EVENT_UNWANTED)
        return release(move, "its workload wants no replacement");
    if (event->kind == EVENT_LEFT) {
        move->left = true;
        return on_late_answer(move, &(struct move_event){.result = WORLD_GONE}, now);
    }
    if (event->kind == EVENT_FAILED || (event->kind == EVENT_TIME && now >= move->deadline)) {
        move->late = move->futile = true;
        return release(move, event->detail ? event->detail : "its replacement was not available in time");
    }
    unsigned actions = after_eviction(move, event, now);
    if (event->kind == EVENT_READY) {
        move->give_up_at = now + ASKING_SECONDS;
        move->deadline = move->give_up_at + ASKING_SECONDS;
    }
    return actions | (move->helped < 0 ? release(move, NULL) : 0);
}

static unsigned step_spent(struct move *move, const struct move_event *event, double now) {
    if (!move_holds(move))
        return after_eviction(move, event, now);
    if (move->hold == HOLD_STANDS)
        return while_standing(move, event, now);
    return event->kind == EVENT_ANSWERED ? on_late_answer(move, event, now) : 0;
}

unsigned move_step(struct move *move, const struct move_event *event, double now) {
    if (move->phase < MOVE_EVICTED)
        return before_eviction(move, event, now);
    if (!move_is_spent(move))
        return 0;
    bool was_unsettled = move_is_unsettled(move);
    unsigned actions = step_spent(move, event, now);
    /* The next prediction builds on this one. */
    bool settles = (move->destination || move->alone) && was_unsettled && !move_is_unsettled(move);
    return actions | (settles ? DO_PLAN_AGAIN : 0);
}
