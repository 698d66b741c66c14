#include "simulation/assumptions.h"

#include "base/text.h"
#include "base/units.h"
#include "state/state.h"

static void add(struct value_pool *pool, struct value_list *list, char *text) {
    LIST_PUSH(list, value_new_string(pool, text));
    free(text);
}

static bool reads_usage(const struct value *policy) {
    VALUE_EACH (entry, policy_read(policy).entries) {
        if (value_count(value_get(entry, "queries")) > 0)
            return true;
        VALUE_EACH (need, value_get(entry, "needs"))
            if (text_starts_with(VALUE_TEXT(need, "kind"), "metrics.k8s.io/"))
                return true;
    }
    return false;
}

static bool stops_starts(const struct value *what_ifs) {
    VALUE_EACH (given, what_ifs)
        if (text_starts_with(value_text_or(given, ""), "stop-starts"))
            return true;
    return false;
}

static bool tells_of_outage(const struct value *data) {
    struct state state;
    state_read(&state, data, "", &(struct error){0});
    bool found = state.breaker.opened_at > 0;
    LIST_EACH (move, &state.moves)
        found = found || move->phase == MOVE_OVERDUE;
    state_clear(&state);
    return found;
}

const struct value *assumptions_list(struct value_pool *pool, const struct simulation_input *input,
                                     const struct model *model) {
    const struct policy policy = policy_read(input->question.policy);
    const struct {
        bool holds;
        const char *text;
    } facts[] = {
        {true,
         "The load is steady: nothing is deployed, scaled or deleted, no Job ends, and no autoscaler acts."},
        {true, "ebbtide acts only during its runs, as under a CronJob, and nothing else evicts."},
        {!stops_starts(input->what_ifs),
         "Every replacement starts, unless all pods of its workload are failing already."},
        {true, "No admission webhook refuses anything, and the API server always answers."},
        {reads_usage(input->question.policy),
         "Measured usage stays as it was read, wherever pods move, and new pods have none."},
        {input->state != NULL,
         "The pause, breaker, windows and back-offs start as the installation has them."},
        {tells_of_outage(input->state) && !stops_starts(input->what_ifs),
         "Replacements are failing now, and that outage ends at once; --what-if stop-starts has it go on."},
        {input->state == NULL, "There is no pause, the breaker is closed, and no window has been used."},
        {policy.dry_run, "The policy's dry_run is off."},
        {policy.steers_exactly, "The webhook of steer: exact is installed."},
    };
    struct value_list list = {0};
    for (size_t i = 0; i < COUNT_OF(facts); i++)
        if (facts[i].holds)
            add(pool, &list, text_copy(facts[i].text));
    add(pool, &list,
        text_format("A new pod takes as long to be Ready as its workload's youngest did, or else %s. An old "
                    "one takes its whole grace period.",
                    duration_format(model_usual_start(model)).text));
    return value_list_finish(pool, &list);
}
