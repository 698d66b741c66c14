#include "cli/run_options.h"

#include "base/text.h"
#include "base/units.h"

#include <math.h>
#include <string.h>

enum {
    HOLDS_VERBOSITY = 4, /* as in the descheduler */
    LEAST_STUCK_SECONDS = 4,
};

static const double retry_margin = 1.2; /* as in client-go */

bool run_options_read_rate(const char *text, double *rate, struct error *error) {
    char *end = NULL;
    *rate = strtod(text, &end);
    return (!*end && isnormal(*rate) && *rate > 0) ||
           error_set(error, ERROR_INPUT,
                     "--rate takes evictions a second, above 0, such as 10 or 0.5, not \"%s\"", text);
}

static bool read_verbosity(const char *text, bool *logs_holds, struct error *error) {
    char *end = NULL;
    long level = strtol(text, &end, 10);
    *logs_holds = level >= HOLDS_VERBOSITY;
    return (!*end && level >= 0) ||
           error_set(error, ERROR_INPUT, "--verbosity takes a level from 0 up, not \"%s\"", text);
}

static bool read_duration(const struct arguments *arguments, enum flag_id id, double *seconds,
                          struct error *error) {
    const char *text = arguments_text(arguments, id);
    return !text || duration_parse(text, seconds, error) || error_prefix(error, "--%s: ", flags[id].name);
}

static bool read_times(const struct arguments *arguments, struct daemon_options *options,
                       struct error *error) {
    return read_duration(arguments, FLAG_INTERVAL, &options->interval, error) &&
           read_duration(arguments, FLAG_STUCK_AFTER, &options->stuck_after, error) &&
           (options->stuck_after >= LEAST_STUCK_SECONDS ||
            error_set(error, ERROR_INPUT, "--stuck-after must be at least %ds", LEAST_STUCK_SECONDS));
}

static bool read_lease(const struct arguments *arguments, struct daemon_options *options,
                       struct error *error) {
    struct kube_lease_options *lease = &options->lease;
    options->elects = arguments_have(arguments, FLAG_LEADER_ELECT);
    lease->namespace = arguments_text(arguments, FLAG_LEASE_NAMESPACE);
    lease->name = arguments_text(arguments, FLAG_LEASE_NAME);
    if (!read_duration(arguments, FLAG_LEASE_DURATION, &lease->duration, error) ||
        !read_duration(arguments, FLAG_RENEW_DEADLINE, &lease->renew_deadline, error) ||
        !read_duration(arguments, FLAG_RETRY_PERIOD, &lease->retry_period, error))
        return false;
    if (!options->elects)
        return true;
    if (options->interval == 0)
        return error_set(error, ERROR_INPUT,
                         "--leader-elect needs --interval, since a replica waits for its turn");
    if (lease->duration <= lease->renew_deadline)
        return error_set(error, ERROR_INPUT,
                         "--%s must be longer than --%s, so that a leader stops in time; they are %s and %s",
                         flags[FLAG_LEASE_DURATION].name, flags[FLAG_RENEW_DEADLINE].name,
                         arguments_text(arguments, FLAG_LEASE_DURATION),
                         arguments_text(arguments, FLAG_RENEW_DEADLINE));
    if (lease->retry_period == 0 || lease->renew_deadline <= lease->retry_period * retry_margin)
        return error_set(
            error, ERROR_INPUT, "--%s must be above 0, and --%s over %g times as long; they are %s and %s",
            flags[FLAG_RETRY_PERIOD].name, flags[FLAG_RENEW_DEADLINE].name, retry_margin,
            arguments_text(arguments, FLAG_RETRY_PERIOD), arguments_text(arguments, FLAG_RENEW_DEADLINE));
    return arguments_check_name(arguments, FLAG_LEASE_NAMESPACE, false, error) &&
           arguments_check_name(arguments, FLAG_LEASE_NAME, true, error);
}

/* The descheduler serves HTTPS on every address unasked, and its manifests' probes count on that. Outside a
 * pod that would open a port which nobody expects, so there it is loopback, and only for a daemon. */
static const char *inherited_address(struct session *session, double interval) {
    const char *host = session->arguments->inherited.host, *port = session->arguments->inherited.port;
    const char *service = getenv("KUBERNETES_SERVICE_HOST");
    bool in_pod = service && *service;
    bool asked = host || port || (session->arguments->inherited.like_descheduler && (in_pod || interval > 0));
    long number = port ? strtol(port, NULL, 10) : 10258;
    if (!asked || number == 0)
        return NULL;
    host = host ? host : (in_pod ? "0.0.0.0" : "127.0.0.1");
    bool bare_ipv6 = strchr(host, ':') && *host != '[';
    char *address =
        text_format(bare_ipv6 ? "[%s]:%ld" : "%s:%ld", text_equal(host, "0.0.0.0") ? "" : host, number);
    const struct value *kept = value_new_string(session->pool, address);
    free(address);
    return value_text(kept);
}

static bool read_tls_version(const char *text, struct server_options *server, struct log *log,
                             struct error *error) {
    server->only_tls_1_3 = text_equal(text, "VersionTLS13");
    if (text_equal(text, "VersionTLS10") || text_equal(text, "VersionTLS11"))
        log_warning(log, "--tls-min-version %s has no effect, since nothing older than TLS 1.2 is served",
                    text);
    else if (text && !server->only_tls_1_3 && !text_equal(text, "VersionTLS12"))
        return error_set(error, ERROR_INPUT,
                         "--tls-min-version takes VersionTLS12 or VersionTLS13, not \"%s\"", text);
    return true;
}

static bool read_server(struct session *session, struct daemon_options *options, struct error *error) {
    const struct arguments *arguments = session->arguments;
    struct server_options *server = &options->server;
    const char *listen = arguments_text(arguments, FLAG_LISTEN);
    server->address = listen ? listen : inherited_address(session, options->interval);
    server->certificate_file = arguments_text(arguments, FLAG_TLS_CERT_FILE);
    server->key_file = arguments_text(arguments, FLAG_TLS_PRIVATE_KEY_FILE);
    server->encrypted = server->certificate_file || !listen;
    options->hides_metrics = arguments_have(arguments, FLAG_DISABLE_METRICS);
    if (listen && (arguments->inherited.host || arguments->inherited.port))
        return error_set(error, ERROR_INPUT,
                         "--listen takes the place of --bind-address and --secure-port; give one");
    if (!server->certificate_file != !server->key_file)
        return error_set(error, ERROR_INPUT,
                         "--tls-cert-file and --tls-private-key-file go together; give both");
    if (server->certificate_file && !server->address)
        log_warning(session->log, "--tls-cert-file has no effect without --listen");
    if (!server->encrypted && arguments_have(arguments, FLAG_TLS_MIN_VERSION))
        return error_set(error, ERROR_INPUT,
                         "--tls-min-version needs --tls-cert-file, or --listen serves plain HTTP");
    return read_tls_version(arguments_text(arguments, FLAG_TLS_MIN_VERSION), server, session->log, error);
}

bool run_options_read(struct session *session, struct daemon_options *options, struct error *error) {
    const struct arguments *arguments = session->arguments;
    options->pool = session->pool;
    options->log = session->log;
    options->policy_request = session_policy_request(session, arguments_text(arguments, FLAG_POLICY));
    options->dry_run = arguments_have(arguments, FLAG_DRY_RUN);
    return run_options_read_rate(arguments_text(arguments, FLAG_RATE), &options->evictions_per_second,
                                 error) &&
           read_verbosity(arguments_text(arguments, FLAG_VERBOSITY), &options->logs_holds, error) &&
           read_times(arguments, options, error) && read_lease(arguments, options, error) &&
           read_server(session, options, error) &&
           session_server_options(session, &options->kube, &options->readings, error);
}
