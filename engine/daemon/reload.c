#include "daemon/reload.h"

#include "base/file.h"
#include "base/text.h"
#include "base/units.h"
#include "policy/load.h"
#include "policy/policy.h"

#include <math.h>
#include <xxhash.h>

enum {
    LOAD_TRIES = 3,
    RETRY_SECONDS = 5, /* the mend may be a file that the last good policy did not name */
    RETRY_FACTOR = 20, /* times as long as the try took, so that a rule that hangs leaves time for cycles */
};

static const double look_seconds = 0.5;

static uint64_t digest_file(uint64_t digest, const char *path) {
    size_t length = 0;
    char *text = file_is_stream(path) ? NULL : file_read(path, &length, &(struct error){0});
    digest = XXH3_64bits_withSeed(text, text ? length : 0, digest + !text);
    free(text);
    return digest;
}

static uint64_t digest_rule(uint64_t digest, const struct value *use) {
    const struct value *texts = VALUE_PATH(use, "source", "texts");
    for (size_t i = 0; i < value_count(texts); i++)
        digest = digest_file(digest, value_key_at(texts, i));
    return digest;
}

/* Of the policy's file, and of the rule files that this compiled policy came from. */
static uint64_t digest_of(const struct reload *reload, const struct value *policy) {
    if (!reload->follows)
        return 0;
    uint64_t digest = digest_file(0, VALUE_TEXT(reload->request, "file"));
    VALUE_EACH (entry, value_get(policy, "entries")) {
        digest = digest_rule(digest, entry);
        VALUE_EACH (condition, value_get(entry, "when"))
            digest = digest_rule(digest, condition);
    }
    return digest;
}

static const struct value *if_usable(struct reload *reload, const struct value *policy, struct error *error) {
    struct policy read = policy_read(policy);
    if (!reload->lacks_webhook || !read.steers_exactly || read.dry_run)
        return policy;
    value_release(reload->pool, policy);
    error_set(error, ERROR_INPUT,
              "the policy has steer: exact, which needs the webhook; add --listen, --tls-cert-file and "
              "--tls-private-key-file, and register /steer with the API server, as the chart's "
              "webhook.enabled does");
    return NULL;
}

/* A policy counts only if its files were the same before and after it was read. Which files those are is
 * known only from an earlier load. */
static const struct value *load(struct reload *reload, uint64_t *digest, struct error *error) {
    const struct value *policy = value_retain(reload->policy);
    for (int tries = 0; tries < LOAD_TRIES; tries++) {
        *digest = digest_of(reload, policy);
        value_release(reload->pool, policy);
        policy = policy_load(reload->pool, reload->request, reload->pulse, error);
        if (!policy)
            return NULL;
        if (digest_of(reload, policy) == *digest)
            return if_usable(reload, policy, error);
    }
    value_release(reload->pool, policy);
    error_set(error, ERROR_INPUT, "%s or its rules keep changing while they are read",
              VALUE_TEXT(reload->request, "file"));
    return NULL;
}

bool reload_open(struct reload *reload, struct error *error) {
    const char *file = VALUE_TEXT(reload->request, "file");
    reload->follows = reload->follows && file && !file_is_stream(file);
    reload->policy = load(reload, &reload->loaded, error);
    reload->seen = reload->loaded;
    policy_log_warnings(reload->policy, reload->log);
    return reload->policy != NULL;
}

void reload_clear(struct reload *reload) {
    value_release(reload->pool, reload->policy);
    reload->policy = NULL;
}

double reload_look(struct reload *reload) {
    double now = clock_monotonic();
    if (!reload->follows || !reload->policy)
        return INFINITY;
    if (now >= reload->next_look) {
        uint64_t digest = digest_of(reload, reload->policy);
        reload->at_rest = digest == reload->seen;
        reload->seen = digest;
        reload->next_look = now + look_seconds;
    }
    return reload->next_look - now;
}

bool reload_is_pending(const struct reload *reload) {
    return reload->seen != reload->loaded;
}

static bool is_due(const struct reload *reload) {
    if (reload_is_pending(reload))
        return reload->at_rest;
    return reload->fault.kind != ERROR_NONE && clock_monotonic() >= reload->next_retry;
}

static enum reload_result keep_last(struct reload *reload, const struct error *error, bool edited) {
    bool news = edited || !text_equal(error->message, reload->fault.message);
    if (news)
        log_error(reload->log, "keeping the last good policy: %s", error->message);
    reload->fault = *error;
    return news ? RELOAD_FAILED : RELOAD_NOTHING;
}

enum reload_result reload_apply(struct reload *reload) {
    if (!is_due(reload))
        return RELOAD_NOTHING;
    struct error error = {0};
    bool edited = reload_is_pending(reload);
    uint64_t tried = reload->seen, digest = 0;
    double began = clock_monotonic();
    const struct value *policy = load(reload, &digest, &error);
    /* What was written since the last look has not come to rest, and may be half of an edit. */
    if (pulse_is_cancelled(reload->pulse) || digest_of(reload, reload->policy) != tried) {
        value_release(reload->pool, policy);
        return RELOAD_NOTHING;
    }
    if (!policy) {
        double now = clock_monotonic();
        reload->next_retry = now + fmax(RETRY_SECONDS, (now - began) * RETRY_FACTOR);
        reload->loaded = tried;
        return keep_last(reload, &error, edited);
    }
    log_info(reload->log, "reloaded %s", VALUE_TEXT(reload->request, "file"));
    policy_log_warnings(policy, reload->log);
    value_release(reload->pool, reload->policy);
    reload->policy = policy;
    reload->loaded = reload->seen = digest;
    reload->fault = (struct error){0};
    return RELOAD_LOADED;
}
