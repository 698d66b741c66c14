#include "cli/inherited.h"

#include "base/text.h"

#include <math.h>
#include <stdint.h>
#include <string.h>

static bool apply_policy(struct arguments *arguments, const char *value, struct error *error) {
    (void)error;
    arguments->inherited.like_descheduler = true;
    LIST_PUSH(&arguments->values[FLAG_POLICY], value);
    return true;
}

static bool apply_rate(struct arguments *arguments, const char *value, struct error *error) {
    char *end = NULL;
    double rate = strtod(value, &end);
    if (end == value || *end || !isfinite(rate))
        return error_set(error, ERROR_INPUT, "--client-connection-qps takes a number, not \"%s\"", value);
    if (rate < 0)
        LIST_PUSH(&arguments->notices,
                  text_copy("a negative --client-connection-qps has no effect, since --rate always binds"));
    else
        LIST_PUSH(&arguments->values[FLAG_RATE], rate == 0 ? "5" : value);
    return true;
}

static bool apply_gate(struct arguments *arguments, char *gate, struct error *error) {
    const char *name = strsep(&gate, "="), *setting = gate ? arguments_truth(gate) : NULL;
    bool background = text_equal(name, "EvictionsInBackground");
    if (!background && !text_equal(name, "AllAlpha") && !text_equal(name, "AllBeta"))
        return error_set(error, ERROR_INPUT,
                         "--feature-gates takes EvictionsInBackground, AllAlpha or AllBeta, not \"%s\"",
                         name);
    if (!text_equal(setting, "true") && !text_equal(setting, "false"))
        return error_set(error, ERROR_INPUT, "--feature-gates needs %s=true or %s=false", name, name);
    if (background && text_equal(setting, "false"))
        LIST_PUSH(
            &arguments->notices,
            text_copy("EvictionsInBackground=false has no effect, since background evictions always count"));
    return true;
}

static bool apply_gates(struct arguments *arguments, const char *value, struct error *error) {
    char *gates = text_copy(value), *rest = NULL;
    bool valid = true;
    for (char *gate = strtok_r(gates, ", ", &rest); gate && valid; gate = strtok_r(NULL, ", ", &rest))
        valid = apply_gate(arguments, gate, error);
    free(gates);
    return valid;
}

static bool apply_host(struct arguments *arguments, const char *value, struct error *error) {
    arguments->inherited.host = value;
    return *value || error_set(error, ERROR_INPUT, "--bind-address needs a value, such as 0.0.0.0");
}

static bool apply_port(struct arguments *arguments, const char *value, struct error *error) {
    char *end = NULL;
    long port = strtol(value, &end, 10);
    arguments->inherited.port = value;
    return (end != value && !*end && port >= 0 && port <= UINT16_MAX) ||
           error_set(error, ERROR_INPUT, "--secure-port takes a port, or 0 for none, not \"%s\"", value);
}

static bool apply_lock(struct arguments *arguments, const char *value, struct error *error) {
    (void)arguments;
    return text_equal(value, "leases") ||
           error_set(error, ERROR_INPUT, "--leader-elect-resource-lock takes only leases, not \"%s\"", value);
}

static const char one_protocol[] = "ebbtide serves only HTTP/1.1";
static const char own_ciphers[] = "GnuTLS's configuration picks the algorithms";
static const char own_port[] = "each process has its port to itself";
static const char no_tracing[] = "ebbtide sends no traces";
static const char one_stream[] = "every line goes straight to standard error";

static const struct inherited_flag inherited[] = {
    {"policy-config-file", .apply = apply_policy},
    {"client-connection-kubeconfig", .stands_for = FLAG_KUBECONFIG},
    {"client-connection-qps", .apply = apply_rate},
    {"client-connection-burst", .void_since = "evictions are sent evenly, at --rate"},
    {"feature-gates", .apply = apply_gates},
    {"descheduling-interval", .stands_for = FLAG_INTERVAL},
    {"leader-elect-resource-lock", .apply = apply_lock},
    {"bind-address", .apply = apply_host},
    {"secure-port", .apply = apply_port},
    {"cert-dir", .void_since = "a self-signed certificate is kept in memory"},
    {"tls-cipher-suites", .void_since = own_ciphers},
    {"tls-curve-preferences", .void_since = own_ciphers},
    {"tls-sni-cert-key", .void_since = "one certificate serves every name"},
    {"enable-http2", .void_since = one_protocol, .is_switch = true},
    {"disable-http2-serving", .void_since = one_protocol, .is_switch = true},
    {"http2-max-streams-per-connection", .void_since = one_protocol},
    {"permit-port-sharing", .void_since = own_port, .is_switch = true},
    {"permit-address-sharing", .void_since = own_port, .is_switch = true},
    {"v", .stands_for = FLAG_VERBOSITY},
    {"vmodule", .void_since = "the log has one level for all its parts"},
    {"logging-format", .stands_for = FLAG_LOG_FORMAT},
    {"log-flush-frequency", .void_since = one_stream},
    {"log-text-split-stream", .void_since = one_stream, .is_switch = true},
    {"log-json-split-stream", .void_since = one_stream, .is_switch = true},
    {"log-text-info-buffer-size", .void_since = one_stream},
    {"log-json-info-buffer-size", .void_since = one_stream},
    {"otel-collector-endpoint", .void_since = no_tracing},
    {"otel-transport-ca-cert", .void_since = no_tracing},
    {"otel-service-name", .void_since = no_tracing},
    {"otel-trace-namespace", .void_since = no_tracing},
    {"otel-sample-rate", .void_since = no_tracing},
    {"otel-fallback-no-op-on-error", .void_since = no_tracing, .is_switch = true},
};

const struct inherited_flag *inherited_find(const char *name) {
    for (size_t i = 0; i < COUNT_OF(inherited); i++)
        if (text_equal(inherited[i].name, name))
            return &inherited[i];
    return NULL;
}

bool inherited_apply(const struct inherited_flag *flag, const char *value, struct arguments *arguments,
                     struct error *error) {
    if (flag->apply)
        return flag->apply(arguments, value, error);
    if (flag->void_since)
        LIST_PUSH(&arguments->notices,
                  text_format("--%s has no effect, since %s", flag->name, flag->void_since));
    else
        LIST_PUSH(&arguments->values[flag->stands_for], value);
    return true;
}
