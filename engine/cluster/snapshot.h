/* The cluster's objects, by kind, namespace and name.
 *
 * A kind is spelt "v1/Pod" or "apps/v1/Deployment", and found by its group and name, whatever the
 * version. A kind that was read and had no objects differs from one that was never read. Every stored
 * object has `apiVersion`, `kind` and `metadata.name`. The functions that take a const snapshot write
 * nothing, so a forked child shares its pages. */
#ifndef EBBTIDE_CLUSTER_SNAPSHOT_H
#define EBBTIDE_CLUSTER_SNAPSHOT_H

#include "base/error.h"
#include "base/log.h"
#include "base/value.h"

#include <stdint.h>

/* No server has this kind. A run records in it the workloads whose moves did not help. */
#define SNAPSHOT_BACK_OFF_KIND "ebbtide/v1/BackOff"

struct pod_facts;
struct snapshot_kind;

struct snapshot {
    struct value_pool *pool;
    bool live;        /* it came from an API server, and not from files */
    int64_t taken_at; /* when a saved snapshot was taken, else 0 */
    int kubernetes;   /* the minor version of the API server, as 34 for 1.34; 0 if unknown */
    bool by_kubelets; /* no file stated `kubernetes`, so it is that of the newest kubelet */
    struct {
        LIST_OF(struct snapshot_kind *);
    } kinds;
};

/* The pool must outlive the snapshot. */
struct snapshot *snapshot_new(struct value_pool *pool);
/* An empty one with the pool, the origin, the time and the version of another. */
struct snapshot *snapshot_new_like(const struct snapshot *other);
struct snapshot *snapshot_copy(const struct snapshot *other);
void snapshot_free(struct snapshot *snapshot);

/* The same at once, by leaving the objects to a pool that is about to be freed. */
void snapshot_abandon(struct snapshot *snapshot);

/* Marks the kind as read. */
struct snapshot_kind *snapshot_declare(struct snapshot *snapshot, const char *kind);
/* Releases the kind's objects and marks it as never read. */
void snapshot_forget(struct snapshot *snapshot, const char *kind);
const char *snapshot_kind_name(const struct snapshot_kind *kind);

/* Adds the object, which is lent, or replaces its namesake. Fails with ERROR_INPUT if it has no name. */
bool snapshot_put(struct snapshot *snapshot, struct snapshot_kind *kind, const struct value *object,
                  struct error *error);
void snapshot_remove(struct snapshot *snapshot, struct snapshot_kind *kind, const struct value *object);

/* Adds an object that a person may have written, under its own kind. Fails with ERROR_INPUT if a field
 * that decisions rest on has the wrong type or spelling, since it would otherwise be read as absent. With a
 * `log`, that is a warning for the spec and status of an object that has a resourceVersion. */
bool snapshot_add_checked(struct snapshot *snapshot, const struct value *object, struct log *log,
                          struct error *error);

bool snapshot_has(const struct snapshot *snapshot, const char *kind);
/* `namespace` is NULL or "" for an object outside namespaces. */
const struct value *snapshot_get(const struct snapshot *snapshot, const char *kind, const char *namespace,
                                 const char *name);
/* Sorted by namespace and name. The objects are lent, and the caller frees `items`. */
struct value_list snapshot_list(const struct snapshot *snapshot, const char *kind);
/* The same in no order and at no cost. The list is lent too, until the snapshot changes. */
struct value_list snapshot_peek(const struct snapshot *snapshot, const char *kind);

/* Those of each pod of snapshot_peek(), in its order, and lent likewise. */
const struct pod_facts *snapshot_peek_facts(const struct snapshot *snapshot);

struct snapshot_pod {
    const struct value *object;
    const struct pod_facts *facts;
};

/* The pods, sorted likewise. The caller frees the array, and what it leads to is lent. */
struct snapshot_pod *snapshot_pods(const struct snapshot *snapshot, size_t *count);

/* Whether two spellings name one kind. */
bool snapshot_same_kind(const char *left, const char *right);

#endif
