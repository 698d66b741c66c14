/* The PreferNoSchedule taint that turns a replacement away from a node where it would not help.
 *
 * Its value is "EXPIRY.RUN": seconds since 1970, and a token of the run that put it there. Any run removes
 * one that has expired, so its owner renews it for as long as it is needed. */
#ifndef EBBTIDE_MOVES_TAINTS_H
#define EBBTIDE_MOVES_TAINTS_H

#include "base/value.h"

enum {
    TAINT_LIFE_SECONDS = 30
};

enum taint_standing {
    TAINT_ABSENT,
    TAINT_OURS,
    TAINT_EXPIRED, /* or without an expiry that can be read, since nothing else would ever remove it */
    TAINT_RIVAL,
};

struct taint_sighting {
    enum taint_standing standing;
    int64_t expiry;
};

struct taint_sighting taints_look(const struct value *node, const char *token, double now);

/* Each gives a reference to the node with the change, and leaves its other taints in their order. */
const struct value *taints_put(struct value_pool *pool, const struct value *node, const char *token,
                               double now);
const struct value *taints_remove(struct value_pool *pool, const struct value *node);

#endif
