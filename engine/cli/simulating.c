#include "cli/simulating.h"

#include "base/units.h"
#include "cli/run_options.h"

#include <string.h>

enum {
    MOST_DIGITS = 15
};

static bool read_duration(const struct arguments *arguments, enum flag_id id, const char *otherwise,
                          double *seconds, struct error *error) {
    const char *text = arguments_text(arguments, id);
    return duration_parse(text ? text : otherwise, seconds, error) ||
           error_prefix(error, "--%s: ", flags[id].name);
}

bool simulating_read_count(const struct arguments *arguments, enum flag_id id, uint64_t *count,
                           struct error *error) {
    const char *text = arguments_text(arguments, id);
    size_t digits = strspn(text, "0123456789");
    *count = strtoull(text, NULL, 10);
    return (digits > 0 && digits <= MOST_DIGITS && !text[digits]) ||
           error_set(error, ERROR_INPUT, "--%s takes a whole number from 0, of up to %d digits, not \"%s\"",
                     flags[id].name, MOST_DIGITS, text);
}

bool simulating_read_flags(struct session *session, struct simulation_input *input, struct error *error) {
    const struct arguments *arguments = session->arguments;
    *input = (struct simulation_input){.what_ifs = session_values(session, FLAG_WHAT_IF),
                                       .namespace = arguments_text(arguments, FLAG_NAMESPACE),
                                       .log = session->log};
    return read_duration(arguments, FLAG_FOR, "7d", &input->period, error) &&
           read_duration(arguments, FLAG_INTERVAL, "1h", &input->interval, error) &&
           simulating_read_count(arguments, FLAG_SEED, &input->seed, error) &&
           run_options_read_rate(arguments_text(arguments, FLAG_RATE), &input->evictions_per_second, error) &&
           arguments_check_name(arguments, FLAG_NAMESPACE, false, error) && simulation_check(input, error);
}

const struct value *simulating_run(struct session *session, struct simulation_input input,
                                   const struct value *policy, struct error *error) {
    input.question =
        (struct plan_input){.snapshot = session->snapshot, .policy = policy, .now = session->now};
    input.state = session->keeper.data;
    return simulation_run(session->pool, &input, error);
}

bool simulating_check(const struct value *result, struct error *error) {
    struct plan plan = {0};
    VALUE_EACH (row, value_get(result, "errors"))
        LIST_PUSH(&plan.errors, row);
    bool sound = report_check(&plan, error);
    free((void *)plan.errors.items);
    const struct value *failure = value_find(value_get(result, "happenings"), "what", "run-failed");
    return sound &&
           (!failure || error_set(error, ERROR_FAILED, "the run at %s failed: %s",
                                  value_get_text(failure, "time"), value_get_text(failure, "detail")));
}
