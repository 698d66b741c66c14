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

enum {
    STATUS_ROUTES = 3
};

/* Fills in up to STATUS_ROUTES, and returns how many. */
size_t status_routes(struct status *status, bool with_metrics, struct server_route *routes);

#endif
