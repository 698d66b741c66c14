#include "support.h"

#include "observe/metrics.h"

enum {
    DAY = 24 * 3600
};

static const struct metric_family counter = {"moves_total", "Moves.", METRIC_COUNTER,
                                             .labels = {"result", "node"}, .lasting_labels = 1};

static char *text_of(const struct metric *metric) {
    char *text = NULL;
    size_t length = 0;
    FILE *out = open_memstream(&text, &length);
    metric_write(metric, out);
    assert_int_equal(fclose(out), 0);
    return text;
}

static bool has(const struct metric *metric, const char *part) {
    char *text = text_of(metric);
    bool found = strstr(text, part) != NULL;
    free(text);
    return found;
}

/* Adds 1 to each of `count` series, which differ in the label at `varied`. */
static void add_many(struct metric *metric, int count, size_t varied, double now) {
    for (int i = 0; i < count; i++) {
        struct metric_labels labels = {{"helped", "n"}};
        char *name = text_format("v%d", i);
        labels.values[varied] = name;
        metric_add(metric, labels, 1, now);
        free(name);
    }
}

static void a_full_family_counts_on_under_other(void **state) {
    (void)state;
    struct metric metric = {.family = &counter};
    add_many(&metric, 2500, 1, 0);
    add_many(&metric, 1, 1, 0);
    assert_true(has(&metric, "{result=\"helped\",node=\"v0\"} 2\n"));
    assert_true(has(&metric, "{result=\"helped\",node=\"other\"} 700\n"));
    add_many(&metric, 500, 0, 0);
    assert_true(has(&metric, "{result=\"v0\",node=\"other\"} 1\n"));
    assert_true(has(&metric, "{result=\"other\",node=\"other\"} 302\n"));
    assert_int_equal(metric.series.count, METRIC_SERIES_LIMIT);
    metric_clear(&metric);
}

static void series_that_were_idle_for_a_day_make_room_only_in_a_full_family(void **state) {
    (void)state;
    static const struct {
        int earlier;
        double now;
        bool keeps_idle, admits;
    } rows[] = {{10, 9 * DAY, true, true}, {1800, DAY - 1, true, false}, {1800, DAY, false, true}};
    EACH_ROW (row, rows) {
        struct metric metric = {.family = &counter};
        add_many(&metric, row->earlier, 1, 0);
        add_many(&metric, 1, 1, row->now);
        metric_add(&metric, (struct metric_labels){{"helped", "new"}}, 1, row->now);
        assert_true(has(&metric, "node=\"v0\"} 2\n"));
        assert_int_equal(has(&metric, "node=\"v1\""), row->keeps_idle);
        assert_int_equal(has(&metric, "node=\"new\""), row->admits);
        metric_clear(&metric);
    }
}

static void any_text_stays_within_its_label(void **state) {
    (void)state;
    static const struct {
        const char *value, *written;
    } rows[] = {
        {"a\"} 9", "node=\"a\\\"} 9\"} 1\n"},   {"a\\", "node=\"a\\\\\"} 1\n"},
        {"a\nb", "node=\"a\\\\nb\"} 1\n"},      {"\xff", "node=\"\\\\xff\"} 1\n"},
        {"%s\u00e9", "node=\"%s\u00e9\"} 1\n"},
    };
    EACH_ROW (row, rows) {
        struct metric metric = {.family = &counter};
        metric_add(&metric, (struct metric_labels){{"", row->value}}, 1, 0);
        char *text = text_of(&metric);
        assert_text(row->value, strstr(text, "node="), row->written);
        free(text);
        metric_clear(&metric);
    }
}

static void a_histogram_counts_each_value_up_to_and_including_a_bound(void **state) {
    (void)state;
    static const struct metric_family family = {"t", "Time.", METRIC_HISTOGRAM, .buckets = 2};
    static const double seconds[] = {0.01, 0.02, 7};
    struct metric metric = {.family = &family};
    EACH_ROW (value, seconds)
        metric_add(&metric, (struct metric_labels){0}, *value, 0);
    char *text = text_of(&metric);
    assert_quoted("t", text,
                  "# HELP t Time.\n# TYPE t histogram\nt_bucket{le='0.01'} 1\nt_bucket{le='0.025'} 2\n"
                  "t_bucket{le='+Inf'} 3\nt_sum 7.03\nt_count 3\n");
    free(text);
    metric_clear(&metric);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_full_family_counts_on_under_other),
        cmocka_unit_test(series_that_were_idle_for_a_day_make_room_only_in_a_full_family),
        cmocka_unit_test(any_text_stays_within_its_label),
        cmocka_unit_test(a_histogram_counts_each_value_up_to_and_including_a_bound),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
