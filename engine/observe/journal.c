#include "observe/journal.h"

#include "base/json.h"
#include "base/text.h"

static struct log_facts facts_of(const char *event, const struct move *move) {
    return (struct log_facts){event, move_fields, move, SHOWN_TO_USERS};
}

static const char *node_of(const struct move *move) {
    return *move->node ? move->node : "no node";
}

void journal_steering(struct log *log, const struct move *move) {
    size_t others = value_count(move->taints) - 1;
    char *more = others > 0 ? text_format(" and %zu more", others) : text_copy("");
    log_info(log, "steering the replacement of %s/%s away from %s%s", move->namespace, move->name,
             value_text(value_at(move->taints, 0)), more);
    free(more);
}

void journal_surge(struct log *log, const struct move *move) {
    log_facts(log, facts_of("surge", move), "wave %d: starting a replacement; %s/%s goes on serving on %s",
              move->wave, move->namespace, move->name, node_of(move));
}

void journal_eviction(struct log *log, const struct move *move) {
    log_facts(log, facts_of("eviction", move), "wave %d: %s %s/%s on %s (%s: %s)%s%s", move->wave,
              move->outcome == OUTCOME_DRY_RUN ? "would evict" : move_outcome_names[move->outcome],
              move->namespace, move->name, node_of(move), move->rule, move->reason, move->detail ? ": " : "",
              move->detail ? move->detail : "");
}

void journal_landing(struct log *log, const struct move *move, const char *miss) {
    const char *verdict = miss ? ", where it does not help; " : ", where it helps";
    log_facts(log, facts_of("landing", move), "the replacement of %s/%s landed on %s%s%s", move->namespace,
              move->name, move->landed, move->helped ? verdict : "", miss ? miss : "");
}

void journal_cordon(struct log *log, const struct value *row, bool lifts) {
    const char *verb = lifts ? "uncordon" : "cordon", *outcome = value_get_text(row, "outcome"),
               *detail = value_get_text(row, "detail");
    bool done = text_starts_with(outcome, verb);
    const char *mood = done                             ? ""
                       : text_equal(outcome, "dry-run") ? "would "
                       : text_equal(outcome, "failed")  ? "could not "
                                                        : "did not ";
    if (!text_equal(outcome, "not-tried"))
        log_facts(log, (struct log_facts){verb, .subject = row}, "%s%s %s (%s: %s)%s%s", mood,
                  done ? outcome : verb, value_get_text(row, "node"), value_get_text(row, "rule"),
                  value_get_text(row, "reason"), *detail ? ": " : "", detail);
}

void journal_overdue(struct log *log, const struct move *move) {
    log_facts(log, facts_of("overdue", move), "%s %s/%s is overdue: %s was evicted, and %s",
              move->workload.kind, move->namespace, move->workload.name, move->name, move->detail);
}

void journal_holds(struct log *log, const struct plan *report) {
    for (const struct hold *hold = report->held.items; hold && hold < report->held.items + report->held.count;
         hold++)
        log_facts(log, (struct log_facts){"hold", hold_fields, hold, SHOWN_IN_LOGS},
                  "held %s/%s from %s (%s: %s)", hold->namespace, hold->name, hold->rule, hold->by,
                  hold->reason);
}

void journal_prints(struct log *log, const struct value_list *prints) {
    for (size_t i = 0; i < prints->count; i++) {
        const struct value *row = prints->items[i];
        const char *pod = value_get_text(row, "pod");
        log_facts(log, (struct log_facts){"print", .subject = row}, "%s: %s%s%s", value_get_text(row, "rule"),
                  pod, *pod ? ": " : "", value_get_text(row, "text"));
    }
}

/* A pod that was only planned when the cycle stopped is no eviction. */
static void write_totals(struct log *log, const struct plan *report, uint64_t number, double seconds) {
    size_t counts[OUTCOME_COUNT] = {0};
    for (size_t i = 0; i < report->evictions.count; i++)
        counts[report->evictions.items[i].outcome]++;
    char *outcomes = NULL;
    for (size_t i = 0; i < OUTCOME_COUNT; i++)
        if (counts[i] > 0)
            text_add_item(&outcomes, "%zu %s", counts[i], move_outcome_names[i]);
    const struct value *totals = json_build(
        report->pool, "{'cycle':%f,'seconds':%f,'evictions':%z,'held':%z,'errors':%z}", (double)number,
        seconds, counts[OUTCOME_EVICTED] + counts[OUTCOME_MIGRATING] + counts[OUTCOME_DRY_RUN],
        report->held.count, report->errors.count);
    log_facts(log, (struct log_facts){"cycle", .subject = totals}, "cycle %llu took %.1fs: %s, %zu held%s",
              (unsigned long long)number, seconds, outcomes ? outcomes : "no evictions", report->held.count,
              report->errors.count > 0 ? "; a rule failed" : "");
    free(outcomes);
}

void journal_cycle(struct log *log, const struct plan *report, uint64_t number, double seconds) {
    for (size_t i = 0; i < report->observed.count; i++) {
        const struct move *move = &report->observed.items[i];
        log_facts(log, facts_of("observed", move), "observed %s/%s on %s (%s: %s)", move->namespace,
                  move->name, node_of(move), move->rule, move->reason);
    }
    for (size_t i = 0; i < report->errors.count; i++)
        log_error(log, "the rule %s failed: %s", value_get_text(report->errors.items[i], "rule"),
                  value_get_text(report->errors.items[i], "message"));
    write_totals(log, report, number, seconds);
}
