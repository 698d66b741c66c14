/* Turns the signals that ask a process to end into a request that work can look at between its steps, and
 * gives the pulse through which that work waits.
 *
 * While a stop is open the signals are blocked, so no system call is interrupted and a request in hand is
 * finished. A mask is inherited: whatever starts a child process clears it there. */
#ifndef EBBTIDE_DAEMON_STOP_H
#define EBBTIDE_DAEMON_STOP_H

#include "base/error.h"
#include "base/pulse.h"

#include <signal.h>

struct stop {
    struct pulse pulse; /* is cancelled while a stop is requested; its last descriptor is the owner's */
    sigset_t earlier_mask;
    int received;     /* the first signal, or 0 */
    const char *halt; /* what ends the work in hand, but not the process; or NULL */
    double (*attend)(void *context);
    void *context;
};

/* `attend` is the owner's part of each beat. The stop must not be moved afterwards. */
bool stop_open(struct stop *stop, double (*attend)(void *context), void *context, struct error *error);

/* Discards signals that are pending, and puts the earlier mask back. */
void stop_close(struct stop *stop);

/* Requests a stop for this cause, such as "the loss of the Lease". NULL withdraws that, but not a signal. */
void stop_halt(struct stop *stop, const char *cause);

bool stop_requested(struct stop *stop);

/* What requested it, such as "SIGTERM". */
const char *stop_cause(const struct stop *stop);

/* Sleeps until this moment of clock_monotonic(). Returns false, at once, if a stop is requested. */
bool stop_sleep_until(struct stop *stop, double moment);

#endif
