#include "base/json.h"
#include "base/text.h"
#include "cli/report.h"
#include "cli/table.h"
#include "inspect/query.h"
#include "policy/load.h"

static void add_match(struct table *table, const struct value *row) {
    const struct value *value = value_get(row, "value");
    char *pod = text_format("%s/%s", value_get_text(row, "namespace"), value_get_text(row, "name"));
    char *shown = *value_text_or(value, "") ? text_copy(value_text(value)) : json_format("%v", value);
    TABLE_ROW(table, {pod, STYLE_NAME}, {value_text_or(value_get(row, "node"), "-"), STYLE_PLAIN},
              {shown, STYLE_PLAIN});
    free(shown);
    free(pod);
}

static void print_matches(struct printer *printer, const struct value_list *matches) {
    if (matches->count == 0)
        return;
    printer_heading(printer, "Matches (%zu)", matches->count);
    for (struct table table = {.printer = printer}; table_pass(&table);) {
        TABLE_HEADINGS(&table, "POD", "NODE", "VALUE");
        for (size_t i = 0; i < matches->count; i++)
            add_match(&table, matches->items[i]);
    }
}

static size_t count_of(const struct value *error) {
    return (size_t)value_integer(value_get(error, "count"), 0);
}

static size_t count_failures(const struct query_result *result) {
    size_t count = 0;
    for (size_t i = 0; i < result->errors.count; i++)
        count += count_of(result->errors.items[i]);
    return count;
}

static void print_errors(struct printer *printer, const struct value_list *errors) {
    if (errors->count == 0)
        return;
    printer_heading(printer, "Errors (%zu)", errors->count);
    for (struct table table = {.printer = printer}; table_pass(&table);) {
        TABLE_HEADINGS(&table, "COUNT", "FIRST", "MESSAGE");
        for (size_t i = 0; i < errors->count; i++)
            TABLE_ROW(&table, {printer_count(count_of(errors->items[i]), "pod").text, STYLE_BAD},
                      {value_text_or(value_get(errors->items[i], "pod"), "-"), STYLE_NAME},
                      {value_get_text(errors->items[i], "message"), STYLE_PLAIN});
    }
}

static void print_result(struct printer *printer, const struct query_result *result) {
    print_matches(printer, &result->matches);
    print_errors(printer, &result->errors);
    if (result->stopped)
        return;
    printer_section(printer);
    printer_line(printer, STYLE_PLAIN, "It holds for %zu of %s.", result->matches.count,
                 printer_count(result->pods, "pod").text);
    if (result->skipped > 0)
        printer_line(printer, STYLE_FAINT, "Skipped %s, for which pod.node is nil.",
                     printer_count(result->skipped, "unscheduled pod").text);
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
        print_result(session->printer, result);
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
    .run = eval,
};
