#include "base/json.h"
#include "cli/session.h"
#include "policy/load.h"
#include "state/history.h"

static const struct value *request_of(struct session *session) {
    const struct arguments *arguments = session->arguments;
    const struct value *lease = json_build(session->pool, "{'namespace':%s,'name':%s}",
                                           arguments_text(arguments, FLAG_LEASE_NAMESPACE),
                                           arguments_text(arguments, FLAG_LEASE_NAME));
    return json_build(
        session->pool,
        "{'policy':%v,'dry_run':%b,'account':%s,'state_namespace':%s,'state_name':%s,'lease':%v,"
        "'prometheus_url':%s,'history_name':'" HISTORY_CONFIG_MAP "'}",
        session->policy, arguments_have(arguments, FLAG_DRY_RUN),
        arguments_text(arguments, FLAG_SERVICE_ACCOUNT), arguments_text(arguments, FLAG_STATE_NAMESPACE),
        STATE_CONFIG_MAP, arguments_have(arguments, FLAG_LEADER_ELECT) ? lease : NULL,
        arguments_text(arguments, FLAG_PROMETHEUS_URL));
}

static bool rbac(struct session *session, struct error *error) {
    if (!arguments_check_name(session->arguments, FLAG_STATE_NAMESPACE, false, error) ||
        !arguments_check_name(session->arguments, FLAG_LEASE_NAMESPACE, false, error) ||
        !arguments_check_name(session->arguments, FLAG_LEASE_NAME, true, error) ||
        !session_load_policy(session, error))
        return false;
    const struct value *roles =
        policy_call_library(session->pool, "rbac", "roles", request_of(session), error);
    if (!roles)
        return false;
    policy_log_warnings(roles, session->log);
    if (session_wants_json(session))
        session_print_json(session, value_get(roles, "list"));
    else
        fputs(VALUE_TEXT(roles, "text"), session->printer->out);
    return true;
}

const struct command command_rbac = {
    .name = "rbac",
    .summary = "Print the least roles that a policy needs, without a cluster",
    .description =
        "Give it the policy and the flags that run will have. A custom kind's resource is taken to be\n"
        "the regular plural of its name, with a warning.",
    .examples = "ebbtide rbac --policy policy.yaml --dry-run\n"
                "ebbtide rbac --policy policy.yaml --service-account ebbtide/ebbtide | kubectl apply -f -",
    .flags = FLAGS_OF_POLICY | FLAGS_OF_READINGS | TAKES(DRY_RUN) | TAKES(LEADER_ELECT) |
             TAKES(LEASE_NAMESPACE) | TAKES(LEASE_NAME) | TAKES(SERVICE_ACCOUNT) | TAKES(OUTPUT),
    .output = {"yaml|json", "yaml"},
    .run = rbac,
};
