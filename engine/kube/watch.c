/* Brings one kind up to date with a watch that the server ends at a deadline. */
#include "base/text.h"
#include "base/units.h"
#include "kube/source.h"

#include <math.h>

enum {
    GRACE_SECONDS = 5, /* past its timeout, after which a watch is taken for dead */
    RESUME_LIMIT = 3,
    SOUND_SECONDS = 5, /* a watch that lasted this long was no failure, though something cut it */
    /* A server with a backlog sends thousands of events a second, so fewer than this is none. */
    UNHURRIED_EVENTS_A_SECOND = 100,
};

static const double early_seconds = 0.1, late_seconds = 1, quiet_seconds = 0.2;

static bool store(struct source *source, const struct value *object, struct error *error) {
    struct value_pool *pool = source->client->pool;
    const struct value *metadata = value_with(pool, value_get(object, "metadata"), "managedFields", NULL);
    const struct value *lean = value_with(pool, object, "metadata", metadata);
    bool stored = source_put(source, lean, error);
    value_release(pool, lean);
    return stored;
}

static bool on_event(void *context, const struct value *event, size_t line, struct error *error) {
    struct source *source = context;
    const struct value *object = value_get(event, "object");
    const char *type = VALUE_TEXT(event, "type"),
               *version = VALUE_TEXT(object, "metadata", "resourceVersion");
    bool present = text_equal(type, "ADDED") || text_equal(type, "MODIFIED");
    bool deleted = text_equal(type, "DELETED") && VALUE_TEXT(object, "metadata", "name");
    if (text_equal(type, "ERROR") && value_integer(value_get(object, "code"), 0) == 429) {
        double seconds = value_number(VALUE_PATH(object, "details", "retryAfterSeconds"), 0);
        source->watch.retry_after = (int)fmax(0, fmin(seconds, TRANSFER_LONGEST_DELAY));
        source->watch.throttled = true;
        return error_set(error, ERROR_FAILED, "%zu: the watch was throttled", line);
    }
    if (!version || !*version || !(present || deleted || text_equal(type, "BOOKMARK"))) {
        source->watch.broken = true;
        return error_set(error, ERROR_FAILED, "%zu: the watch broke off", line);
    }
    if (present && !store(source, object, error))
        return false;
    if (deleted)
        source_remove(source, object);
    if (present || deleted) {
        source->received++;
        source->watch.last_event_at = clock_monotonic();
    }
    source_set_version(source, version);
    return true;
}

static bool on_item(void *context, const struct value *item, size_t line, struct error *error) {
    (void)item;
    ((struct source *)context)->watch.broken = true;
    return error_set(error, ERROR_FAILED, "%zu: a list came in place of a watch", line);
}

static void aim(struct source *source, double delay) {
    source->watch.seconds = (int)fmax(1, round(source->watch.deadline - clock_monotonic() - delay));
    source->watch.last_event_at = 0;
    source->received = 0;
    char *query = text_format("watch=1&allowWatchBookmarks=true&timeoutSeconds=%d&resourceVersion=",
                              source->watch.seconds);
    source_aim(source, query, source->version);
    free(query);
    source->transfer.request.timeout = source->watch.seconds + GRACE_SECONDS;
}

static void start(struct source *source, double delay) {
    aim(source, delay);
    transfer_queue(&source->transfer, delay);
}

/* A 429 among the events is waited out like one in the status line, from the last event on. */
static void amend(void *context) {
    struct source *source = context;
    struct kube_reply *reply = &source->transfer.reply;
    if (source->watch.throttled) {
        source->watch.throttled = false;
        kube_reply_clear(source->client, reply);
        *reply = (struct kube_reply){
            .delivery = KUBE_ANSWERED, .status = 429, .retry_after = source->watch.retry_after};
    }
    if (reply->status == 429)
        aim(source, reply->retry_after);
}

/* A clean end alone proves nothing. The server also ends a watch cleanly when it shuts down or its reader
 * is too slow, which is early, and at the timeout with events still to send, which is busy or late.
 * Neither a slow handshake nor a proxy's own empty reply, however slow, may pass for a quiet round. */
static bool is_drained(const struct source *source) {
    const struct exchange *exchange = &source->transfer.exchange;
    double now = clock_monotonic(), seconds = source->watch.seconds;
    bool on_time = now - exchange->sent_at >= seconds - early_seconds &&
                   now - exchange->answered_at <= seconds + late_seconds;
    bool quiet = now - source->watch.last_event_at >= quiet_seconds ||
                 (double)source->received < seconds * UNHURRIED_EVENTS_A_SECOND;
    return exchange->is_json && on_time && quiet;
}

/* A connection that died, and a server that stumbled, are no reason to list everything again. */
static bool may_resume(struct source *source) {
    const struct transfer *transfer = &source->transfer;
    int status = transfer->reply.status;
    if (source->watch.broken || (status != 0 && status != 200 && status < 500))
        return false;
    double now = clock_monotonic(), lasted = now - transfer->start_at;
    if (lasted >= SOUND_SECONDS && now < source->watch.deadline)
        source->failures = 0;
    bool stalled = status == 0 && lasted >= source->watch.seconds + late_seconds;
    source->failures += stalled ? RESUME_LIMIT : 1;
    return source->failures <= RESUME_LIMIT;
}

static bool on_end(void *context, struct error *error) {
    struct source *source = context;
    int status = source->transfer.reply.status;
    if (status == 429 && !source->dispensable)
        return kube_reply_error(&source->transfer.reply, "watch", source->resource.name, error);
    source->watch.forbidden = status == 403;
    if (source->watch.forbidden)
        connection_warn_once(source->client,
                             "this user may not watch %s, so they are listed again each time; a role that "
                             "allows \"watch\" would spare the API server",
                             source->resource.name);
    source->fresh = status == 200 && is_drained(source);
    if (source->fresh) {
        /* The reply may have lain in a proxy, or in our own socket, since the server ended it. */
        source->proven_at =
            fmin(clock_monotonic(), source->transfer.exchange.sent_at + source->watch.seconds);
        source->watch.failed_rounds = 0;
    } else if (may_resume(source)) {
        start(source, status == 200 && source->failures == 1 ? 0 : transfer_backoff(source->failures));
    } else {
        source->watch.failed_rounds++;
    }
    return true;
}

void watch_queue(struct source *source, double deadline) {
    source->transfer =
        (struct transfer){.sink = {on_item, on_event, source}, .amend = amend, .ended = on_end};
    source->watch.deadline = deadline;
    source->watch.broken = source->watch.throttled = false;
    start(source, 0);
}
