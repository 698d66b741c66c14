#include "cli/pod_path.h"
#include "cli/session.h"

static bool explain(struct session *session, struct error *error) {
    const char *path = session->arguments->operands.items[0];
    if (!session_load(session, KUBE_CACHED, error))
        return false;
    const struct value *pod = pod_path_find(session->snapshot, "explain", path, error);
    if (!pod || !session_plan(session, path, error))
        return false;
    plan_narrow(&session->plan, pod);
    if (session_wants_json(session))
        report_json_explanation(session->printer->out, &session->plan, session->now, pod);
    else
        report_explanation(session->printer, &session->plan, session->policy, pod,
                           arguments_have(session->arguments, FLAG_ALL));
    return report_check(&session->plan, error);
}

const struct command command_explain = {
    .name = "explain",
    .operands = "NAMESPACE/POD",
    .fewest_operands = 1,
    .most_operands = 1,
    .summary = "Show every rule's verdict on one pod, and where it could land",
    .description =
        "It plans the whole cluster, so the pod's fate takes limits and budgets into account. It also\n"
        "shows what rules printed while they judged the pod, and how the scheduler would judge each node.",
    .examples = "ebbtide explain shop/web-1 --policy policy.yaml",
    .flags = FLAGS_OF_POLICY | FLAGS_OF_SERVER | FLAGS_OF_READINGS | TAKES(SNAPSHOT) | TAKES(NOW) |
             TAKES(OUTPUT) | TAKES(ALL),
    .run = explain,
};
