/* Gives one input to the target that this program was linked with. */
#include "fuzz.h"

void fuzz_run(const void *bytes, size_t length) {
    char *text = memory_zeroed(length + 1, 1);
    memcpy(text, bytes, length);
    struct value_pool *pool = value_pool_new();
    fuzz_target(pool, text, length);
    REQUIRE(value_pool_size(pool) == 0);
    value_pool_free(pool);
    free(text);
}
