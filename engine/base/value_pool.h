/* How values are laid out and interned. Only base/value.c and base/value_hash.c need this. */
#ifndef EBBTIDE_BASE_VALUE_POOL_H
#define EBBTIDE_BASE_VALUE_POOL_H

#include "base/arena.h"
#include "base/value.h"

/* An object's keys are a value of their own, shared by all objects with the same keys. Its payload is
 * an offset for each key, a byte of hash for each, then the keys. An object's payload is that value, then the
 * members. */
enum {
    VALUE_KEYS = VALUE_OBJECT + 1,
    VALUE_SIZE_BITS = 29,
};

struct value {
    uint32_t references;
    uint32_t type : 3, size : VALUE_SIZE_BITS; /* of the payload, in bytes */
    uint32_t payload[];                        /* of a container, the handles of its children */
};

static inline size_t value_child_count(const struct value *value) {
    return value->type == VALUE_ARRAY || value->type == VALUE_OBJECT ? value->size / sizeof *value->payload
                                                                     : 0;
}

static inline struct value *value_child(const struct value *value, size_t index) {
    return arena_block(value, value->payload[index]);
}

/* A reference to the pool's one value with this payload. It takes over the references to the children. */
const struct value *value_intern(struct value_pool *pool, uint32_t type, const void *payload, size_t size);

/* Room that lasts until the next call, which keeps what was written. */
void *value_scratch(struct value_pool *pool, size_t size);

#endif
