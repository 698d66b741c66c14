#include "state/breaker.h"

#include "base/map.h"

#include <math.h>

enum {
    FIRST_ALLOWANCE = 3,
    GAIN = 2,
    MOST_SUCCESSES = 100000,
    MOST_NAMED = 20,
    REST_SECONDS = 3600,
    FIRST_PROBE_SECONDS = 30 * 60,
    LONGEST_PROBE_SECONDS = 6 * 3600,
};

const struct record_field breaker_fields[] = {
    {RECORD_FIELD(struct breaker, successes, RECORD_INTEGER)},
    {RECORD_FIELD(struct breaker, active_at, RECORD_TIME)},
    {RECORD_FIELD(struct breaker, failed, RECORD_VALUE)},
    {RECORD_FIELD(struct breaker, opened_at, RECORD_TIME)},
    {RECORD_FIELD(struct breaker, probe_at, RECORD_TIME)},
    {RECORD_FIELD(struct breaker, probe_pause, RECORD_NUMBER)},
    {0},
};

static int successes_at(const struct breaker *breaker, double now) {
    return now - breaker->active_at < REST_SECONDS ? breaker->successes : 0;
}

int breaker_room(const struct breaker *breaker, const struct move_list *moves, int max_waiting, double now) {
    struct map waiting = {0};
    bool probing = false;
    LIST_EACH (move, moves) {
        if (!move->counted || !move_is_under_way(move))
            continue;
        char *key = move_workload_key(move);
        map_place(&waiting, key);
        free(key);
        probing = probing || move->probe;
    }
    double allowance =
        FIRST_ALLOWANCE + ((double)GAIN * successes_at(breaker, now)) - (double)value_count(breaker->failed);
    double room = fmin(fmax(allowance, 1), max_waiting) - (double)waiting.count;
    map_clear(&waiting, NULL);
    return breaker->opened_at ? !probing && now >= breaker->probe_at : (int)fmax(room, 0);
}

bool breaker_awaits(const struct move_list *moves, const struct move *move) {
    LIST_EACH (other, moves)
        if (other->counted && move_is_under_way(other) && move_shares_workload(move, other))
            return true;
    return false;
}

struct breaker_workload breaker_failed_at(const struct breaker *breaker, size_t index) {
    struct breaker_workload workload = {0};
    sscanf(value_text_or(value_at(breaker->failed, index), ""), "%63[^/]/%63[^/]/%253[^/]",
           workload.namespace, workload.kind, workload.name);
    return workload;
}

void breaker_hear_eviction(struct breaker *breaker, const struct move *move, double now) {
    breaker->successes = successes_at(breaker, now);
    breaker->active_at = fmax(breaker->active_at, now);
    if (!move->probe || !breaker->opened_at)
        return;
    breaker->probe_pause = fmin(2 * breaker->probe_pause, LONGEST_PROBE_SECONDS);
    breaker->probe_at = now + breaker->probe_pause;
}

static bool has_failed(const struct breaker *breaker, const struct move *move) {
    char *key = move_workload_key(move);
    bool failed = value_contains_text(breaker->failed, key);
    free(key);
    return failed;
}

/* A move that began before it opened says nothing of what opened it. */
void breaker_hear_success(struct breaker *breaker, const struct move *move, double now) {
    if (breaker->opened_at && !move->probe && !(move->phase == MOVE_DONE && has_failed(breaker, move)))
        return;
    int successes = successes_at(breaker, now);
    *breaker =
        (struct breaker){.successes = breaker->opened_at ? 0 : successes + (successes < MOST_SUCCESSES),
                         .active_at = fmax(breaker->active_at, now)};
}

void breaker_hear_failure(struct breaker *breaker, struct value_pool *pool, const struct move *move,
                          double now) {
    breaker->successes = 0;
    size_t count = value_count(breaker->failed);
    if (count >= MOST_NAMED || has_failed(breaker, move))
        return;
    const struct value *keys[MOST_NAMED];
    for (size_t i = 0; i < count; i++)
        keys[i] = value_retain(value_at(breaker->failed, i));
    char *key = move_workload_key(move);
    keys[count++] = value_new_string(pool, key);
    free(key);
    breaker->failed = value_new_array(pool, keys, count);
    if (count < FIRST_ALLOWANCE || breaker->opened_at)
        return;
    breaker->opened_at = now;
    breaker->probe_pause = FIRST_PROBE_SECONDS;
    breaker->probe_at = now + FIRST_PROBE_SECONDS;
}
