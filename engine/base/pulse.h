/* What goes on in the background of a process that has one thread: answering probes, renewing a Lease,
 * noticing a signal. Whatever waits does so through a pulse, which gives that work its turn.
 *
 * Every function takes a NULL pulse, which does nothing and is never cancelled. */
#ifndef EBBTIDE_BASE_PULSE_H
#define EBBTIDE_BASE_PULSE_H

#include <stdbool.h>

enum {
    PULSE_DESCRIPTORS = 2
};

struct pulse {
    /* Does what is due without waiting, and returns the seconds until it is needed again. */
    double (*beat)(void *context);
    void *context;
    int descriptors[PULSE_DESCRIPTORS]; /* input on one calls for a beat sooner; -1 for none */
    bool cancelled;                     /* by a beat: long work is no longer wanted */
};

/* Returns how much of `seconds` the caller may wait before the next beat. */
double pulse_beat(struct pulse *pulse, double seconds);

bool pulse_is_cancelled(const struct pulse *pulse);

/* Waits until `descriptor`, unless it is -1, has input, or until this moment of clock_monotonic(). Returns
 * false, at once, if the pulse is cancelled. */
bool pulse_wait(struct pulse *pulse, int descriptor, double moment);

#endif
