#include "inspect/fixture.h"

#include "base/json.h"
#include "cluster/cut.h"
#include "cluster/samples.h"

static const struct widening {
    unsigned extent;
    const char *more;
} widenings[] = {
    {0, NULL},
    {CUT_KINDS, "every namespace and every object of the kinds that rules need"},
    {CUT_NODE, "the other pods of its node"},
    {CUT_NAMESPACE, "the rest of its namespace"},
    {CUT_KINDS | CUT_NODE | CUT_NAMESPACE, "its namespace, its node's pods and the kinds that rules need"},
    {CUT_EVERYTHING, "the rest of the cluster"},
};

static const struct value *without_limits(struct value_pool *pool, const struct value *policy) {
    struct value_list entries = {0};
    VALUE_EACH (entry, value_get(policy, "entries"))
        LIST_PUSH(&entries, value_with(pool, entry, "limits", NULL));
    const struct value *freed =
        value_with(pool, policy, "entries", value_new_array(pool, entries.items, entries.count));
    free(entries.items);
    return value_amend(pool, freed, "limits", json_build(pool, "{}"));
}

static void add_needs(struct value_list *needs, const struct value *use) {
    VALUE_EACH (need, value_get(use, "needs"))
        LIST_PUSH(needs, value_retain(need));
}

/* The policy's own `needs` has the planner's kinds too, of which only a few objects matter. */
static const struct value *needs_of_rules(struct value_pool *pool, const struct value *policy) {
    struct value_list needs = {0};
    if (value_count(value_get(policy, "queries")) > 0)
        LIST_PUSH(&needs, json_build(pool, "{'kind':%s}", SAMPLES_KIND));
    VALUE_EACH (entry, value_get(policy, "entries")) {
        add_needs(&needs, entry);
        VALUE_EACH (use, value_get(entry, "when"))
            add_needs(&needs, use);
    }
    const struct value *array = value_new_array(pool, needs.items, needs.count);
    free(needs.items);
    return array;
}

/* The pod's verdicts and rows as one value, so that two are the same if their addresses are. */
static const struct value *outcome_of(const struct plan_input *input, const struct pod *pod,
                                      struct error *error) {
    struct value_pool *pool = input->snapshot->pool;
    struct plan plan = {0};
    if (!plan_make(input, &plan, error))
        return NULL;
    plan_narrow(&plan, pod->object);
    plan.errors.count = plan.prints.count = 0;
    const struct value *outcome = plan_to_value(pool, &plan);
    plan_free(&plan);
    return outcome;
}

static bool warn_of_limits(const struct plan_input *whole, const struct pod *pod, struct log *log,
                           struct error *error) {
    const struct value *outcome = outcome_of(whole, pod, error);
    const struct value *hold = value_find(value_get(outcome, "held"), "by", "limits");
    if (hold)
        log_warning(log, "%s may be evicted in the cut, which lacks the evictions that hold it back: %s",
                    whole->explain, VALUE_TEXT(hold, "reason"));
    value_release(whole->snapshot->pool, outcome);
    return outcome != NULL;
}

static struct snapshot *widen(struct cluster *cluster, struct cut_request request, struct plan_input input,
                              struct log *log, struct error *error) {
    struct value_pool *pool = input.snapshot->pool;
    const struct value *expected = outcome_of(&input, request.pod, error), *found = expected;
    struct snapshot *part = NULL;
    unsigned least = request.extent;
    for (size_t i = 0; found && !part; i++) {
        request.extent = least | widenings[i].extent;
        input.snapshot = part = cut_out(cluster, &request);
        found =
            request.extent & CUT_EVERYTHING ? value_retain(expected) : outcome_of(&input, request.pod, error);
        if (found != expected) {
            snapshot_free(part);
            part = NULL;
        } else if (widenings[i].more) {
            log_warning(log, "the fate of %s depends on more than usual, so the cut also keeps %s",
                        input.explain, widenings[i].more);
        }
        value_release(pool, found);
    }
    value_release(pool, expected);
    return part;
}

struct snapshot *fixture_cut(const struct plan_input *whole, bool any_policy, struct log *log,
                             struct error *error) {
    struct value_pool *pool = whole->snapshot->pool;
    struct cluster *cluster = cluster_new(whole->snapshot, whole->now);
    struct cut_request request = {.pod = cluster_pod_at(cluster, whole->explain),
                                  .group_by = VALUE_TEXT(whole->policy, "pacing", "group_by"),
                                  .kinds = needs_of_rules(pool, whole->policy),
                                  .extent = any_policy ? CUT_NAMESPACE : 0};
    struct plan_input unlimited = *whole;
    unlimited.policy = without_limits(pool, whole->policy);
    bool sound =
        any_policy || unlimited.policy == whole->policy || warn_of_limits(whole, request.pod, log, error);
    struct snapshot *part = sound ? widen(cluster, request, unlimited, log, error) : NULL;
    value_release(pool, unlimited.policy);
    value_release(pool, request.kinds);
    cluster_free(cluster);
    return part;
}
