#include "cli/session.h"

static bool check(struct session *session, struct error *error) {
    if (!session_load_policy(session, error))
        return false;
    const char *subject = arguments_text(session->arguments, FLAG_POLICY);
    if (!subject)
        subject = session_names_policy(session) ? "The policy" : "The default profile";
    if (session_wants_json(session))
        report_json_entries(session->printer->out, session->policy);
    else
        report_entries(session->printer, session->policy, subject);
    return true;
}

const struct command command_check = {
    .name = "check",
    .summary = "Validate a policy and its rules, without a cluster",
    .description = "It lists the entries that the policy comes to, with the default guards and the profiles.",
    .examples = "ebbtide check --policy policy.yaml",
    .flags = FLAGS_OF_POLICY | TAKES(OUTPUT),
    .run = check,
};
