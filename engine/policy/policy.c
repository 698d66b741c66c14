#include "policy/policy.h"

#include <math.h>

enum {
    UNPACED_TIMEOUT_SECONDS = 300
};

const char *const policy_limit_keys[LIMIT_SCOPES + 1] = {
    [LIMIT_TOTAL] = "total", [LIMIT_PER_NODE] = "per_node", [LIMIT_PER_NAMESPACE] = "per_namespace"};

struct policy policy_read(const struct value *compiled) {
    const struct value *scheduler = value_get(compiled, "scheduler");
    return (struct policy){
        .entries = value_get(compiled, "entries"),
        .limits = value_get(compiled, "limits"),
        .pacing = value_get(compiled, "pacing"),
        .timeout = value_number(VALUE_PATH(compiled, "pacing", "timeout"), UNPACED_TIMEOUT_SECONDS),
        .grace_seconds = value_integer(value_get(compiled, "grace_period"), -1),
        .scheduler = {.packs = value_is_text(value_get(scheduler, "scoring"), "MostAllocated"),
                      .sample_percent =
                          (int)value_integer(value_get(scheduler, "percentage_of_nodes_to_score"), 0)},
        .max_waiting = (int)fmin(value_number(VALUE_PATH(compiled, "breaker", "max_waiting"), 0), INT32_MAX),
        .steers_exactly = value_is_text(value_get(compiled, "steer"), "exact"),
        .surges = value_is_true(value_get(compiled, "surges")),
        .on_demand = value_is_true(value_get(compiled, "on_demand")),
        .foreign = value_is_true(value_get(compiled, "foreign")),
        .steers = value_is_true(value_get(compiled, "steer")),
        .dry_run = value_is_true(value_get(compiled, "dry_run")),
        .failure_events = value_is_true(value_get(compiled, "failure_events")),
    };
}

static enum fit fit_of(const struct value *entry) {
    static const char *const names[] = {
        [FIT_ANY] = "any", [FIT_OTHER] = "other", [FIT_UNMATCHED] = "unmatched"};
    for (enum fit fit = FIT_ANY; fit < COUNT_OF(names); fit++)
        if (value_is_text(value_get(entry, "fit"), names[fit]))
            return fit;
    return FIT_NONE;
}

struct policy_entry policy_read_entry(const struct value *entry) {
    return (struct policy_entry){.value = entry,
                                 .match = value_get(entry, "match"),
                                 .when = value_get(entry, "when"),
                                 .limits = value_get(entry, "limits"),
                                 .destinations = value_get(entry, "destinations"),
                                 .name = VALUE_TEXT(entry, "name"),
                                 .fit = fit_of(entry),
                                 .guard = value_is_text(value_get(entry, "kind"), "protect"),
                                 .balances = value_is_text(value_get(entry, "kind"), "balance"),
                                 .observes = value_is_true(value_get(entry, "observe")),
                                 .predicts = value_is_true(value_get(entry, "predict")),
                                 .surges = value_is_text(value_get(entry, "method"), "surge"),
                                 .lifted_by_surge = value_is_true(value_get(entry, "lifted_by_surge")),
                                 .cordons = value_is_true(value_get(entry, "cordons")),
                                 .moves = value_is_true(value_get(entry, "moves"))};
}
