#include "kube/source.h"

#include "base/text.h"

void source_aim(struct source *source, const char *query, const char *value) {
    char *escaped = kube_escape(value);
    free((char *)source->transfer.request.path);
    source->transfer.request.path = text_format("%s?%s%s", source->resource.path, query, escaped);
    free(escaped);
}

void source_set_version(struct source *source, const char *version) {
    free(source->version);
    source->version = version && *version ? text_copy(version) : NULL;
}

bool source_dispense(struct source *source, const struct error *error) {
    if (!source->dispensable)
        return false;
    log_warning(source->client->log, "going on without %s: %s", source->kind, error->message);
    source_forget(source);
    return source->fresh = true;
}

static void tell(const struct source *source, const struct value *object) {
    const struct value *metadata = value_get(object, "metadata");
    const struct value *stored =
        source->changes ? snapshot_get(source->snapshot, source->kind, VALUE_TEXT(metadata, "namespace"),
                                       VALUE_TEXT(metadata, "name"))
                        : NULL;
    if (stored)
        LIST_PUSH(source->changes, value_retain(stored));
}

bool source_put(struct source *source, const struct value *object, struct error *error) {
    if (!snapshot_put(source->snapshot, source->objects, object, error))
        return false;
    tell(source, object);
    return true;
}

void source_remove(struct source *source, const struct value *object) {
    tell(source, object);
    snapshot_remove(source->snapshot, source->objects, object);
}

void source_forget(struct source *source) {
    snapshot_forget(source->snapshot, source->kind);
    source->objects = NULL;
    source->proven_at = 0;
    source_set_version(source, NULL);
}

void source_settle(struct source *source) {
    kube_reply_clear(source->client, &source->transfer.reply);
    free((char *)source->transfer.request.path);
    source->transfer = (struct transfer){0};
    value_release(source->client->pool, source->listing.page);
    source->listing.page = NULL;
    free(source->listing.token);
    source->listing.token = NULL;
    source->failures = 0;
}
