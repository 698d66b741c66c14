#include "support.h"

#include "state/state.h"

enum {
    START = 1768478400,
    MINUTE = 60,
    HOUR = 3600,
    DAY = 86400,
};

static struct state empty_state(void) {
    return (struct state){.pool = value_pool_new()};
}

static struct back_off_news miss_at(double time) {
    return (struct back_off_news){{"shop", "Deployment", "web", .node = "n1"}, false, time};
}

static double until_of(const struct state *state, const struct back_off_news *news) {
    const struct back_off *record = back_off_find(&state->back_offs, &news->subject);
    return record ? record->until : 0;
}

static bool apply(struct state *state, const struct back_off_news *news) {
    return back_off_apply(&state->back_offs, state->pool, news);
}

static void each_miss_doubles_the_time_up_to_a_day(void **unused) {
    (void)unused;
    static const int minutes[] = {10, 20, 40, 80, 160, 320, 640, 1280, 1440, 1440};
    struct state state = empty_state();
    struct back_off_news miss = miss_at(START);
    for (size_t i = 0; i < 2000; i++) {
        assert_true(apply(&state, &miss));
        assert_int_equal(until_of(&state, &miss) - miss.time,
                         i < COUNT_OF(minutes) ? minutes[i] * MINUTE : DAY);
        miss.time = until_of(&state, &miss);
    }
    miss.time += DAY + 1;
    assert_true(apply(&state, &miss));
    assert_int_equal(until_of(&state, &miss) - miss.time, 10 * MINUTE);
    state_clear(&state);
}

static void a_back_off_changes_only_once_it_has_ended(void **unused) {
    (void)unused;
    struct state state = empty_state();
    struct back_off_news landing = miss_at(START);
    assert_true(apply(&state, &landing));
    assert_false(apply(&state, &landing));
    landing.helped = true;
    assert_false(apply(&state, &landing));
    landing.time += 10 * MINUTE;
    assert_true(apply(&state, &landing));
    assert_int_equal(until_of(&state, &landing), 0);
    assert_false(apply(&state, &landing));
    state_clear(&state);
}

static const struct value *data_with(struct value_pool *pool, const char *key, const char *quoted) {
    char *text = double_quoted(quoted);
    const struct value *data = json_build(pool, "{%s:%s}", key, text);
    free(text);
    return data;
}

static size_t bytes_of(const struct value *data) {
    size_t bytes = 0;
    for (size_t i = 0; i < value_count(data); i++)
        bytes += strlen(value_key_at(data, i)) + strlen(value_text(value_at(data, i)));
    return bytes;
}

/* Gives the size of the data. */
static size_t write_and_read(struct value_pool *pool, struct state *state, double now) {
    struct error error = {0};
    const struct value *data = state_write(state, pool, NULL, now);
    state_clear(state);
    assert_accepted("the data", state_read(state, data, "ebbtide", &error), &error);
    const struct value *again = state_write(state, pool, data, now);
    assert_ptr_equal(again, data);
    size_t bytes = bytes_of(data);
    value_release(pool, again);
    value_release(pool, data);
    return bytes;
}

static void the_first_release_s_back_offs_are_migrated_whole(void **pool) {
    struct text_writer writer;
    FILE *out = text_writer_open(&writer);
    size_t count = 0;
    fputs("{'version':1,'workloads':[", out);
    for (; writer.length < 256 << 10; fflush(out), count++)
        fprintf(out,
                "%s{'namespace':'shop','kind':'Deployment','name':'web-%zu','node':'n1','misses':3,'until':'"
                "2026-01-15T12:40:00Z'}",
                count ? ",\n" : "\n", count);
    fputs("\n]}\n", out);
    char *text = text_writer_close(&writer);
    const struct value *data =
        value_amend(*pool, data_with(*pool, "back-off.json", text), "note", value_new_string(*pool, "ours"));
    struct state state;
    struct error error = {0};
    assert_accepted("version 1", state_read(&state, data, "ebbtide", &error), &error);
    const struct value *migrated = state_write(&state, *pool, data, START);
    assert_null(value_get(migrated, "back-off.json"));
    assert_string_equal(VALUE_TEXT(migrated, "note"), "ours");
    write_and_read(*pool, &state, START);
    assert_int_equal(state.back_offs.count, count);
    struct back_off_news miss = miss_at(START + (40 * MINUTE));
    miss.subject.name = "web-7";
    assert_int_equal(until_of(&state, &miss), miss.time);
    apply(&state, &miss);
    assert_int_equal(until_of(&state, &miss) - miss.time, 80 * MINUTE);
    state_clear(&state);
    value_release(*pool, migrated);
    value_release(*pool, data);
    free(text);
}

#define FIRST(members) "{'version':1,'workloads':[{'namespace':'a','kind':'B','node':'n'," members "}]}"
#define SECOND(members) "{'version':2,'breaker':{},'moves':[],'back_offs':[]," members "}"

static void data_that_is_not_understood_names_the_mend(void **pool) {
    static const struct {
        const char *key, *text, *message;
    } cases[] = {
        {"back-off.json", "",
         "*shop/ebbtide-state is damaged (back-off.json: *kubectl delete configmap -n shop ebbtide-state"},
        {"back-off.json", "[]", "*is damaged*"},
        {"back-off.json", "{'version':1}", "*is damaged*"},
        {"back-off.json", "{'version':'1','workloads':[]}", "*is damaged*"},
        {"back-off.json", "{'version':2,'workloads':[]}", "*newer release*format 2,*upgrade ebbtide"},
        {"back-off.json", FIRST("'misses':1,'until':'2026-01-15T12:00:00Z'"), "*back-off 1)*"},
        {"back-off.json", FIRST("'name':'c','misses':-1,'until':'2026-01-15T12:00:00Z'"), "*back-off 1)*"},
        {"back-off.json", FIRST("'name':'c','misses':1,'until':'tomorrow'"), "*back-off 1)*"},
        {"state.json", "{'version':3}", "*newer release*format 3,*"},
        {"state.json", "{'version':2}", "*is damaged*"},
        {"state.json", SECOND("'pause':true"), "*(state.json: \"pause\" is not valid)*"},
        {"state.json", SECOND("'pause':{'since':'soon'}"), "*(state.json: \"pause\" is not valid)*"},
        {"state.json", "{'version':2,'breaker':{'opened_at':1},'moves':[],'back_offs':[]}",
         "*(state.json: \"breaker\" is not valid)*"},
        {"state.json", "{'version':2,'breaker':{},'moves':[{'name':'a'}],'back_offs':[]}",
         "*(state.json: move 1)*"},
        {"evictions", "6968d6c0\n", "*(evictions: line 1)*"},
    };
    EACH_ROW (row, cases) {
        const struct value *data = data_with(*pool, row->key, row->text);
        struct state state;
        struct error error = {0};
        assert_false(state_read(&state, data, "shop", &error));
        if (!text_glob(row->message, error.message))
            assert_text(row->text, error.message, row->message);
        state_clear(&state);
        value_release(*pool, data);
    }
}

static struct move move_of(struct state *state, const char *name, double time) {
    const char *kept = value_text(value_new_string(state->pool, name));
    return (struct move){kept,
                         kept,
                         "0c9d1c1e-5b0a-4c58-9a3e-7d1f6f1f2a10",
                         kept,
                         kept,
                         .workload = {"Deployment", kept},
                         .phase = MOVE_EVICTED,
                         .sent_at = time,
                         .replaced = true,
                         .counted = true};
}

static void a_busy_day_with_the_longest_names_fits(void **pool) {
    struct state state = empty_state();
    char *prefix = repeated("", "x", 245, ""), name[256];
    for (int i = 0; i < 12000; i++) {
        snprintf(name, sizeof name, "%s%d", prefix, i);
        struct move move = move_of(&state, name, START + i);
        LIST_PUSH(&state.past, past_row_of(&move));
        move.owners = json_build(
            state.pool, "[{'apiVersion':'apps/v1','kind':'ReplicaSet','name':%s,'uid':%s,'controller':true}]",
            name, move.uid);
        move.replacement = move.landed = move.group.name = move.name;
        move.phase = i < 300 ? MOVE_OVERDUE : i < 600 ? MOVE_READY : MOVE_PLACED;
        if (i == 600)
            write_and_read(*pool, &state, START + i);
        else if (i < 600 || (i < 1000 && state_has_room(&state)))
            LIST_PUSH(&state.moves, move);
        if (i > 600 && i < 2000)
            apply(&state,
                  &(struct back_off_news){{name, "Deployment", name, .node = name}, false, START + i});
    }
    assert_in_range(write_and_read(*pool, &state, START + 12000), 900 << 10, (1 << 20) - 4096);
    assert_int_equal(state.past.count, PAST_MOST_ROWS);
    assert_in_range(state.past.forgotten_until, START + 990, START + 1000);
    assert_false(state_has_room(&state));
    assert_int_equal(state.back_offs.items[0].until, START + 1999 + (10 * MINUTE));
    write_and_read(*pool, &state, START + (2 * DAY));
    assert_int_equal(state.past.count + state.back_offs.count, 0);
    state_clear(&state);
    free(prefix);
}

static int room(const struct state *state, double now) {
    return breaker_room(&state->breaker, &state->moves, 50, now);
}

static void fail_in(struct state *state, const char *name, double now) {
    struct move move = move_of(state, name, now);
    breaker_hear_failure(&state->breaker, state->pool, &move, now);
}

static void the_breaker_starts_at_three_and_gains_two_with_each_success(void **unused) {
    (void)unused;
    struct state state = empty_state();
    struct move move = move_of(&state, "web", START);
    assert_int_equal(room(&state, START), 3);
    LIST_PUSH(&state.moves, move);
    LIST_PUSH(&state.moves, move);
    assert_int_equal(room(&state, START), 2);
    state.moves.count = 0;
    for (int i = 1; i < 40; i++) {
        breaker_hear_success(&state.breaker, &move, START);
        assert_int_equal(room(&state, START), i < 24 ? 3 + (2 * i) : 50);
    }
    assert_int_equal(room(&state, START + HOUR), 3);
    fail_in(&state, "a", START);
    fail_in(&state, "a", START);
    assert_int_equal(room(&state, START), 2);
    assert_int_equal(breaker_room(&state.breaker, &state.moves, 1, START), 1);
    breaker_hear_success(&state.breaker, &move, START);
    assert_int_equal(room(&state, START), 5);
    state_clear(&state);
}

static void probes_come_after_twice_as_long_each_time(void **unused) {
    (void)unused;
    static const int minutes[] = {30, 60, 120, 240, 360, 360};
    struct state state = empty_state();
    struct move move = move_of(&state, "web", START);
    double now = START;
    fail_in(&state, "a", now);
    fail_in(&state, "b", now);
    fail_in(&state, "c", now);
    breaker_hear_success(&state.breaker, &move, now);
    move.probe = true;
    EACH_ROW (pause, minutes) {
        now += *pause * MINUTE;
        assert_int_equal(room(&state, now - 1), 0);
        assert_int_equal(room(&state, now), 1);
        breaker_hear_eviction(&state.breaker, &move, now);
        fail_in(&state, "web", now + MINUTE);
    }
    breaker_hear_success(&state.breaker, &move, now);
    assert_int_equal(state.breaker.opened_at, 0);
    state_clear(&state);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_miss_doubles_the_time_up_to_a_day),
        cmocka_unit_test(a_back_off_changes_only_once_it_has_ended),
        POOL_TEST(the_first_release_s_back_offs_are_migrated_whole),
        POOL_TEST(data_that_is_not_understood_names_the_mend),
        POOL_TEST(a_busy_day_with_the_longest_names_fits),
        cmocka_unit_test(the_breaker_starts_at_three_and_gains_two_with_each_success),
        cmocka_unit_test(probes_come_after_twice_as_long_each_time),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
