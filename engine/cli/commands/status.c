#include "cli/session.h"

static bool status(struct session *session, struct error *error) {
    const struct keeper *keeper = &session->keeper;
    if (!session_load_state(session, error) || !session_check_state(session, error))
        return false;
    struct report_site site = {keeper->namespace, keeper->marked};
    if (session_wants_json(session))
        session_print_json(session, report_state_value(session->pool, &keeper->state, site, session->now));
    else
        report_state(session->printer, &keeper->state, site, session->now,
                     arguments_have(session->arguments, FLAG_ALL));
    return true;
}

const struct command command_status = {
    .name = "status",
    .summary = "Show the pause, the breaker, the windows, the moves under way and the back-offs",
    .description =
        "It finds the installation by itself, and shows what that last wrote down. It changes nothing.",
    .examples = "ebbtide status\n"
                "ebbtide status --state-namespace ebbtide -o json",
    .flags = FLAGS_OF_SERVER | TAKES(STATE_NAMESPACE) | TAKES(OUTPUT) | TAKES(ALL),
    .run = status,
};
