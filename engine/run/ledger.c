#include "run/ledger.h"

#include "base/json.h"
#include "base/text.h"

static const char *uid_of(const struct value *object) {
    return value_get_text(object, "uid");
}

static int wave_of(const struct value *eviction) {
    return (int)value_number(value_get(eviction, "wave"), 0);
}

void ledger_open(struct ledger *ledger, struct value_pool *pool, const struct snapshot *snapshot) {
    *ledger = (struct ledger){.pool = pool, .history.known_pods = &ledger->known_pods};
    struct value_list pods = snapshot_list(snapshot, "v1/Pod");
    for (size_t index = 0; index < pods.count; index++)
        *map_place(&ledger->known_pods, uid_of(value_get(pods.items[index], "metadata"))) = ledger;
    free(pods.items);
}

static void report_eviction(struct ledger *ledger, const struct value *eviction, const char *outcome,
                            const char *detail) {
    struct value_pool *pool = ledger->pool;
    struct value_member changes[] = {
        {"detail", detail && *detail ? value_new_string(pool, detail) : NULL},
        {"outcome", value_new_string(pool, outcome)},
        {"private", NULL},
        {"wave", value_new_number(pool, ledger->waves_before + wave_of(eviction))},
    };
    LIST_PUSH(&ledger->report.evictions, value_with_all(pool, eviction, changes, COUNT_OF(changes)));
}

/* Rows are the same if they differ at most in `ignored`, which may be NULL. */
static void report_once(struct ledger *ledger, struct value_list *reported, const struct value_list *found,
                        const char *ignored) {
    for (size_t index = 0; index < found->count; index++) {
        const struct value *gist = value_with(ledger->pool, found->items[index], ignored, NULL);
        char *text = json_format("%v", gist);
        void **seen = map_place(&ledger->reported_values, text);
        if (!*seen)
            LIST_PUSH(reported, value_retain(found->items[index]));
        *seen = ledger;
        free(text);
        value_release(ledger->pool, gist);
    }
}

void ledger_set_plan(struct ledger *ledger, struct plan *plan) {
    plan_clear(ledger->pool, &ledger->plan);
    ledger->plan = *plan;
    *plan = (struct plan){0};
    ledger->waves_before = ledger->waves;
    report_once(ledger, &ledger->report.errors, &ledger->plan.errors, "pod");
    report_once(ledger, &ledger->report.prints, &ledger->plan.prints, NULL);
}

size_t ledger_first_wave(const struct ledger *ledger) {
    const struct value_list *evictions = &ledger->plan.evictions;
    size_t count = 0;
    while (count < evictions->count && wave_of(evictions->items[count]) == 1)
        count++;
    return count;
}

void ledger_record(struct ledger *ledger, const struct value *eviction, const struct ledger_entry *entry) {
    struct plan_attempt attempt = {
        .eviction = value_retain(eviction), .accepted = entry->spends, .gone = entry->gone};
    LIST_PUSH(&ledger->history.attempts, attempt);
    LIST_PUSH(&ledger->deadlines, entry->deadline);
    *map_place(&ledger->tried_pods, uid_of(eviction)) = ledger;
    ledger->waves = ledger->waves_before + 1;
    report_eviction(ledger, eviction, entry->outcome, entry->detail);
}

void ledger_amend(struct ledger *ledger, size_t attempt, const char *key, const struct value *member) {
    const struct value **row = &ledger->report.evictions.items[attempt];
    *row = value_amend(ledger->pool, *row, key, member);
}

void ledger_add_detail(struct ledger *ledger, size_t attempt, const char *detail) {
    const char *earlier = VALUE_TEXT(ledger->report.evictions.items[attempt], "detail");
    char *text = earlier ? text_format("%s; %s", earlier, detail) : text_copy(detail);
    ledger_amend(ledger, attempt, "detail", value_new_string(ledger->pool, text));
    free(text);
}

const struct value *ledger_move(const struct value *eviction) {
    return VALUE_PATH(eviction, "private", "move");
}

size_t ledger_untried(const struct ledger *ledger) {
    size_t count = 0;
    for (size_t index = 0; index < ledger->plan.evictions.count; index++)
        count += !map_get(&ledger->tried_pods, uid_of(ledger->plan.evictions.items[index]));
    return count;
}

static bool is_awaited(const struct plan_attempt *attempt) {
    return attempt->accepted && !attempt->timed_out;
}

bool ledger_expire(struct ledger *ledger, double now) {
    bool any = false;
    for (size_t index = 0; index < ledger->deadlines.count; index++) {
        struct plan_attempt *attempt = &ledger->history.attempts.items[index];
        if (is_awaited(attempt) && now >= ledger->deadlines.items[index])
            any = attempt->timed_out = true;
    }
    return any;
}

bool ledger_is_under_way(const struct plan_attempt *attempt) {
    return is_awaited(attempt) && !attempt->settled && ledger_move(attempt->eviction);
}

static bool holds_for_now(const struct ledger *ledger) {
    for (size_t index = 0; index < ledger->plan.held.count; index++)
        if (value_is_true(VALUE_PATH(ledger->plan.held.items[index], "private", "waits")))
            return true;
    return false;
}

bool ledger_should_wait(const struct ledger *ledger) {
    bool more_may_go = ledger_untried(ledger) > 0 || holds_for_now(ledger);
    for (size_t index = 0; index < ledger->history.attempts.count; index++) {
        const struct plan_attempt *attempt = &ledger->history.attempts.items[index];
        if (ledger_is_under_way(attempt) || (more_may_go && is_awaited(attempt)))
            return true;
    }
    return false;
}

static struct value_list take_list(struct value_list *list) {
    struct value_list taken = *list;
    *list = (struct value_list){0};
    return taken;
}

void ledger_close(struct ledger *ledger, const char *leftover, struct plan *report) {
    for (size_t index = 0; index < ledger->plan.evictions.count; index++) {
        const struct value *eviction = ledger->plan.evictions.items[index];
        if (!map_get(&ledger->tried_pods, uid_of(eviction)))
            report_eviction(ledger, eviction, leftover, NULL);
    }
    *report = ledger->report;
    report->held = take_list(&ledger->plan.held);
    for (size_t index = 0; index < report->held.count; index++)
        if (value_get(report->held.items[index], "private"))
            report->held.items[index] = value_amend(ledger->pool, report->held.items[index], "private", NULL);
    report->observed = take_list(&ledger->plan.observed);
    report->idle = take_list(&ledger->plan.idle);

    plan_clear(ledger->pool, &ledger->plan);
    for (size_t index = 0; index < ledger->history.attempts.count; index++)
        value_release(ledger->pool, ledger->history.attempts.items[index].eviction);
    free(ledger->history.attempts.items);
    free(ledger->deadlines.items);
    map_clear(&ledger->known_pods, NULL);
    map_clear(&ledger->tried_pods, NULL);
    map_clear(&ledger->reported_values, NULL);
}
