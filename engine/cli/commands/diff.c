#include "cli/simulating.h"
#include "inspect/comparison.h"
#include "observe/journal.h"
#include "policy/load.h"
#include "report/simulation.h"
#include "simulation/contrast.h"

static bool load_both(struct session *session, struct report_side *sides, struct error *error) {
    for (struct report_side *side = sides; side < sides + SIDE_COUNT; side++)
        if (!(side->policy = session_read_policy(session, side->file, error)))
            return false;
    const struct value *needs = policy_join_needs(session->pool, value_get(sides[SIDE_OLD].policy, "needs"),
                                                  value_get(sides[SIDE_NEW].policy, "needs"), error);
    return needs && session_load_cluster(session, needs, KUBE_CACHED, error);
}

static bool plan_both(struct session *session, struct report_side *sides, struct error *error) {
    for (struct report_side *side = sides; side < sides + SIDE_COUNT; side++) {
        struct plan_input input = {.snapshot = session->snapshot,
                                   .policy = side->policy,
                                   .now = session->now,
                                   .state = &session->keeper.state};
        if (!plan_make(&input, &side->plan, error))
            return false;
        journal_prints(session->log, &side->plan.prints);
    }
    return true;
}

/* The report has said it all, so there is no message. */
static bool check_sameness(const struct session *session, bool differ, struct error *error) {
    return !differ || !arguments_have(session->arguments, FLAG_EXIT_CODE) ||
           error_set(error, ERROR_FAILED, "%s", "");
}

static bool report(struct session *session, const struct report_side *sides, struct error *error) {
    struct change_list changes = comparison_changes(&sides[SIDE_OLD].plan, &sides[SIDE_NEW].plan);
    if (session_wants_json(session))
        report_json_changes(session->printer->out, &changes, sides, session->now);
    else
        report_changes(session->printer, &changes, sides, arguments_have(session->arguments, FLAG_ALL));
    free(changes.items);
    for (const struct report_side *side = sides; side < sides + SIDE_COUNT; side++)
        if (!report_check(&side->plan, error))
            return error_prefix(error, "%s: ", side->file);
    return check_sameness(session, changes.count > 0, error);
}

static bool simulate_both(struct session *session, struct report_side *sides, struct error *error) {
    struct simulation_input input;
    const struct value *results[SIDE_COUNT];
    if (!simulating_read_flags(session, &input, error) || !load_both(session, sides, error))
        return false;
    input.every_workload = true;
    for (size_t i = 0; i < SIDE_COUNT; i++)
        if (!(results[i] = simulating_run(session, input, sides[i].policy, error)))
            return false;
    const struct value *contrast = contrast_make(session->pool, results[SIDE_OLD], results[SIDE_NEW]);
    if (session_wants_json(session))
        session_print_json(session, contrast);
    else
        report_contrast(session->printer, contrast, session->arguments->operands.items,
                        arguments_have(session->arguments, FLAG_ALL));
    for (size_t i = 0; i < SIDE_COUNT; i++)
        if (!simulating_check(results[i], error))
            return error_prefix(error, "%s: ", sides[i].file);
    return check_sameness(session, contrast_has_changes(contrast), error);
}

static bool check_single_moment(const struct arguments *arguments, struct error *error) {
    for (enum flag_id id = 0; id < FLAG_COUNT; id++)
        if ((FLAGS_OF_SIMULATION >> id & 1) && arguments_have(arguments, id))
            return error_set(error, ERROR_INPUT, "--%s is for a period; add --for, such as --for 7d",
                             flags[id].name);
    return true;
}

static bool diff(struct session *session, struct error *error) {
    const char **files = session->arguments->operands.items;
    struct report_side sides[SIDE_COUNT] = {{.name = "old", .file = files[SIDE_OLD]},
                                            {.name = "new", .file = files[SIDE_NEW]}};
    if (arguments_have(session->arguments, FLAG_FOR))
        return simulate_both(session, sides, error);
    bool done = check_single_moment(session->arguments, error) && load_both(session, sides, error) &&
                plan_both(session, sides, error) && report(session, sides, error);
    plan_free(&sides[SIDE_OLD].plan);
    plan_free(&sides[SIDE_NEW].plan);
    return done;
}

const struct command command_diff = {
    .name = "diff",
    .operands = "OLD NEW",
    .fewest_operands = 2,
    .most_operands = 2,
    .summary = "Show which pods change their fate between two policy files",
    .description =
        "It plans both on one reading of the cluster, for one moment, and lists the pods that only\n"
        "one of them evicts. With --for it simulates both over that period, and lists the workloads\n"
        "that fare otherwise. It never writes to the cluster.",
    .examples = "ebbtide diff policy.yaml proposed.yaml\n"
                "ebbtide diff main/policy.yaml policy.yaml --snapshot cluster.json --exit-code\n"
                "ebbtide diff policy.yaml proposed.yaml --for 7d --interval 1h",
    .flags = FLAGS_OF_SERVER | FLAGS_OF_READINGS | FLAGS_OF_SIMULATION | TAKES(SNAPSHOT) | TAKES(NOW) |
             TAKES(EXIT_CODE) | TAKES(OUTPUT) | TAKES(ALL),
    .run = diff,
};
