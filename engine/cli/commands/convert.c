#include "cli/session.h"
#include "policy/load.h"

static bool convert(struct session *session, struct error *error) {
    const struct argument_list *operands = &session->arguments->operands;
    const char *flagged = arguments_text(session->arguments, FLAG_POLICY);
    if (operands->count + (flagged != NULL) != 1)
        return error_set(error, ERROR_INPUT, "convert needs one policy, as FILE or as --policy FILE");
    const struct value *file = value_new_string(session->pool, flagged ? flagged : operands->items[0]);
    const struct value *converted = policy_call_library(session->pool, "convert", "file", file, error);
    if (!converted)
        return false;
    policy_log_warnings(converted, session->log);
    fputs(VALUE_TEXT(converted, "text"), session->printer->out);
    return true;
}

const struct command command_convert = {
    .name = "convert",
    .operands = "[FILE]",
    .most_operands = 1,
    .summary = "Print a descheduler's or OpenShift's policy as one of ebbtide's own",
    .description =
        "The result plans the same as its source. Every command reads the source as it is, so convert\n"
        "only to add rules of your own, or to gain pacing and predicted landings.",
    .examples = "ebbtide convert descheduler.yaml > policy.yaml\n"
                "kubectl get configmap descheduler -n kube-system -o yaml | ebbtide convert /dev/stdin",
    .flags = TAKES(POLICY),
    .run = convert,
};
