#include "base/value_hash.h"

#include "base/value_pool.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

/* An object's first child is all its keys. A container's size is that of its handles, and so its length. */
uint64_t value_hash(const struct value *value, uint64_t seed) {
    uint32_t shape[] = {value ? value->type : VALUE_NULL, value ? value->size : 0};
    uint64_t hash = XXH3_64bits_withSeed(shape, sizeof shape, seed);
    if (shape[1] == 0)
        return hash;
    size_t count = value_child_count(value);
    for (size_t i = 0; i < count; i++)
        __builtin_prefetch(value_child(value, i));
    for (size_t i = 0; i < count; i++)
        hash = value_hash(value_child(value, i), hash);
    return count > 0 ? hash : hash ^ XXH3_64bits(value->payload, value->size);
}
