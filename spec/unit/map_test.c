#include "support.h"

#include "base/map.h"

enum {
    MANY = 3000
};

static void an_empty_map_holds_nothing(void **state) {
    struct map map = {0};
    assert_null(map_get(&map, ""));
    assert_null(map_get_address(&map, state));
    map_clear(&map, free);
}

static void keys_are_copied_and_keep_their_order_as_the_map_grows(void **state) {
    (void)state;
    struct map map = {0};
    char key[16];
    for (int i = MANY; i > 0; i--) {
        snprintf(key, sizeof key, "pod-%d", i);
        void **place = map_place(&map, key);
        assert_null(*place);
        *place = text_copy(key);
    }
    for (int i = MANY; i > 0; i--) {
        snprintf(key, sizeof key, "pod-%d", i);
        assert_string_equal(map.items[MANY - i].key, key);
        assert_string_equal(map_get(&map, key), key);
        assert_ptr_equal(*map_place(&map, key), map_get(&map, key));
    }
    assert_null(map_get(&map, "pod-0"));
    assert_int_equal(map.count, MANY);
    map_clear(&map, free);
    assert_null(map_get(&map, "pod-1"));
}

static void addresses_are_keys_whatever_they_point_at(void **state) {
    (void)state;
    struct map map = {0};
    char same[MANY + 1] = {0};
    for (size_t i = 0; i < MANY; i++)
        *map_place_address(&map, &same[i]) = &same[i + 1];
    *map_place_address(&map, NULL) = same;
    for (size_t i = 0; i < MANY; i++)
        assert_ptr_equal(map_get_address(&map, &same[i]), &same[i + 1]);
    assert_ptr_equal(map_get_address(&map, NULL), same);
    assert_null(map_get_address(&map, &same[MANY]));
    map_clear(&map, NULL);
}

static void only_the_last_insertion_can_be_taken_back(void **state) {
    (void)state;
    struct map map = {0};
    char kept[MANY], passing[MANY];
    map_take_back(&map, NULL);
    for (size_t i = 0; i < MANY; i++) {
        *map_place_address(&map, &kept[i]) = &kept[i];
        *map_place_address(&map, &passing[i]) = &passing[i];
        map_take_back(&map, &kept[i]);
        map_take_back(&map, &passing[i]);
    }
    assert_int_equal(map.count, MANY);
    for (size_t i = 0; i < MANY; i++) {
        assert_ptr_equal(map_get_address(&map, &kept[i]), &kept[i]);
        assert_null(map_get_address(&map, &passing[i]));
    }
    map_clear(&map, NULL);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_empty_map_holds_nothing),
        cmocka_unit_test(keys_are_copied_and_keep_their_order_as_the_map_grows),
        cmocka_unit_test(addresses_are_keys_whatever_they_point_at),
        cmocka_unit_test(only_the_last_insertion_can_be_taken_back),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
