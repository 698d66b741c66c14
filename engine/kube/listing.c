/* Lists one kind. The old objects go first, so that memory never holds the kind twice. */
#include "base/text.h"
#include "base/units.h"
#include "kube/source.h"

#define PAGE_QUERY "limit=5000"

enum {
    RESTART_LIMIT = 2,
    FIRST_BYTE_SECONDS = 65, /* the server itself gives up after 60 */
    SILENCE_SECONDS = 20,
    PAGE_SECONDS = 900,
    PROGRESS_STEP = 256,
};

static bool on_item(void *context, const struct value *item, size_t line, struct error *error) {
    struct source *source = context;
    if (++source->received % PROGRESS_STEP == 0)
        log_progress(source->client->log, "listing %s: %zu", source->resource.name, source->received);
    return source_put(source, item, error) || error_prefix(error, "%zu: ", line);
}

static bool on_page(void *context, const struct value *page, size_t line, struct error *error) {
    struct source *source = context;
    /* A custom resource's list may be named anything, but a stray 200 must not pass for an empty list. */
    const char *kind = VALUE_TEXT(page, "kind");
    bool is_list = text_ends_with(kind, "List") || (kind && value_get(page, "items"));
    if (!is_list || source->listing.page)
        return error_set(error, ERROR_FAILED, "%zu: this is not one list", line);
    source->listing.page = value_retain(page);
    return true;
}

static void ask_for_page(struct source *source, const char *token, double delay) {
    char *copy = token ? text_copy(token) : NULL;
    free(source->listing.token);
    source->listing.token = copy;
    value_release(source->client->pool, source->listing.page);
    source->listing.page = NULL;
    if (copy)
        source_aim(source, PAGE_QUERY "&continue=", copy);
    else
        source_aim(source, source->listing.freshness == KUBE_CACHED ? "resourceVersion=0" : PAGE_QUERY, "");
    transfer_queue(&source->transfer, delay);
}

static void start(struct source *source, double delay) {
    source_forget(source);
    source->objects = snapshot_declare(source->snapshot, source->kind);
    source->received = 0;
    source->listing.began_at = clock_monotonic();
    ask_for_page(source, NULL, delay);
}

/* Always in pages: a whole list that the server's deadline cut once would be cut again. */
static bool restart(struct source *source) {
    if (source->failures++ >= RESTART_LIMIT)
        return false;
    source->listing.freshness = KUBE_CURRENT;
    start(source, transfer_backoff(source->failures));
    return true;
}

static bool fail(const struct source *source, const char *cause, struct error *error) {
    return error_set(error, ERROR_FAILED, "cannot list %s: %s", source->resource.name, cause);
}

static bool accept_page(struct source *source, struct error *error) {
    const struct value *metadata = value_get(source->listing.page, "metadata");
    const char *token = VALUE_TEXT(metadata, "continue");
    if (!token || !*token) {
        source_set_version(source, VALUE_TEXT(metadata, "resourceVersion"));
        source->fresh = true;
        return true;
    }
    if (text_equal(token, source->listing.token))
        return fail(source, "the server sent the same page twice", error);
    ask_for_page(source, token, 0);
    return true;
}

static bool accept_refusal(struct source *source, struct error *error) {
    const struct kube_reply *reply = &source->transfer.reply;
    if (reply->status == 410 && restart(source))
        return true;
    source->fresh = source->optional && (reply->status == 403 || reply->status == 404);
    if (source->fresh)
        source_forget(source);
    else
        kube_reply_error(reply, "list", source->resource.name, error);
    if (!source->fresh && source->rule && (reply->status == 403 || reply->status == 404))
        error_prefix(error, "for the rule %s: ", source->rule);
    if (reply->status == 404)
        discovery_clear(&source->resource);
    return source->fresh;
}

static bool accept_reply(struct source *source, struct error *error) {
    const struct transfer *transfer = &source->transfer;
    if (transfer->reply.delivery != KUBE_ANSWERED)
        return (transfer->exchange.cut && restart(source)) ||
               fail(source, transfer->exchange.error.message, error);
    if (transfer->reply.status != 200)
        return accept_refusal(source, error);
    if (!source->listing.page)
        return restart(source) || fail(source, "the reply was cut short: it is empty", error);
    return accept_page(source, error);
}

static bool on_end(void *context, struct error *error) {
    return accept_reply(context, error) || source_dispense(context, error);
}

void listing_queue(struct source *source, enum kube_freshness freshness) {
    source->transfer = (struct transfer){
        .request = {.timeout = PAGE_SECONDS},
        .sink = {on_item, on_page, source},
        .first_byte_seconds = FIRST_BYTE_SECONDS,
        .silence_seconds = SILENCE_SECONDS,
        .ended = on_end,
    };
    source->listing.freshness = freshness;
    start(source, 0);
}
