#include "state/move.h"

#include "base/text.h"
#include "cluster/controllers.h"

#include <math.h>
#include <string.h>

enum {
    CLOCK_DOUBT_SECONDS = 2
};

static const char *const phase_names[] = {[MOVE_RECORDED] = "recorded", [MOVE_STEERING] = "steering",
                                          [MOVE_SENT] = "sent",         [MOVE_EVICTED] = "evicted",
                                          [MOVE_PLACED] = "placed",     [MOVE_READY] = "ready",
                                          [MOVE_DONE] = "done",         [MOVE_OVERDUE] = "overdue",
                                          [MOVE_REFUSED] = "refused",   NULL};

const char *const move_outcome_names[OUTCOME_COUNT + 1] = {
    [OUTCOME_EVICTED] = "evicted", [OUTCOME_DRY_RUN] = "dry-run", [OUTCOME_MIGRATING] = "migrating",
    [OUTCOME_REFUSED] = "refused", [OUTCOME_GONE] = "gone",       [OUTCOME_REPLACED] = "replaced",
    [OUTCOME_FAILED] = "failed",   [OUTCOME_UNDONE] = "undone",   [OUTCOME_NOT_TRIED] = "not-tried",
};

static const char *const method_names[] = {[METHOD_EVICT] = "evict", [METHOD_SURGE] = "surge", NULL};

const struct record_field move_workload_fields[] = {
    {RECORD_FIELD(struct move_workload, kind, RECORD_TEXT), .always = true},
    {RECORD_FIELD(struct move_workload, name, RECORD_TEXT), .always = true},
    {0},
};

static const struct record_field lane_fields[] = {
    {RECORD_FIELD(struct move_lane, name, RECORD_TEXT)},
    {RECORD_FIELD(struct move_lane, down, RECORD_INTEGER)},
    {RECORD_FIELD(struct move_lane, sound, RECORD_INTEGER)},
    {RECORD_FIELD(struct move_lane, room, RECORD_INTEGER)},
    {0},
};

static const struct record_field baseline_fields[] = {
    {RECORD_FIELD(struct move_baseline, patience, RECORD_NUMBER)},
    {RECORD_FIELD(struct move_baseline, delay, RECORD_NUMBER)},
    {RECORD_FIELD(struct move_baseline, min_ready, RECORD_NUMBER)},
    {RECORD_FIELD(struct move_baseline, newest, RECORD_TIME)},
    {RECORD_FIELD(struct move_baseline, sound, RECORD_INTEGER)},
    {RECORD_FIELD(struct move_baseline, type, RECORD_TEXT)},
    {0},
};

#define FIELD(member, type) RECORD_FIELD(struct move, member, type)

/* The keys that are kept in the state are a released format. */
const struct record_field move_fields[] = {
    {FIELD(namespace, RECORD_TEXT), SHOWN_TO_USERS | KEPT_IN_STATE, .always = true},
    {FIELD(name, RECORD_TEXT), SHOWN_TO_USERS | KEPT_IN_STATE, .always = true},
    {FIELD(uid, RECORD_TEXT), SHOWN_TO_USERS | KEPT_IN_STATE, .always = true},
    {FIELD(node, RECORD_TEXT), SHOWN_TO_USERS | KEPT_IN_STATE, .always = true},
    {FIELD(workload, RECORD_INNER), SHOWN_TO_USERS | KEPT_IN_STATE, .always = true,
     .fields = move_workload_fields},
    {FIELD(wave, RECORD_INTEGER), SHOWN_TO_USERS},
    {FIELD(rule, RECORD_TEXT), SHOWN_TO_USERS | KEPT_IN_STATE, .always = true},
    {FIELD(reason, RECORD_TEXT), SHOWN_TO_USERS | KEPT_IN_STATE},
    {FIELD(method, RECORD_CHOICE), SHOWN_TO_USERS | KEPT_IN_STATE, .names = method_names},
    {FIELD(cannot_surge, RECORD_TEXT), SHOWN_TO_USERS},
    {FIELD(destination, RECORD_TEXT), SHOWN_TO_USERS | KEPT_IN_STATE},
    {FIELD(steered, RECORD_FLAG), SHOWN_TO_USERS},
    {FIELD(outcome, RECORD_CHOICE), SHOWN_TO_USERS | KEPT_IN_STATE, .names = move_outcome_names},
    {FIELD(landed, RECORD_TEXT), SHOWN_TO_USERS | KEPT_IN_STATE},
    {FIELD(helped, RECORD_ANSWER), SHOWN_TO_USERS},
    {FIELD(detail, RECORD_TEXT), SHOWN_TO_USERS | KEPT_IN_STATE},
    {FIELD(phase, RECORD_CHOICE), KEPT_IN_STATE, .names = phase_names},
    {FIELD(claim, RECORD_TEXT), KEPT_IN_STATE},
    {FIELD(claimed_at, RECORD_TIME), KEPT_IN_STATE},
    {FIELD(exact, RECORD_FLAG), KEPT_IN_STATE},
    {FIELD(sent_at, RECORD_TIME), KEPT_IN_STATE},
    {FIELD(deadline, RECORD_TIME), KEPT_IN_STATE},
    {FIELD(ready_at, RECORD_TIME), KEPT_IN_STATE},
    {FIELD(replacement, RECORD_TEXT), KEPT_IN_STATE},
    {FIELD(replacement_uid, RECORD_TEXT), KEPT_IN_STATE},
    {FIELD(restarts, RECORD_INTEGER), KEPT_IN_STATE},
    {FIELD(owners, RECORD_VALUE), KEPT_IN_STATE},
    {FIELD(replicas, RECORD_INTEGER), KEPT_IN_STATE},
    {FIELD(group, RECORD_INNER), KEPT_IN_STATE, .fields = lane_fields},
    {FIELD(baseline, RECORD_INNER), KEPT_IN_STATE, .fields = baseline_fields},
    {FIELD(replaced, RECORD_FLAG), KEPT_IN_STATE},
    {FIELD(serving, RECORD_FLAG), KEPT_IN_STATE},
    {FIELD(counted, RECORD_FLAG), KEPT_IN_STATE},
    {FIELD(probe, RECORD_FLAG), KEPT_IN_STATE},
    {FIELD(alone, RECORD_FLAG), KEPT_IN_STATE},
    {FIELD(blameless, RECORD_FLAG), KEPT_IN_STATE},
    {FIELD(left, RECORD_FLAG), KEPT_IN_STATE},
    {FIELD(holder, RECORD_VALUE)},
    {FIELD(drops_hash, RECORD_FLAG)},
    {FIELD(batch, RECORD_INTEGER)},
    {FIELD(helpful, RECORD_VALUE)},
    {FIELD(within, RECORD_VALUE)},
    {FIELD(avoid, RECORD_VALUE)},
    {FIELD(taints, RECORD_VALUE)},
    {FIELD(version, RECORD_TEXT)},
    {FIELD(digest, RECORD_TEXT)},
    {FIELD(budget, RECORD_INNER), .fields = lane_fields},
    {FIELD(patience, RECORD_NUMBER)},
    {FIELD(finished, RECORD_FLAG)},
    {FIELD(promised, RECORD_FLAG)},
    {FIELD(renews, RECORD_FLAG)},
    {0},
};

char *move_workload_key(const struct move *move) {
    const struct move_workload *workload = &move->workload;
    return text_format("%s/%s/%s", move->namespace, workload->kind ? workload->kind : "",
                       workload->kind ? workload->name : move->name);
}

const char *move_short_reason(struct value_pool *pool, const char *reason) {
    static const char ellipsis[] = "...";
    if (strlen(reason) <= MOVE_REASON_BYTES)
        return value_text(value_new_string(pool, reason));
    size_t length = MOVE_REASON_BYTES - strlen(ellipsis);
    while (length > 0 && ((unsigned char)reason[length] & 0xC0) == 0x80)
        length--;
    char *cut = text_format("%.*s%s", (int)length, reason, ellipsis);
    const char *kept = value_text(value_new_string(pool, cut));
    free(cut);
    return kept;
}

bool move_shares_workload(const struct move *move, const struct move *other) {
    return move->workload.kind && text_equal(move->workload.name, other->workload.name) &&
           text_equal(move->workload.kind, other->workload.kind) &&
           text_equal(move->namespace, other->namespace);
}

double move_replaced_since(const struct move *move) {
    double sent_at = floor(move->sent_at);
    return fmax(sent_at - CLOCK_DOUBT_SECONDS, fmin(move->baseline.newest, sent_at) + 1);
}

bool move_is_under_way(const struct move *move) {
    return move->phase >= MOVE_RECORDED && move->phase <= MOVE_PLACED;
}

bool move_is_claimed(const struct move *move, double now) {
    return move->claim && now < move->claimed_at + MOVE_CLAIM_SECONDS;
}

bool move_expects(const struct move *move, const struct value *pod, const char *namespace) {
    const struct value *controller = controllers_among(move->owners);
    bool keeps_names = value_is_text(value_get(controller, "kind"), "StatefulSet");
    return move->exact && !move->nominated && move->phase >= MOVE_RECORDED && move->phase <= MOVE_EVICTED &&
           text_equal(move->namespace, namespace) && controller &&
           text_equal(VALUE_TEXT(controller, "uid"), VALUE_TEXT(controllers_reference(pod), "uid")) &&
           (!keeps_names || text_equal(move->name, VALUE_TEXT(pod, "metadata", "name")));
}

double move_awaited_until(const struct move *move, double timeout) {
    if (!move_is_under_way(move))
        return 0;
    return move->phase == MOVE_RECORDED ? move->deadline + timeout : move->sent_at + timeout;
}

bool move_holds(const struct move *move) {
    return move->hold != HOLD_NONE && move->hold != HOLD_OVER;
}

bool move_is_spent(const struct move *move) {
    return move->phase >= MOVE_EVICTED && move->phase <= MOVE_OVERDUE;
}

bool move_is_awaited(const struct move *move) {
    return move->phase >= MOVE_EVICTED && move->phase <= MOVE_READY;
}

bool move_is_unsettled(const struct move *move) {
    return move_is_awaited(move) && (!move->left || move->phase == MOVE_EVICTED);
}
