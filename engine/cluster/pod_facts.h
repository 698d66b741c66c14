/* What the indexes need of a pod, read from its object once, when that enters a snapshot.
 *
 * That is while the list is still arriving and the object is in the processor's cache. Every later plan then
 * builds its indexes from one dense array, and touches no object. Facts hold nothing of other objects, so
 * they are right for as long as their own lives. */
#ifndef EBBTIDE_CLUSTER_POD_FACTS_H
#define EBBTIDE_CLUSTER_POD_FACTS_H

#include "base/arena.h"
#include "base/value.h"

struct pod_facts {
    int64_t cpu, memory; /* that it requests */
    int64_t created_at;  /* INT64_MAX if it does not say */
    /* For pod_facts_text() and pod_facts_value(). Handles take half the room of pointers. */
    uint32_t name, namespace, uid, node;
    uint32_t labels, annotations, spec, owner;
    int32_t priority;
    bool has_priority : 1, requests_more : 1; /* than CPU and memory */
    bool ready : 1, pending : 1, finished : 1, terminating : 1, slimmed : 1;
};

struct pod_facts pod_facts_read(const struct value *object);

/* NULL if it is absent, for which stands the handle of the object itself. */
static inline const struct value *pod_facts_value(const struct value *object, uint32_t handle) {
    return handle == arena_handle(object) ? NULL : arena_block(object, handle);
}

/* "" if it is absent. */
static inline const char *pod_facts_text(const struct value *object, uint32_t handle) {
    return handle == arena_handle(object) ? "" : arena_block(object, handle);
}

#endif
