#include "cli/report.h"

#include "observe/journal.h"

size_t report_count(const struct value_list *rows, const char *key, const char *text) {
    size_t count = 0;
    for (size_t i = 0; i < rows->count; i++)
        count += value_is_text(value_get(rows->items[i], key), text);
    return count;
}

void report_log_prints(struct session *session, const struct value_list *prints) {
    journal_prints(session->log, prints);
}

void report_print(struct session *session, const struct plan *plan, enum report_kind kind) {
    if (session_wants_json(session))
        report_json(session->printer->out, plan, session->now);
    else
        report_table(session->printer, plan, kind, arguments_have(session->arguments, FLAG_ALL));
}

bool report_check(const struct plan *plan, struct error *error) {
    if (plan->errors.count == 0)
        return true;
    const struct value *first = plan->errors.items[0];
    error_set(error, ERROR_FAILED, "the rule %s failed: %s", value_get_text(first, "rule"),
              value_get_text(first, "message"));
    if (plan->errors.count > 1)
        error_prefix(error, "%zu errors; first, ", plan->errors.count);
    return false;
}
