#include "cli/run_options.h"

struct outcome {
    struct session *session;
    bool single;
    struct error error; /* of a single run's rules */
};

/* A daemon's table would only repeat its log. */
static void print_report(void *context, const struct plan *report, int64_t began, bool dry_run) {
    struct outcome *outcome = context;
    outcome->session->now = began;
    if (outcome->single || session_wants_json(outcome->session))
        session_report(outcome->session, report, dry_run ? REPORT_DRY_RUN : REPORT_RUN);
    if (outcome->single)
        report_check(report, &outcome->error);
    else
        fflush(outcome->session->printer->out);
}

static bool run(struct session *session, struct error *error) {
    if (!session_names_policy(session))
        return error_set(error, ERROR_INPUT,
                         "run needs --policy FILE or --profile NAME; \"ebbtide plan\" shows what "
                         "--profile default would evict");
    struct outcome outcome = {.session = session};
    struct daemon_options options = {.report = print_report, .context = &outcome};
    if (!run_options_read(session, &options, error))
        return false;
    outcome.single = options.interval == 0;
    session->log->dated = !outcome.single;
    if (!daemon_run(&options, error))
        return false;
    *error = outcome.error;
    return error->kind == ERROR_NONE;
}

const struct command command_run = {
    .name = "run",
    .summary = "Plan and evict, once or as a daemon",
    .description =
        "It needs --policy or --profile. It plans again before each wave, and reports what became\n"
        "of every eviction, also when it fails midway. With --interval it keeps running, and reloads\n"
        "the policy when that changes. The descheduler's flags, such as --policy-config-file, work too.",
    .examples = "ebbtide run --policy policy.yaml --dry-run\n"
                "ebbtide run --policy policy.yaml --rate 0.5\n"
                "ebbtide run --policy policy.yaml --interval 5m --listen 127.0.0.1:8080",
    .flags = FLAGS_OF_POLICY | FLAGS_OF_SERVER | FLAGS_OF_READINGS | TAKES(DRY_RUN) | TAKES(RATE) |
             TAKES(INTERVAL) | TAKES(LISTEN) | TAKES(TLS_CERT_FILE) | TAKES(TLS_PRIVATE_KEY_FILE) |
             TAKES(TLS_MIN_VERSION) | TAKES(DISABLE_METRICS) | TAKES(STUCK_AFTER) | TAKES(LEADER_ELECT) |
             TAKES(LEASE_NAMESPACE) | TAKES(LEASE_NAME) | TAKES(LEASE_DURATION) | TAKES(RENEW_DEADLINE) |
             TAKES(RETRY_PERIOD) | TAKES(LOG_FORMAT) | TAKES(VERBOSITY) | TAKES(OUTPUT) | TAKES(ALL),
    .refusals = {{FLAG_SNAPSHOT, "it acts only on what the cluster holds now"},
                 {FLAG_NOW, "it acts only at the present time"}},
    .run = run,
};
