/* What the parts of the model share: the objects, the clock and what is still to happen. Private to
 * engine/model. */
#ifndef EBBTIDE_MODEL_STAGE_H
#define EBBTIDE_MODEL_STAGE_H

#include "model/model.h"

/* How long a controller takes to answer a change. */
#define STAGE_MOMENT 0.05

struct happening {
    double time;
    uint64_t turn;
    void (*happen)(struct model *model, struct happening *happening);
    const struct value *object; /* a reference, or NULL */
    void *data;                 /* a block that goes with it, or NULL */
};

struct model {
    struct world world; /* first, so that the world's functions find the rest */
    struct model_settings settings;
    struct value_pool *pool;
    struct snapshot *truth;
    double now;
    uint64_t chance, versions, steps, turns;
    struct {
        LIST_OF(struct happening); /* a heap, with the earliest first */
    } agenda;
    /* Hears of each change once the truth has it. Either object may be NULL. It may write a status, but
     * leaves any other answer to a happening. */
    void (*follow)(struct model *model, const struct value *old, const struct value *new);
    bool dead, answered;

    struct map
        forerunners; /* by a new pod's UID, a reference to the pod that it replaces, until it is Ready */
    struct kubelets *kubelets;
    struct scheduler *scheduler;
    struct map families;        /* of owners.c */
    struct map budgets, quotas; /* shelves */
};

/* A number from 0 up to 1. */
double stage_draw(struct model *model);

/* Takes over the happening's object and data. Those of one moment happen in the order of the calls. */
void stage_expect(struct model *model, double delay, struct happening happening);
/* Lets the next thing happen if it is due by then, and else moves the clock there. Tells which. */
bool stage_step(struct model *model, double until);
/* Takes the next thing off the agenda, which must not be empty. */
struct happening stage_take(struct model *model);
void stage_clear(struct model *model);

/* The object of this kind, namespace and name that the cluster has now, if it has the same UID. */
const struct value *stage_current(const struct model *model, const struct value *object);
/* The object of the pod's or other object's controller, or NULL. */
const struct value *stage_owner(const struct model *model, const struct value *object);
/* "NAMESPACE/KIND/NAME" of that controller, or NULL. The caller frees it. */
char *stage_owner_key(const struct value *object);
/* Both reach the world's snapshot a moment later. The first takes over the reference. */
void stage_put(struct model *model, const struct value *object);
void stage_remove(struct model *model, const struct value *object);

/* A reference to the object with one member of `part`, such as its status, set. It takes over `member`. */
const struct value *stage_with(struct model *model, const struct value *object, const char *part,
                               const char *key, const struct value *member);
/* The same with the condition of this type replaced by `condition`, which is given the time; or left out. */
const struct value *stage_with_condition(struct model *model, const struct value *object, const char *type,
                                         const struct value *condition);
const struct value *stage_timestamp(struct model *model);

/* A shelf has the objects of one kind by namespace, as they were when it was filled. */
void stage_fill_shelf(struct model *model, struct map *shelf, const char *kind);
void stage_clear_shelf(struct model *model, struct map *shelf);
/* Those in the namespace of this object. */
const struct value_list *stage_shelved(const struct map *shelf, const struct value *object);

bool stage_is(const struct value *object, const char *kind);
bool stage_is_leaving(const struct value *object);
/* Of a pod, or NULL: whether it is neither leaving nor finished, and whether it is Ready too. */
bool stage_is_active(const struct value *pod);
bool stage_is_serving(const struct value *pod);
/* NULL if it has none. */
const char *stage_node_name(const struct value *pod);

#endif
