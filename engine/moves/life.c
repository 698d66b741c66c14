#include "moves/life.h"

#include "base/text.h"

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

static unsigned on_turn(struct move *move) {
    move->phase = move->taints ? MOVE_STEERING : MOVE_SENT;
    return move->taints ? DO_RAISE_TAINTS : DO_EVICT;
}

static unsigned on_answer(struct move *move, const struct move_event *event, double now) {
    const struct treatment *treatment = &treatments[event->result];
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
    case EVENT_TURN:
        return move->phase == MOVE_PLANNED ? on_turn(move) : 0;
    case EVENT_TAINTED:
        if (move->phase != MOVE_STEERING)
            return 0;
        move->phase = MOVE_SENT;
        return DO_EVICT;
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

static unsigned after_eviction(struct move *move, const struct move_event *event, double now) {
    unsigned actions = 0;
    if (event->kind == EVENT_LEFT) {
        move->left = true;
    } else if (event->kind == EVENT_LANDED) {
        actions = on_landing(move, event);
    } else if (event->kind == EVENT_READY || event->kind == EVENT_UNWANTED) {
        actions = end_without_landing(move);
        move->phase = move_is_awaited(move) ? MOVE_READY : MOVE_DONE;
    } else if (event->kind == EVENT_TIME && move_is_awaited(move) && now >= move->deadline) {
        actions = end_without_landing(move) | DO_PLAN_AGAIN;
        move->phase = move->phase == MOVE_READY ? MOVE_DONE : MOVE_OVERDUE;
    }
    return actions;
}

unsigned move_step(struct move *move, const struct move_event *event, double now) {
    if (move->phase < MOVE_EVICTED)
        return before_eviction(move, event, now);
    if (!move_is_spent(move))
        return 0;
    bool was_unsettled = move_is_unsettled(move);
    unsigned actions = after_eviction(move, event, now);
    /* The next prediction builds on this one. */
    bool settles = move->destination && was_unsettled && !move_is_unsettled(move);
    return actions | (settles ? DO_PLAN_AGAIN : 0);
}
