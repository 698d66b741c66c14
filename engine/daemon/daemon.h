/* The life of `ebbtide run`: one cycle, or one each interval until a signal ends it. A cycle is a run of
 * moves/executor.h. Around it stand the cache, the policy's files, the Lease and the server. */
#ifndef EBBTIDE_DAEMON_DAEMON_H
#define EBBTIDE_DAEMON_DAEMON_H

#include "daemon/readings.h"
#include "daemon/server.h"
#include "kube/lease.h"
#include "plan/plan.h"

struct daemon_options {
    struct value_pool *pool;
    struct log *log;
    const struct value *policy_request; /* as policy/load.h takes it */
    struct kube_options kube;
    struct readings_options readings;
    bool dry_run, logs_holds;
    double evictions_per_second;
    double interval;    /* seconds from the start of one cycle to the next; 0 for a single one */
    double stuck_after; /* seconds */

    bool elects;
    struct kube_lease_options lease;

    struct server_options server; /* without an address, nothing is served */
    bool hides_metrics;

    /* Is lent each cycle's report, also that of a run which failed midway. */
    void (*report)(void *context, const struct plan *report, int64_t began, bool dry_run);
    void *context;
};

/* With an interval it fails only if it cannot start; later trouble is logged and tried again. It leaves
 * values in the pool, which should end with it. */
bool daemon_run(const struct daemon_options *options, struct error *error);

#endif
