#include "moves/surges.h"

#include "base/text.h"
#include "moves/gates.h"
#include "moves/recorder.h"

#include <math.h>

enum {
    RENEW_SECONDS = MOVE_CLAIM_SECONDS / 3,
    LOOK_SECONDS = 1,
};

/* The replacement may have failed a probe since it became available. */
static bool may_evict(const struct run *run, const struct move *move) {
    return move->hold == HOLD_STANDS && move->phase == MOVE_READY && run_now(run) >= move->ask_at &&
           run_now(run) >= replacements_available_at(run->world->snapshot, move);
}

bool surges_are_due(const struct run *run) {
    LIST_EACH (move, &run->ledger.report.evictions)
        if (may_evict(run, move))
            return true;
    return false;
}

bool surges_hold(const struct run *run, const char *uid) {
    LIST_EACH (move, &run->ledger.report.evictions)
        if (move_holds(move) && text_equal(move->uid, uid))
            return true;
    return false;
}

static const char *why_called_off(const struct run *run) {
    if (run->over)
        return "the run stopped";
    return !run->policy.on_demand && state_is_paused(&run->input->keeper->state, run_now(run))
               ? "evictions were paused"
               : NULL;
}

bool surges_tend(struct run *run, double *wake_at) {
    struct move_list *moves = &run->ledger.report.evictions;
    bool holds = false, due = surges_are_due(run);
    LIST_EACH (move, moves)
        holds = holds || move_holds(move);
    if (!holds && (run->over || !gates_are_awaited(run)))
        return false;
    if (!run->over && run_now(run) >= run->written_at + RENEW_SECONDS)
        recorder_renew(run);
    bool current = due && !run->over && recorder_look(run);
    if (current) {
        run->world->listening = true;
        run->world->wait(run->world, 0);
    }
    const char *why = why_called_off(run);
    LIST_EACH (move, moves) {
        if (move->hold == HOLD_STANDS && why)
            run_step(run, move, (struct move_event){EVENT_CALLED_OFF, .detail = why});
        else if (current && may_evict(run, move))
            run_step(run, move, (struct move_event){.kind = EVENT_TURN});
        else if (move->hold == HOLD_STANDS && move->ask_at > run_now(run))
            *wake_at = fmin(*wake_at, move->ask_at);
    }
    if (!run->over)
        *wake_at = fmin(*wake_at, fmax(due && !current ? 0 : run->written_at + RENEW_SECONDS,
                                       run_now(run) + LOOK_SECONDS));
    return true;
}
