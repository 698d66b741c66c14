#include "plan/plan.h"

#define FIELD(member, type) RECORD_FIELD(struct hold, member, type)

const struct record_field hold_fields[] = {
    {FIELD(namespace, RECORD_TEXT), SHOWN_TO_USERS},
    {FIELD(name, RECORD_TEXT), SHOWN_TO_USERS},
    {FIELD(uid, RECORD_TEXT), SHOWN_IN_LOGS},
    {FIELD(node, RECORD_TEXT), SHOWN_IN_LOGS},
    {FIELD(workload, RECORD_INNER), SHOWN_TO_USERS, .always = true, .fields = move_workload_fields},
    {FIELD(rule, RECORD_TEXT), SHOWN_TO_USERS},
    {FIELD(by, RECORD_TEXT), SHOWN_TO_USERS},
    {FIELD(reason, RECORD_TEXT), SHOWN_TO_USERS},
    {FIELD(until, RECORD_TIME), SHOWN_TO_USERS},
    {FIELD(loop, RECORD_VALUE)},
    {FIELD(obstacle, RECORD_TEXT)},
    {FIELD(limit, RECORD_CHOICE), .names = policy_limit_keys},
    {FIELD(lasts, RECORD_FLAG)},
    {FIELD(waits, RECORD_FLAG)},
    {0},
};
