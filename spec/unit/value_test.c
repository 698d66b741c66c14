#include "support.h"

#include "base/value_hash.h"

static void equal_values_share_an_address(void **state) {
    static const struct {
        const char *left, *right;
        bool equal;
    } rows[] = {
        {"'web'", "'web'", true},
        {"1", "1.0", true},
        {"0", "-0.0", true},
        {"{'a':[1,{}],'b':null}", "{'b':null,'a':[1,{}]}", true},
        {"{'a':1,'b':2,'a':3}", "{'a':3,'b':2}", true},
        {"1", "'1'", false},
        {"''", "false", false},
        {"[]", "{}", false},
        {"[]", "null", false},
        {"[1,2]", "[2,1]", false},
        {"{'a':null}", "{}", false},
        {"{'ab':1,'c':1}", "{'a':1,'bc':1}", false},
    };
    EACH_ROW (row, rows) {
        const struct value *left = json_build(*state, row->left), *right = json_build(*state, row->right);
        if (!left || !right || (left == right) != row->equal)
            fail_msg("%s and %s", row->left, row->right);
        value_release(*state, left);
        value_release(*state, right);
    }
}

static void a_shared_subtree_lives_until_its_last_holder_goes(void **state) {
    const struct value *first = json_build(*state, "{'name':'a','labels':{'app':'web'}}");
    size_t alone = value_pool_size(*state);
    const struct value *second = json_build(*state, "{'name':'b','labels':{'app':'web'}}");
    assert_ptr_equal(value_get(first, "labels"), value_get(second, "labels"));
    assert_int_equal(value_pool_size(*state), alone + 2);
    value_release(*state, first);
    assert_int_equal(value_pool_size(*state), alone);
    const struct value *labels = value_retain(value_get(second, "labels"));
    value_release(*state, second);
    assert_json("labels", labels, "{'app':'web'}");
    value_release(*state, labels);
}

static void values_are_found_again_after_the_pool_grows(void **state) {
    struct value_list values = {0};
    for (int i = 0; i < 5000; i++)
        LIST_PUSH(&values, json_build(*state, "[%d,%d]", i, i));
    for (int i = 0; i < 5000; i++) {
        const struct value *again = json_build(*state, "[%d,%d]", i, i);
        assert_ptr_equal(again, values.items[i]);
        value_release(*state, again);
    }
    assert_int_equal(value_pool_size(*state), 10000);
    value_list_clear(*state, &values);
    assert_int_equal(values.count, 0);
}

static void a_sealed_pool_keeps_its_values_and_takes_new_ones(void **state) {
    const struct value *old = json_build(*state, "{'a':[1,2]}");
    value_pool_seal(*state);
    const struct value *grown = value_with(*state, old, "b", value_new_string(*state, "new"));
    value_release(*state, old);
    assert_json("old", old, "{'a':[1,2]}");
    assert_json("grown", grown, "{'a':[1,2],'b':'new'}");
    value_pool_seal(*state);
}

static void with_sets_and_removes_a_key_in_a_copy(void **state) {
    static const struct {
        const char *object, *key, *member, *expected;
    } rows[] = {
        {"{'b':1}", "a", "2", "{'a':2,'b':1}"}, {"{'b':1}", "b", "[1]", "{'b':[1]}"},
        {"{'b':1}", "b", "1", "{'b':1}"},       {"{'a':1,'b':1}", "b", NULL, "{'a':1}"},
        {"{'b':1}", "c", NULL, "{'b':1}"},      {"[1]", "a", "2", "{'a':2}"},
    };
    EACH_ROW (row, rows) {
        const struct value *object = json_build(*state, row->object);
        const struct value *changed =
            value_with(*state, object, row->key, row->member ? json_build(*state, row->member) : NULL);
        assert_json(row->object, changed, row->expected);
        assert_json(row->object, object, row->object);
        value_release(*state, object);
        value_release(*state, changed);
    }
}

static void keys_sort_and_are_found_by_their_bytes(void **state) {
    static const char *const sorted[] = {"", "A", "a", "a/b", "aa", "z", "\u00e9"};
    const struct value *object = json_build(*state, "{'z':5,'\u00e9':6,'aa':4,'':0,'a/b':3,'a':2,'A':1}");
    for (size_t i = 0; i < COUNT_OF(sorted); i++) {
        assert_string_equal(value_key_at(object, i), sorted[i]);
        assert_int_equal(value_key_position(object, sorted[i]), i);
        assert_true(value_number(value_get(object, sorted[i]), -1) == (double)i);
    }
    assert_int_equal(value_key_position(object, "b"), 5);
    assert_null(value_get(object, "b"));
    assert_null(value_key_at(object, COUNT_OF(sorted)));
    assert_null(value_at(object, COUNT_OF(sorted)));
    value_release(*state, object);
}

static void keys_that_differ_only_in_the_middle_are_told_apart_however_many(void **state) {
    const struct value *object = json_build(*state, "{}");
    for (int count = 0; count < 80; count++) {
        char key[16];
        for (int i = 0; i <= count; i++) {
            snprintf(key, sizeof key, "a%02dz", i);
            assert_int_equal(value_integer(value_get(object, key), -1), i < count ? i : -1);
        }
        object = value_amend(*state, object, key, value_new_number(*state, count));
    }
    value_release(*state, object);
}

static void a_hash_tells_values_apart_and_is_the_same_in_any_pool(void **state) {
    static const char *const texts[] = {
        "null",
        "false",
        "true",
        "0",
        "1",
        "''",
        "'1'",
        "[]",
        "{}",
        "[[]]",
        "[null]",
        "[1,2]",
        "[2,1]",
        "[1,1]",
        "[2,2]",
        "[[1],2]",
        "[[1,2]]",
        "{'a':1}",
        "{'b':1}",
        "{'a':null}",
        "{'a':1,'b':2}",
        "{'a':2,'b':1}",
        "{'a':{'b':1}}",
    };
    struct value_pool *other = value_pool_new();
    EACH_ROW (text, texts) {
        const struct value *value = json_build(*state, *text);
        EACH_ROW (rival, texts)
            assert_int_equal(value_hash(value, 7) == value_hash(json_build(other, *rival), 7), text == rival);
        assert_int_not_equal(value_hash(value, 7), value_hash(value, 8));
        value_release(*state, value);
    }
    value_pool_free(other);
}

static void readers_follow_paths_and_search_lists(void **state) {
    const struct value *pod = json_build(
        *state, "{'spec':{'node':'n1','gone':null},'list':[{'type':'A'},'text',{'type':'B','on':true}]}");
    const struct value *list = value_get(pod, "list");
    assert_string_equal(VALUE_TEXT(pod, "spec", "node"), "n1");
    assert_null(VALUE_PATH(pod, "spec", "gone"));
    assert_null(VALUE_PATH(pod, "spec", "node", "deeper"));
    assert_true(value_is_true(value_get(value_find(list, "type", "B"), "on")));
    assert_null(value_find(list, "type", "C"));
    assert_null(value_find(list, "absent", NULL));
    assert_true(value_contains_text(list, "text"));
    assert_false(value_contains_text(list, NULL));
    size_t visited = 0;
    VALUE_EACH (item, list)
        assert_ptr_equal(item, value_at(list, visited++));
    assert_int_equal(visited, 3);
    value_release(*state, pod);
}

static void readers_take_another_type_as_absent(void **state) {
    static const char *const rows[] = {"not JSON, so NULL", "null", "false", "[]", "{}"};
    EACH_ROW (row, rows) {
        const struct value *value = json_build(*state, *row);
        assert_false(value_is_true(value));
        assert_true(value_number(value, 7) == 7);
        assert_string_equal(value_text_or(value, "otherwise"), "otherwise");
        assert_int_equal(value_count(value), 0);
        assert_null(value_get(value, "a"));
        assert_null(value_key_at(value, 0));
        VALUE_EACH (item, value)
            fail_msg("%s has an item", *row);
        value_release(*state, value);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        POOL_TEST(equal_values_share_an_address),
        POOL_TEST(a_shared_subtree_lives_until_its_last_holder_goes),
        POOL_TEST(values_are_found_again_after_the_pool_grows),
        POOL_TEST(a_sealed_pool_keeps_its_values_and_takes_new_ones),
        POOL_TEST(with_sets_and_removes_a_key_in_a_copy),
        POOL_TEST(keys_sort_and_are_found_by_their_bytes),
        POOL_TEST(keys_that_differ_only_in_the_middle_are_told_apart_however_many),
        POOL_TEST(a_hash_tells_values_apart_and_is_the_same_in_any_pool),
        POOL_TEST(readers_follow_paths_and_search_lists),
        POOL_TEST(readers_take_another_type_as_absent),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
