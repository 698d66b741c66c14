#include "daemon/status.h"

#include "base/units.h"

enum {
    HTTP_OK = 200,
    HTTP_UNAVAILABLE = 503,
    READY_CACHE_SECONDS = 120,
};

static unsigned answer_ok(FILE *out) {
    fputs("ok", out);
    return HTTP_OK;
}

/* An API server that is away is no reason to restart, so only the loop is judged. */
static unsigned answer_health(void *context, FILE *out) {
    const struct status *status = context;
    double seconds = clock_monotonic() - status->stepped_at;
    if (seconds < status->stuck_after)
        return answer_ok(out);
    fprintf(out, "the loop has been stuck for %s\n", duration_format(seconds).text);
    return HTTP_UNAVAILABLE;
}

/* Anyone may ask, so the cause stays in the log. */
static unsigned answer_readiness(void *context, FILE *out) {
    const struct status *status = context;
    if (status->cached && status->state.cache_age < READY_CACHE_SECONDS)
        return answer_ok(out);
    fputs("the cache is not current\n", out);
    return HTTP_UNAVAILABLE;
}

static unsigned answer_metrics(void *context, FILE *out) {
    struct status *status = context;
    telemetry_write(status->telemetry, &status->state, out);
    return HTTP_OK;
}

size_t status_routes(struct status *status, bool with_metrics, struct server_route *routes) {
    size_t count = 0;
    routes[count++] = (struct server_route){"/healthz", .answer = answer_health, .context = status};
    routes[count++] = (struct server_route){"/readyz", .answer = answer_readiness, .context = status};
    if (with_metrics)
        routes[count++] = (struct server_route){"/metrics", "text/plain; version=0.0.4; charset=utf-8",
                                                answer_metrics, .context = status};
    return count;
}
