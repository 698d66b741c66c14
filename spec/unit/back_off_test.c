#include "support.h"

#include "state/back_off.h"

enum {
    START = 1768478400,
    MINUTE = 60,
    DAY = 86400,
};

static struct back_off_landing miss_at(int64_t time) {
    return (struct back_off_landing){"shop", "Deployment", "web", "n1", false, time};
}

static void each_miss_doubles_the_time_up_to_a_day(void **state) {
    static const int minutes[] = {10, 20, 40, 80, 160, 320, 640, 1280, 1440, 1440};
    struct snapshot *snapshot = snapshot_new(*state);
    struct back_off_landing miss = miss_at(START);
    for (size_t i = 0; i < 2000; i++) {
        assert_true(back_off_apply(snapshot, &miss));
        int64_t until = back_off_until(snapshot, &miss);
        assert_int_equal(until - miss.time, i < COUNT_OF(minutes) ? minutes[i] * MINUTE : DAY);
        miss.time = until;
    }
    miss.time += DAY + 1;
    assert_true(back_off_apply(snapshot, &miss));
    assert_int_equal(back_off_until(snapshot, &miss) - miss.time, 10 * MINUTE);
    snapshot_free(snapshot);
}

static void a_record_changes_only_once_it_has_ended(void **state) {
    struct snapshot *snapshot = snapshot_new(*state);
    struct back_off_landing landing = miss_at(START);
    assert_true(back_off_apply(snapshot, &landing));
    assert_false(back_off_apply(snapshot, &landing));
    landing.helped = true;
    assert_false(back_off_apply(snapshot, &landing));
    landing.time += (int64_t)10 * MINUTE;
    assert_true(back_off_apply(snapshot, &landing));
    assert_int_equal(back_off_until(snapshot, &landing), 0);
    assert_false(back_off_apply(snapshot, &landing));
    snapshot_free(snapshot);
}

static void the_text_stays_small_and_keeps_the_records_that_end_last(void **state) {
    struct snapshot *snapshot = snapshot_new(*state);
    char *prefix = repeated("", "x", 245, ""), name[256];
    struct back_off_landing miss = {"shop", "Deployment", name, prefix, false, START};
    for (int i = 0; i < 5000; i++, miss.time++) {
        snprintf(name, sizeof name, "%s%d", prefix, i);
        back_off_apply(snapshot, &miss);
    }
    char *text = back_off_format(snapshot, miss.time);
    assert_in_range(strlen(text), 250 << 10, 258 << 10);
    struct error error = {0};
    assert_accepted("the text", back_off_parse(snapshot, text, &error), &error);
    assert_int_equal(back_off_until(snapshot, &miss), START + 4999 + (10 * MINUTE));
    snprintf(name, sizeof name, "%s0", prefix);
    assert_int_equal(back_off_until(snapshot, &miss), 0);
    free(text);
    free(prefix);
    snapshot_free(snapshot);
}

#define WITH_ROW(members) "{'version':1,'workloads':[{'namespace':'a','kind':'B','node':'n'," members "}]}"

static void a_text_that_is_not_understood_changes_nothing(void **state) {
    static const struct {
        const char *text, *message;
    } texts[] = {
        {"", "it is damaged*"},
        {"[]", "it is damaged*"},
        {"{'version':1}", "it is damaged*"},
        {"{'version':'1','workloads':[]}", "it is damaged*"},
        {"{'version':2,'workloads':[]}", "it is in format 2,*"},
        {WITH_ROW("'misses':1,'until':'2026-01-15T12:00:00Z'"), "*(workload 1)*"},
        {WITH_ROW("'name':'c','misses':-1,'until':'2026-01-15T12:00:00Z'"), "*(workload 1)*"},
        {WITH_ROW("'name':'c','misses':1,'until':'tomorrow'"), "*(workload 1)*"},
    };
    struct snapshot *snapshot = snapshot_new(*state);
    struct back_off_landing miss = miss_at(START);
    back_off_apply(snapshot, &miss);
    EACH_ROW (row, texts) {
        char *text = double_quoted(row->text);
        struct error error = {0};
        assert_false(back_off_parse(snapshot, text, &error));
        if (!text_glob(row->message, error.message))
            assert_text(text, error.message, row->message);
        assert_int_equal(back_off_until(snapshot, &miss), START + (10 * MINUTE));
        free(text);
    }
    snapshot_free(snapshot);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        POOL_TEST(each_miss_doubles_the_time_up_to_a_day),
        POOL_TEST(a_record_changes_only_once_it_has_ended),
        POOL_TEST(the_text_stays_small_and_keeps_the_records_that_end_last),
        POOL_TEST(a_text_that_is_not_understood_changes_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
