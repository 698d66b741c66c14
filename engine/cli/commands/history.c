#include "report/history.h"
#include "base/text.h"
#include "base/units.h"
#include "cli/session.h"
#include "cli/subject.h"
#include "observe/chronicle.h"

#include <math.h>

/* The state only shows the way, so one that is damaged or forbidden does not hide the history. */
static bool load(struct session *session, struct history *history, struct error *error) {
    if (!session_load_state(session, error) && !session->keeper.namespace)
        return false;
    *error = (struct error){0};
    return chronicle_read(&session->remote.world, session->keeper.namespace, history, error);
}

static char *explain_absence(const struct session *session) {
    const char *namespace = session->keeper.namespace;
    if (session->keeper.exists)
        return text_format(
            "There is no history in namespace %s: ebbtide has evicted nothing yet, or its role "
            "lacks the ConfigMap " HISTORY_CONFIG_MAP ". A dry run keeps none.",
            namespace);
    return text_format("There is no history in namespace %s, and no run has kept its state there. If ebbtide "
                       "is installed elsewhere, name that namespace with --state-namespace.",
                       namespace);
}

/* `last` is the newest row of the subject, however old. */
static char *explain_silence(const struct session *session, const struct subject *subject,
                             const struct history *history, const struct history_row *last,
                             const struct value *report) {
    struct text_writer writer;
    FILE *out = text_writer_open(&writer);
    fputs("No eviction", out);
    if (subject->name)
        fprintf(out, " of %s %s", subject->kind ? subject->kind : "a pod or workload named", subject->name);
    if (subject->namespace)
        fprintf(out, " in namespace %s", subject->namespace);
    fputs(" is recorded", out);
    if (last)
        fprintf(out, " in the last %s; the latest was %s ago", arguments_text(session->arguments, FLAG_SINCE),
                duration_format((double)session->now - last->time).text);
    char *meant = last ? NULL : subject_suggest(subject, history), *reach = report_history_reach(report);
    fprintf(out, ". %s", reach);
    if (meant)
        fprintf(out, " Did you mean \"%s\"?", meant);
    free(meant);
    free(reach);
    return text_writer_close(&writer);
}

static void show(struct session *session, const struct subject *subject, const struct history *history,
                 double within) {
    struct history chosen = {.since = history->since};
    const struct history_row *last = NULL;
    LIST_EACH (row, history) {
        last = subject_selects(subject, row) ? row : last;
        if (last == row && row->time >= (double)session->now - within)
            LIST_PUSH(&chosen, *row);
    }
    const struct value *report = report_history_value(session->pool, &chosen, session->now);
    if (subject->namespace)
        report = value_with(session->pool, report, "namespace",
                            value_new_string(session->pool, subject->namespace));
    char *why = chosen.count > 0 ? NULL
                : history->since ? explain_silence(session, subject, history, last, report)
                                 : explain_absence(session);
    if (why && (session_wants_json(session) || session_wants_html(session)))
        log_info(session->log, "%s", why);
    if (session_wants_json(session))
        session_print_json(session, report);
    else if (session_wants_html(session))
        session_print_page(session, "history", report);
    else if (why)
        printer_line(session->printer, STYLE_PLAIN, "%s", why);
    else
        report_history(session->printer, report, arguments_have(session->arguments, FLAG_ALL));
    free(why);
    history_clear(&chosen);
}

static bool show_history(struct session *session, struct error *error) {
    const struct arguments *arguments = session->arguments;
    const char *since = arguments_text(arguments, FLAG_SINCE);
    const char *operand = arguments->operands.count > 0 ? arguments->operands.items[0] : NULL;
    double within = INFINITY;
    if (since && !duration_parse(since, &within, error))
        return error_prefix(error, "--since: ");
    struct history history = {0};
    struct subject subject;
    bool done = arguments_check_name(arguments, FLAG_NAMESPACE, false, error) &&
                load(session, &history, error) &&
                subject_parse(&subject, session->pool, operand, arguments_text(arguments, FLAG_NAMESPACE),
                              &history, error);
    if (done)
        show(session, &subject, &history, within);
    history_clear(&history);
    return done;
}

const struct command command_history = {
    .name = "history",
    .operands = "[NAMESPACE[/NAME]]",
    .most_operands = 1,
    .summary = "Show what was evicted, why, and how it went",
    .description = "NAME is a workload, an evicted pod or its replacement, and may be written as KIND/NAME.\n"
                   "It finds the installation by itself, and changes nothing.",
    .examples = "ebbtide history --since 24h\n"
                "ebbtide history shop/web\n"
                "ebbtide history -n shop deployment/web -o json",
    .flags = FLAGS_OF_SERVER | TAKES(STATE_NAMESPACE) | TAKES(SINCE) | TAKES(NAMESPACE) | TAKES(OUTPUT) |
             TAKES(ALL),
    .output = {"table|json|html", "table"},
    .run = show_history,
};
