#include "base/json.h"
#include "cli/session.h"
#include "inspect/query.h"
#include "policy/load.h"

static size_t count_failures(const struct query_result *result) {
    size_t count = 0;
    for (size_t i = 0; i < result->errors.count; i++)
        count += (size_t)value_integer(value_get(result->errors.items[i], "count"), 0);
    return count;
}

static bool report(struct session *session, const struct query_result *result, struct error *error) {
    for (size_t i = 0; i < result->prints.count; i++)
        log_info(session->log, "%s: %s", value_get_text(result->prints.items[i], "pod"),
                 value_get_text(result->prints.items[i], "text"));
    if (result->slimmed > 0)
        log_warning(session->log, "left out %s, since this snapshot was cut for another",
                    printer_count(result->slimmed, "slimmed pod").text);
    if (session_wants_json(session))
        report_json_query(session->printer->out, result, session->now);
    else
        report_query(session->printer, result);
    if (result->stopped)
        return error_set(error, ERROR_FAILED, "the expression was stopped, so no pod is listed");
    return result->errors.count == 0 || error_set(error, ERROR_FAILED, "the expression failed for %s",
                                                  printer_count(count_failures(result), "pod").text);
}

/* Mistakes in the command line are found before the cluster is read, which can take a minute. */
static bool prepare(struct session *session, struct query *query, struct error *error) {
    struct query_result nothing = {0};
    bool sound = query_run(session->pool, query, &nothing, error);
    query_clear(session->pool, &nothing);
    if (!sound)
        return false;
    const struct value *request = json_build(session->pool, "{'text':%s,'kinds':%v}", query->expression,
                                             session_values(session, FLAG_NEEDS));
    query->needs = policy_call_library(session->pool, "policy.needs", "of_expression", request, error);
    if (!query->needs || !session_load_cluster(session, query->needs, KUBE_CACHED, error))
        return false;
    query->snapshot = session->snapshot;
    query->now = session->now;
    return true;
}

static bool eval(struct session *session, struct error *error) {
    struct query query = {.expression = session->arguments->operands.items[0]};
    struct query_result result = {0};
    bool done = prepare(session, &query, error) && query_run(session->pool, &query, &result, error) &&
                report(session, &result, error);
    query_clear(session->pool, &result);
    return done;
}

const struct command command_eval = {
    .name = "eval",
    .operands = "EXPR",
    .fewest_operands = 1,
    .most_operands = 1,
    .summary = "List the pods for which a Lua expression holds",
    .description =
        "The expression sees pod and cluster as a rule does, and holds unless it is nil or false.\n"
        "It is tried on every pod, whatever guards it. Put it in single quotes.",
    .examples = "ebbtide eval 'pod.restarts > 5 and pod.node.labels.pool'\n"
                "ebbtide eval 'not pod.node and pod.requests' --snapshot cluster.json -o json\n"
                "ebbtide eval '#cluster:list(\"v1/Service\", pod.namespace) == 0' --needs v1/Service",
    .flags = FLAGS_OF_SERVER | TAKES(SNAPSHOT) | TAKES(NOW) | TAKES(NEEDS) | TAKES(OUTPUT),
    .run = eval,
};
