#include "observe/observer.h"

#include "base/text.h"
#include "cluster/controllers.h"
#include "moves/replacements.h"
#include "observe/journal.h"

#include <math.h>

enum {
    MOST_HOLD_EVENTS = 100
};

static void on_answer(void *context, const struct world_answer *answer) {
    struct observer *observer = context;
    if (answer->result == WORLD_ACCEPTED || observer->warned_of_events)
        return;
    log_warning(observer->log, "evicting without leaving Events: %s", answer->detail);
    observer->warned_of_events = true;
}

/* `request` names the object. Without a reason it tells of a failure, if the policy wants that. */
static void leave_event(struct observer *observer, struct world_request request, const char *rule,
                        const char *words) {
    if (!request.reason && !policy_read(observer->policy).failure_events)
        return;
    char *note = text_format("%s: %s", rule, words);
    request.verb = WORLD_NOTE;
    request.note = note;
    request.warning = request.warning || !request.reason;
    request.aside = true;
    request.reason = request.reason ? request.reason : "EvictionFailed";
    request.answered = on_answer;
    request.context = observer;
    observer->world->send(observer->world, &request);
    free(note);
}

/* A pod's Events are hard to find once it has gone. This frees `words`. */
static void tell_workload(struct observer *observer, const struct move *move, const char *reason,
                          bool warning, char *words) {
    const struct value *top =
        replacements_top(observer->world->snapshot, move->namespace, controllers_among(move->owners));
    if (top)
        leave_event(observer,
                    (struct world_request){.api_version = value_get_text(top, "apiVersion"),
                                           .kind = value_get_text(top, "kind"),
                                           .namespace = move->namespace,
                                           .name = value_get_text(top, "name"),
                                           .uid = value_get_text(top, "uid"),
                                           .reason = reason,
                                           .warning = warning,
                                           .series = move->rule},
                    move->rule, words);
    free(words);
}

static char *describe_eviction(const struct move *move) {
    return text_format("%s pod %s%s%s%s: %s", move->outcome == OUTCOME_EVICTED ? "evicted" : "migrating",
                       move->name, *move->node ? " from " : "", move->node,
                       move->method == METHOD_SURGE ? ", once its replacement was available" : "",
                       move->reason);
}

static char *describe_failure(const struct move *move) {
    if (move->phase == MOVE_OVERDUE)
        return text_format("pod %s was evicted, and %s", move->name, move->detail);
    return text_format("pod %s stays, since the replacement that was started for it did not become available",
                       move->name);
}

static bool is_first_of_workload(struct map *told, const struct move *move) {
    char *key = move_workload_key(move);
    bool first = ++*map_counter(told, key) == 1;
    free(key);
    return first;
}

static void tell_of_failures(struct observer *observer, const struct review *review) {
    struct map told = {0};
    LIST_EACH (move, &review->overdue)
        if (is_first_of_workload(&told, move))
            tell_workload(observer, move, "ReplacementFailed", true, describe_failure(move));
    map_clear(&told, free);
}

/* On the workloads that have opened it. A surge that was undone is no longer in the state. */
static void tell_of_breaker(struct observer *observer, const struct state *state,
                            const struct review *review) {
    const struct move_list *lists[] = {&review->overdue, &state->moves};
    struct map told = {0};
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        LIST_EACH (move, lists[i]) {
            char *key = move_workload_key(move);
            if (value_contains_text(state->breaker.failed, key) && is_first_of_workload(&told, move))
                tell_workload(observer, move, "BreakerOpened", true,
                              text_format("this is one of %zu workloads in a row that got no replacement, so "
                                          "ebbtide evicts no serving pod until one starts",
                                          value_count(state->breaker.failed)));
            free(key);
        }
    }
    map_clear(&told, free);
}

static void note_history(struct observer *observer, const struct move_list *moves, bool own) {
    if (observer->chronicle)
        LIST_EACH (move, moves)
            chronicle_hear(observer->chronicle, observer->world, move, own);
}

static double tend_history(struct observer *observer) {
    return observer->chronicle ? chronicle_tend(observer->chronicle, observer->world) : INFINITY;
}

static void on_outcome(struct observer *observer, const struct move *move) {
    struct world_request pod = {.namespace = move->namespace, .name = move->name, .uid = move->uid};
    journal_eviction(observer->log, move);
    telemetry_count_eviction(observer->telemetry, move);
    if (move->outcome == OUTCOME_EVICTED || move->outcome == OUTCOME_MIGRATING) {
        pod.reason = move->outcome == OUTCOME_EVICTED ? "Evicted" : "Migrating";
        leave_event(observer, pod, move->rule, move->reason);
        tell_workload(observer, move, pod.reason, false, describe_eviction(move));
    } else if (move->outcome == OUTCOME_REFUSED || move->outcome == OUTCOME_UNDONE ||
               (move->outcome == OUTCOME_FAILED && !move->unanswered)) {
        leave_event(observer, pod, move->rule, move->detail);
    }
    /* The review tells of one whose replacement was late. */
    if (move->outcome == OUTCOME_UNDONE && !move->late)
        tell_workload(observer, move, "SurgeUndone", false,
                      text_format("pod %s stays, and its surge was undone%s%s", move->name,
                                  move->detail ? ": " : "", move->detail ? move->detail : ""));
}

static void on_move(void *context, enum executor_news news, const struct move *move, const char *remark) {
    struct observer *observer = context;
    if (news == NEWS_OUTCOME)
        on_outcome(observer, move);
    else if (news == NEWS_STEERING)
        journal_steering(observer->log, move);
    else if (news == NEWS_SURGE)
        journal_surge(observer->log, move);
    else if (news == NEWS_ABSENCE)
        log_info(observer->log, "%s/%s: %s", move->namespace, move->name, remark);
    else
        journal_landing(observer->log, move, remark);
    if (news == NEWS_LANDING && move->helped)
        telemetry_count_landing(observer->telemetry, move);
    if (observer->chronicle)
        chronicle_hear(observer->chronicle, observer->world, move, true);
}

static void on_cordon(void *context, const struct value *row, bool lifts) {
    struct observer *observer = context;
    const char *outcome = value_get_text(row, "outcome"), *name = value_get_text(row, "node");
    journal_cordon(observer->log, row, lifts);
    telemetry_count_cordon(observer->telemetry, row, lifts);
    const struct value *node = snapshot_get(observer->world->snapshot, "v1/Node", NULL, name);
    if (text_equal(outcome, lifts ? "uncordoned" : "cordoned"))
        leave_event(observer,
                    (struct world_request){.name = name,
                                           .uid = VALUE_TEXT(node, "metadata", "uid"),
                                           .reason = lifts ? "Uncordoned" : "Cordoned"},
                    value_get_text(row, "rule"), value_get_text(row, "reason"));
}

static void on_plan(void *context, const struct plan *plan) {
    const struct observer *observer = context;
    telemetry_count_plan(observer->telemetry, observer->policy, plan);
}

static void on_review(void *context, const struct state *state, const struct review *review) {
    struct observer *observer = context;
    note_history(observer, &review->sent, false);
    note_history(observer, &review->overdue, false);
    tend_history(observer);
    tell_of_failures(observer, review);
    if (review->opened)
        tell_of_breaker(observer, state, review);
    LIST_EACH (move, &review->ready)
        telemetry_count_ready(observer->telemetry, move);
    LIST_EACH (move, &review->overdue)
        if (move->phase == MOVE_OVERDUE)
            journal_overdue(observer->log, move);
    if (review->opened)
        log_warning(
            observer->log,
            "the breaker is open, since %zu workloads in a row got no replacement: no serving pod goes; "
            "\"ebbtide status\" has more",
            value_count(state->breaker.failed));
    if (review->closed)
        log_info(observer->log, "the breaker is closed again");
}

static double on_wait(void *context, const struct ledger *ledger) {
    struct observer *observer = context;
    return fmin(tend_history(observer), waiting_log(&observer->waiting, ledger, observer->log,
                                                    observer->world->now(observer->world)));
}

struct executor_audience observer_audience(struct observer *observer) {
    return (struct executor_audience){on_plan, on_move, on_review, on_wait, on_cordon, observer};
}

void observer_finish(struct observer *observer, const struct plan *report) {
    if (report)
        note_history(observer, &report->evictions, true);
    if (observer->chronicle)
        chronicle_finish(observer->chronicle, observer->world);
}

void observer_tell_of_holds(struct observer *observer, const struct plan *report) {
    struct map told = {0};
    for (size_t i = 0; i < report->held.count && told.count < MOST_HOLD_EVENTS; i++) {
        const struct hold *hold = &report->held.items[i];
        if (hold->obstacle && ++*map_counter(&told, hold->obstacle) == 1)
            leave_event(
                observer,
                (struct world_request){.namespace = hold->namespace, .name = hold->name, .uid = hold->uid},
                hold->rule, hold->reason);
    }
    map_clear(&told, free);
}
