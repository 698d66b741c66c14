#include "cli/session.h"

#include "base/json.h"
#include "base/text.h"
#include "base/units.h"
#include "cli/offline.h"
#include "daemon/site.h"
#include "policy/load.h"
#include "report/page.h"

#include <malloc.h>
#include <unistd.h>

struct session session_open(const struct arguments *arguments, struct printer *printer, struct log *log) {
    return (struct session){
        .arguments = arguments, .pool = value_pool_new(), .log = log, .printer = printer, .keeper.log = log};
}

static void disconnect(struct session *session) {
    kube_mirror_free(session->mirror);
    kube_client_close(session->client);
    session->mirror = NULL;
    session->client = NULL;
}

void session_close(struct session *session) {
    plan_free(&session->plan);
    if (session->remote.client)
        kube_remote_close(&session->remote);
    keeper_clear(&session->keeper);
    disconnect(session);
    snapshot_abandon(session->snapshot);
    free(session->policies.items);
    value_pool_free(session->pool);
}

bool session_wants_json(const struct session *session) {
    return text_equal(arguments_text(session->arguments, FLAG_OUTPUT), "json");
}

bool session_wants_html(const struct session *session) {
    return text_equal(arguments_text(session->arguments, FLAG_OUTPUT), "html");
}

static const struct value *with_text(struct session *session, const struct value *report, const char *key,
                                     const char *text) {
    return text ? value_with(session->pool, report, key, value_new_string(session->pool, text)) : report;
}

void session_print_page(struct session *session, const char *kind, const struct value *report) {
    const struct arguments *arguments = session->arguments;
    FILE *out = session->printer->out;
    report = with_text(session, report, "namespace", arguments_text(arguments, FLAG_NAMESPACE));
    report = with_text(session, report, "only",
                       arguments->operands.count > 0 ? arguments->operands.items[0] : NULL);
    report = with_text(session, report, "within", arguments_text(arguments, FLAG_SINCE));
    page_write(out, kind, report);
    fflush(out);
    if (isatty(fileno(out)))
        log_warning(session->log, "that was a web page; to open it in a browser, add \"> %s.html\"", kind);
}

void session_print_json(struct session *session, const struct value *value) {
    json_write_indented(session->printer->out, value);
    fputc('\n', session->printer->out);
}

void session_report(struct session *session, const struct plan *plan, enum report_kind kind) {
    if (session_wants_json(session))
        report_json(session->printer->out, plan, session->now);
    else
        report_table(session->printer, plan, kind, arguments_have(session->arguments, FLAG_ALL));
}

bool session_check_namespace(struct session *session, bool strict, struct error *error) {
    const char *namespace = arguments_text(session->arguments, FLAG_NAMESPACE);
    if (!namespace)
        return true;
    struct value_list pods = snapshot_peek(session->snapshot, "v1/Pod");
    LIST_EACH (pod, &pods)
        if (text_equal(object_namespace(*pod), namespace))
            return true;
    if (strict)
        return error_set(error, ERROR_INPUT,
                         "the namespace %s has no pods, so the check would pass whatever the policy does",
                         namespace);
    log_warning(session->log, "the namespace %s has no pods", namespace);
    return true;
}

bool session_names_policy(const struct session *session) {
    return arguments_have(session->arguments, FLAG_POLICY) ||
           arguments_have(session->arguments, FLAG_PROFILE);
}

const struct value *session_values(struct session *session, enum flag_id id) {
    const struct argument_list *given = &session->arguments->values[id];
    struct value_list texts = {0};
    for (size_t i = 0; i < given->count; i++)
        LIST_PUSH(&texts, value_new_string(session->pool, given->items[i]));
    const struct value *array = value_new_array(session->pool, texts.items, texts.count);
    free(texts.items);
    return array;
}

const struct value *session_policy_request(struct session *session, const char *file) {
    session->input_in_use |= text_equal(file, "/dev/stdin");
    return json_build(session->pool, "{'file':%s,'profiles':%v,'disable':%v}", file,
                      session_values(session, FLAG_PROFILE), session_values(session, FLAG_DISABLE));
}

const struct value *session_read_policy(struct session *session, const char *file, struct error *error) {
    const struct value *policy =
        policy_load(session->pool, session_policy_request(session, file), NULL, error);
    policy_log_warnings(policy, session->log);
    LIST_PUSH(&session->policies, policy);
    return policy;
}

bool session_load_policy(struct session *session, struct error *error) {
    session->policy = session_read_policy(session, arguments_text(session->arguments, FLAG_POLICY), error);
    return session->policy != NULL;
}

bool session_server_options(const struct session *session, struct kube_options *kube,
                            struct readings_options *readings, struct error *error) {
    const struct arguments *arguments = session->arguments;
    *kube = (struct kube_options){.kubeconfig = arguments_text(arguments, FLAG_KUBECONFIG),
                                  .context = arguments_text(arguments, FLAG_CONTEXT),
                                  .input_in_use = session->input_in_use};
    *readings = (struct readings_options){.prometheus_url = arguments_text(arguments, FLAG_PROMETHEUS_URL),
                                          .state_namespace = arguments_text(arguments, FLAG_STATE_NAMESPACE)};
    return arguments_check_name(arguments, FLAG_STATE_NAMESPACE, false, error);
}

static bool connect_to_server(struct session *session, struct readings_options *readings,
                              struct error *error) {
    struct kube_options options;
    return session_server_options(session, &options, readings, error) &&
           (session->client = kube_client_open(session->pool, &options, session->log, error));
}

bool session_load_state(struct session *session, struct error *error) {
    struct readings_options readings;
    if (!connect_to_server(session, &readings, error))
        return false;
    session->snapshot = snapshot_new(session->pool);
    session->remote.client = session->client;
    bool read = site_read_state(session->client, kube_remote_open(&session->remote, session->snapshot),
                                readings.state_namespace, &session->keeper, error);
    session->now = (int64_t)kube_client_now(session->client);
    return read;
}

bool session_check_state(const struct session *session, struct error *error) {
    bool chosen = arguments_have(session->arguments, FLAG_STATE_NAMESPACE);
    return session->keeper.exists ||
           error_set(error, ERROR_FAILED, "%sthe namespace %s has no state%s",
                     chosen ? "" : "no installation was found, and ", session->keeper.namespace,
                     chosen ? "" : "; name the installation's with --state-namespace");
}

static bool read_server(struct session *session, const struct value *needs, enum kube_freshness freshness,
                        struct error *error) {
    struct readings_options readings;
    if (!connect_to_server(session, &readings, error))
        return false;
    session->mirror = kube_mirror_new(session->client, session->snapshot);
    kube_mirror_set_needs(session->mirror, needs);
    if (!kube_mirror_list(session->mirror, freshness, error))
        return false;
    readings_fetch(session->client, session->snapshot, &session->policies, &readings);
    session->keeper.makes_do = policy_read(session->policy).foreign;
    if (session->policies.count > 0)
        readings_look_at_state(session->client, session->snapshot, &readings, &session->keeper);
    return true;
}

bool session_load_cluster(struct session *session, const struct value *needs, enum kube_freshness freshness,
                          struct error *error) {
    const char *now = arguments_text(session->arguments, FLAG_NOW);
    if (now && !timestamp_parse(now, &session->now, error))
        return error_prefix(error, "--now: ");
    session->snapshot = snapshot_new(session->pool);
    bool loaded = arguments_have(session->arguments, FLAG_SNAPSHOT)
                      ? offline_read(session, needs, error)
                      : read_server(session, needs, freshness, error);
    log_progress_end(session->log);
    double present = session->client ? kube_client_now(session->client) : clock_now();
    if (!now)
        session->now = session->snapshot->taken_at ? session->snapshot->taken_at : (int64_t)present;
    return loaded;
}

bool session_load(struct session *session, enum kube_freshness freshness, struct error *error) {
    return session_load_policy(session, error) &&
           session_load_cluster(session, value_get(session->policy, "needs"), freshness, error);
}

bool session_plan(struct session *session, const char *explain, struct error *error) {
    struct plan_input input = {.snapshot = session->snapshot,
                               .policy = session->policy,
                               .now = session->now,
                               .state = &session->keeper.state,
                               .explain = explain};
    disconnect(session);
    value_pool_seal(session->pool);
    malloc_trim(0);
    log_progress(session->log, "planning");
    bool planned = plan_make(&input, &session->plan, error);
    log_progress_end(session->log);
    return planned;
}
