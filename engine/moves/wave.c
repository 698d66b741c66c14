#include "moves/wave.h"

#include "base/text.h"
#include "moves/gates.h"
#include "moves/recorder.h"

#include <math.h>

enum {
    PLAN_FRESH_SECONDS = 30
};

void wave_begin(struct run *run) {
    const struct move_list *planned = &run->ledger.plan.evictions;
    run->wave = (struct wave){.stale_at = run_now(run) + PLAN_FRESH_SECONDS};
    while (run->wave.end < planned->count && planned->items[run->wave.end].wave == 1)
        run->wave.end++;
    run->plan_due =
        run->wave.end > 0 && (run->wave.end < planned->count || run->ledger.plan.extent == PLAN_CUT_SHORT);
}

/* A budget that waits for one of our own replacements will have room again, as the plan expects. */
static bool is_recovering(const struct run *run, const struct move *member) {
    const struct move_list *moves = &run->ledger.report.evictions;
    for (size_t i = 0; i < moves->count && member->budget.name; i++)
        if (move_is_awaited(&moves->items[i]) && moves->items[i].budget.name &&
            text_equal(moves->items[i].budget.name, member->budget.name) &&
            text_equal(moves->items[i].namespace, member->namespace))
            return true;
    return false;
}

/* Only a clear no counts, since a webhook may turn down dry runs as such. The member is then reported as
 * refused, and the next plan does without it. */
static void on_trial(void *context, const struct world_answer *answer) {
    struct run *run = context;
    const struct move *member = &run->ledger.plan.evictions.items[run->wave.on_trial];
    run->trying = false;
    if (run_is_put_off(run, member, answer))
        return;
    run->wave.on_trial++;
    if (answer->result != WORLD_REFUSED || is_recovering(run, member))
        return;
    struct move *move = ledger_begin(&run->ledger, member);
    move->wave = run->ledger.waves_before + 1;
    run_step(run, move,
             (struct move_event){EVENT_ANSWERED, answer->result,
                                 .detail = ledger_text(&run->ledger, answer->detail)});
    run_end_wave(run);
}

/* The batch's first move needs no dry run: if that is refused, nothing has begun. */
static bool try_batch(struct run *run, const struct move *first) {
    struct wave *wave = &run->wave;
    const struct move_list *planned = &run->ledger.plan.evictions;
    if (!first->batch || first->promised || first->batch == wave->cleared_batch)
        return false;
    wave->on_trial = wave->on_trial > wave->next ? wave->on_trial : wave->next + 1;
    while (wave->on_trial < planned->count &&
           (planned->items[wave->on_trial].batch != first->batch || planned->items[wave->on_trial].promised))
        wave->on_trial++;
    run->trying = wave->on_trial < planned->count;
    if (run->trying) {
        run_evict(run, &planned->items[wave->on_trial], on_trial);
    } else {
        wave->cleared_batch = first->batch;
        wave->on_trial = 0;
    }
    return run->trying;
}

/* The plan is made again once the other run is done, since that has moved pods. */
static bool gives_way(struct run *run) {
    bool blocked = steering_gives_way(&run->steering);
    if (run->steering.gave_up)
        run->over = true;
    else if (!blocked && run->wave.gave_way)
        run_end_wave(run);
    return run->wave.gave_way = run->wave.gave_way || blocked;
}

/* What the batch was for can no longer be had. */
static bool is_broken(const struct run *run, const struct move *next) {
    const struct move_list *moves = &run->ledger.report.evictions;
    const struct move *last = moves->count ? &moves->items[moves->count - 1] : NULL;
    return run->wave.next > 0 && next->batch && next[-1].batch == next->batch && last &&
           last->phase == MOVE_REFUSED;
}

/* Taints turn away every new pod, so the moves that one set serves have their wave to themselves. */
static bool shares_taints(const struct run *run, size_t index) {
    const struct move *moves = run->ledger.plan.evictions.items;
    return index > 0 && index < run->wave.end && moves[index].taints &&
           moves[index].taints == moves[index - 1].taints;
}

static void give_turn(struct run *run, const struct move *next) {
    bool standing = run->steering.stage == STEERING_STANDING;
    run->next_request = run_now(run) + 1 / run->input->evictions_per_second;
    run->asking = ledger_begin(&run->ledger, next);
    run_step(run, run->asking, (struct move_event){.kind = EVENT_RECORDED});
    run_step(run, run->asking, (struct move_event){.kind = EVENT_TURN});
    if (next->taints && !shares_taints(run, run->wave.next + 1))
        run_end_wave(run);
    if (standing)
        run_step(run, run->asking, (struct move_event){.kind = EVENT_TAINTED});
}

bool wave_awaits_steering(const struct run *run) {
    return run->wave.next < run->wave.end && !steering_is_idle(&run->steering) &&
           !(run->steering.stage == STEERING_STANDING && shares_taints(run, run->wave.next));
}

bool wave_tend(struct run *run, double *wake_at) {
    struct wave *wave = &run->wave;
    if (wave->next == wave->end)
        return false;
    const struct move *next = &run->ledger.plan.evictions.items[wave->next];
    bool shares = shares_taints(run, wave->next);
    double now = run_now(run),
           stale_at = wave->stale_at - (next->taints && !shares ? STEERING_RAISE_SECONDS : 0);
    if (next->taints && gives_way(run))
        return wave->next < wave->end;
    if (now >= stale_at || (next->taints && wave->next > 0 && !shares) || is_broken(run, next)) {
        run_end_wave(run);
        return false;
    }
    /* The first move shows whether the webhook is called at all. */
    if (next->exact && !run->webhook_proven && gates_are_awaited(run)) {
        *wake_at = fmin(*wake_at, stale_at);
    } else if (now < run->next_request) {
        *wake_at = fmin(*wake_at, fmin(run->next_request, stale_at));
    } else if (!try_batch(run, next)) {
        bool clear = recorder_clears(run, next);
        if (clear)
            give_turn(run, next);
        if (!clear && wave->next == wave->end)
            return false;
        *wake_at = !clear || next->taints ? now : *wake_at;
    }
    return true;
}
