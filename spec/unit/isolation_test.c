#include "script/isolation.h"
#include "support.h"

#include <unistd.h>

enum {
    BLOCKS = 100 /* a stale register may still point to a few */
};

static void allocate(void *leaks, struct watchdog *watchdog, FILE *out) {
    (void)watchdog, (void)out;
    close(STDERR_FILENO);
    for (int i = 0; i < BLOCKS; i++) {
        char *block = text_copy("block");
        if (!*(const bool *)leaks)
            free(block);
    }
}

static void a_child_that_leaks_fails_under_the_sanitizer(void **state) {
    static const bool rows[] = {false, true};
    EACH_ROW (leaks, rows) {
        struct error error;
        struct isolation_job job = {.work = allocate, .context = (void *)leaks};
        assert_int_equal(isolation_run(*state, &job, &error), !*leaks);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        POOL_TEST(a_child_that_leaks_fails_under_the_sanitizer),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
