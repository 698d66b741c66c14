#include "kube/version.h"

#include "base/units.h"

enum {
    ASK_EVERY_SECONDS = 300,
    RETRY_SECONDS = 60,
    PATIENCE_SECONDS = 5, /* for which it may hold up the lists or watches beside it */
    HIGHEST_MINOR = 999,
};

void version_queue(struct version_inquiry *inquiry) {
    if (clock_monotonic() < inquiry->due_at)
        return;
    inquiry->transfer =
        (struct transfer){.request = {.path = "/version", .timeout = PATIENCE_SECONDS, .once = true}};
    transfer_queue(&inquiry->transfer, 0);
}

/* A vendor's build says "34+". "emulationMinor" is passed over: it sets back APIs and feature gates, but the
 * scheduler still scores with the code of its own release. */
static int minor_of(const struct value *version) {
    long minor = strtol(value_get_text(version, "minor"), NULL, 10);
    return value_is_text(value_get(version, "major"), "1") && minor > 0 && minor <= HIGHEST_MINOR ? (int)minor
                                                                                                  : 0;
}

void version_settle(struct version_inquiry *inquiry, struct kube_client *client, struct snapshot *snapshot,
                    bool ran) {
    struct kube_reply *reply = &inquiry->transfer.reply;
    int minor = reply->status == 200 ? minor_of(reply->body) : 0;
    if (minor)
        snapshot->kubernetes = minor;
    if (!ran)
        inquiry->due_at = 0;
    else if (inquiry->transfer.request.path)
        inquiry->due_at = clock_monotonic() + (minor ? ASK_EVERY_SECONDS : RETRY_SECONDS);
    kube_reply_clear(client, reply);
    inquiry->transfer = (struct transfer){0};
}
