/* One kind of a mirror, and the two ways in which it is read. */
#ifndef EBBTIDE_KUBE_SOURCE_H
#define EBBTIDE_KUBE_SOURCE_H

#include "kube/discovery.h"
#include "kube/mirror.h"
#include "kube/transfer.h"

struct source {
    struct kube_client *client;
    struct snapshot *snapshot;
    char *kind;
    bool optional;
    bool dispensable; /* not even an outage fails its list */
    const char *rule; /* that cannot do without the kind, or NULL */
    struct resource resource;

    struct snapshot_kind *objects; /* NULL while the kind is unread */
    char *version;                 /* the objects are whole as of this resourceVersion; else NULL */
    double proven_at;              /* when they were last known to be current; else 0 */
    bool fresh, listed;            /* as a result of the mirror's call in hand */

    struct value_list *changes; /* or NULL */

    struct transfer transfer;
    int failures;
    size_t received; /* items of this list, or events of this watch */
    struct {
        enum kube_freshness freshness;
        double began_at;
        const struct value *page; /* without its items */
        char *token;              /* that asked for this page */
    } listing;
    struct {
        double deadline, last_event_at;
        int seconds;
        bool broken;       /* the server said that this one cannot go on */
        bool throttled;    /* it said so with a 429, */
        int retry_after;   /* and asked for this many seconds */
        bool forbidden;    /* the last one was */
        int failed_rounds; /* in a row */
    } watch;
};

/* Each queues `transfer`, for transfers_run(), and sets `fresh` if all goes well. A list that fails
 * fails the run; a watch does only if it stays throttled, since a list would add to the server's load. */
void listing_queue(struct source *source, enum kube_freshness freshness);
void watch_queue(struct source *source, double deadline);

/* Sets the transfer's path to the resource's with this query, in which `value` is escaped and comes last. */
void source_aim(struct source *source, const char *query, const char *value);
/* `version` may be NULL. */
void source_set_version(struct source *source, const char *version);
/* Whether the work can go on without the kind after this failure. If so it warns. */
bool source_dispense(struct source *source, const struct error *error);
/* Stores the object, and tells of it. */
bool source_put(struct source *source, const struct value *object, struct error *error);
void source_remove(struct source *source, const struct value *object);
/* Makes the kind unread. */
void source_forget(struct source *source);
/* Frees what a run of the transfer left behind. */
void source_settle(struct source *source);

#endif
