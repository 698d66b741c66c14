#include "support.h"

#include "kube/server_clock.h"

#include <math.h>

/* The server's clock is 5000.4 seconds ahead of the monotonic one, unless a row says that it was set. */
static void the_time_is_the_servers_whatever_the_replies(void **state) {
    static const struct {
        const char *name;
        struct {
            double date, sent_at, heard_at;
        } replies[3];
        double local, expected, within; /* at 200 of the monotonic clock */
    } rows[] = {
        {"no reply yet", {{0, 0, 0}}, 9000, 9000, 0},
        {"a local clock that agrees", {{5100, 100, 100.1}}, 5201.25, 5201.25, 0},
        {"a local clock ahead", {{5100, 100, 100.1}}, 5204, 5200.4, 0.6},
        {"a local clock behind", {{5100, 100, 100.1}}, 5197, 5200.4, 0.6},
        {"replies around a tick", {{5100, 100.5, 100.55}, {5101, 100.65, 100.7}}, 0, 5200.4, 0.1},
        {"a watch that was held back", {{5100, 100, 100.1}, {5101, 101, 131}}, 0, 5200.4, 0.6},
        {"a slow list, dated at its end", {{5160, 100, 160.1}}, 0, 5200.4, 0.6},
        {"a cached reply last", {{5100, 100, 100.1}, {4000, 101, 101.1}}, 0, 5200.4, 0.6},
        {"a cached reply first", {{4000, 99, 99.1}, {5100, 100, 100.1}}, 0, 5200.4, 0.6},
        {"a clock that was set forward", {{5100, 100, 100.1}, {6101, 101, 101.1}}, 0, 6200.4, 0.6},
        {"a clock that was set back",
         {{5100, 100, 100.1}, {4130, 130, 130.1}, {4170, 170, 170.1}},
         0,
         4200.4,
         0.6},
    };
    (void)state;
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        struct server_clock clock = {0};
        for (size_t at = 0; at < COUNT_OF(rows[i].replies) && rows[i].replies[at].date > 0; at++)
            server_clock_hear(&clock, rows[i].replies[at].date, rows[i].replies[at].sent_at,
                              rows[i].replies[at].heard_at);
        double read = server_clock_read(&clock, 200, rows[i].local);
        if (fabs(read - rows[i].expected) > rows[i].within)
            fail_msg("%s: read %f", rows[i].name, read);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_time_is_the_servers_whatever_the_replies),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
