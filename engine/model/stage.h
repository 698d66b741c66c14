/* What the parts of the model share: the objects, the clock and what is still to happen. Private to
 * engine/model. */
#ifndef EBBTIDE_MODEL_STAGE_H
#define EBBTIDE_MODEL_STAGE_H

#include "model/model.h"

struct happening {
    double time;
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
    uint64_t chance, versions, steps;
    struct {
        LIST_OF(struct happening); /* the latest first */
    } agenda;
    void (*reconcile)(struct model *model,
                      struct happening *happening); /* follows each change after a moment */
    bool reconcile_due, dead, answered;
};

/* A number from 0 up to 1. */
double stage_draw(struct model *model);

/* Takes over the happening's object and data. Those of one moment happen in the order of the calls. */
void stage_expect(struct model *model, double delay, struct happening happening);
/* Lets the next thing happen if it is due by then, and else moves the clock there. Tells which. */
bool stage_step(struct model *model, double until);
void stage_clear(struct model *model);

/* The object of this kind, namespace and name that the cluster has now, if it has the same UID. */
const struct value *stage_current(const struct model *model, const struct value *object);
/* Both reach the world's snapshot a moment later. The first takes over the reference. */
void stage_put(struct model *model, const struct value *object);
void stage_remove(struct model *model, const struct value *object);

/* A reference to the object with one member of `part`, such as its status, set. It takes over `member`. */
const struct value *stage_with(struct model *model, const struct value *object, const char *part,
                               const char *key, const struct value *member);
const struct value *stage_timestamp(struct model *model);

#endif
