#include "moves/ledger.h"

#include "base/json.h"
#include "base/text.h"
#include "cluster/pod_facts.h"

void ledger_open(struct ledger *ledger, const char *own_pod) {
    *ledger = (struct ledger){.report.pool = value_pool_new()};
    ledger->run = (struct plan_run){.moves = &ledger->report.evictions,
                                    .promised = &ledger->promised,
                                    .shown = &ledger->shown,
                                    .own_pod = own_pod ? ledger_text(ledger, own_pod) : NULL};
}

void ledger_know_pods(struct ledger *ledger, const struct snapshot *snapshot) {
    struct value_list pods = snapshot_peek(snapshot, "v1/Pod");
    const struct pod_facts *facts = snapshot_peek_facts(snapshot);
    ledger->run.known_pods = &ledger->known_pods;
    for (size_t i = 0; i < pods.count; i++)
        *map_place(&ledger->known_pods, pod_facts_text(pods.items[i], facts[i].uid)) = ledger;
}

const char *ledger_text(struct ledger *ledger, const char *text) {
    return value_text(value_new_string(ledger->report.pool, text));
}

void ledger_add_detail(struct ledger *ledger, struct move *move, const char *detail) {
    char *text = text_format("%s%s%s", move->detail ? move->detail : "", move->detail ? "; " : "", detail);
    move->detail = ledger_text(ledger, text);
    free(text);
}

/* Rows are the same if they differ at most in `ignored`, which may be NULL. */
static void report_once(struct ledger *ledger, struct value_list *reported, const struct value_list *found,
                        const char *ignored) {
    for (size_t i = 0; i < found->count; i++) {
        char *gist = json_format("%v", value_with(ledger->plan.pool, found->items[i], ignored, NULL));
        void **seen = map_place(&ledger->reported_rows, gist);
        if (!*seen)
            LIST_PUSH(reported, value_copy(ledger->report.pool, found->items[i]));
        *seen = ledger;
        free(gist);
    }
}

static void note_shown(struct ledger *ledger, const struct plan *plan) {
    struct map rules = {0};
    LIST_EACH (move, &ledger->shown)
        *map_place(&rules, move->rule) = ledger;
    LIST_EACH (move, &plan->evictions)
        if (move->destination && !map_get(&rules, move->rule))
            LIST_PUSH(&ledger->shown, (struct move){.rule = ledger_text(ledger, move->rule),
                                                    .node = ledger_text(ledger, move->node)});
    map_clear(&rules, NULL);
}

void ledger_set_plan(struct ledger *ledger, struct plan plan) {
    note_shown(ledger, &plan);
    if (ledger->plan.extent == PLAN_WHOLE) {
        ledger->whole = ledger->plan;
        ledger->waves_before_whole = ledger->waves_before;
    } else {
        plan_free(&ledger->plan);
    }
    if (plan.extent == PLAN_WHOLE)
        plan_free(&ledger->whole);
    ledger->plan = plan;
    ledger->run.abridges = true;
    ledger->waves_before = ledger->waves;
    ledger->batches_before = ledger->batches;
    report_once(ledger, &ledger->report.errors, &plan.errors, "pod");
    report_once(ledger, &ledger->report.prints, &plan.prints, NULL);
}

static int wave_of(const struct ledger *ledger, const struct move *planned) {
    const int64_t *kept = map_get(&ledger->kept_waves, planned->uid);
    return kept ? (int)*kept : planned->wave + ledger->waves_before;
}

void ledger_keep_waves(struct ledger *ledger) {
    LIST_EACH (planned, &ledger->plan.evictions) {
        int wave = wave_of(ledger, planned);
        *map_counter(&ledger->kept_waves, planned->uid) = wave;
    }
}

/* A promised move comes back with the number that it has in the run. */
static struct move adopt(struct ledger *ledger, const struct move *planned) {
    struct move move = *planned;
    record_adopt(ledger->report.pool, move_fields, &move);
    move.wave = wave_of(ledger, planned);
    move.batch += move.batch && !move.promised ? ledger->batches_before : 0;
    ledger->batches = move.batch > ledger->batches ? move.batch : ledger->batches;
    return move;
}

struct move *ledger_begin(struct ledger *ledger, const struct move *planned) {
    LIST_PUSH(&ledger->report.evictions, adopt(ledger, planned));
    return &ledger->report.evictions.items[ledger->report.evictions.count - 1];
}

void ledger_put_off(struct ledger *ledger) {
    ledger->report.evictions.count--;
}

static void drop_promises(struct ledger *ledger, int batch, const char *uid) {
    LIST_KEEP(&ledger->promised, item->batch != batch && !text_equal(item->uid, uid));
}

static bool is_untried(const struct ledger *ledger, const struct move *planned) {
    return !map_get(&ledger->tried_pods, planned->uid);
}

static void promise_rest(struct ledger *ledger, int batch) {
    drop_promises(ledger, batch, NULL);
    for (size_t i = 0; i < ledger->plan.evictions.count; i++) {
        const struct move *planned = &ledger->plan.evictions.items[i];
        if (!planned->promised && planned->batch == batch - ledger->batches_before &&
            is_untried(ledger, planned))
            LIST_PUSH(&ledger->promised, adopt(ledger, planned));
    }
}

void ledger_settle(struct ledger *ledger) {
    const struct move *move = &ledger->report.evictions.items[ledger->report.evictions.count - 1];
    *map_place(&ledger->tried_pods, move->uid) = ledger;
    ledger->waves = move->wave > ledger->waves ? move->wave : ledger->waves;
    if (move->batch && !move->promised && move_is_spent(move))
        promise_rest(ledger, move->batch);
    drop_promises(ledger, 0, move->uid);
}

void ledger_break_promise(struct ledger *ledger, const struct move *move) {
    drop_promises(ledger, move->batch, NULL);
}

size_t ledger_untried(const struct ledger *ledger) {
    const struct plan *plan = ledger->plan.extent == PLAN_CUT_SHORT ? &ledger->whole : &ledger->plan;
    size_t count = 0;
    LIST_EACH (planned, &plan->evictions)
        count += is_untried(ledger, planned);
    return count;
}

static bool more_may_go(const struct ledger *ledger) {
    for (size_t i = ledger->plan.evictions.count; i-- > 0;)
        if (is_untried(ledger, &ledger->plan.evictions.items[i]))
            return true;
    for (size_t i = 0; i < ledger->plan.held.count; i++)
        if (ledger->plan.held.items[i].waits)
            return true;
    return false;
}

bool ledger_should_wait(const struct ledger *ledger, bool awaits) {
    LIST_EACH (move, &ledger->report.evictions)
        if (move_holds(move) || (move->destination && move_is_unsettled(move)))
            return true;
    return awaits && more_may_go(ledger);
}

static void add_cut_moves(struct ledger *ledger, struct map *listed) {
    struct plan *plan = &ledger->plan;
    LIST_EACH (move, &ledger->whole.evictions) {
        if (!is_untried(ledger, move) || map_get(listed, move->uid))
            continue;
        *map_place(listed, move->uid) = ledger;
        move->wave += ledger->waves_before_whole - ledger->waves_before;
        int last = plan->evictions.count ? plan->evictions.items[plan->evictions.count - 1].wave : 1;
        move->wave = move->wave > last ? move->wave : last;
        record_adopt(plan->pool, move_fields, move);
        LIST_PUSH(&plan->evictions, *move);
    }
}

/* Makes the newest plan whole. */
static void complete(struct ledger *ledger) {
    struct plan *plan = &ledger->plan;
    struct map listed = {0};
    LIST_EACH (move, &plan->evictions)
        *map_place(&listed, move->uid) = ledger;
    if (plan->extent == PLAN_CUT_SHORT)
        add_cut_moves(ledger, &listed);
    LIST_EACH (hold, &plan->held)
        *map_place(&listed, hold->uid) = ledger;
    LIST_EACH (hold, &ledger->whole.held) {
        if (map_get(&listed, hold->uid) || map_get(&ledger->tried_pods, hold->uid))
            continue;
        record_adopt(plan->pool, hold_fields, hold);
        LIST_PUSH(&plan->held, *hold);
    }
    LIST_EACH (move, &ledger->whole.observed) {
        record_adopt(plan->pool, move_fields, move);
        LIST_PUSH(&plan->observed, *move);
    }
    map_clear(&listed, NULL);
    plan_free(&ledger->whole);
    plan->extent = PLAN_WHOLE;
}

/* The report ends with the newest plan's holds, so it takes that plan's pool, which is the larger. */
struct plan ledger_close(struct ledger *ledger, enum move_outcome leftover) {
    if (ledger->plan.extent != PLAN_WHOLE)
        complete(ledger);
    struct plan report = ledger->plan, *old = &ledger->report;
    report.pool = report.pool ? report.pool : value_pool_new();
    struct move_list moves = old->evictions;
    for (size_t i = 0; i < moves.count; i++)
        record_adopt(report.pool, move_fields, &moves.items[i]);
    for (size_t i = 0; i < report.evictions.count; i++) {
        struct move move = report.evictions.items[i];
        move.outcome = leftover;
        move.wave = wave_of(ledger, &move);
        if (is_untried(ledger, &move))
            LIST_PUSH(&moves, move);
    }
    old->evictions = report.evictions;
    report.evictions = moves;
    report.errors.count = report.prints.count = 0;
    for (size_t i = 0; i < old->errors.count; i++)
        LIST_PUSH(&report.errors, value_copy(report.pool, old->errors.items[i]));
    for (size_t i = 0; i < old->prints.count; i++)
        LIST_PUSH(&report.prints, value_copy(report.pool, old->prints.items[i]));
    plan_free(old);
    free(ledger->promised.items);
    free(ledger->shown.items);
    map_clear(&ledger->known_pods, NULL);
    map_clear(&ledger->tried_pods, NULL);
    map_clear(&ledger->kept_waves, free);
    map_clear(&ledger->reported_rows, NULL);
    return report;
}
