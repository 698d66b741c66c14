#include "plan/windows.h"

#include "base/text.h"
#include "base/units.h"
#include "plan/planner.h"

#include <math.h>

/* When each eviction that counts stops to do so, in that order. */
struct releases {
    LIST_OF(double);
};

struct window_account {
    struct window window;
    const struct entry *entry; /* NULL for the policy's */
    struct map spent;          /* by subject, to its releases */
};

static struct releases *releases_of(struct window_account *account, const struct past_row *row) {
    uint64_t subject = window_subject(&account->window, row);
    void **place = subject ? map_place_address(&account->spent, (const void *)(uintptr_t)subject) : NULL;
    if (place && !*place)
        *place = memory_zeroed(1, sizeof(struct releases));
    return place ? *place : NULL;
}

static void charge(struct window_account *account, struct past_row row, double now) {
    double release = window_release(&account->window, row.time);
    struct releases *releases = release > now ? releases_of(account, &row) : NULL;
    if (!releases)
        return;
    size_t place = releases->count;
    LIST_PUSH(releases, release);
    for (; place > 0 && releases->items[place - 1] > release; place--)
        releases->items[place] = releases->items[place - 1];
    releases->items[place] = release;
}

static void open_accounts(struct planner *planner, const struct value *limits, const struct entry *entry) {
    double now = (double)planner->input->now;
    VALUE_EACH (given, value_get(limits, "windows")) {
        struct window_account account = {.entry = entry};
        record_read(planner->pool, window_fields, given, &account.window);
        account.window.rule = entry ? entry->settings.name : NULL;
        LIST_EACH (row, &planner->state->past)
            charge(&account, *row, now);
        LIST_EACH (move, &planner->state->moves)
            if (move->phase == MOVE_RECORDED)
                charge(&account, past_row_of(move), now);
        LIST_PUSH(&planner->windows, account);
    }
}

void windows_open(struct planner *planner) {
    if (planner->policy.on_demand)
        return;
    for (size_t i = 0; i < planner->entry_count; i++)
        open_accounts(planner, planner->entries[i].settings.limits, &planner->entries[i]);
    open_accounts(planner, planner->policy.limits, NULL);
}

static void free_releases(void *releases) {
    free(((struct releases *)releases)->items);
    free(releases);
}

void windows_close(struct planner *planner) {
    LIST_EACH (account, &planner->windows)
        map_clear(&account->spent, free_releases);
    free(planner->windows.items);
}

static struct releases *releases_for(struct window_account *account, const struct decision *decision) {
    if (account->entry && account->entry != decision->entry)
        return NULL;
    struct move move = planner_name_move(decision->entry, decision->pod);
    struct past_row row = past_row_of(&move);
    return releases_of(account, &row);
}

void windows_spend(struct planner *planner, const struct decision *decision, int sign) {
    LIST_EACH (account, &planner->windows) {
        struct releases *releases = releases_for(account, decision);
        if (releases && sign > 0)
            LIST_PUSH(releases, (double)planner->input->now + account->window.within);
        else if (releases)
            releases->count--;
    }
}

static const char *subject_text(struct planner *planner, const struct window *window,
                                const struct decision *decision) {
    struct move move = planner_name_move(decision->entry, decision->pod);
    if (text_equal(window->per, "workload"))
        return planner_text(planner, " for %s %s", move.workload.kind ? move.workload.kind : "Pod",
                            move.workload.kind ? move.workload.name : move.name);
    if (text_equal(window->per, "node"))
        return planner_text(planner, " on %s", *move.node ? move.node : "no node");
    return window->per ? planner_text(planner, " in %s", move.namespace) : "";
}

/* Of several full windows, the one that has room last is named. */
struct refusal windows_check(struct planner *planner, struct decision *decision) {
    double now = (double)planner->input->now, forgotten = planner->state->past.forgotten_until, last = 0;
    const struct window *full = NULL;
    bool doubted = false;
    LIST_EACH (account, &planner->windows) {
        const struct window *window = &account->window;
        const struct releases *releases = releases_for(account, decision);
        bool spent = releases && releases->count >= (size_t)window->max;
        double until = !releases     ? 0
                       : !spent      ? window_release(window, forgotten) * (forgotten > 0)
                       : window->max ? releases->items[releases->count - (size_t)window->max]
                                     : INFINITY;
        if (until > now && until > last) {
            full = window;
            last = until;
            doubted = !spent;
        }
    }
    if (!full)
        return (struct refusal){0};
    decision->until = isfinite(last) ? last : 0;
    return (struct refusal){
        "limits",
        planner_text(planner, "the %s's limit of %d within %s%s %s (limits.windows)%s%s",
                     full->rule ? "entry" : "policy", full->max, duration_format(full->within).text,
                     subject_text(planner, full, decision),
                     doubted ? "may be reached, since there were more evictions than the state can hold"
                             : "is reached",
                     decision->until ? "; it has room again in " : "",
                     decision->until ? duration_format(last - now).text : "")};
}
