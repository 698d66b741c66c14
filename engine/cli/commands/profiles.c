#include "cli/session.h"
#include "policy/load.h"

static bool profiles(struct session *session, struct error *error) {
    const struct argument_list *names = &session->arguments->operands;
    const struct value *name = names->count > 0 ? value_new_string(session->pool, names->items[0]) : NULL;
    const struct value *described =
        policy_call_library(session->pool, "profiles", name ? "describe" : "list", name, error);
    if (!described)
        return false;
    if (session_wants_json(session))
        session_print_json(session, described);
    else if (name)
        fputs(value_get_text(described, "text"), session->printer->out);
    else
        report_profiles(session->printer, described);
    return true;
}

const struct command command_profiles = {
    .name = "profiles",
    .operands = "[NAME]",
    .most_operands = 1,
    .summary = "List the shipped profiles, or print one",
    .description = "A profile is an ordinary policy, so what is printed can be saved and edited.",
    .examples = "ebbtide profiles\n"
                "ebbtide profiles long-lifecycle > policy.yaml",
    .flags = TAKES(OUTPUT),
    .run = profiles,
};
