#include "base/json_tree.h"

#include "base/memory.h"

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

enum {
    ESCAPE_LENGTH = 6,
    HIGH_HALVES = 0xD800,
    LOW_HALVES = 0xDC00,
};

/* Room for the tree of a large pod. The sanitizer can watch only what comes from malloc. */
enum {
#ifdef __SANITIZE_ADDRESS__
    ROOM_WORDS = 16,
#else
    ROOM_WORDS = 32 << 10,
#endif
};

/* A pod's tree is 600 blocks, and malloc took a quarter of a list's time. This is the program's one mutable
 * global, since cJSON passes no context to its allocator. */
static struct {
    uint64_t words[ROOM_WORDS];
    size_t used;
    bool overflowed;
} room;

static void *take(size_t size) {
    size_t words = (size / sizeof *room.words) + 1;
    if (words > ROOM_WORDS - room.used) {
        room.overflowed = true;
        return memory_check(malloc(size));
    }
    room.used += words;
    return room.words + room.used - words;
}

static void give_back(void *block) {
    if ((uintptr_t)block - (uintptr_t)room.words >= sizeof room.words)
        free(block);
}

void json_tree_free(cJSON *tree) {
    if (room.overflowed)
        cJSON_Delete(tree);
    room.used = 0;
    room.overflowed = false;
}

/* The code of the \u escape at this offset, or -1 if no whole one is there. */
static long escaped_code(const char *text, size_t length, size_t at) {
    char digits[5] = {0};
    if (at + ESCAPE_LENGTH > length || text[at] != '\\' || text[at + 1] != 'u')
        return -1;
    memcpy(digits, text + at + 2, 4);
    return strspn(digits, "0123456789abcdefABCDEF") == 4 ? strtol(digits, NULL, 16) : -1;
}

static bool is_half(long code, long first) {
    return code >= first && code < first + (LOW_HALVES - HIGH_HALVES);
}

/* cJSON ends a string at \u0000 and at a \u without four hex digits, and refuses half a surrogate pair, which
 * the API server passes on. This returns a copy in which the second is a fault that cJSON sees and the others
 * are U+FFFD, or NULL if none occurs. */
char *json_tree_mend(const char *text, size_t length) {
    char *copy = NULL;
    for (size_t i = 0; i + ESCAPE_LENGTH <= length; i += 2) {
        const char *escape = memchr(text + i, '\\', length - ESCAPE_LENGTH + 1 - i);
        if (!escape)
            break;
        i = (size_t)(escape - text);
        long code = escaped_code(text, length, i);
        bool half = is_half(code, HIGH_HALVES) || is_half(code, LOW_HALVES);
        if (escape[1] != 'u' || (code > 0 && !half))
            continue;
        if (is_half(code, HIGH_HALVES) &&
            is_half(escaped_code(text, length, i + ESCAPE_LENGTH), LOW_HALVES)) {
            i += ESCAPE_LENGTH;
            continue;
        }
        copy = copy ? copy : memcpy(memory_zeroed(length + 1, 1), text, length);
        if (code < 0)
            copy[i + 1] = '?';
        else
            memcpy(copy + i, "\\ufffd", ESCAPE_LENGTH);
    }
    return copy;
}

cJSON *json_tree_parse(const char *text, size_t length, size_t *at) {
    const char *end = text + *at;
    cJSON_InitHooks(&(cJSON_Hooks){take, give_back});
    cJSON *tree = cJSON_ParseWithLengthOpts(text + *at, length - *at, &end, false);
    *at = (size_t)(end - text);
    return tree;
}
