#include "state/move.h"

const char *const move_outcome_names[OUTCOME_COUNT + 1] = {
    [OUTCOME_EVICTED] = "evicted", [OUTCOME_DRY_RUN] = "dry-run",     [OUTCOME_MIGRATING] = "migrating",
    [OUTCOME_REFUSED] = "refused", [OUTCOME_GONE] = "gone",           [OUTCOME_REPLACED] = "replaced",
    [OUTCOME_FAILED] = "failed",   [OUTCOME_NOT_TRIED] = "not-tried",
};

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

#define FIELD(member, type) RECORD_FIELD(struct move, member, type)

const struct record_field move_fields[] = {
    {FIELD(namespace, RECORD_TEXT), SHOWN_TO_USERS, .always = true},
    {FIELD(name, RECORD_TEXT), SHOWN_TO_USERS, .always = true},
    {FIELD(uid, RECORD_TEXT), SHOWN_TO_USERS, .always = true},
    {FIELD(node, RECORD_TEXT), SHOWN_TO_USERS, .always = true},
    {FIELD(wave, RECORD_INTEGER), SHOWN_TO_USERS},
    {FIELD(rule, RECORD_TEXT), SHOWN_TO_USERS, .always = true},
    {FIELD(reason, RECORD_TEXT), SHOWN_TO_USERS},
    {FIELD(destination, RECORD_TEXT), SHOWN_TO_USERS},
    {FIELD(steered, RECORD_FLAG), SHOWN_TO_USERS},
    {FIELD(outcome, RECORD_CHOICE), SHOWN_TO_USERS, .names = move_outcome_names},
    {FIELD(landed, RECORD_TEXT), SHOWN_TO_USERS},
    {FIELD(helped, RECORD_ANSWER), SHOWN_TO_USERS},
    {FIELD(detail, RECORD_TEXT), SHOWN_TO_USERS},
    {FIELD(workload, RECORD_INNER), .fields = move_workload_fields},
    {FIELD(batch, RECORD_INTEGER)},
    {FIELD(helpful, RECORD_VALUE)},
    {FIELD(within, RECORD_VALUE)},
    {FIELD(avoid, RECORD_VALUE)},
    {FIELD(taints, RECORD_VALUE)},
    {FIELD(owners, RECORD_VALUE)},
    {FIELD(version, RECORD_TEXT)},
    {FIELD(digest, RECORD_TEXT)},
    {FIELD(replicas, RECORD_INTEGER)},
    {FIELD(group, RECORD_INNER), .fields = lane_fields},
    {FIELD(budget, RECORD_INNER), .fields = lane_fields},
    {FIELD(patience, RECORD_NUMBER)},
    {FIELD(finished, RECORD_FLAG)},
    {FIELD(replaced, RECORD_FLAG)},
    {FIELD(promised, RECORD_FLAG)},
    {0},
};

bool move_is_spent(const struct move *move) {
    return move->phase >= MOVE_EVICTED && move->phase <= MOVE_OVERDUE;
}

bool move_is_awaited(const struct move *move) {
    return move->phase >= MOVE_EVICTED && move->phase <= MOVE_READY;
}

bool move_is_unsettled(const struct move *move) {
    return move_is_awaited(move) && (!move->left || move->phase == MOVE_EVICTED);
}
