#include "cli/simulating.h"
#include "report/simulation.h"

static bool check_bounds(const struct session *session, const struct value *result, uint64_t most,
                         struct error *error) {
    const struct value *loops = value_get(result, "loops"), *first = value_at(loops, 0);
    size_t evictions = value_count(value_get(result, "evictions"));
    if (first && arguments_have(session->arguments, FLAG_FAIL_ON_LOOP))
        return error_set(error, ERROR_FAILED, "rules move %s again and again, such as %s %s/%s",
                         printer_count(value_count(loops), "workload").text,
                         VALUE_TEXT(first, "workload", "kind"), value_get_text(first, "namespace"),
                         VALUE_TEXT(first, "workload", "name"));
    return evictions <= most ||
           error_set(error, ERROR_FAILED, "%s, and --max-evictions is %llu",
                     printer_count(evictions, "eviction").text, (unsigned long long)most);
}

static bool simulate(struct session *session, struct error *error) {
    struct simulation_input input;
    uint64_t most = UINT64_MAX;
    bool checks = arguments_have(session->arguments, FLAG_MAX_EVICTIONS) ||
                  arguments_have(session->arguments, FLAG_FAIL_ON_LOOP);
    if (!simulating_read_flags(session, &input, error) ||
        (arguments_have(session->arguments, FLAG_MAX_EVICTIONS) &&
         !simulating_read_count(session->arguments, FLAG_MAX_EVICTIONS, &most, error)) ||
        !session_load(session, KUBE_CACHED, error) || !session_check_namespace(session, checks, error))
        return false;
    const struct value *result = simulating_run(session, input, session->policy, error);
    if (!result)
        return false;
    if (session_wants_html(session))
        session_print_page(session, "simulate", result);
    else if (session_wants_json(session))
        session_print_json(session, result);
    else
        report_simulation(session->printer, result, arguments_have(session->arguments, FLAG_ALL));
    return simulating_check(result, error) && check_bounds(session, result, most, error);
}

const struct command command_simulate = {
    .name = "simulate",
    .summary = "Show what a policy would do over days, run after run",
    .description =
        "It plays the runs on a model of the cluster, by default a week of hourly ones, and never\n"
        "writes to the cluster. --what-if takes lose-node=NAME, add-node=NAME, lose-zone=ZONE,\n"
        "add-zone=ZONE, stop-starts and resume-starts, each with @DURATION to say when.",
    .examples = "ebbtide simulate --policy policy.yaml --for 7d --interval 1h\n"
                "ebbtide simulate --profile rebalance --what-if lose-zone=a@1d --what-if add-zone=a@2d\n"
                "ebbtide simulate --policy policy.yaml --snapshot cluster.json -o html > week.html\n"
                "ebbtide simulate --policy policy.yaml --fail-on-loop --max-evictions 500",
    .flags = FLAGS_OF_POLICY | FLAGS_OF_SERVER | FLAGS_OF_READINGS | FLAGS_OF_SIMULATION | TAKES(SNAPSHOT) |
             TAKES(NOW) | TAKES(FAIL_ON_LOOP) | TAKES(MAX_EVICTIONS) | TAKES(NAMESPACE) | TAKES(OUTPUT) |
             TAKES(ALL),
    .output = {"table|json|html", "table"},
    .refusals = {{FLAG_DRY_RUN, "it never changes anything"}},
    .run = simulate,
};
