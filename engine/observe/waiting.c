#include "observe/waiting.h"

#include "base/text.h"
#include "base/units.h"

#include <math.h>

enum {
    LINE_SECONDS = 10,
    NAMED_PODS = 3,
};

struct awaited {
    char *names; /* of the first few */
    size_t count;
    double deadline; /* the latest */
};

static void **place_of(struct map *lanes, const struct move *move, bool of_budget) {
    const char *name = of_budget ? move->budget.name : move->group.name;
    char *key = text_format("%d/%s/%s", of_budget, move->namespace, name ? name : "");
    void **place = name ? map_place(lanes, key) : NULL;
    free(key);
    return place;
}

/* Whether a planned eviction follows this one in its group or budget, with no other wave between them.
 * `lanes` leads to a planned move at first, and then to the newest that was sent, so ask about that first. */
static bool holds_up(struct map *lanes, const struct move *move) {
    bool holds = false;
    for (int of_budget = 0; of_budget <= 1; of_budget++) {
        const struct move **newest = (const struct move **)place_of(lanes, move, of_budget);
        if (newest && *newest && (*newest)->phase == MOVE_PLANNED)
            *newest = move;
        holds = holds || (newest && *newest && (*newest)->wave == move->wave);
    }
    return holds;
}

static void add_pod(struct awaited *awaited, const struct move *move) {
    awaited->deadline = fmax(awaited->deadline, move->deadline);
    if (awaited->count++ >= NAMED_PODS)
        return;
    char *before = awaited->names;
    awaited->names =
        text_format("%s/%s%s%s", move->namespace, move->name, before ? ", " : "", before ? before : "");
    free(before);
}

static struct awaited find_awaited(const struct ledger *ledger) {
    struct map lanes = {0};
    for (size_t i = 0; i < 2 * ledger->plan.evictions.count; i++) {
        void **place = place_of(&lanes, &ledger->plan.evictions.items[i / 2], i % 2);
        if (place)
            *place = &ledger->plan.evictions.items[i / 2];
    }
    struct awaited awaited = {0};
    for (size_t i = ledger->report.evictions.count; i-- > 0;) {
        const struct move *move = &ledger->report.evictions.items[i];
        if (move_is_awaited(move) &&
            (holds_up(&lanes, move) || move_holds(move) || (move->destination && move_is_unsettled(move))))
            add_pod(&awaited, move);
    }
    map_clear(&lanes, NULL);
    return awaited;
}

double waiting_log(struct waiting *waiting, const struct ledger *ledger, struct log *log, double now) {
    bool begins = waiting->moves != ledger->report.evictions.count || waiting->next_line == 0;
    if (!begins && now < waiting->next_line)
        return waiting->next_line;
    *waiting = (struct waiting){ledger->report.evictions.count, now + LINE_SECONDS};
    struct awaited awaited = find_awaited(ledger);
    const char *verb = begins ? "waiting" : "still waiting";
    char *more = awaited.count > NAMED_PODS ? text_format(" and %zu more", awaited.count - NAMED_PODS) : NULL;
    size_t untried = ledger_untried(ledger);
    char *rest = untried > 0 ? text_format(", with %zu still to evict", untried) : text_copy("");
    if (awaited.count > 0)
        log_info(log, "%s up to %s for the replacement%s of %s%s%s", verb,
                 duration_format(ceil(fmax(awaited.deadline - now, 1))).text, awaited.count > 1 ? "s" : "",
                 awaited.names, more ? more : "", rest);
    else
        log_info(log, "%s for replacements%s%s", verb,
                 ledger->report.evictions.count ? "" : " that another run left", rest);
    free(rest);
    free(more);
    free(awaited.names);
    return waiting->next_line;
}
