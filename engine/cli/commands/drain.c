#include "daemon/drain.h"
#include "base/text.h"
#include "base/units.h"
#include "cli/session.h"
#include "cluster/selector.h"
#include "policy/load.h"

#include <string.h>

enum {
    MOST_NAMES = 5
};

static void print_emptiness(struct printer *printer, const struct value *nodes, const char *verb) {
    char *names = NULL;
    VALUE_EACH (name, nodes)
        text_add_item(&names, "%s", value_text(name));
    printer_section(printer);
    printer_line(printer, STYLE_GOOD, "%s %s.", verb,
                 value_count(nodes) > MOST_NAMES ? printer_count(value_count(nodes), "node").text : names);
    free(names);
}

static void tell(void *context, enum drain_news news, const struct value *nodes, const struct plan *plan) {
    struct session *session = context;
    bool all = arguments_have(session->arguments, FLAG_ALL);
    report_drain_moves(session->printer, &plan->evictions, all);
    report_drain_blocks(session->printer, &plan->held, session->policy, all);
    if (news == DRAIN_DONE)
        print_emptiness(session->printer, nodes, "Drained");
    else if (plan->evictions.count + plan->held.count == 0)
        print_emptiness(session->printer, nodes, "No pod has to leave");
    fflush(session->printer->out);
}

static bool read_nodes(struct session *session, struct drain_options *options, struct error *error) {
    const struct argument_list *operands = &session->arguments->operands;
    const char *selector = arguments_text(session->arguments, FLAG_SELECTOR);
    if (!selector == (operands->count == 0))
        return error_set(error, ERROR_INPUT, "drain needs NODE... or --selector%s",
                         selector ? ", not both" : "");
    if (selector && !selector[strspn(selector, " \t\r\n")])
        return error_set(error, ERROR_INPUT, "--selector is blank, which would select every node");
    struct value_list names = {0};
    LIST_EACH (name, operands)
        LIST_PUSH(&names, value_new_string(session->pool, *name));
    options->named = value_list_finish(session->pool, &names);
    return !selector || (options->selector = selector_parse(session->pool, selector, error)) ||
           error_prefix(error, "--selector: ");
}

static bool drain(struct session *session, struct error *error) {
    const struct arguments *arguments = session->arguments;
    struct drain_options options = {.run = {.pool = session->pool,
                                            .log = session->log,
                                            .evictions_per_second = strtod(flags[FLAG_RATE].otherwise, NULL)},
                                    .tell = tell,
                                    .context = session};
    if (!read_nodes(session, &options, error))
        return false;
    if (!duration_parse(arguments_text(arguments, FLAG_TIMEOUT), &options.timeout, error))
        return error_prefix(error, "--timeout: ");
    const struct value *request = session_policy_request(session, arguments_text(arguments, FLAG_POLICY));
    options.policy = session->policy = policy_call_library(session->pool, "drain", "policy", request, error);
    if (!options.policy || !session_server_options(session, &options.run.kube, &options.run.readings, error))
        return false;
    policy_log_warnings(options.policy, session->log);
    options.run.dry_run = arguments_have(arguments, FLAG_DRY_RUN);
    if (policy_read(options.policy).dry_run && !options.run.dry_run)
        return error_set(
            error, ERROR_INPUT,
            "the policy has dry_run: true, so it empties no node; add --dry-run, or remove the key");
    /* The webhook is an installation's, which needs time to hear of a move, as a standby does. */
    options.run.elects = policy_read(options.policy).steers_exactly;
    return drain_run(&options, error);
}

const struct command command_drain = {
    .name = "drain",
    .operands = "[NODE...]",
    .most_operands = SIZE_MAX,
    .summary = "Cordon nodes and empty them, without an outage",
    .description =
        "It says what would block, and which flag lifts each block. Then it cordons the nodes, starts\n"
        "replacements first where it can, and waits out budgets. It exits with 0 only once the nodes are\n"
        "empty. DaemonSets' and static pods stay. Of a policy it takes the guards, pacing and steering.",
    .examples = "ebbtide drain node-1 --dry-run\n"
                "ebbtide drain node-1 node-2 --disable local-storage\n"
                "ebbtide drain --selector pool=old --timeout 4h",
    .flags = FLAGS_OF_POLICY | FLAGS_OF_SERVER | FLAGS_OF_READINGS | TAKES(SELECTOR) | TAKES(TIMEOUT) |
             TAKES(DRY_RUN) | TAKES(ALL),
    .refusals = {{FLAG_SNAPSHOT, "it acts only on what the cluster holds now"}},
    .run = drain,
};
