/* Tells of a run as it goes: in the log, in the metrics, in the history, and in Events on pods, workloads and
 * nodes. */
#ifndef EBBTIDE_OBSERVE_OBSERVER_H
#define EBBTIDE_OBSERVE_OBSERVER_H

#include "moves/executor.h"
#include "observe/chronicle.h"
#include "observe/telemetry.h"
#include "observe/waiting.h"

/* Set the first five; `chronicle` may be NULL. It lasts for a run, and until the world has answered. */
struct observer {
    struct world *world;
    struct log *log;
    struct telemetry *telemetry;
    const struct value *policy;
    struct chronicle *chronicle;

    struct waiting waiting;
    bool warned_of_events;
};

struct executor_audience observer_audience(struct observer *observer);

/* After a run or a sweep, writes what is left of the history. `report` may be NULL. */
void observer_finish(struct observer *observer, const struct plan *report);

/* If the policy has `failure_events`, leaves one on the first pod that each limit or budget holds. */
void observer_tell_of_holds(struct observer *observer, const struct plan *report);

#endif
