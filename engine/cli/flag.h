/* The table of flags. Parsing and help both read it, so a new flag is an identifier here, a row in
 * flag.c, and a TAKES() in each command that takes it. */
#ifndef EBBTIDE_CLI_FLAG_H
#define EBBTIDE_CLI_FLAG_H

#include <stdbool.h>

/* In the order that help lists them. */
enum flag_id {
    FLAG_POLICY,
    FLAG_PROFILE,
    FLAG_DISABLE,
    FLAG_SNAPSHOT,
    FLAG_KUBECONFIG,
    FLAG_CONTEXT,
    FLAG_STATE_NAMESPACE,
    FLAG_PROMETHEUS_URL,
    FLAG_NOW,
    FLAG_NEEDS,
    FLAG_EXIT_CODE,
    FLAG_SELECTOR,
    FLAG_TIMEOUT,
    FLAG_DRY_RUN,
    FLAG_RATE,
    FLAG_INTERVAL,
    FLAG_LISTEN,
    FLAG_TLS_CERT_FILE,
    FLAG_TLS_PRIVATE_KEY_FILE,
    FLAG_TLS_MIN_VERSION,
    FLAG_DISABLE_METRICS,
    FLAG_STUCK_AFTER,
    FLAG_LEADER_ELECT,
    FLAG_LEASE_NAMESPACE,
    FLAG_LEASE_NAME,
    FLAG_LEASE_DURATION,
    FLAG_RENEW_DEADLINE,
    FLAG_RETRY_PERIOD,
    FLAG_LOG_FORMAT,
    FLAG_VERBOSITY,
    FLAG_FOR,
    FLAG_WHAT_IF,
    FLAG_SEED,
    FLAG_FAIL_ON_LOOP,
    FLAG_MAX_EVICTIONS,
    FLAG_SINCE,
    FLAG_REASON,
    FLAG_BACK_OFFS,
    FLAG_SERVICE_ACCOUNT,
    FLAG_POD,
    FLAG_KEEP,
    FLAG_WITH_SECRETS,
    FLAG_SOURCE,
    FLAG_GUARD,
    FLAG_BALANCE,
    FLAG_SPEC,
    FLAG_FILTER,
    FLAG_COVERAGE,
    FLAG_COVERAGE_FILE,
    FLAG_MIN_COVERAGE,
    FLAG_NAMESPACE,
    FLAG_OUTPUT,
    FLAG_ALL,
    FLAG_HELP,
    FLAG_VERSION,
    FLAG_COUNT,
};

struct flag {
    const char *name;     /* without dashes */
    const char *argument; /* such as "FILE", or the choices as "table|json"; NULL for a switch */
    const char *help;
    const char *otherwise;    /* the value when it is not given, or NULL */
    const struct flag *needs; /* the switch without which it does nothing, or NULL */
    char letter;
    bool repeatable;
};

extern const struct flag flags[FLAG_COUNT];

#endif
