#include "moves/life.h"

#include "base/text.h"

#include <math.h>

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
    return DO_EVICT;
}

static unsigned on_turn(struct move *move, double now) {
    move->phase = MOVE_STEERING;
    return move->taints ? DO_RAISE_TAINTS : evict(move, now);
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

unsigned move_step(struct move *move, const struct move_event *event, double now) {
    if (move->phase < MOVE_EVICTED)
        return before_eviction(move, event, now);
    if (!move_is_spent(move))
        return 0;
    bool was_unsettled = move_is_unsettled(move);
    unsigned actions = after_eviction(move, event, now);
    /* The next prediction builds on this one. */
    bool settles = (move->destination || move->alone) && was_unsettled && !move_is_unsettled(move);
    return actions | (settles ? DO_PLAN_AGAIN : 0);
}
