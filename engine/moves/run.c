#include "moves/run.h"

#include "base/text.h"
#include "base/units.h"
#include "moves/pod_edit.h"

#include <math.h>

enum {
    THROTTLE_TRIES = 10,
    CHANGED_TRIES = 3,
    SENDING_SECONDS = MOVE_CLAIM_SECONDS - 8, /* after a move is recorded */
    LOOK_SECONDS = 2,
    LAST_WORD_SECONDS = 5, /* from the last look at the state to the eviction of a held pod */
    HOLD_MARGIN_SECONDS = 120,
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

size_t run_index_of(const struct run *run, const struct move *move) {
    return (size_t)(move - run->ledger.report.evictions.items);
}

static const char *holder_of(struct run *run, const struct move *move) {
    double patience = fmax(move->patience, move->baseline.patience) + move->baseline.min_ready;
    char *text = pod_holder_format(move->sent_at, move->sent_at + patience + HOLD_MARGIN_SECONDS,
                                   run->input->keeper->namespace, run->input->token);
    const char *kept = ledger_text(&run->ledger, text);
    free(text);
    return kept;
}

static void on_held(const struct pod_edit *edit, const struct world_answer *answer) {
    struct run *run = edit->context;
    if (answer->result == WORLD_ACCEPTED) {
        run->asking->digest = ledger_text(&run->ledger, edit->held.text);
        run->asking->version = NULL;
    }
    on_answer(run, answer);
}

static void hold(struct run *run, const struct move *move) {
    pod_edit_send(run->world, (struct pod_edit){POD_HOLD, move->namespace, move->name, move->uid,
                                                .holder = holder_of(run, move), .digest = move->digest,
                                                .owner = move->holder, .drops_hash = move->drops_hash,
                                                .answered = on_held, .context = run});
}

static void hear_late_answer(struct run *run, size_t index, const struct world_answer *answer) {
    run->errands--;
    run_step(
        run, &run->ledger.report.evictions.items[index],
        (struct move_event){EVENT_ANSWERED, answer->result,
                            .detail = *answer->detail ? ledger_text(&run->ledger, answer->detail) : NULL});
}

static void on_released(const struct pod_edit *edit, const struct world_answer *given) {
    struct world_answer answer = *given;
    if (pod_edit_failed(given))
        snprintf(answer.detail, sizeof answer.detail,
                 "it may still be held, until the next run puts it back: %.900s", given->detail);
    hear_late_answer(edit->context, edit->index, &answer);
}

static void release_old_pod(const struct pod_edit *cheapening, const struct world_answer *answer) {
    (void)answer;
    struct run *run = cheapening->context;
    const struct move *move = &run->ledger.report.evictions.items[cheapening->index];
    pod_edit_send(run->world, (struct pod_edit){POD_RELEASE, move->namespace, move->name, move->uid,
                                                .holder = holder_of(run, move), .answered = on_released,
                                                .context = run, .index = cheapening->index});
}

/* The ReplicaSet then has a pod too many. It takes one without a node first, but of two Ready ones either. */
static void release(struct run *run, const struct move *move) {
    struct pod_edit edit = {POD_CHEAPEN,
                            move->namespace,
                            move->replacement,
                            move->replacement_uid,
                            .answered = release_old_pod,
                            .context = run,
                            .index = run_index_of(run, move)};
    run->errands++;
    if (move->replacement)
        pod_edit_send(run->world, edit);
    else
        release_old_pod(&edit, NULL);
}

struct late_eviction {
    struct run *run;
    size_t index;
};

static void on_late_eviction(void *context, const struct world_answer *answer) {
    struct late_eviction eviction = *(struct late_eviction *)context;
    free(context);
    hear_late_answer(eviction.run, eviction.index, answer);
}

static void evict_held(struct run *run, const struct move *move) {
    struct late_eviction *eviction = memory_zeroed(1, sizeof *eviction);
    *eviction = (struct late_eviction){run, run_index_of(run, move)};
    run->errands++;
    run->world->send(run->world, &(struct world_request){
                                     WORLD_EVICT, .namespace = move->namespace, .name = move->name,
                                     .uid = move->uid, .not_after = run_now(run) + LAST_WORD_SECONDS,
                                     .grace_seconds = run->policy.grace_seconds, .digest = move->digest,
                                     .budgeted = true, .answered = on_late_eviction, .context = eviction});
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

/* Only the state can tell that another run has let go of a move that it had claimed. */
double run_inherited_due(const struct run *run) {
    double now = run_now(run), due = INFINITY;
    LIST_EACH (move, &run->input->keeper->state.moves) {
        double until = move_awaited_until(move, run->policy.timeout);
        until = move->claim ? fmax(until, move->claimed_at + MOVE_CLAIM_SECONDS + LOOK_SECONDS) : until;
        if (until <= now || text_equal(move->claim, run->input->token) ||
            map_get(&run->ledger.tried_pods, move->uid))
            continue;
        double available_at = replacements_available_at(run->world->snapshot, move);
        due = fmin(due, fmin(until, available_at > now ? available_at : INFINITY));
        due = move->claim ? fmin(due, now + LOOK_SECONDS) : due;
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
}

static void tell_outcome(struct run *run, const struct move *move) {
    run->failed += move->outcome == OUTCOME_FAILED;
    run->unwritten = true;
    tell(run, NEWS_OUTCOME, move, NULL);
}

/* The undoing deletes the replacement, and with it the evidence. */
static void tell_of_lateness(struct run *run, struct move *move) {
    const char *trouble = replacements_trouble(run->world->snapshot, move);
    char *text = move->landed ? text_format("it was on %s%s%.60s", move->landed, trouble ? ", in " : "",
                                            trouble ? trouble : "")
                              : text_copy("it got no node");
    ledger_add_detail(&run->ledger, move, text);
    free(text);
}

/* One set of taints may serve several moves. */
static bool needs_taints(const struct run *run) {
    LIST_EACH (move, &run->ledger.report.evictions)
        if (move->taints && move->phase >= MOVE_STEERING && move->phase <= MOVE_EVICTED)
            return true;
    return false;
}

void run_step(struct run *run, struct move *move, struct move_event event) {
    bool has_turn = move->phase < MOVE_EVICTED;
    unsigned actions = move_step(move, &event, run_now(run));
    if (event.kind == EVENT_PUT_OFF || (has_turn && (actions & (DO_TELL_OUTCOME | DO_END_TURN))))
        end_turn(run, move);
    if (actions & DO_TELL_OUTCOME)
        tell_outcome(run, move);
    if ((actions & DO_END_TURN) && move->hold == HOLD_STANDS)
        tell(run, NEWS_SURGE, move, NULL);
    if ((actions & DO_RAISE_TAINTS) && run->steering.stage != STEERING_STANDING)
        steering_raise(&run->steering, move->taints);
    if (has_turn && (actions & (DO_EVICT | DO_HOLD)) && move->taints)
        tell(run, NEWS_STEERING, move, NULL);
    if (actions & DO_HOLD)
        hold(run, move);
    if ((actions & DO_EVICT) && has_turn)
        run_evict(run, move, NULL);
    else if (actions & DO_EVICT)
        evict_held(run, move);
    if ((actions & DO_RELEASE) && move->late && event.kind == EVENT_TIME)
        tell_of_lateness(run, move);
    if (actions & DO_RELEASE)
        release(run, move);
    if ((actions & DO_LOWER_TAINTS) && !needs_taints(run))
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
