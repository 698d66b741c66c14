/* One run against the API server, with its log, its metrics and its report. */
#ifndef EBBTIDE_DAEMON_CYCLE_H
#define EBBTIDE_DAEMON_CYCLE_H

#include "daemon/daemon.h"
#include "daemon/stop.h"
#include "kube/remote.h"
#include "observe/chronicle.h"
#include "observe/telemetry.h"

struct cycle {
    const struct daemon_options *options;
    struct kube_remote remote; /* not yet opened; its mirror has just been refreshed */
    struct snapshot *snapshot;
    const struct value *policy;
    struct keeper *keeper;
    struct chronicle *chronicle;
    struct telemetry *telemetry;
    struct stop *stop;
    uint64_t number;
    bool dry_run;
};

/* Sets `sent` if any eviction, cordon or uncordon was. */
bool cycle_run(struct cycle *cycle, bool *sent, struct error *error);

#endif
