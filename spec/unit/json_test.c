#include "support.h"

#include <math.h>

/* The copy has no NUL after it, so that the sanitizer sees a read past the end. */
static const struct value *parse(struct value_pool *pool, const char *text, size_t *fault,
                                 struct error *error) {
    char *quoted = double_quoted(text);
    char *exact = memcpy(memory_zeroed(strlen(text), 1), quoted, strlen(text));
    const struct value *value = json_parse_locating(pool, exact, strlen(text), fault, error);
    free(exact);
    free(quoted);
    return value;
}

static void text_is_read_and_written_back_in_one_spelling(void **state) {
    static const struct {
        const char *text, *expected;
    } rows[] = {
        {" {'b' : [true,false,null],\r\n\t'a':{}} \n", "{'a':{},'b':[true,false,null]}"},
        {"[1.0,-2,1e3,0.1,1e-7,1e21]", "[1,-2,1000,0.1,1e-07,1e+21]"},
        {"[9007199254740992,0.30000000000000004]", "[9007199254740992,0.30000000000000004]"},
        {"'\\u003ca\\u003e \\u0026 \\/'", "'<a> & /'"},
        {"'\\ud83c\\udf0a \\u00E9'", "'\U0001F30A \u00e9'"},
        {"'\\' \\\\ \\n\\r\\t\\b'", "'\\' \\\\ \\n\\r\\t\\u0008'"},
        {"'\\ud800 \\uDC00\\ud800\\u0041\\ud83c\\ud83c\\udf0a\\udbff'",
         "'\ufffd \ufffd\ufffdA\ufffd\U0001F30A\ufffd'"},
        {"{'a\\u0000b':'c\\u0000'}", "{'a\ufffdb':'c\ufffd'}"},
        {"'\\\\u0000 \\\\\\u0000 C:\\\\users'", "'\\\\u0000 \\\\\ufffd C:\\\\users'"},
    };
    EACH_ROW (row, rows) {
        struct error error;
        size_t fault = 0;
        const struct value *value = parse(*state, row->text, &fault, &error);
        assert_accepted(row->text, value, &error);
        assert_json(row->text, value, row->expected);
        value_release(*state, value);
    }
}

static void a_fault_is_described_and_located(void **state) {
    static const struct {
        const char *text;
        size_t fault;
        const char *message;
    } rows[] = {
        {"", 0, "*ends too early"},
        {"{'a':nope}", 5, "invalid JSON near `nope}`*"},
        {"{'a':1 'b':2}", 7, "*near `\"b\":2}`; check the commas*"},
        {"{} x\ny", 3, "*near `x`*"},
        {"{},", 2, "*near `,`*"},
        {"[1,]", 3, "invalid JSON*"},
        {"{'a':[1e999]}", 0, "a number is too large*"},
        {"['C:\\users']", 4, "*near `\\\\users*backslash*"},
        {"['\\u0000','\\u12']", 11, "*near `\\\\u12*backslash*"},
    };
    EACH_ROW (row, rows) {
        struct error error;
        size_t fault = 0;
        assert_refused(row->text, parse(*state, row->text, &fault, &error), &error, row->message);
        assert_int_equal(fault, row->fault);
    }
    struct error error;
    assert_refused("NUL", json_parse(*state, "\"a\0b\"", 5, &error), &error, "*NUL byte*");
}

static void text_that_is_cut_anywhere_is_refused(void **state) {
    static const char whole[] = "{'a':[1.5, true],\n'b\\\\':{'c':'\\u0000\\ud83c\\udf0a', 'd':null}}";
    for (int length = 0; whole[length]; length++) {
        struct error error;
        size_t fault = 0;
        char *text = text_format("%.*s", length, whole);
        assert_refused(text, parse(*state, text, &fault, &error), &error, "invalid JSON*");
        assert_in_range(fault, 0, length);
        free(text);
    }
}

static void a_long_text_is_read_as_a_short_one_is(void **state) {
    static const char *const rows[] = {
        "{'a':[1.5, true, [], {}],\n'b\\\\' : {'c':'\\u0000\\ud83c\\udf0a', 'd':null, 'd':-1e3}} ",
        "[1,]",
        "[,1]",
        "[1 2]",
        "[1}",
        "{'a':1,}",
        "{'a'}",
        "{'a',1}",
        "{1:2}",
        "{'a':1]",
        "{} x",
        "[1e999]",
        "['\\u12']",
        "[\uFEFF1234]",
    };
    EACH_ROW (row, rows) {
        for (int length = 0; length <= (int)strlen(*row); length++) {
            struct error error;
            size_t fault = 0;
            char *text = text_format("%.*s", length, *row), *padded = repeated("", " ", 300000, text);
            const struct value *whole = parse(*state, text, &fault, &error),
                               *pieced = parse(*state, padded, &fault, &error);
            if (whole != pieced)
                fail_msg("%s is read differently after many spaces", text);
            value_release(*state, whole);
            value_release(*state, pieced);
            free(text);
            free(padded);
        }
    }
}

static void nesting_stops_at_the_limit(void **state) {
    static const size_t depths[] = {VALUE_DEPTH_LIMIT, VALUE_DEPTH_LIMIT + 1, 100000};
    EACH_ROW (depth, depths) {
        struct error error;
        char *text = nested("", *depth, "");
        const struct value *value = json_parse(*state, text, strlen(text), &error);
        assert_int_equal(value != NULL, *depth <= VALUE_DEPTH_LIMIT);
        value_release(*state, value);
        free(text);
    }
}

static void any_bytes_are_written_as_valid_json(void **state) {
    (void)state;
    static const struct {
        const char *text, *expected;
    } rows[] = {
        {NULL, "null"},
        {"\xE2\x80\xA8\xE2\x80\xAE\xE2\x80\xAC", "'\\u2028\\u202e\\u202c'"},
        {"\033[2J\x7F\xC2\x9B", "'\\u001b[2J\\u007f\\u009b'"},
        {"a\xFF\xC2", "'a\\ufffd\\ufffd'"},
        {"\u00a0%s", "'\u00a0%s'"},
    };
    EACH_ROW (row, rows) {
        char *text = json_format("%s", row->text);
        assert_quoted(row->expected, text, row->expected);
        free(text);
    }
}

static void a_pattern_takes_each_sort_of_argument(void **state) {
    const struct value *list = json_build(*state, "[%d,%z,%b,%s]", -1, (size_t)1 << 40, true, "it's");
    char *text = json_format("{'a':%v,'b':[%v,%f,%f,%f],'c':'5%%'}", list, NULL, 0.5, (double)NAN, HUGE_VAL);
    assert_string_equal(text,
                        "{\"a\":[-1,1099511627776,true,\"it's\"],\"b\":[null,0.5,null,null],\"c\":\"5%\"}");
    free(text);
    value_release(*state, list);
}

static void indented_output_keeps_empty_containers_on_one_line(void **state) {
    const struct value *value = json_build(*state, "{'a':[1,{}],'b':[]}");
    char text[100] = "";
    FILE *out = fmemopen(text, sizeof text, "w");
    json_write_indented(out, value);
    fclose(out);
    assert_quoted("indented", text, "{\n  'a': [\n    1,\n    {}\n  ],\n  'b': []\n}");
    value_release(*state, value);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        POOL_TEST(text_is_read_and_written_back_in_one_spelling),
        POOL_TEST(a_fault_is_described_and_located),
        POOL_TEST(text_that_is_cut_anywhere_is_refused),
        POOL_TEST(a_long_text_is_read_as_a_short_one_is),
        POOL_TEST(nesting_stops_at_the_limit),
        cmocka_unit_test(any_bytes_are_written_as_valid_json),
        POOL_TEST(a_pattern_takes_each_sort_of_argument),
        POOL_TEST(indented_output_keeps_empty_containers_on_one_line),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
