/* Tells of a run as it goes: in the log, in the metrics, and in Events on the pods and nodes. */
#ifndef EBBTIDE_OBSERVE_OBSERVER_H
#define EBBTIDE_OBSERVE_OBSERVER_H

#include "moves/executor.h"
#include "observe/telemetry.h"
#include "observe/waiting.h"

/* Set the first four. It lasts for a run, and until the world has answered. */
struct observer {
    struct world *world;
    struct log *log;
    struct telemetry *telemetry;
    const struct value *policy;

    struct waiting waiting;
    bool warned_of_events;
};

struct executor_audience observer_audience(struct observer *observer);

/* If the policy has `failure_events`, leaves one on the first pod that each limit or budget holds. */
void observer_tell_of_holds(struct observer *observer, const struct plan *report);

#endif
