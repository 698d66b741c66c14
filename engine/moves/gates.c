#include "moves/gates.h"

#include "base/text.h"
#include "base/units.h"
#include "cluster/marks.h"
#include "moves/pod_edit.h"

static void on_lifted(const struct pod_edit *edit, const struct world_answer *answer) {
    struct run *run = edit->context;
    run->errands--;
    if (pod_edit_failed(answer))
        run_fail(run,
                 "stopped, since %s/%s may still have the scheduling gate " MARK_GATE
                 ", until the next run lifts it: %s",
                 edit->namespace, edit->name, answer->detail);
}

static void lift(struct run *run, const struct value *pod) {
    pod_edit_send(run->world, (struct pod_edit){POD_LIFT, .pod = pod, .answered = on_lifted, .context = run});
}

static void on_nominated(const struct pod_edit *edit, const struct world_answer *answer) {
    struct run *run = edit->context;
    lift(run, edit->pod);
    if (answer->result == WORLD_DENIED || answer->result == WORLD_REJECTED)
        run_fail(run, "stopped, since %s/%s cannot be steered: %s", edit->namespace, edit->name,
                 answer->detail);
}

static struct move *expecting(const struct move_list *moves, const struct value *pod,
                              enum move_phase earliest) {
    LIST_EACH (move, moves)
        if (move->phase >= earliest && move_expects(move, pod, VALUE_TEXT(pod, "metadata", "namespace")))
            return move;
    return NULL;
}

static void note_dead_webhook(struct run *run, struct move *move) {
    move->nominated = true;
    if (!run->ledger.run.webhook_is_dead)
        log_warning(run->input->log,
                    "the webhook was not called for the replacement of %s/%s, so the other moves that need "
                    "steering are "
                    "held; check its MutatingWebhookConfiguration, Service and certificate",
                    move->namespace, move->name);
    run->ledger.run.webhook_is_dead = true;
    run_end_wave(run);
}

void gates_meet(struct run *run, const struct value *pod) {
    const char *uid = VALUE_TEXT(pod, "metadata", "uid");
    if (!run->policy.steers_exactly || !uid || map_get(&run->gated_pods, uid) ||
        map_get(&run->ledger.known_pods, uid))
        return;
    struct move *move = expecting(&run->ledger.report.evictions, pod, MOVE_EVICTED);
    if (!marks_is_gated(pod)) {
        if (move && !map_get(&run->replacements.newcomers, uid) &&
            (double)object_created_at(pod) >= move_replaced_since(move))
            note_dead_webhook(run, move);
        return;
    }
    const struct move *other = move ? NULL : expecting(&run->input->keeper->state.moves, pod, MOVE_RECORDED);
    if (other && move_is_claimed(other, run_now(run)) && !text_equal(other->claim, run->input->token))
        return;
    *map_place(&run->gated_pods, uid) = run;
    run->errands++;
    if (!move) {
        lift(run, pod);
        return;
    }
    move->nominated = run->webhook_proven = true;
    pod_edit_send(run->world, (struct pod_edit){POD_NOMINATE, .pod = pod, .node = move->destination,
                                                .answered = on_nominated, .context = run});
}

/* Its time alone does not tell a replacement from a sibling of the same second. */
void gates_check_landing(struct run *run, struct move *move) {
    if (move->exact && !move->nominated && !map_get(&run->gated_pods, move->replacement_uid))
        note_dead_webhook(run, move);
}

bool gates_are_awaited(const struct run *run) {
    LIST_EACH (move, &run->ledger.report.evictions)
        if (move->exact && !move->nominated && move->phase == MOVE_EVICTED)
            return true;
    return false;
}
