#include "moves/run.h"

#include "base/text.h"
#include "base/units.h"

#include <math.h>

enum {
    THROTTLE_TRIES = 10,
    CHANGED_TRIES = 3,
    SENDING_SECONDS = MOVE_CLAIM_SECONDS - 8, /* after a move is recorded */
    LOOK_SECONDS = 2,
    LONGEST_PAUSE_SECONDS = 30,
};

double run_now(const struct run *run) {
    return run->world->now(run->world);
}

void run_fail(struct run *run, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *message = text_format_list(format, arguments);
    va_end(arguments);
    if (run->error->kind == ERROR_NONE)
        error_set(run->error, ERROR_FAILED, "%s", message);
    else
        log_error(run->input->log, "%s", message);
    free(message);
    run->over = true;
}

void run_end_wave(struct run *run) {
    run->wave.next = run->wave.end;
    run->plan_due = true;
}

bool run_is_put_off(struct run *run, const struct move *move, const struct world_answer *answer) {
    if (answer->result == WORLD_CHANGED && ++*map_counter(&run->changed_pods, move->uid) < CHANGED_TRIES) {
        log_info(run->input->log, "%s/%s: %s; planning again", move->namespace, move->name, answer->detail);
        run_end_wave(run);
        return true;
    }
    run->throttled_in_a_row = answer->result == WORLD_THROTTLED ? run->throttled_in_a_row + 1 : 0;
    if (answer->result == WORLD_LATE)
        run_end_wave(run);
    if (run->throttled_in_a_row == 0 || run->throttled_in_a_row >= THROTTLE_TRIES)
        return answer->result == WORLD_LATE;
    double pause = fmin(fmax(answer->retry_after, 1), LONGEST_PAUSE_SECONDS);
    log_info(run->input->log, "%s; waiting %s", answer->detail, duration_format(pause).text);
    run->next_request = fmax(run->next_request, run_now(run) + pause);
    return true;
}

static void on_answer(void *context, const struct world_answer *answer) {
    struct run *run = context;
    struct move_event event = {run_is_put_off(run, run->asking, answer) ? EVENT_PUT_OFF : EVENT_ANSWERED,
                               answer->result,
                               .detail = *answer->detail ? ledger_text(&run->ledger, answer->detail) : NULL};
    run_step(run, run->asking, event);
}

void run_evict(struct run *run, const struct move *move,
               void (*answered)(void *run, const struct world_answer *answer)) {
    struct world_request request = {
        WORLD_EVICT,
        .namespace = move->namespace,
        .name = move->name,
        .uid = move->uid,
        .not_after = fmin(run->wave.stale_at, answered ? INFINITY : run->wave.recorded_at + SENDING_SECONDS),
        .grace_seconds = run->policy.grace_seconds,
        .version = move->version,
        .digest = move->digest,
        .budgeted = move->budget.name != NULL,
        .trial = answered != NULL,
        .answered = answered ? answered : on_answer,
        .context = run};
    run->world->send(run->world, &request);
}

static void tell(const struct run *run, enum executor_news news, const struct move *move,
                 const char *remark) {
    const struct executor_audience *audience = &run->input->audience;
    if (audience->moved)
        audience->moved(audience->context, news, move, remark);
}

bool run_note_back_off(struct run *run, struct back_off_news news) {
    struct state *state = &run->input->keeper->state;
    if (!back_off_apply(&state->back_offs, state->pool, &news))
        return false;
    record_adopt(run->ledger.report.pool, back_off_fields, &news.subject);
    LIST_PUSH(&run->back_offs, news);
    return true;
}

/* Only the state can tell that another run has let go of a move that it had recorded. */
double run_inherited_due(const struct run *run) {
    double now = run_now(run), due = INFINITY;
    LIST_EACH (move, &run->input->keeper->state.moves) {
        double until = move_awaited_until(move, run->policy.timeout);
        if (until <= now || text_equal(move->claim, run->input->token) ||
            map_get(&run->ledger.tried_pods, move->uid))
            continue;
        double available_at = replacements_available_at(run->world->snapshot, move);
        due = fmin(due, fmin(until, available_at > now ? available_at : INFINITY));
        due = move->phase == MOVE_RECORDED ? fmin(due, now + LOOK_SECONDS) : due;
    }
    return due;
}

bool run_awaits(const struct run *run) {
    LIST_EACH (move, &run->ledger.report.evictions)
        if (move_is_awaited(move))
            return true;
    return isfinite(run_inherited_due(run));
}

static void tell_landing(struct run *run, struct move *move) {
    struct back_off_news news = {
        {move->namespace, move->workload.kind, move->workload.name, .node = move->landed},
        move->helped > 0,
        floor(run_now(run))};
    char *miss = NULL;
    if (move->helped)
        run_note_back_off(run, news);
    if (move->helped < 0) {
        double until = back_off_find(&run->input->keeper->state.back_offs, &news.subject)->until;
        miss = text_format("%s %s is not moved for %s", news.subject.kind, news.subject.name,
                           duration_format(until - news.time).text);
        ledger_add_detail(&run->ledger, move, miss);
    }
    tell(run, NEWS_LANDING, move, miss);
    free(miss);
}

static void tell_absence(struct run *run, struct move *move) {
    const char *why = move->phase == MOVE_OVERDUE ? "no replacement got a node in time"
                                                  : "its workload wants no replacement";
    ledger_add_detail(&run->ledger, move, why);
    tell(run, NEWS_ABSENCE, move, why);
}

static void end_turn(struct run *run, const struct move *move) {
    run->asking = NULL;
    if (move->phase == MOVE_PLANNED) {
        ledger_put_off(&run->ledger);
        return;
    }
    ledger_settle(&run->ledger);
    run->wave.next += run->wave.next < run->wave.end;
    run->failed += move->outcome == OUTCOME_FAILED;
    tell(run, NEWS_OUTCOME, move, NULL);
}

void run_step(struct run *run, struct move *move, struct move_event event) {
    unsigned actions = move_step(move, &event, run_now(run));
    if (event.kind == EVENT_PUT_OFF || (actions & DO_TELL_OUTCOME))
        end_turn(run, move);
    if (actions & DO_RAISE_TAINTS)
        steering_raise(&run->steering, move->taints);
    if ((actions & DO_EVICT) && move->taints)
        tell(run, NEWS_STEERING, move, NULL);
    if (actions & DO_EVICT)
        run_evict(run, move, NULL);
    if (actions & DO_LOWER_TAINTS)
        steering_lower(&run->steering);
    if (actions & DO_TELL_LANDING)
        tell_landing(run, move);
    if (actions & DO_TELL_ABSENCE)
        tell_absence(run, move);
    if (actions & DO_BREAK_PROMISE)
        ledger_break_promise(&run->ledger, move);
    if (actions & DO_END_WAVE)
        run_end_wave(run);
    if (actions & DO_END_RUN)
        run_fail(run, "stopped at %s/%s: %s", move->namespace, move->name, move->detail);
    run->plan_due = run->plan_due || (actions & DO_PLAN_AGAIN);
}
