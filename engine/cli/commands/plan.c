#include "cli/session.h"
#include "observe/journal.h"

static bool plan(struct session *session, struct error *error) {
    if (!session_load(session, KUBE_CACHED, error) || !session_plan(session, NULL, error))
        return false;
    journal_prints(session->log, &session->plan.prints);
    session_report(session, &session->plan, REPORT_PLAN);
    return report_check(&session->plan, error);
}

const struct command command_plan = {
    .name = "plan",
    .summary = "Show what would be evicted and what is held back, and why",
    .description =
        "It never writes to the cluster. Without a policy or a profile it uses the default profile.",
    .examples = "ebbtide plan\n"
                "ebbtide plan --policy policy.yaml -o json\n"
                "kinds=pods,nodes,namespaces,poddisruptionbudgets,priorityclasses\n"
                "owners=deployments,replicasets,statefulsets,jobs,replicationcontrollers\n"
                "kubectl get $kinds,$owners -A -o json | ebbtide plan --snapshot -",
    .flags = FLAGS_OF_POLICY | FLAGS_OF_SERVER | FLAGS_OF_READINGS | TAKES(SNAPSHOT) | TAKES(NOW) |
             TAKES(OUTPUT) | TAKES(ALL),
    .refusals = {{FLAG_DRY_RUN, "it never changes anything"}},
    .run = plan,
};
