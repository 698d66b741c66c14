#include "support.h"

#include "base/units.h"
#include "daemon/reload.h"

static void write_policy(const char *path, int limit, const char *rule) {
    FILE *out = fopen(path, "w");
    assert_non_null(out);
    json_print(out, "{'apiVersion':'ebbtide/v1','kind':'Policy','limits':{'total':%d},'rules':[{'use':%s}]}",
               limit, rule ? rule : "failed-pods");
    assert_int_equal(fclose(out), 0);
}

static struct reload open_on(struct value_pool *pool, const char *path) {
    struct reload reload = {.pool = pool,
                            .request = json_build(pool, "{'file':%s,'profiles':[],'disable':[]}", path),
                            .follows = true};
    struct error error = {0};
    write_policy(path, 1, NULL);
    assert_accepted(path, reload_open(&reload, &error), &error);
    return reload;
}

static void finish(struct reload *reload, char *path) {
    value_release(reload->pool, reload->request);
    reload_clear(reload);
    remove_file(path);
}

static void look(struct reload *reload, int times) {
    for (int i = 0; i < times; i++) {
        reload->next_look = 0;
        reload_look(reload);
    }
}

static int64_t limit_of(const struct reload *reload) {
    return value_integer(VALUE_PATH(reload->policy, "limits", "total"), -1);
}

static void only_what_two_looks_have_seen_is_loaded(void **state) {
    char *path = temporary_file("", 0);
    struct reload reload = open_on(*state, path);
    write_policy(path, 2, NULL);
    look(&reload, 1);
    assert_int_equal(reload_apply(&reload), RELOAD_NOTHING);
    look(&reload, 1);
    write_policy(path, 3, NULL);
    assert_int_equal(reload_apply(&reload), RELOAD_NOTHING);
    assert_int_equal(limit_of(&reload), 1);
    look(&reload, 2);
    assert_int_equal(reload_apply(&reload), RELOAD_LOADED);
    assert_int_equal(limit_of(&reload), 3);
    assert_false(reload_is_pending(&reload));
    finish(&reload, path);
}

static void a_retry_loads_no_edit_that_is_under_way(void **state) {
    char *path = temporary_file("", 0);
    struct reload reload = open_on(*state, path);
    write_policy(path, 2, "no-such-rule");
    look(&reload, 2);
    assert_int_equal(reload_apply(&reload), RELOAD_FAILED);
    write_policy(path, 3, NULL);
    reload.next_retry = 0;
    assert_int_equal(reload_apply(&reload), RELOAD_NOTHING);
    assert_int_equal(limit_of(&reload), 1);
    finish(&reload, path);
}

static void a_rule_that_hangs_while_it_loads_is_seldom_tried_again(void **state) {
    static const char loop[] = "while true do end";
    char *path = temporary_file("", 0), *text = temporary_file(loop, strlen(loop));
    char *rule = text_format("%s.lua", text);
    assert_int_equal(rename(text, rule), 0);
    struct reload reload = open_on(*state, path);
    write_policy(path, 2, rule);
    look(&reload, 2);
    assert_int_equal(reload_apply(&reload), RELOAD_FAILED);
    assert_non_null(strstr(reload.fault.message, "stopped, since it took over"));
    assert_true(reload.next_retry > clock_monotonic() + 30);
    free(text);
    remove_file(rule);
    finish(&reload, path);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        POOL_TEST(only_what_two_looks_have_seen_is_loaded),
        POOL_TEST(a_retry_loads_no_edit_that_is_under_way),
        POOL_TEST(a_rule_that_hangs_while_it_loads_is_seldom_tried_again),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
