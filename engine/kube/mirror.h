/* Fills a snapshot from the API server, and keeps it current, the server's version included.
 *
 * Every failure is ERROR_FAILED. After one, the snapshot must not be planned on until a later call
 * has succeeded. */
#ifndef EBBTIDE_KUBE_MIRROR_H
#define EBBTIDE_KUBE_MIRROR_H

#include "cluster/snapshot.h"
#include "kube/client.h"

enum kube_freshness {
    KUBE_CACHED,  /* whatever the server's cache holds: quick, and enough to look at */
    KUBE_CURRENT, /* needed before acting */
};

struct kube_mirror;

/* The client and the snapshot must outlive the mirror. */
struct kube_mirror *kube_mirror_new(struct kube_client *client, struct snapshot *snapshot);
void kube_mirror_free(struct kube_mirror *mirror);

/* `needs` is [{"kind": "apps/v1/Deployment", "optional": false}...], with each kind once. An optional kind
 * that the server lacks or forbids stays unread, and with "dispensable" so does one that it fails to serve.
 * What is needed as before is kept, and what is no longer needed leaves the snapshot. */
void kube_mirror_set_needs(struct kube_mirror *mirror, const struct value *needs);

bool kube_mirror_list(struct kube_mirror *mirror, enum kube_freshness freshness, struct error *error);

/* Watches every kind from where it was left for a second, and returns once the snapshot has caught up. A
 * kind whose watch does not end cleanly is listed, so success always means fresh; only one that is absent or
 * cannot be watched at all, such as metrics, may be ten seconds old. */
bool kube_mirror_refresh(struct kube_mirror *mirror, struct error *error);

/* Says that the server no longer has this pod as the snapshot shows it. If the watches of the next refresh
 * bring no news of it, they have gone silent, and that refresh lists every kind. */
void kube_mirror_doubt(struct kube_mirror *mirror, const struct value *pod);

/* From now on, each object that is read or removed is added to `changes`, unless that is NULL. It closes the
 * watches of the next function. */
void kube_mirror_tell(struct kube_mirror *mirror, struct value_list *changes);
/* Keeps a watch open on every kind, and takes in what has come, without waiting. False if some kind's changes
 * do not arrive, which only a refresh mends. */
bool kube_mirror_follow(struct kube_mirror *mirror);

/* Keeps up for at most this many seconds, so that the next refresh has little to do. Unlike that, it passes
 * over the kinds that it may not or cannot watch. */
bool kube_mirror_idle(struct kube_mirror *mirror, int seconds, struct error *error);

/* Whether every kind that is needed has been read, and nothing has failed since. */
bool kube_mirror_is_whole(const struct kube_mirror *mirror);

/* The moment of clock_monotonic() as of which the last success showed the snapshot to be current, or 0. */
double kube_mirror_proven_at(const struct kube_mirror *mirror);

#endif
