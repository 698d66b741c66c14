#include "kube/transfer.h"

#include "base/units.h"

#include <math.h>

enum {
    THROTTLE_LIMIT = 10,
    CANCELLED_WRITE_SECONDS = 5, /* which leaves most of a pod's grace period for tidying up */
};

double transfer_backoff(int failures) {
    return clock_jitter(fmin(ldexp(0.1, failures), 1));
}

void transfer_queue(struct transfer *transfer, double delay) {
    transfer->queued = true;
    transfer->start_at = clock_monotonic() + delay;
}

static bool is_throttled(const struct transfer *transfer) {
    const struct kube_reply *reply = &transfer->reply;
    return exchange_is_read(&transfer->request) && !transfer->request.once &&
           (reply->status == 429 || (reply->status >= 500 && reply->retry_after > 0));
}

static bool repeat(struct kube_client *client, struct transfer *transfer) {
    if (transfer->reply.status == 401 && !transfer->renewed &&
        credentials_rejected(&client->credentials, transfer->exchange.generation)) {
        transfer->renewed = true;
        transfer_queue(transfer, 0);
    } else if (is_throttled(transfer) && transfer->throttled < THROTTLE_LIMIT) {
        log_progress(client->log, "waiting for the API server, which is busy");
        transfer_queue(transfer, fmin(transfer->reply.retry_after, TRANSFER_LONGEST_DELAY) +
                                     transfer_backoff(transfer->throttled++));
    }
    return transfer->queued;
}

static bool finish(struct kube_client *client, struct transfer *transfer, CURLcode result,
                   struct error *error) {
    exchange_conclude(&transfer->exchange, result, &transfer->reply);
    exchange_close(&transfer->exchange);
    if (transfer->amend)
        transfer->amend(transfer->sink.context);
    if (repeat(client, transfer))
        return true;
    transfer->renewed = false;
    transfer->throttled = 0;
    return !transfer->ended || transfer->ended(transfer->sink.context, error);
}

static bool start_if_due(struct kube_client *client, struct transfer *transfer, struct error *error) {
    if (!transfer->queued || clock_monotonic() < transfer->start_at)
        return true;
    transfer->queued = false;
    kube_reply_clear(client, &transfer->reply);
    bool opened = exchange_open(&transfer->exchange, client, &transfer->request, transfer->sink, error);
    transfer->start_at = clock_monotonic();
    return opened;
}

/* `polled_at` is from before libcurl last read, so that our own slowness is not taken for the server's. */
static bool finish_if_stalled(struct kube_client *client, struct transfer *transfer, double polled_at,
                              struct error *error) {
    struct exchange *exchange = &transfer->exchange;
    int limit = exchange->heard_at > 0 ? transfer->silence_seconds : transfer->first_byte_seconds;
    if (!exchange->handle || limit == 0 || polled_at - fmax(exchange->heard_at, transfer->start_at) < limit)
        return true;
    error_set(&exchange->error, ERROR_FAILED, "the reply from %s stalled: nothing came for %d seconds",
              client->endpoint.server, limit);
    return finish(client, transfer, CURLE_OPERATION_TIMEDOUT, error);
}

static bool finish_if_over(struct kube_client *client, struct transfer *transfer, double polled_at,
                           struct error *error) {
    const struct exchange *exchange = &transfer->exchange;
    return exchange->handle && exchange->ended ? finish(client, transfer, exchange->result, error)
                                               : finish_if_stalled(client, transfer, polled_at, error);
}

bool transfer_is_going(const struct transfer *transfer) {
    return transfer->queued || transfer->exchange.handle;
}

static bool advance(struct kube_client *client, struct transfer *const *transfers, size_t count,
                    struct error *error) {
    for (size_t i = 0; i < count; i++)
        if (!start_if_due(client, transfers[i], error))
            return false;
    double polled_at = clock_monotonic();
    if (!exchanges_advance(client, error))
        return false;
    for (size_t i = 0; i < count; i++)
        if (!finish_if_over(client, transfers[i], polled_at, error))
            return false;
    return true;
}

static bool is_wanted(const struct kube_client *client, struct transfer *transfer) {
    if (!pulse_is_cancelled(client->pulse) || transfer->request.tidies || !transfer_is_going(transfer))
        return true;
    if (transfer->cancelled_at == 0)
        transfer->cancelled_at = clock_monotonic();
    return !exchange_is_read(&transfer->request) &&
           clock_monotonic() < transfer->cancelled_at + CANCELLED_WRITE_SECONDS;
}

static bool check_wanted(const struct kube_client *client, struct transfer *const *transfers, size_t count,
                         struct error *error) {
    for (size_t i = 0; i < count; i++)
        if (!is_wanted(client, transfers[i]))
            return error_set(error, ERROR_FAILED, "stopped waiting for %s", client->endpoint.server);
    return true;
}

static void abandon(struct transfer *transfer, const struct error *error) {
    if (transfer->exchange.handle && transfer->exchange.sent_at > 0)
        transfer->reply.delivery = KUBE_UNANSWERED;
    exchange_close(&transfer->exchange);
    transfer->queued = false;
    transfer->exchange.error = *error;
}

void transfers_advance(struct kube_client *client, struct transfer *const *transfers, size_t count) {
    struct error error = {0};
    for (size_t i = 0; i < count; i++)
        if (!check_wanted(client, &transfers[i], 1, &error) || !start_if_due(client, transfers[i], &error))
            abandon(transfers[i], &error);
    double polled_at = clock_monotonic();
    bool polled = exchanges_advance(client, &error);
    for (size_t i = 0; i < count; i++)
        if (transfer_is_going(transfers[i]) &&
            (!polled || !finish_if_over(client, transfers[i], polled_at, &error)))
            abandon(transfers[i], &error);
}

bool transfer_advance(struct kube_client *client, struct transfer *transfer) {
    transfers_advance(client, &transfer, 1);
    return transfer_is_going(transfer);
}

void transfers_poll(struct kube_client *client, double seconds) {
    struct curl_waitfd others[PULSE_DESCRIPTORS];
    unsigned other_count = 0;
    for (size_t i = 0; client->pulse && i < PULSE_DESCRIPTORS; i++)
        if (client->pulse->descriptors[i] >= 0)
            others[other_count++] = (struct curl_waitfd){client->pulse->descriptors[i], CURL_WAIT_POLLIN, 0};
    curl_multi_poll(client->connections, others, other_count, (int)ceil(fmax(seconds, 0) * 1000), NULL);
}

/* False if there is nothing left to wait for. */
static bool wait_for_work(struct kube_client *client, struct transfer *const *transfers, size_t count,
                          double patience) {
    double seconds = INFINITY;
    for (size_t i = 0; i < count; i++)
        if (transfer_is_going(transfers[i]))
            seconds = fmin(seconds, transfers[i]->queued ? transfers[i]->start_at - clock_monotonic() : 1);
    if (isinf(seconds))
        return false;
    transfers_poll(client, fmin(seconds, patience));
    return true;
}

bool transfers_run(struct kube_client *client, struct transfer *const *transfers, size_t count,
                   struct error *error) {
    bool going = true;
    for (bool waiting = true; waiting;) {
        double patience = pulse_beat(client->pulse, 1);
        going = check_wanted(client, transfers, count, error) && advance(client, transfers, count, error);
        waiting = going && wait_for_work(client, transfers, count, patience);
    }
    for (size_t i = 0; i < count; i++) {
        exchange_close(&transfers[i]->exchange);
        transfers[i]->queued = transfers[i]->renewed = false;
        transfers[i]->throttled = 0;
    }
    log_progress_end(client->log);
    return going;
}
