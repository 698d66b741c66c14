/* The routes that tell how a process is doing: /healthz, /readyz and /metrics. */
#ifndef EBBTIDE_DAEMON_STATUS_H
#define EBBTIDE_DAEMON_STATUS_H

#include "daemon/server.h"
#include "observe/telemetry.h"

/* The context of the routes. Its owner keeps it current. */
struct status {
    struct telemetry *telemetry;
    struct telemetry_state state;
    double stepped_at; /* when the loop last came round, of clock_monotonic() */
    double stuck_after;
    bool cached; /* all that the policy needs has been read, and nothing has failed since */
};

const struct server_route *status_routes(bool with_metrics);

#endif
