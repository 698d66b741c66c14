#include "base/pulse.h"

#include "base/units.h"

#include <math.h>
#include <poll.h>

enum {
    LONGEST_POLL_SECONDS = 60
};

double pulse_beat(struct pulse *pulse, double seconds) {
    return pulse ? fmin(seconds, pulse->beat(pulse->context)) : seconds;
}

bool pulse_is_cancelled(const struct pulse *pulse) {
    return pulse && pulse->cancelled;
}

/* Tells whether `descriptor` has input. */
static bool poll_once(const struct pulse *pulse, int descriptor, double seconds) {
    struct pollfd watched[1 + PULSE_DESCRIPTORS] = {{.fd = descriptor, .events = POLLIN}};
    for (int i = 0; i < PULSE_DESCRIPTORS; i++)
        watched[1 + i] = (struct pollfd){.fd = pulse ? pulse->descriptors[i] : -1, .events = POLLIN};
    return poll(watched, 1 + PULSE_DESCRIPTORS, (int)ceil(seconds * 1000)) > 0 && watched[0].revents;
}

bool pulse_wait(struct pulse *pulse, int descriptor, double moment) {
    for (;;) {
        double patience = pulse_beat(pulse, LONGEST_POLL_SECONDS), left = moment - clock_monotonic();
        if (pulse_is_cancelled(pulse))
            return false;
        if (left <= 0 || poll_once(pulse, descriptor, fmax(fmin(left, patience), 0)))
            return true;
    }
}
