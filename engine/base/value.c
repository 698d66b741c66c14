#include "base/value.h"

#include "base/text.h"
#include "base/value_pool.h"

#include <math.h>
#include <string.h>

/* Beyond these, which may all have one tag, a key is found by bisection. */
enum {
    MOST_SCANNED_KEYS = 64
};

const struct value *value_new_null(struct value_pool *pool) {
    return value_intern(pool, VALUE_NULL, "", 0);
}

const struct value *value_new_boolean(struct value_pool *pool, bool truth) {
    return value_intern(pool, VALUE_BOOLEAN, &truth, sizeof truth);
}

const struct value *value_new_number(struct value_pool *pool, double number) {
    number = number == 0 ? 0 : number; /* -0 equals 0, but has other bytes */
    return value_intern(pool, VALUE_NUMBER, &number, sizeof number);
}

const struct value *value_new_string(struct value_pool *pool, const char *text) {
    return value_intern(pool, VALUE_STRING, text, strlen(text) + 1);
}

const struct value *value_new_array(struct value_pool *pool, const struct value *const *items, size_t count) {
    uint32_t *handles = value_scratch(pool, count * sizeof *handles);
    for (size_t i = 0; i < count; i++)
        handles[i] = arena_handle(items[i]);
    return value_intern(pool, VALUE_ARRAY, handles, count * sizeof *handles);
}

/* Keys are short, and most differ in their first byte, so this is far quicker than a call to strcmp(). */
static inline int compare_keys(const char *left, const char *right) {
    while (*left && *left == *right)
        left++, right++;
    return (unsigned char)*left - (unsigned char)*right;
}

/* A merge sort, because the order among equal keys decides which member counts. */
static void sort_members(struct value_member *members, size_t count, struct value_member *spare) {
    size_t half = count / 2;
    if (half == 0)
        return;
    sort_members(members, half, spare);
    sort_members(members + half, count - half, spare);
    if (compare_keys(members[half - 1].key, members[half].key) <= 0)
        return;
    memcpy(spare, members, half * sizeof *members);
    for (size_t left = 0, right = half, out = 0; left < half; out++) {
        bool take_right = right < count && compare_keys(members[right].key, spare[left].key) < 0;
        members[out] = take_right ? members[right++] : spare[left++];
    }
}

static size_t drop_repeated_keys(struct value_pool *pool, struct value_member *members, size_t count) {
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        if (i + 1 < count && compare_keys(members[i].key, members[i + 1].key) == 0)
            value_release(pool, members[i].value);
        else
            members[kept++] = members[i];
    }
    return kept;
}

/* Keys often begin alike, as the labels of one tool do, and then differ in their length or their end. */
static inline uint8_t tag_of(const char *key, size_t length) {
    return length ? (uint8_t)(length * 29 + (size_t)key[0] * 7 + (size_t)key[length - 1]) : 0;
}

static const struct value *intern_keys(struct value_pool *pool, const struct value_member *members,
                                       size_t count) {
    size_t tags = count * sizeof(uint32_t), size = tags + count;
    char *keys = value_scratch(pool, size);
    for (size_t i = 0; i < count; i++) {
        size_t length = strlen(members[i].key);
        keys = value_scratch(pool, size + length + 1);
        memcpy(keys + (i * sizeof(uint32_t)), &(uint32_t){(uint32_t)size}, sizeof(uint32_t));
        keys[tags + i] = (char)tag_of(members[i].key, length);
        memcpy(keys + size, members[i].key, length + 1);
        size += length + 1;
    }
    return value_intern(pool, VALUE_KEYS, keys, size);
}

const struct value *value_new_object(struct value_pool *pool, struct value_member *members, size_t count) {
    sort_members(members, count, value_scratch(pool, count * sizeof *members));
    count = drop_repeated_keys(pool, members, count);
    const struct value *keys = intern_keys(pool, members, count);
    uint32_t *handles = value_scratch(pool, (count + 1) * sizeof *handles);
    handles[0] = arena_handle(keys);
    for (size_t i = 0; i < count; i++)
        handles[i + 1] = arena_handle(members[i].value);
    return value_intern(pool, VALUE_OBJECT, handles, (count + 1) * sizeof *handles);
}

const struct value *value_with_all(struct value_pool *pool, const struct value *object,
                                   const struct value_member *changes, size_t change_count) {
    size_t old_count = value_type(object) == VALUE_OBJECT ? value_count(object) : 0, count = 0;
    struct value_member *members = memory_resize(NULL, old_count + change_count, sizeof *members);
    for (size_t i = 0; i < old_count; i++) {
        size_t change = 0;
        while (change < change_count && !text_equal(value_key_at(object, i), changes[change].key))
            change++;
        if (change == change_count)
            members[count++] =
                (struct value_member){value_key_at(object, i), value_retain(value_at(object, i))};
    }
    for (size_t i = 0; i < change_count; i++)
        if (changes[i].value)
            members[count++] = changes[i];
    const struct value *changed = value_new_object(pool, members, count);
    free(members);
    return changed;
}

const struct value *value_with(struct value_pool *pool, const struct value *object, const char *key,
                               const struct value *member) {
    return value_with_all(pool, object, &(struct value_member){key, member}, 1);
}

const struct value *value_amend(struct value_pool *pool, const struct value *object, const char *key,
                                const struct value *member) {
    const struct value *amended = value_with(pool, object, key, member);
    value_release(pool, object);
    return amended;
}

const struct value *value_copy(struct value_pool *pool, const struct value *value) {
    if (!value)
        return value_new_null(pool);
    size_t count = value_child_count(value);
    if (count == 0)
        return value_intern(pool, value->type, value->payload, value->size);
    uint32_t *children = memory_zeroed(count, sizeof *children);
    for (size_t i = 0; i < count; i++)
        children[i] = arena_handle(value_copy(pool, value_child(value, i)));
    const struct value *copy = value_intern(pool, value->type, children, value->size);
    free(children);
    return copy;
}

const struct value *value_list_finish(struct value_pool *pool, struct value_list *list) {
    const struct value *array = value_new_array(pool, list->items, list->count);
    free(list->items);
    *list = (struct value_list){0};
    return array;
}

void value_list_clear(struct value_pool *pool, struct value_list *list) {
    for (size_t i = 0; i < list->count; i++)
        value_release(pool, list->items[i]);
    free(list->items);
    *list = (struct value_list){0};
}

enum value_type value_type(const struct value *value) {
    return value ? value->type : VALUE_NULL;
}

bool value_is_true(const struct value *value) {
    return value_type(value) == VALUE_BOOLEAN && *(const char *)value->payload;
}

bool value_is_text(const struct value *value, const char *text) {
    return text && text_equal(value_text(value), text);
}

double value_number(const struct value *value, double otherwise) {
    if (value_type(value) == VALUE_NUMBER)
        memcpy(&otherwise, value->payload, sizeof otherwise);
    return otherwise;
}

int64_t value_integer(const struct value *value, int64_t otherwise) {
    const double most = 0x1p53;
    return value_type(value) == VALUE_NUMBER ? (int64_t)fmax(-most, fmin(value_number(value, 0), most))
                                             : otherwise;
}

const char *value_text(const struct value *value) {
    return value_text_or(value, NULL);
}

const char *value_text_or(const struct value *value, const char *otherwise) {
    return value_type(value) == VALUE_STRING ? (const char *)value->payload : otherwise;
}

size_t value_count(const struct value *value) {
    return value ? value_child_count(value) - (value->type == VALUE_OBJECT) : 0;
}

const struct value *value_at(const struct value *value, size_t index) {
    return index < value_count(value) ? value_child(value, index + (value->type == VALUE_OBJECT)) : NULL;
}

static const char *key_at(const struct value *object, size_t index) {
    const uint32_t *offsets = value_child(object, 0)->payload;
    return (const char *)offsets + offsets[index];
}

const char *value_key_at(const struct value *object, size_t index) {
    return value_type(object) == VALUE_OBJECT && index < value_count(object) ? key_at(object, index) : NULL;
}

bool value_contains_text(const struct value *array, const char *text) {
    VALUE_EACH (item, array)
        if (value_is_text(item, text))
            return true;
    return false;
}

size_t value_key_position(const struct value *object, const char *key) {
    size_t low = 0, high = value_type(object) == VALUE_OBJECT ? value_count(object) : 0;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (compare_keys(key_at(object, middle), key) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* The position of the key, or else `count`. Nearly always, only a key that is the right one is read. */
static inline size_t find_key(const struct value *object, size_t count, const char *key) {
    if (count > MOST_SCANNED_KEYS) {
        size_t position = value_key_position(object, key);
        return position < count && strcmp(key_at(object, position), key) == 0 ? position : count;
    }
    const uint8_t *tags = (const uint8_t *)(value_child(object, 0)->payload + count), *end = tags + count;
    uint8_t tag = tag_of(key, strlen(key));
    for (const uint8_t *at = tags; (at = memchr(at, tag, (size_t)(end - at))); at++)
        if (strcmp(key_at(object, (size_t)(at - tags)), key) == 0)
            return (size_t)(at - tags);
    return count;
}

const struct value *value_get(const struct value *object, const char *key) {
    if (!key || value_type(object) != VALUE_OBJECT)
        return NULL;
    size_t count = value_child_count(object) - 1, position = find_key(object, count, key);
    const struct value *member = position < count ? value_child(object, position + 1) : NULL;
    return value_type(member) == VALUE_NULL ? NULL : member;
}

void value_prefetch_members(const struct value *value) {
    for (size_t i = 0, count = value ? value_child_count(value) : 0; i < count && i < MOST_SCANNED_KEYS; i++)
        __builtin_prefetch(value_child(value, i));
}

const char *value_get_text(const struct value *object, const char *key) {
    return value_text_or(value_get(object, key), "");
}

const struct value *value_follow(const struct value *object, const char *const *keys) {
    for (; object && *keys; keys++)
        object = value_get(object, *keys);
    return object;
}

const struct value *value_find(const struct value *array, const char *key, const char *text) {
    VALUE_EACH (item, array)
        if (value_is_text(value_get(item, key), text))
            return item;
    return NULL;
}
