#include "kube/mirror.h"

#include "base/text.h"
#include "base/units.h"
#include "kube/source.h"
#include "kube/version.h"

#include <math.h>

enum {
    REFRESH_SECONDS = 1,
    MOST_ROUNDS = 3,
    LAG_SECONDS = 2, /* by which one kind may be behind another before all are watched again */
    UNWATCHED_SECONDS = 10,
    FOLLOW_SECONDS = 30,
};

struct kube_mirror {
    struct kube_client *client;
    struct snapshot *snapshot;
    struct source *sources;
    struct transfer **transfers; /* each source's, and then the version's */
    size_t count;
    struct version_inquiry version;
    const struct value *needs;
    struct value_list doubted;
    bool whole, following;
    double proven_at;
};

struct kube_mirror *kube_mirror_new(struct kube_client *client, struct snapshot *snapshot) {
    struct kube_mirror *mirror = memory_zeroed(1, sizeof *mirror);
    *mirror = (struct kube_mirror){.client = client, .snapshot = snapshot};
    mirror->transfers = memory_zeroed(1, sizeof(struct transfer *));
    snapshot->live = true;
    return mirror;
}

static void free_sources(struct kube_mirror *mirror) {
    for (size_t i = 0; i < mirror->count; i++) {
        discovery_clear(&mirror->sources[i].resource);
        free(mirror->sources[i].version);
        free(mirror->sources[i].kind);
    }
    free(mirror->sources);
    free(mirror->transfers);
    value_release(mirror->snapshot->pool, mirror->needs);
}

void kube_mirror_free(struct kube_mirror *mirror) {
    if (!mirror)
        return;
    value_list_clear(mirror->snapshot->pool, &mirror->doubted);
    free_sources(mirror);
    free(mirror);
}

/* What `old` has read of this kind, in this very version, or else a new source. */
static struct source take_source(struct kube_mirror *old, const char *kind) {
    for (struct source *source = old->sources; source < old->sources + old->count; source++) {
        if (source->objects && text_equal(source->kind, kind)) {
            struct source taken = *source;
            *source = (struct source){0};
            return taken;
        }
    }
    return (struct source){.client = old->client, .snapshot = old->snapshot, .kind = text_copy(kind)};
}

static void add_source(struct kube_mirror *mirror, struct kube_mirror *old, const struct value *need) {
    struct source *source = &mirror->sources[mirror->count];
    *source = take_source(old, value_get_text(need, "kind"));
    source->optional = value_is_true(value_get(need, "optional"));
    source->dispensable = value_is_true(value_get(need, "dispensable"));
    source->rule = VALUE_TEXT(need, "rule");
    mirror->transfers[mirror->count++] = &source->transfer;
}

void kube_mirror_set_needs(struct kube_mirror *mirror, const struct value *needs) {
    if (mirror->needs == needs)
        return;
    struct kube_mirror old = *mirror;
    mirror->sources = memory_zeroed(value_count(needs), sizeof(struct source));
    mirror->transfers = memory_zeroed(value_count(needs) + 1, sizeof(struct transfer *));
    mirror->needs = value_retain(needs);
    mirror->count = 0;
    mirror->whole = false;
    VALUE_EACH (need, needs)
        add_source(mirror, &old, need);
    for (size_t i = 0; i < old.count; i++)
        if (old.sources[i].kind)
            source_forget(&old.sources[i]);
    free_sources(&old);
}

/* The version is never asked for alone, which would cost a round trip. */
static bool run_transfers(struct kube_mirror *mirror, struct error *error) {
    mirror->transfers[mirror->count] = &mirror->version.transfer;
    for (size_t i = 0; i < mirror->count; i++)
        if (mirror->transfers[i]->queued)
            version_queue(&mirror->version);
    bool ran = transfers_run(mirror->client, mirror->transfers, mirror->count + 1, error);
    version_settle(&mirror->version, mirror->client, mirror->snapshot, ran);
    for (size_t i = 0; i < mirror->count; i++)
        source_settle(&mirror->sources[i]);
    return ran;
}

static bool discover(struct source *source, struct error *error) {
    if (source->resource.path || source->fresh)
        return true;
    if (!discovery_find(source->client, source->kind, source->optional, source->rule, &source->resource,
                        error) &&
        !source_dispense(source, error))
        return false;
    source->fresh = !source->resource.path;
    source->proven_at = source->fresh ? clock_monotonic() : 0;
    return true;
}

/* Lists the kinds that are not fresh. One that it leaves half read becomes unread. */
static bool list_stale(struct kube_mirror *mirror, enum kube_freshness freshness, struct error *error) {
    for (size_t i = 0; i < mirror->count; i++)
        if (!discover(&mirror->sources[i], error))
            return mirror->whole = false;
    for (size_t i = 0; i < mirror->count; i++)
        if (!mirror->sources[i].fresh)
            listing_queue(&mirror->sources[i], freshness);
    mirror->whole = run_transfers(mirror, error);
    for (struct source *source = mirror->sources; source < mirror->sources + mirror->count; source++) {
        if (!source->fresh) {
            source_forget(source);
        } else if (source->proven_at == 0) {
            source->proven_at = source->listing.began_at;
            source->listed = true;
        }
    }
    return mirror->whole;
}

static bool is_watchable(const struct source *source) {
    return source->objects && source->resource.watchable;
}

static bool is_watched(const struct source *source) {
    return is_watchable(source) && !(source->watch.forbidden && source->watch.failed_rounds > 1);
}

static double oldest_proof(const struct kube_mirror *mirror, bool (*counts)(const struct source *)) {
    double oldest = clock_monotonic();
    for (size_t i = 0; i < mirror->count; i++)
        if (counts(&mirror->sources[i]))
            oldest = fmin(oldest, mirror->sources[i].proven_at);
    return oldest;
}

bool kube_mirror_list(struct kube_mirror *mirror, enum kube_freshness freshness, struct error *error) {
    for (size_t i = 0; i < mirror->count; i++)
        mirror->sources[i].fresh = false;
    if (!list_stale(mirror, freshness, error))
        return false;
    mirror->proven_at = oldest_proof(mirror, is_watchable);
    return true;
}

static bool watch_all(struct kube_mirror *mirror, double deadline, struct error *error) {
    for (struct source *source = mirror->sources; source < mirror->sources + mirror->count; source++) {
        source->fresh = false;
        if (source->version && source->resource.watchable)
            watch_queue(source, deadline);
    }
    return run_transfers(mirror, error);
}

static bool wait_out(const struct kube_mirror *mirror, double deadline, struct error *error) {
    return pulse_wait(mirror->client->pulse, -1, deadline) ||
           error_set(error, ERROR_FAILED, "stopped following the cluster");
}

static bool can_catch_up(const struct source *source) {
    return is_watchable(source) && source->version && source->watch.failed_rounds <= 1;
}

/* A watch can be cut anywhere, since the next starts from its last event. */
static void rest(struct kube_mirror *mirror) {
    for (size_t i = 0; i < mirror->count && mirror->following; i++) {
        exchange_close(&mirror->sources[i].transfer.exchange);
        source_settle(&mirror->sources[i]);
    }
    mirror->following = false;
}

void kube_mirror_tell(struct kube_mirror *mirror, struct value_list *changes) {
    rest(mirror);
    for (size_t i = 0; i < mirror->count; i++)
        mirror->sources[i].changes = changes;
}

bool kube_mirror_follow(struct kube_mirror *mirror) {
    for (struct source *source = mirror->sources; source < mirror->sources + mirror->count; source++) {
        if (is_watchable(source) && source->version && source->watch.failed_rounds == 0 &&
            (source->fresh || !mirror->following)) {
            source_settle(source);
            source->fresh = false;
            watch_queue(source, clock_monotonic() + FOLLOW_SECONDS);
        }
    }
    transfers_advance(mirror->client, mirror->transfers, mirror->count);
    bool sees_all = mirror->whole;
    for (struct source *source = mirror->sources; source < mirror->sources + mirror->count; source++)
        sees_all &= !is_watchable(source) || transfer_is_going(&source->transfer) ||
                    (source->fresh && source->watch.failed_rounds == 0);
    mirror->following = true;
    mirror->proven_at = sees_all ? oldest_proof(mirror, is_watchable) : mirror->proven_at;
    return sees_all;
}

static bool refresh_once(struct kube_mirror *mirror, struct error *error) {
    double deadline = clock_monotonic() + REFRESH_SECONDS;
    /* A list taken sooner would be old by the time we return. */
    if (!watch_all(mirror, deadline, error) || (mirror->whole && !wait_out(mirror, deadline, error)))
        return false;
    for (struct source *source = mirror->sources; source < mirror->sources + mirror->count; source++) {
        bool recent = source->proven_at > 0 && clock_monotonic() - source->proven_at < UNWATCHED_SECONDS;
        source->fresh |= source->listed || (recent && !is_watchable(source));
    }
    return list_stale(mirror, KUBE_CURRENT, error);
}

void kube_mirror_doubt(struct kube_mirror *mirror, const struct value *pod) {
    LIST_PUSH(&mirror->doubted, value_retain(pod));
}

/* Values are interned, so an unchanged pod has the same address. */
static bool has_missed_news(const struct kube_mirror *mirror) {
    for (size_t i = 0; i < mirror->doubted.count; i++) {
        const struct value *pod = mirror->doubted.items[i], *metadata = value_get(pod, "metadata");
        if (snapshot_get(mirror->snapshot, "v1/Pod", VALUE_TEXT(metadata, "namespace"),
                         VALUE_TEXT(metadata, "name")) == pod)
            return true;
    }
    return false;
}

/* A short watch that ends on time proves a kind current. A proof that is already old when the last one is
 * heard is repeated. */
bool kube_mirror_refresh(struct kube_mirror *mirror, struct error *error) {
    rest(mirror);
    for (size_t i = 0; i < mirror->count; i++)
        mirror->sources[i].listed = false;
    int rounds = 0;
    do {
        if (!refresh_once(mirror, error))
            return false;
    } while (++rounds < MOST_ROUNDS && clock_monotonic() - oldest_proof(mirror, can_catch_up) > LAG_SECONDS);
    if (has_missed_news(mirror)) {
        log_warning(mirror->client->log, "the watch of pods missed a change, so everything is listed again");
        if (!kube_mirror_list(mirror, KUBE_CURRENT, error))
            return false;
    }
    value_list_clear(mirror->snapshot->pool, &mirror->doubted);
    mirror->proven_at = oldest_proof(mirror, is_watchable);
    return true;
}

/* A watch that has just broken is made up for at once. One that keeps breaking costs a list for each call. */
bool kube_mirror_idle(struct kube_mirror *mirror, int seconds, struct error *error) {
    double deadline = clock_monotonic() + seconds;
    if (!watch_all(mirror, deadline, error))
        return false;
    bool just_broke = false;
    for (struct source *source = mirror->sources; source < mirror->sources + mirror->count; source++) {
        source->fresh |= !is_watched(source);
        just_broke |= !source->fresh && source->watch.failed_rounds == 1;
    }
    if ((!just_broke && !wait_out(mirror, deadline, error)) || !list_stale(mirror, KUBE_CURRENT, error))
        return false;
    mirror->proven_at = oldest_proof(mirror, is_watched);
    return true;
}

bool kube_mirror_is_whole(const struct kube_mirror *mirror) {
    return mirror->whole;
}

double kube_mirror_proven_at(const struct kube_mirror *mirror) {
    return mirror->proven_at;
}
