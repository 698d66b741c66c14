#include "moves/recorder.h"

#include "base/text.h"
#include "cluster/controllers.h"
#include "moves/gates.h"

#include <math.h>

enum {
    MOST_AT_ONCE = 100,
    AHEAD_SECONDS = 10,  /* moves are recorded for so long in advance */
    CURRENT_SECONDS = 1, /* a pause takes at most this and one request to hold */
    LAST_RUN_SECONDS = 60,
    TRIES = 3,
};

struct booking {
    struct run *run;
    const struct move *wanted;
    size_t count, granted;
    const char *stamp; /* that recording them leaves */
    bool in_passing;   /* the wave goes on, and so does the plan */
    bool overtaken;    /* what the plan knew of the state no longer holds */
    struct review review;
};

static const struct move *own_move(const struct run *run, const char *uid) {
    const struct move_list *moves = &run->ledger.report.evictions;
    for (size_t i = moves->count; i-- > 0;)
        if (text_equal(moves->items[i].uid, uid))
            return &moves->items[i];
    return NULL;
}

static bool is_in_wave(const struct run *run, const char *uid) {
    for (size_t i = run->wave.next; i < run->wave.recorded && i < run->wave.end; i++)
        if (text_equal(run->ledger.plan.evictions.items[i].uid, uid))
            return true;
    return run->asking && text_equal(run->asking->uid, uid);
}

static void update_record(struct state *state, struct move *record, const struct move *own, bool over,
                          double now) {
    if (record->phase == MOVE_RECORDED) {
        record->sent_at = own->sent_at;
        review_book(state, record, own->outcome);
    }
    record->outcome = own->outcome;
    if (own->phase == MOVE_REFUSED) {
        record->hold = HOLD_OVER;
        record->late = own->late;
        record->futile = own->futile;
    } else if (move_holds(own) || (!over && own->exact && !own->nominated && own->phase == MOVE_EVICTED)) {
        record->claimed_at = now;
    } else {
        record->claim = NULL;
    }
}

static void book_own_moves(const struct booking *booking, struct state *state, double now) {
    const struct run *run = booking->run;
    LIST_EACH (record, &state->moves) {
        if (!text_equal(record->claim, run->input->token))
            continue;
        const struct move *own = own_move(run, record->uid);
        if (own && (move_is_spent(own) || (own->hold && record->phase != MOVE_RECORDED) || own->futile))
            update_record(state, record, own, run->over, now);
        else if (!booking->in_passing || !is_in_wave(run, record->uid))
            record->phase = MOVE_REFUSED;
    }
}

static void note_windows(struct state *state, const struct value *limits, const char *rule,
                         struct value_list *all) {
    VALUE_EACH (window, value_get(limits, "windows")) {
        state->remembers = fmax(state->remembers, value_number(value_get(window, "within"), 0));
        const struct value *copy = value_copy(state->pool, window);
        LIST_PUSH(all,
                  rule ? value_with(state->pool, copy, "rule", value_new_string(state->pool, rule)) : copy);
    }
}

static void note_run(const struct run *run, struct state *state, double now) {
    struct value_list windows = {0};
    note_windows(state, run->policy.limits, NULL, &windows);
    VALUE_EACH (entry, run->policy.entries)
        note_windows(state, value_get(entry, "limits"), VALUE_TEXT(entry, "name"), &windows);
    state->windows = windows.count ? value_list_finish(state->pool, &windows) : NULL;
    state->run_before = state->last_run;
    if (fabs(now - state->last_run) >= LAST_RUN_SECONDS)
        state->last_run = now;
    LIST_EACH (news, &run->back_offs)
        back_off_apply(&state->back_offs, state->pool, news);
}

static bool is_barred(const struct run *run, const struct state *state, const struct move *move, double now) {
    return (!run->policy.on_demand && state_is_paused(state, now)) ||
           (move->counted && (state_overdue(state, move) || (state->breaker.opened_at && !move->probe)));
}

static bool has_room(const struct run *run, const struct state *state, const struct move *move, double now) {
    return state_has_room(state) &&
           (!move->counted || (!state->breaker.opened_at && breaker_awaits(&state->moves, move)) ||
            breaker_room(&state->breaker, &state->moves, run->policy.max_waiting, now) > 0);
}

/* A sibling that is still on its way was not counted, but belongs to a whole workload. */
static void record(const struct run *run, struct state *state, struct move move, double now) {
    const struct value *controller = controllers_among(move.owners);
    controller = controller ? value_copy(state->pool, controller) : NULL;
    move.owners = controller ? value_new_array(state->pool, &controller, 1) : NULL;
    move.helpful = move.taints = move.holder = NULL;
    move.claim = run->input->token;
    move.reason = move.reason ? move_short_reason(state->pool, move.reason) : NULL;
    move.patience = move.baseline.patience + move.baseline.min_ready;
    record_adopt(state->pool, move_fields, &move);
    move_step(&move, &(struct move_event){.kind = EVENT_RECORDED}, now);
    LIST_EACH (other, &state->moves)
        if (move_is_under_way(other) && move_shares_workload(other, &move) &&
            other->baseline.sound > move.baseline.sound)
            move.baseline.sound = other->baseline.sound;
    LIST_PUSH(&state->moves, move);
}

static void change(void *context, struct state *state) {
    struct booking *booking = context;
    struct run *run = booking->run;
    double now = run_now(run);
    book_own_moves(booking, state, now);
    note_run(run, state, now);
    review_clear(&booking->review);
    booking->review = review_moves(state, run->world->snapshot, run->world->proven_at, now);
    booking->overtaken = !text_equal(state->stamp, run->stamp) && !text_equal(state->stamp, booking->stamp);
    for (booking->granted = 0; booking->granted < booking->count && !booking->overtaken; booking->granted++) {
        const struct move *move = &booking->wanted[booking->granted];
        booking->overtaken = booking->granted == 0 && is_barred(run, state, move, now);
        if (is_barred(run, state, move, now) || !has_room(run, state, move, now))
            break;
        record(run, state, *move, now);
        state->stamp = value_text(value_new_string(state->pool, booking->stamp));
    }
}

/* Whatever keeps the server from answering shows in the refresh that follows. */
static bool fail(struct run *run, const struct error *error) {
    run_end_wave(run);
    if (run->world->stopped)
        run->over = true;
    else if (run->input->keeper->unreachable && ++run->state_failures < TRIES)
        log_warning(run->input->log, "%s; trying again", error->message);
    else
        run_fail(run, "nothing %sis evicted, since %s", run->ledger.report.evictions.count ? "more " : "",
                 error->message);
    return false;
}

static bool write_booking(struct booking *booking, struct error *error) {
    struct run *run = booking->run;
    struct keeper *keeper = run->input->keeper;
    char *stamp = text_format("%s.%d", run->input->token, ++run->writes);
    booking->stamp = stamp;
    run->written_at = run_now(run);
    run->unwritten = run->unwritten || booking->count > 0;
    bool done = keeper_change(keeper, run->world, change, booking, error);
    if (done) {
        if (!booking->in_passing)
            run->stamp = keeper->state.stamp ? ledger_text(&run->ledger, keeper->state.stamp) : NULL;
        run->back_offs.count = 0;
        run->unwritten = booking->granted > 0 || booking->in_passing;
        if (run->input->audience.reviewed)
            run->input->audience.reviewed(run->input->audience.context, &keeper->state, &booking->review);
    }
    review_clear(&booking->review);
    free(stamp);
    return done;
}

bool recorder_settle(struct run *run) {
    struct error error = {0};
    return write_booking(&(struct booking){.run = run}, &error) || fail(run, &error);
}

void recorder_note_loops(struct run *run) {
    LIST_EACH (hold, &run->ledger.plan.held) {
        struct back_off_news news = {
            {hold->namespace, hold->workload.kind, hold->workload.name, hold->node, .rules = hold->loop},
            .time = run_now(run)};
        if (hold->loop && run_note_back_off(run, news))
            log_warning(run->input->log, "%s/%s: %s", hold->namespace, hold->name, hold->reason);
    }
}

/* The plan is made again once a replacement has come. */
static bool wait_for_room(struct run *run) {
    run_end_wave(run);
    if (run->ledger.report.evictions.count > 0)
        ledger_keep_waves(&run->ledger);
    run->plan_due = !run_awaits(run);
    if (run->plan_due && ++run->stalls >= TRIES) {
        log_warning(run->input->log, "too many replacements are still awaited; the next run goes on");
        run->over = true;
    }
    return false;
}

static bool record_next(struct run *run, const struct move *next) {
    struct wave *wave = &run->wave;
    size_t count = 1;
    while (count < wave->end - wave->next && count < MOST_AT_ONCE && next[count].taints == next->taints &&
           (double)count < run->input->evictions_per_second * AHEAD_SECONDS)
        count++;
    struct booking booking = {run, next, .count = count};
    struct error error = {0};
    double began_at = run_now(run);
    if (!write_booking(&booking, &error))
        return fail(run, &error);
    wave->recorded = wave->next + booking.granted;
    wave->recorded_at = began_at;
    if (booking.overtaken) {
        run_end_wave(run);
        return false;
    }
    if (booking.granted == 0)
        return wait_for_room(run);
    run->stalls = run->state_failures = 0;
    for (size_t i = 0; i < booking.granted; i++)
        if (next[i].exact && run->input->notice_seconds > 0)
            run->next_request = run_now(run) + run->input->notice_seconds;
    return run_now(run) >= run->next_request;
}

bool recorder_look(struct run *run) {
    struct keeper *keeper = run->input->keeper;
    struct error error = {0};
    return run_now(run) - keeper->read_at <= CURRENT_SECONDS ||
           keeper_change(keeper, run->world, NULL, NULL, &error) || fail(run, &error);
}

void recorder_renew(struct run *run) {
    struct error error = {0};
    if (!write_booking(&(struct booking){.run = run, .in_passing = true}, &error))
        fail(run, &error);
}

bool recorder_clears(struct run *run, const struct move *next) {
    const struct keeper *keeper = run->input->keeper;
    if (!run->asking && run->wave.next >= run->wave.recorded)
        return record_next(run, next);
    if (!recorder_look(run))
        return false;
    bool barred = is_barred(run, &keeper->state, next, run_now(run));
    if (barred)
        run_end_wave(run);
    return !barred;
}

void recorder_finish(struct run *run) {
    run->over = true;
    struct error error = {0};
    if ((run->unwritten || run->back_offs.count > 0 || gates_are_awaited(run)) &&
        !write_booking(&(struct booking){.run = run}, &error) && run->error->kind == ERROR_NONE)
        log_warning(run->input->log, "the next run will find out what became of the last moves, since %s",
                    error.message);
}
