#include "support.h"

#include "base/log.h"

/* A moment on the monotonic clock that has passed. */
static const double LONG_AGO = 1e-9;

static void each_message_is_one_labelled_line(void **state) {
    (void)state;
    char text[200] = "";
    struct log log = log_open(fmemopen(text, sizeof text, "w"));
    log_info(&log, "%d pods", 3);
    log_warning(&log, "%s", "one\nerror: two");
    log_error(&log, "%s", "\033[2J100%");
    assert_string_equal(text, "3 pods\nwarning: one\\nerror: two\nerror: \\x1b[2J100%\n");
    fclose(log.out);
    log_error(NULL, "discarded");
    log_progress(NULL, "discarded");
    log_progress_end(NULL);
}

static void a_line_of_json_keeps_any_text_within_its_strings(void **state) {
    char text[300] = "";
    struct log log = {.out = fmemopen(text, sizeof text, "w"), .json = true, .terminal = true};
    const struct value *facts = json_build(*state, "{'rule':%s}", "a\"\n\xff");
    log_facts(&log, (struct log_facts){"print", .subject = facts}, "%s", "\033[2J\\");
    fclose(log.out);
    assert_true(text_glob("{\"time\":\"2*Z\",*", text));
    assert_quoted("log_facts", strchr(text, ','),
                  ",'level':'info','message':'\\u001b[2J\\\\','event':'print','rule':'a\\'\\n\ufffd'}\n");
    value_release(*state, facts);
}

static void a_line_of_json_has_the_fields_of_a_record_that_its_audience_sees(void **state) {
    (void)state;
    struct sample {
        const char *name, *secret, *unset;
        int wave;
    } sample = {"a\"", "s", NULL, 2};
    static const struct record_field fields[] = {
        {RECORD_FIELD(struct sample, name, RECORD_TEXT), .audiences = 1},
        {RECORD_FIELD(struct sample, secret, RECORD_TEXT)},
        {RECORD_FIELD(struct sample, unset, RECORD_TEXT), .audiences = 1},
        {RECORD_FIELD(struct sample, wave, RECORD_INTEGER), .audiences = 1},
        {0},
    };
    char text[300] = "";
    struct log log = {.out = fmemopen(text, sizeof text, "w"), .json = true};
    log_facts(&log, (struct log_facts){"eviction", fields, &sample, 1}, "gone");
    fclose(log.out);
    assert_quoted("log_facts", strchr(text, ','),
                  ",'level':'info','message':'gone','event':'eviction','name':'a\\'','wave':2}\n");
}

static void progress_is_shown_only_when_it_is_due(void **state) {
    (void)state;
    static const struct {
        bool terminal;
        const char *expected;
    } rows[] = {
        {false, "two\nwarning: note\nfour\n"},
        {true, "two\r\033[Kwarning: note\nfour\r\033[K"},
    };
    EACH_ROW (row, rows) {
        char text[200] = "";
        struct log log = {.out = fmemopen(text, sizeof text, "w"), .terminal = row->terminal};
        log_progress(&log, "one");
        log.next_progress = LONG_AGO;
        log_progress(&log, "two");
        assert_true(log.next_progress > LONG_AGO);
        log_warning(&log, "note");
        log.next_progress = LONG_AGO;
        log_progress(&log, "four");
        log.next_progress = LONG_AGO;
        log_progress_end(&log);
        log_progress(&log, "other work");
        fclose(log.out);
        assert_string_equal(text, row->expected);
    }
}

static void progress_on_a_terminal_is_cut_between_characters(void **state) {
    (void)state;
    char text[300] = "", *line = repeated("", "\u00e9", 100, ""), *cut = repeated("", "\u00e9", 39, "");
    struct log log = {.out = fmemopen(text, sizeof text, "w"), .terminal = true, .next_progress = LONG_AGO};
    log_progress(&log, "%s", line);
    fclose(log.out);
    assert_string_equal(text, cut);
    free(line);
    free(cut);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_message_is_one_labelled_line),
        POOL_TEST(a_line_of_json_keeps_any_text_within_its_strings),
        cmocka_unit_test(a_line_of_json_has_the_fields_of_a_record_that_its_audience_sees),
        cmocka_unit_test(progress_is_shown_only_when_it_is_due),
        cmocka_unit_test(progress_on_a_terminal_is_cut_between_characters),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
