#include "base/identity.h"
#include "base/text.h"
#include "base/units.h"
#include "cli/session.h"
#include "kube/request.h"

#include <math.h>
#include <string.h>

enum {
    LONGEST_REASON = 500,
    LONGEST_SECONDS = 366 * 24 * 3600,
};

/* A server before 1.28 does not say who we are. */
static const char *who(struct session *session) {
    struct kube_reply reply = {0};
    kube_request(
        session->client,
        &(struct kube_request){"POST", "/apis/authentication.k8s.io/v1/selfsubjectreviews",
                               "{\"apiVersion\":\"authentication.k8s.io/v1\",\"kind\":\"SelfSubjectReview\"}",
                               .timeout = 1},
        &reply, &(struct error){0});
    char *host = identity_host();
    char *text =
        text_format("%.200s on %s",
                    value_text_or(VALUE_PATH(reply.body, "status", "userInfo", "username"), "someone"), host);
    const char *kept = value_text(value_new_string(session->pool, text));
    free(text);
    free(host);
    kube_reply_clear(session->client, &reply);
    return kept;
}

/* Pausing again sets the end and the reason anew, but is still the same pause. */
static void set_pause(void *context, struct state *state) {
    const struct pause *wanted = context;
    double since = state_is_paused(state, wanted->since) ? state->pause.since : wanted->since;
    state->pause = *wanted;
    state->pause.since = since;
}

static bool read_flags(const struct arguments *arguments, double *seconds, struct error *error) {
    const char *duration = arguments_text(arguments, FLAG_FOR),
               *reason = arguments_text(arguments, FLAG_REASON);
    if (duration && !duration_parse(duration, seconds, error))
        return error_prefix(error, "--for: ");
    if (duration && (*seconds < 1 || *seconds > LONGEST_SECONDS))
        return error_set(error, ERROR_INPUT,
                         "--for must be from 1s to 366d; without it, the pause lasts until ebbtide resume");
    return !reason || strlen(reason) <= LONGEST_REASON ||
           error_set(error, ERROR_INPUT, "--reason may have at most %d bytes", LONGEST_REASON);
}

static bool pause_all(struct session *session, struct error *error) {
    struct keeper *keeper = &session->keeper;
    bool chosen = arguments_have(session->arguments, FLAG_STATE_NAMESPACE);
    double seconds = 0;
    if (!read_flags(session->arguments, &seconds, error) || !session_load_state(session, error))
        return error->kind == ERROR_FAILED && error_prefix(error, "nothing is paused, since ");
    if (!keeper->exists && !chosen)
        return error_set(
            error, ERROR_FAILED,
            "nothing is paused, since no installation was found; name its namespace with --state-namespace");
    struct pause wanted = {(double)session->now, seconds > 0 ? (double)session->now + ceil(seconds) : 0,
                           who(session), arguments_text(session->arguments, FLAG_REASON)};
    if (!keeper_change(keeper, &session->remote.world, set_pause, &wanted, error))
        return error_prefix(error, "%s, since ",
                            keeper->unreachable ? "the pause may not be set" : "nothing is paused");
    if (!keeper->marked && !chosen)
        return error_set(
            error, ERROR_FAILED,
            "no installation was found, so the pause in namespace %s holds only runs from a shell; name the "
            "installation's namespace with --state-namespace, and undo this with ebbtide resume",
            keeper->namespace);
    if (!keeper->marked)
        log_warning(session->log,
                    "no installation has used the state in namespace %s yet; check the name, and that its "
                    "role lets it read the ConfigMap " STATE_CONFIG_MAP,
                    keeper->namespace);
    printer_line(session->printer, STYLE_PLAIN, "Paused in namespace %s, until %s.", keeper->namespace,
                 wanted.until ? timestamp_format((int64_t)wanted.until).text : "ebbtide resume");
    return true;
}

const struct command command_pause = {
    .name = "pause",
    .summary = "Stop all evictions, of a daemon or a CronJob alike",
    .description =
        "It holds within two seconds, for every process that shares the state. Replacements that are on\n"
        "their way are still followed. A drain goes on. It fails if it finds no installation.",
    .examples = "ebbtide pause --for 4h --reason \"spring sale\"\n"
                "ebbtide pause --state-namespace ebbtide",
    .flags = FLAGS_OF_SERVER | TAKES(STATE_NAMESPACE) | TAKES(FOR) | TAKES(REASON),
    .run = pause_all,
};
