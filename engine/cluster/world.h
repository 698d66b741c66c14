/* All that a run knows of a cluster and can do to it: what it holds, what changed, the time, and a few
 * writes. kube/remote.h is the API server behind this interface, and model/model.h a cluster in memory. */
#ifndef EBBTIDE_CLUSTER_WORLD_H
#define EBBTIDE_CLUSTER_WORLD_H

#include "cluster/snapshot.h"

enum world_result {
    WORLD_ACCEPTED,
    WORLD_MIGRATING, /* KubeVirt said no, and began to move the virtual machine */
    WORLD_REFUSED,   /* by a budget, by admission control, or as the namespace is being deleted */
    WORLD_GONE,
    WORLD_REPLACED,  /* another pod has the name now, and stays */
    WORLD_CHANGED,   /* the pod is no longer as it was judged, and stays */
    WORLD_THROTTLED, /* not looked at: it may be sent again */
    WORLD_DENIED,    /* we lack the credentials or the permission */
    WORLD_REJECTED,  /* any other answer that changed nothing */
    WORLD_LATE,      /* not sent, since its time had passed */
    WORLD_UNSENT,    /* the server could not be reached */
    WORLD_UNCERTAIN, /* no answer, or the server's own error: it may have been carried out */
};

struct world_answer {
    enum world_result result;
    bool forbidden;     /* an edit was denied by the roles, and not for its credentials */
    double retry_after; /* seconds, or 0 if the server did not say */
    char detail[1024];  /* why, for a person; empty if it was accepted */
};

enum world_verb {
    WORLD_EVICT, /* only the pod with this UID, and only as it was judged */
    WORLD_EDIT,  /* is accepted, denied, rejected or uncertain */
    WORLD_NOTE,  /* leaves an Event on a pod or a workload, or without a namespace on a node */
};

/* Its texts are copied when it is sent. */
struct world_request {
    enum world_verb verb;
    const char *kind; /* of an edit: "v1/Node", "v1/Pod" or "v1/ConfigMap" */
    const char *namespace, *name, *uid;
    double not_after; /* an eviction is not sent, and an edit not tried again, after this time */

    int64_t grace_seconds; /* negative leaves the pod its own */
    const char *version,
        *digest;   /* the resourceVersion and the cluster/digest.h of the pod that was judged */
    bool budgeted; /* the eviction would spend a disruption budget */
    bool trial;    /* a dry run of the eviction */

    /* Gives a reference to the object as it should be, from the one that there is. NULL is none, both ways.
     * If another writer comes between, it is asked again about the newer object. */
    const struct value *(*revise)(void *context, const struct value *object);
    bool of_status; /* the edit changes only that */
    bool tidies;    /* the edit goes on after a stop */

    const char *reason, *note; /* one word in UpperCamelCase, and any text */
    bool warning;
    const char *api_version; /* with `kind`, as an owner reference has them, for an Event on a workload */
    const char *series;      /* its Events with this text and one reason are counted as one */

    bool aside; /* world_drain() need not wait for it, as no move depends on it */

    void (*answered)(void *context, const struct world_answer *answer);
    void *context;
};

struct world {
    struct snapshot *snapshot; /* changes only inside `wait` and `refresh` */
    struct value_list changes; /* the objects that came, changed or went; the reader clears the list */
    size_t unanswered;
    double proven_at; /* when the snapshot was last shown to be current */
    bool listening;   /* the reader sets it while it waits for changes */
    bool blind;       /* changes do not arrive by themselves, so only `refresh` shows them */
    bool stopped;     /* the work is no longer wanted */

    /* Seconds since 1970 by the cluster's clock. It never jumps. */
    double (*now)(const struct world *world);
    /* Does not wait. The answer comes exactly once, inside a later `wait`. */
    void (*send)(struct world *world, const struct world_request *request);
    /* Returns on a change, an answer or a stop, at this time, or sooner. */
    void (*wait)(struct world *world, double until);
    /* Takes a second or more, and proves the snapshot current. After a failure it must not be planned on. */
    bool (*refresh)(struct world *world, struct error *error);
};

/* Waits for the answers to all that was sent. */
void world_drain(struct world *world);

#endif
