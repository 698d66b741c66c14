#include "cli/session.h"
#include "inspect/comparison.h"
#include "observe/journal.h"
#include "policy/load.h"

static bool plan_both(struct session *session, struct report_side *sides, struct error *error) {
    for (struct report_side *side = sides; side < sides + SIDE_COUNT; side++)
        if (!(side->policy = session_read_policy(session, side->file, error)))
            return false;
    const struct value *needs = policy_join_needs(session->pool, value_get(sides[SIDE_OLD].policy, "needs"),
                                                  value_get(sides[SIDE_NEW].policy, "needs"), error);
    if (!needs || !session_load_cluster(session, needs, KUBE_CACHED, error))
        return false;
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
    /* The report has said it all, so there is no message. */
    return changes.count == 0 || !arguments_have(session->arguments, FLAG_EXIT_CODE) ||
           error_set(error, ERROR_FAILED, "%s", "");
}

static bool diff(struct session *session, struct error *error) {
    const char **files = session->arguments->operands.items;
    struct report_side sides[SIDE_COUNT] = {{.name = "old", .file = files[SIDE_OLD]},
                                            {.name = "new", .file = files[SIDE_NEW]}};
    bool done = plan_both(session, sides, error) && report(session, sides, error);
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
        "one of them evicts. It never writes to the cluster.",
    .examples = "ebbtide diff policy.yaml proposed.yaml\n"
                "ebbtide diff main/policy.yaml policy.yaml --snapshot cluster.json --exit-code",
    .flags = FLAGS_OF_SERVER | FLAGS_OF_READINGS | TAKES(SNAPSHOT) | TAKES(NOW) | TAKES(EXIT_CODE) |
             TAKES(OUTPUT) | TAKES(ALL),
    .run = diff,
};
