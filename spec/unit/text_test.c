#include "support.h"

static void comparisons_take_null_as_no_text(void **state) {
    (void)state;
    static const struct {
        const char *text, *part;
        bool equal, starts, ends;
    } rows[] = {
        {"List", "List", true, true, true},     {"PodList", "List", false, false, true},
        {"PodList", "Pod", false, true, false}, {"st", "List", false, false, false},
        {"List", "", false, true, true},        {NULL, "", false, false, false},
    };
    EACH_ROW (row, rows) {
        assert_int_equal(text_equal(row->text, row->part), row->equal);
        assert_int_equal(text_starts_with(row->text, row->part), row->starts);
        assert_int_equal(text_ends_with(row->text, row->part), row->ends);
    }
    assert_true(text_equal(NULL, NULL));
}

static void a_glob_matches_the_whole_text(void **state) {
    (void)state;
    static const struct {
        const char *pattern, *text;
        bool matches;
    } rows[] = {
        {"openshift-*", "openshift-dns", true},
        {"openshift-*", "openshift", false},
        {"team", "team-a", false},
        {"*-a", "example.com/team-a", true},
        {"n?", "n1", true},
        {"n?", "n10", false},
        {"n[0-3]", "n4", false},
        {"n[0-3]", "n3", true},
        {"Web", "web", false},
        {"*", "", true},
    };
    EACH_ROW (row, rows)
        if (text_glob(row->pattern, row->text) != row->matches)
            fail_msg("%s against %s", row->pattern, row->text);
}

static void only_well_formed_utf8_has_a_length(void **state) {
    (void)state;
    static const struct {
        const char *text;
        size_t length;
    } rows[] = {
        {"ab", 1},           {"\u00e9", 2},           {"\u20ac", 3},           {"\U0010FFFF", 4},
        {"\x80", 0},         {"\xC0\x80", 0},         {"\xE2\x82", 0},         {"\xE0\x9F\xBF", 0},
        {"\xED\xA0\x80", 0}, {"\xF0\x8F\xBF\xBF", 0}, {"\xF4\x90\x80\x80", 0}, {"\xFF", 0},
    };
    EACH_ROW (row, rows)
        assert_int_equal(text_character_length(row->text), row->length);
}

static void printable_text_cannot_steer_a_terminal(void **state) {
    (void)state;
    static const struct {
        const char *text, *expected;
    } rows[] = {
        {"", ""},
        {"caf\u00e9 \U0001F30A", "caf\u00e9 \U0001F30A"},
        {"a\nb\tc\r", "a\\nb\\tc\\x0d"},
        {"\033[2J\x7F", "\\x1b[2J\\x7f"},
        {"\xC2\x9B", "\\u009b"},
        {"\u2028\u2069", "\\u2028\\u2069"},
        {"\u200f\u061c", "\\u200f\\u061c"},
        {"\xFF\xE2\x82", "\\xff\\xe2\\x82"},
    };
    EACH_ROW (row, rows) {
        char *printable = text_printable(row->text);
        assert_string_equal(printable, row->expected);
        free(printable);
    }
}

static void the_nearest_name_is_suggested_only_if_close(void **state) {
    (void)state;
    static const char *const names[] = {"max_age",
                                        "min_age",
                                        "namespaces",
                                        "name",
                                        "selector",
                                        "run",
                                        "In",
                                        "age",
                                        "profiles",
                                        "leader-elect-resource-lock",
                                        "web-7d9f8c-abcde"};
    static const struct {
        const char *misspelt, *nearest;
    } rows[] = {
        {"maxage", "max_age"},
        {"MAX_AGE", "max_age"},
        {"min_aeg", "min_age"},
        {"namespace", "namespaces"},
        {"nmae", "name"},
        {"labelSelector", "selector"},
        {"threshold", NULL},
        {"", NULL},
        {"in", "In"},
        {"max", "max_age"},
        {"prof", "profiles"},
        {"rnu", "run"},
        {"pod_name", "name"},
        {"n", NULL},
        {"on", NULL},
        {"prune", NULL},
        {"fun", NULL},
        {"image", NULL},
        {"file", NULL},
        {"time", NULL},
        {"lock", NULL},
        {"max_pods", NULL},
        {"policies", NULL},
        {"run_as_user", NULL},
        {"api-7d9f8c-abxyz", NULL},
    };
    EACH_ROW (row, rows) {
        struct text_suggestion suggestion = {.misspelt = row->misspelt};
        EACH_ROW (name, names)
            text_suggest(&suggestion, *name);
        assert_text(row->misspelt, suggestion.nearest, row->nearest);
    }
    char *endless = repeated("name", "e", 1000, "");
    struct text_suggestion suggestion = {.misspelt = endless};
    text_suggest(&suggestion, "name");
    assert_null(suggestion.nearest);
    free(endless);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(comparisons_take_null_as_no_text),
        cmocka_unit_test(a_glob_matches_the_whole_text),
        cmocka_unit_test(only_well_formed_utf8_has_a_length),
        cmocka_unit_test(printable_text_cannot_steer_a_terminal),
        cmocka_unit_test(the_nearest_name_is_suggested_only_if_close),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
