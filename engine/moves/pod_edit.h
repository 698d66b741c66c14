/* The changes that a move makes to pods. Each starts from the pod as it is now, and does nothing to one that
 * does not need it, so it can be made twice. */
#ifndef EBBTIDE_MOVES_POD_EDIT_H
#define EBBTIDE_MOVES_POD_EDIT_H

#include "cluster/digest.h"
#include "cluster/world.h"

enum pod_change {
    POD_HOLD,
    POD_RELEASE,
    POD_CHEAPEN, /* has its ReplicaSet delete it first, if there are too many */
    POD_NOMINATE,
    POD_LIFT, /* our gate */
};

/* Its texts and values must last until it is answered, unless they are those of `pod`. */
struct pod_edit {
    enum pod_change change;
    const char *namespace, *name, *uid;
    const struct value *pod; /* or this, in place of the names: it is kept meanwhile */
    const char *holder;      /* the annotation's text. Only a pod that has it is released. */
    const char *digest;      /* to hold: as it was judged */
    const struct value *owner;
    bool drops_hash;
    const char *node; /* to nominate */

    /* Besides an edit's answers, the pod may be gone, be replaced or, for a hold, have changed. */
    void (*answered)(const struct pod_edit *edit, const struct world_answer *answer);
    void *context;
    size_t index;

    struct world *world;
    struct digest held; /* of the pod, once it is */
    enum world_result finding;
};

void pod_edit_send(struct world *world, struct pod_edit given);
/* A pod that is gone needs no edit. */
bool pod_edit_failed(const struct world_answer *answer);

/* Whose a held pod is. A text that cannot be read gives all zeroes. */
struct pod_holder {
    long long since, until; /* by the second, its run has let go of it or has died */
    char state[64];         /* the namespace of that run's state */
};

struct pod_holder pod_holder_of(const struct value *pod);
/* The caller frees it. */
char *pod_holder_format(double since, double until, const char *state, const char *token);
/* A reference to the owners that a held pod had before, or NULL. */
const struct value *pod_former_owners(struct value_pool *pool, const struct value *pod);

#endif
