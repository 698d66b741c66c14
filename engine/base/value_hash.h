/* A hash of a value's content, which is the same in any pool. It may differ between builds, so it is never
 * stored. */
#ifndef EBBTIDE_BASE_VALUE_HASH_H
#define EBBTIDE_BASE_VALUE_HASH_H

#include "base/value.h"

/* NULL counts as null. To hash several, pass each result on as the next `seed`. */
uint64_t value_hash(const struct value *value, uint64_t seed);

#endif
