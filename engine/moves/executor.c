#include "moves/executor.h"

#include "base/text.h"
#include "base/units.h"
#include "cluster/marks.h"
#include "moves/cordoner.h"
#include "moves/gates.h"
#include "moves/leftovers.h"
#include "moves/lookout.h"
#include "moves/recorder.h"
#include "moves/surges.h"
#include "moves/wave.h"

#include <math.h>

enum {
    REFRESH_RETRIES = 3,
    PLANNING_SECONDS = 90, /* from the snapshot's proof to the plan */
    STALE_TRIES = 3,
};

struct loop {
    struct run run;
    struct cordoner cordoner;
    struct lookout lookout;
    struct map namespaces; /* those of the run's moves */
    size_t moves_seen;
    bool changed; /* something has, in one of them, since the newest plan */
    bool tending; /* a pod is held, or a gate is awaited or being lifted */
    bool was_over;
    bool survey_due;
    bool emptying; /* the newest plan left pods on a node of ours, and moves were to come or under way */
    bool mending_due, mending_stuck;
    int failures;      /* to refresh, in a row */
    int stale_plans;   /* in a row */
    double refresh_at; /* not before */
    double inherited_due;
    double wake_at;
};

static struct plan_input question_of(const struct run *run) {
    struct plan_input question = run->input->question;
    question.snapshot = run->world->snapshot;
    question.now = (int64_t)run_now(run);
    question.state = &run->input->keeper->state;
    question.run = &run->ledger.run;
    return question;
}

/* A stop ends the planner's process, and what comes of that is no rule's fault. */
static bool make_plan(struct run *run) {
    struct plan_input question = question_of(run);
    struct plan plan = {0};
    struct error error = {0};
    bool made = plan_make(&question, &plan, &error);
    if (pulse_is_cancelled(question.pulse)) {
        plan_free(&plan);
        run->over = true;
    } else if (!made) {
        run_fail(run, "%s", error.message);
    } else {
        if (run->input->audience.planned)
            run->input->audience.planned(run->input->audience.context, &plan);
        ledger_set_plan(&run->ledger, plan);
    }
    return !run->over;
}

/* Tells whether the snapshot is still fit to plan on. */
static bool mend_leftovers(struct loop *loop) {
    struct run *run = &loop->run;
    if (!loop->mending_due || loop->mending_stuck || run->errands > 0)
        return true;
    struct leftovers leftovers = leftovers_mend(run->world, run->input->keeper);
    loop->mending_due = leftovers.living > 0;
    loop->mending_stuck = leftovers.stuck;
    if (leftovers.mended > 0)
        run_end_wave(run);
    return leftovers.mended == 0;
}

/* Tells whether the nodes are as the newest plan takes them to be. */
static bool heed(struct run *run, enum cordoner_result result, const struct error *error) {
    if (result == CORDONER_CHANGED || result == CORDONER_FAILED)
        run_end_wave(run);
    if (result == CORDONER_FAILED && !run->world->stopped)
        run_fail(run, "nothing %sis evicted, since %s", run->ledger.report.evictions.count ? "more " : "",
                 error->message);
    return result == CORDONER_AS_PLANNED;
}

/* Pods that wait for a node of ours do not wait for the next plan, nor for the state. */
static void look_out(struct loop *loop) {
    struct run *run = &loop->run;
    struct error error = {0};
    lookout_begin(&loop->lookout, run->world->snapshot, run_now(run));
    enum cordoner_result result = cordoner_relieve(&loop->cordoner, question_of(run), &error);
    lookout_end(&loop->lookout, run_now(run), result == CORDONER_FAILED);
    if (!pulse_is_cancelled(run->input->question.pulse))
        heed(run, result, &error);
}

static void plan_wave(struct loop *loop) {
    struct run *run = &loop->run;
    struct error error = {0};
    loop->changed = loop->emptying = false;
    if (!recorder_settle(run) || !mend_leftovers(loop))
        return;
    if (cordoner_tidy(&loop->cordoner)) {
        run_end_wave(run);
        return;
    }
    if (!make_plan(run))
        return;
    lookout_begin(&loop->lookout, run->world->snapshot, run_now(run));
    recorder_note_loops(run);
    LIST_EACH (move, &run->input->keeper->state.moves)
        if (move_is_under_way(move))
            *map_place(&loop->namespaces, move->namespace) = loop;
    loop->inherited_due = run_inherited_due(run);
    wave_begin(run);
    enum cordoner_result result = cordoner_carry_out(&loop->cordoner, &run->ledger.plan, &error);
    if (result == CORDONER_STUCK) {
        run->wave.end = 0;
        run->plan_due = false;
    }
    if (!heed(run, result, &error))
        return;
    loop->emptying = (run->wave.end > 0 || run_awaits(run)) && cordoner_has_work_left(run->world->snapshot);
    double age = run_now(run) - run->world->proven_at;
    loop->stale_plans = age > PLANNING_SECONDS && run->wave.end > 0 ? loop->stale_plans + 1 : 0;
    if (loop->stale_plans >= STALE_TRIES)
        run_fail(run, "stopped, since reading and planning take %s, and so no plan is fresh",
                 duration_format(age).text);
    else if (loop->stale_plans > 0)
        run_end_wave(run);
}

static void hear_of(struct loop *loop, const struct value *object) {
    struct run *run = &loop->run;
    const char *kind = VALUE_TEXT(object, "kind");
    struct move_event event = {0};
    lookout_hear(&loop->lookout, object);
    if (text_equal(kind, "Pod"))
        gates_meet(run, object);
    const char *uid = value_get_text(value_get(object, "metadata"), "uid");
    loop->mending_due = loop->mending_due || (marks_is_held(object) && !surges_hold(run, uid)) ||
                        (marks_is_gated(object) && !map_get(&run->gated_pods, uid));
    struct move *move =
        text_equal(kind, "Pod") ? replacements_meet(&run->replacements, object, &event) : NULL;
    if (move)
        run_step(run, move, event);
    if (move && move->replacement_uid)
        gates_check_landing(run, move);
    loop->survey_due =
        loop->survey_due || (text_equal(kind, "Node") && steering_is_concerned(&run->steering, object));
    loop->changed = loop->changed ||
                    map_get(&loop->namespaces, value_get_text(value_get(object, "metadata"), "namespace"));
}

static void follow(struct loop *loop) {
    struct run *run = &loop->run;
    struct move_list *moves = &run->ledger.report.evictions;
    struct value_list *changes = &run->world->changes;
    for (; loop->moves_seen < moves->count; loop->moves_seen++)
        *map_place(&loop->namespaces, moves->items[loop->moves_seen].namespace) = loop;
    for (size_t i = 0; i < changes->count; i++)
        hear_of(loop, changes->items[i]);
    value_list_clear(run->world->snapshot->pool, changes);
    if (loop->survey_due)
        steering_survey(&run->steering);
    loop->survey_due = false;
    for (size_t i = 0; i < moves->count; i++)
        for (struct move_event event;
             replacements_next_event(&run->replacements, &moves->items[i], run_now(run), &event);)
            run_step(run, &moves->items[i], event);
}

static void tend_steering(struct loop *loop) {
    struct run *run = &loop->run;
    enum steering_news news = steering_tend(&run->steering, &loop->wake_at);
    const char *failure = run->steering.failure.message;
    if (news == STEERING_RAISED && recorder_clears(run, run->asking))
        run_step(run, run->asking, (struct move_event){.kind = EVENT_TAINTED});
    else if (news == STEERING_RAISED || news == STEERING_PUT_OFF)
        run_step(run, run->asking, (struct move_event){.kind = EVENT_PUT_OFF});
    /* Whatever keeps one node from being tainted is likely to keep the next, as a missing permission does. */
    else if (news == STEERING_FAILED)
        run_step(
            run, run->asking,
            (struct move_event){EVENT_ANSWERED, WORLD_DENIED, .detail = ledger_text(&run->ledger, failure)});
    else if (news == STEERING_STUCK)
        run_fail(run, "%s", failure);
    if (news != STEERING_QUIET)
        loop->wake_at = 0;
}

static double next_deadline(const struct loop *loop) {
    const struct run *run = &loop->run;
    double first = loop->inherited_due;
    LIST_EACH (move, &run->ledger.report.evictions) {
        if (move_is_awaited(move) && (!move_holds(move) || move->hold == HOLD_STANDS))
            first = fmin(first, move->deadline);
        if (move->phase == MOVE_PLACED)
            first = fmin(first, replacements_available_at(run->world->snapshot, move));
    }
    return first;
}

static void note_failed_refresh(struct loop *loop, const struct error *error) {
    struct run *run = &loop->run;
    int pause = 1 << loop->failures++;
    loop->refresh_at = run_now(run) + pause;
    if (loop->failures > REFRESH_RETRIES)
        run_fail(run, "stopped, since the snapshot could not be refreshed: %s", error->message);
    else
        log_warning(run->input->log, "%s; trying again in %ds", error->message, pause);
}

/* Deadlines are judged only here, since a watch that has stalled looks like a replacement that is late.
 * Nothing is planned while taints stand, since they would steer other replacements too. */
static void catch_up(struct loop *loop) {
    struct run *run = &loop->run;
    struct error error = {0};
    if (!run->world->refresh(run->world, &error)) {
        if (!run->world->stopped)
            note_failed_refresh(loop, &error);
        return;
    }
    loop->failures = 0;
    follow(loop);
    for (size_t i = 0; i < run->ledger.report.evictions.count; i++)
        run_step(run, &run->ledger.report.evictions.items[i], (struct move_event){.kind = EVENT_TIME});
    if (run_now(run) >= loop->inherited_due) {
        loop->inherited_due = INFINITY;
        run->plan_due = true;
    }
    if (steering_is_idle(&run->steering) && (run->plan_due || loop->changed) && !surges_are_due(run))
        plan_wave(loop);
}

/* Does what can be done between waves, and tells whether the run goes on. */
static bool between_waves(struct loop *loop) {
    struct run *run = &loop->run;
    bool idle = steering_is_idle(&run->steering), awaits = isfinite(loop->inherited_due) || run_awaits(run),
         waits = ledger_should_wait(&run->ledger, awaits) || (awaits && loop->emptying);
    bool blocked = run->wave.next < run->wave.end;
    /* Only once nothing is under way can a rule tell that a node of its own will not be emptied. */
    run->plan_due = run->plan_due || (loop->emptying && !awaits && !blocked);
    if (idle && !waits && !loop->tending && !blocked && !run->plan_due && loop->failures == 0 &&
        !steering_outlasts(&run->steering)) {
        if (run->ledger.plan.extent == PLAN_WHOLE)
            return false;
        /* More went than the plan foresaw. Only a whole one can tell that nothing is left to wait for. */
        run->ledger.run.abridges = false;
        run->plan_due = true;
    }
    const struct executor_audience *audience = &run->input->audience;
    if (waits && audience->waits && !(idle && run->plan_due))
        loop->wake_at = fmin(loop->wake_at, audience->waits(audience->context, &run->ledger));
    bool news = run->world->blind || loop->failures > 0 ||
                (idle && !blocked && (run->plan_due || (waits && loop->changed)));
    double due = fmax(news ? 0 : next_deadline(loop), loop->refresh_at);
    if (run_now(run) >= due && run->steering.stage != STEERING_LOWERING && !run->steering.editing &&
        run->errands == 0) {
        catch_up(loop);
        loop->wake_at = 0;
        return true;
    }
    run->world->listening = loop->tending || loop->lookout.posted ||
                            (!news && !(run->plan_due && run->steering.stage == STEERING_DOWN && !blocked));
    loop->wake_at = due > run_now(run) ? fmin(loop->wake_at, due) : loop->wake_at;
    return true;
}

static void tend_lookout(struct loop *loop) {
    struct run *run = &loop->run;
    if (run->over || run->asking || run->trying || run->steering.editing || loop->failures > 0)
        return;
    double due = lookout_due(&loop->lookout);
    if (run_now(run) >= due)
        look_out(loop);
    loop->wake_at = fmin(loop->wake_at, due);
}

/* Does all that is due, sets `wake_at`, and tells whether the run goes on. */
static bool advance(struct loop *loop) {
    struct run *run = &loop->run;
    loop->wake_at = INFINITY;
    run->world->listening = false;
    /* A replacement can be seen before the answer to its eviction, and after a failed list anything is
     * missing. */
    if (run->world->changes.count > 0 && !run->asking && loop->failures == 0 &&
        snapshot_has(run->world->snapshot, "v1/Pod"))
        follow(loop);
    run->over = run->over || run->world->stopped;
    if (run->over && !run->asking)
        steering_lower(&run->steering);
    tend_steering(loop);
    loop->tending = surges_tend(run, &loop->wake_at) || run->errands > 0;
    tend_lookout(loop);
    /* A gated pod waits for us, and a held one for a replacement that may come while the wave goes on. */
    run->world->listening = (loop->tending || loop->lookout.posted) && !run->over && !run->asking;
    if (run->asking || run->trying)
        return true;
    if (run->over) {
        steering_lower(&run->steering);
        loop->wake_at = loop->was_over ? loop->wake_at : 0;
        loop->was_over = true;
        return run->steering.stage != STEERING_DOWN || loop->tending;
    }
    if (wave_awaits_steering(run))
        return true;
    bool sending = wave_tend(run, &loop->wake_at);
    if (run->over)
        loop->wake_at = 0;
    else if (!sending || run->wave.gave_way)
        return between_waves(loop);
    return true;
}

static void carry_out(struct loop *loop) {
    struct run *run = &loop->run;
    ledger_know_pods(&run->ledger, run->world->snapshot);
    steering_survey(&run->steering);
    loop->inherited_due = INFINITY;
    loop->mending_due = true;
    run->input->keeper->in_memory = false;
    lookout_survey(&loop->lookout, run->world->snapshot);
    plan_wave(loop);
    if (run->over && !run->world->stopped && isfinite(lookout_due(&loop->lookout)) &&
        loop->cordoner.edits.count == 0)
        look_out(loop);
    while (advance(loop))
        if (loop->wake_at > run_now(run))
            run->world->wait(run->world, loop->wake_at);
    run->world->listening = false;
    recorder_finish(run);
    world_drain(run->world);
    if (run->failed > 0 && run->error->kind == ERROR_NONE)
        run_fail(run, "%zu eviction%s failed", run->failed, run->failed == 1 ? "" : "s");
}

static struct cordoner cordoner_for(const struct executor_input *input) {
    return (struct cordoner){input->world, input->log, input->audience.cordoned,
                             .context = input->audience.context};
}

bool executor_run(const struct executor_input *input, struct plan *report, struct error *error) {
    struct world *world = input->world;
    struct loop loop = {.run = {.input = input,
                                .world = world,
                                .policy = policy_read(input->question.policy),
                                .error = error},
                        .cordoner = cordoner_for(input)};
    struct run *run = &loop.run;
    *error = (struct error){0};
    value_list_clear(world->snapshot->pool, &world->changes);
    ledger_open(&run->ledger, input->own_pod);
    run->replacements = (struct replacements){.snapshot = world->snapshot,
                                              .moves = &run->ledger.report.evictions,
                                              .known_pods = &run->ledger.known_pods,
                                              .pool = run->ledger.report.pool};
    run->steering = (struct steering){
        .world = world, .log = input->log, .token = input->token, .patience = run->policy.timeout};
    if (!input->dry_run)
        carry_out(&loop);
    else if (make_plan(run))
        cordoner_rehearse(&loop.cordoner, &run->ledger.plan);
    log_progress_end(input->log);
    free(run->back_offs.items);
    steering_clear(&run->steering);
    replacements_clear(&run->replacements);
    map_clear(&loop.namespaces, NULL);
    map_clear(&run->changed_pods, free);
    map_clear(&run->gated_pods, NULL);
    *report = ledger_close(&run->ledger, input->dry_run ? OUTCOME_DRY_RUN : OUTCOME_NOT_TRIED);
    cordoner_close(&loop.cordoner, report);
    for (size_t i = 0; input->dry_run && input->audience.moved && i < report->evictions.count; i++)
        input->audience.moved(input->audience.context, NEWS_OUTCOME, &report->evictions.items[i], NULL);
    return error->kind == ERROR_NONE;
}

bool executor_relieve(const struct executor_input *input, struct plan *report, struct error *error) {
    struct cordoner cordoner = cordoner_for(input);
    struct plan_input question = input->question;
    question.state = &input->keeper->state;
    bool done = cordoner_relieve(&cordoner, question, error) != CORDONER_FAILED;
    cordoner_close(&cordoner, report);
    return done;
}

struct sweep {
    struct world *world;
    struct review review;
};

static void review_state(void *context, struct state *state) {
    struct sweep *sweep = context;
    review_clear(&sweep->review);
    sweep->review =
        review_moves(state, sweep->world->snapshot, sweep->world->proven_at, sweep->world->now(sweep->world));
}

/* Trouble with the state is left for the next run to report. */
bool executor_sweep(struct world *world, struct keeper *keeper, const struct executor_audience *audience) {
    struct steering steering = {.world = world, .log = keeper->log, .token = " "};
    steering_survey(&steering);
    for (double wake_at = 0; steering_tend(&steering, &wake_at), steering.editing;)
        world_drain(world);
    steering_clear(&steering);
    struct cordoner cordoner = {world, .log = keeper->log};
    cordoner_tidy(&cordoner);
    cordoner_close(&cordoner, NULL);
    struct sweep sweep = {.world = world};
    bool living = false;
    if (keeper->namespace && keeper_change(keeper, world, keeper->state.moves.count ? review_state : NULL,
                                           &sweep, &(struct error){0})) {
        audience->reviewed(audience->context, &keeper->state, &sweep.review);
        living = leftovers_mend(world, keeper).living > 0;
    }
    review_clear(&sweep.review);
    return living;
}
