#include "kube/follower.h"

#include "base/text.h"
#include "base/units.h"
#include "kube/transfer.h"

#include <math.h>

enum {
    WATCH_SECONDS = 45,
    SLACK_SECONDS = 5,
    LONGEST_RETRY_SECONDS = 10,
    FAILURES_BEFORE_WARNING = 3,
};

/* An event wakes nobody but libcurl's own wait. */
static const double listening_seconds = 0.1;

struct kube_follower {
    struct kube_client *client;
    char *namespace, *path;
    struct transfer transfer;
    struct state state;
    int failures; /* watches in a row that ended early */
};

/* A state that cannot be read has no moves. The run that needs it says what is wrong. */
static bool on_event(void *context, const struct value *event, size_t line, struct error *error) {
    (void)line, (void)error;
    struct kube_follower *follower = context;
    const struct value *object = value_get(event, "object");
    if (!value_is_text(value_get(object, "kind"), "ConfigMap"))
        return true;
    state_clear(&follower->state);
    state_read(&follower->state,
               value_is_text(value_get(event, "type"), "DELETED") ? NULL : value_get(object, "data"),
               follower->namespace, &(struct error){0});
    return true;
}

/* A watch that names no version begins with the object as it is, so none needs a list. */
static void watch(struct kube_follower *follower, double delay) {
    kube_reply_clear(follower->client, &follower->transfer.reply);
    follower->transfer =
        (struct transfer){.request = {.path = follower->path,
                                      .timeout = WATCH_SECONDS + SLACK_SECONDS,
                                      .once = true,
                                      .tidies = true},
                          .sink = {.item = on_event, .document = on_event, .context = follower}};
    transfer_queue(&follower->transfer, delay);
}

struct kube_follower *kube_follower_new(struct kube_client *client, const char *namespace) {
    struct kube_follower *follower = memory_zeroed(1, sizeof *follower);
    char *escaped = kube_escape(namespace);
    *follower = (struct kube_follower){
        .client = client,
        .namespace = text_copy(namespace),
        .path = text_format("/api/v1/namespaces/%s/configmaps?watch=true&timeoutSeconds=%d"
                            "&fieldSelector=metadata.name%%3D" STATE_CONFIG_MAP,
                            escaped, WATCH_SECONDS)};
    free(escaped);
    watch(follower, 0);
    return follower;
}

void kube_follower_free(struct kube_follower *follower) {
    if (!follower)
        return;
    exchange_close(&follower->transfer.exchange);
    kube_reply_clear(follower->client, &follower->transfer.reply);
    state_clear(&follower->state);
    free(follower->namespace);
    free(follower->path);
    free(follower);
}

static void warn(const struct kube_follower *follower) {
    struct error error = follower->transfer.exchange.error;
    if (follower->transfer.reply.delivery == KUBE_ANSWERED)
        kube_reply_error(&follower->transfer.reply, "watch", "configmaps", &error);
    log_warning(kube_client_log(follower->client),
                "this replica steers only its own moves until it can watch the ConfigMap %s/" STATE_CONFIG_MAP
                ": %s",
                follower->namespace, error.message);
}

static void watch_again(struct kube_follower *follower) {
    const struct transfer *ended = &follower->transfer;
    bool lasted = ended->exchange.answered_at > 0 && clock_monotonic() > ended->exchange.answered_at + 1;
    follower->failures = lasted ? 0 : follower->failures + 1;
    if (follower->failures == FAILURES_BEFORE_WARNING)
        warn(follower);
    watch(follower, lasted ? 0 : clock_jitter(fmin(ldexp(0.1, follower->failures), LONGEST_RETRY_SECONDS)));
}

double kube_follower_tend(struct kube_follower *follower) {
    if (follower->client->credentials.renewing)
        return listening_seconds;
    if (!transfer_advance(follower->client, &follower->transfer))
        watch_again(follower);
    return follower->transfer.queued ? follower->transfer.start_at - clock_monotonic() : listening_seconds;
}

const struct state *kube_follower_state(const struct kube_follower *follower) {
    return &follower->state;
}
