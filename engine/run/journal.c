#include "run/journal.h"

#include "base/json.h"
#include "base/text.h"

__attribute__((format(printf, 4, 5))) static void
write_row(struct journal journal, const char *event, const struct value *row, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *message = text_format_list(format, arguments);
    va_end(arguments);
    struct value_member changes[] = {{"event", value_new_string(journal.pool, event)}, {"private", NULL}};
    const struct value *facts = value_with_all(journal.pool, row, changes, COUNT_OF(changes));
    log_facts(journal.log, facts, "%s", message);
    value_release(journal.pool, facts);
    free(message);
}

static const char *node_of(const struct value *row) {
    return *value_get_text(row, "node") ? value_get_text(row, "node") : "no node";
}

void journal_eviction(struct journal journal, const struct value *row) {
    const char *outcome = value_get_text(row, "outcome"), *detail = value_get_text(row, "detail");
    write_row(journal, "eviction", row, "wave %d: %s %s/%s on %s (%s: %s)%s%s",
              (int)value_integer(value_get(row, "wave"), 0),
              text_equal(outcome, "dry-run") ? "would evict" : outcome, value_get_text(row, "namespace"),
              value_get_text(row, "name"), node_of(row), value_get_text(row, "rule"),
              value_get_text(row, "reason"), *detail ? ": " : "", detail);
}

void journal_landing(struct journal journal, const struct value *row, const char *miss) {
    const char *verdict = miss ? ", where it does not help; " : ", where it helps";
    write_row(journal, "landing", row, "the replacement of %s/%s landed on %s%s%s",
              value_get_text(row, "namespace"), value_get_text(row, "name"), value_get_text(row, "landed"),
              value_get(row, "helped") ? verdict : "", miss ? miss : "");
}

void journal_holds(struct journal journal, const struct plan *report) {
    for (size_t i = 0; i < report->held.count; i++) {
        const struct value *row = report->held.items[i];
        write_row(journal, "hold", row, "held %s/%s from %s (%s: %s)", value_get_text(row, "namespace"),
                  value_get_text(row, "name"), value_get_text(row, "rule"), value_get_text(row, "by"),
                  value_get_text(row, "reason"));
    }
}

void journal_prints(struct journal journal, const struct value_list *prints) {
    for (size_t i = 0; i < prints->count; i++) {
        const struct value *row = prints->items[i];
        const char *pod = value_get_text(row, "pod");
        write_row(journal, "print", row, "%s: %s%s%s", value_get_text(row, "rule"), pod, *pod ? ": " : "",
                  value_get_text(row, "text"));
    }
}

/* Such as "2 evicted, 1 refused". The caller frees it. */
static char *sum_up(const struct map *outcomes) {
    char *text = NULL;
    for (size_t i = 0; i < outcomes->count; i++)
        text_add_item(&text, "%lld %s", (long long)*(const int64_t *)outcomes->items[i].data,
                      outcomes->items[i].key);
    return text ? text : text_copy("no evictions");
}

static void write_totals(struct journal journal, const struct plan *report, uint64_t number, double seconds) {
    struct map outcomes = {0};
    for (size_t i = 0; i < report->evictions.count; i++)
        ++*map_counter(&outcomes, value_get_text(report->evictions.items[i], "outcome"));
    char *evictions = sum_up(&outcomes);
    const struct value *totals = json_build(
        journal.pool, "{'cycle':%f,'seconds':%f,'evictions':%z,'held':%z,'errors':%z}", (double)number,
        seconds, report->evictions.count, report->held.count, report->errors.count);
    write_row(journal, "cycle", totals, "cycle %llu took %.1fs: %s, %zu held%s", (unsigned long long)number,
              seconds, evictions, report->held.count, report->errors.count > 0 ? "; a rule failed" : "");
    value_release(journal.pool, totals);
    free(evictions);
    map_clear(&outcomes, free);
}

void journal_cycle(struct journal journal, const struct plan *report, uint64_t number, double seconds) {
    for (size_t i = 0; i < report->observed.count; i++) {
        const struct value *row = report->observed.items[i];
        write_row(journal, "observed", row, "observed %s/%s on %s (%s: %s)", value_get_text(row, "namespace"),
                  value_get_text(row, "name"), node_of(row), value_get_text(row, "rule"),
                  value_get_text(row, "reason"));
    }
    for (size_t i = 0; i < report->errors.count; i++)
        log_error(journal.log, "the rule %s failed: %s", value_get_text(report->errors.items[i], "rule"),
                  value_get_text(report->errors.items[i], "message"));
    write_totals(journal, report, number, seconds);
}
