#include "base/json.h"
#include "cli/session.h"
#include "report/reserves.h"

/* Who may only pause, or has a server in trouble, still gets the rest. */
static const struct value *read_reserves(struct session *session) {
    struct error error = {0};
    session->mirror = kube_mirror_new(session->client, session->snapshot);
    kube_mirror_set_needs(session->mirror, json_build(session->pool, "[{'kind':'v1/Node'}]"));
    bool read = kube_mirror_list(session->mirror, KUBE_CURRENT, &error);
    log_progress_end(session->log);
    if (!read)
        log_info(session->log, "cordoned nodes are not shown: %s", error.message);
    return report_reserves_value(session->snapshot);
}

static bool status(struct session *session, struct error *error) {
    const struct keeper *keeper = &session->keeper;
    if (!session_load_state(session, error) || !session_check_state(session, error))
        return false;
    struct report_site site = {keeper->namespace, keeper->marked};
    const struct value *reserves = read_reserves(session);
    bool all = arguments_have(session->arguments, FLAG_ALL);
    if (session_wants_json(session)) {
        const struct value *state = report_state_value(session->pool, &keeper->state, site, session->now);
        session_print_json(session, value_with(session->pool, state, "cordoned", reserves));
    } else {
        report_state(session->printer, &keeper->state, site, session->now, all);
        report_reserves(session->printer, reserves, all);
    }
    return true;
}

const struct command command_status = {
    .name = "status",
    .summary = "Show the pause, the breaker, the windows, moves, back-offs and cordoned nodes",
    .description =
        "It finds the installation by itself, and shows what that last wrote down. It changes nothing.",
    .examples = "ebbtide status\n"
                "ebbtide status --state-namespace ebbtide -o json",
    .flags = FLAGS_OF_SERVER | TAKES(STATE_NAMESPACE) | TAKES(OUTPUT) | TAKES(ALL),
    .run = status,
};
