/* Immutable JSON values, interned: within one pool, equal values are one allocation and one address.
 *
 * Values are counted by reference. A function that takes a pool and returns a value gives the caller a
 * reference, for value_release(). Everything else lends. Freeing a pool frees all its values at once,
 * released or not. A value holds only values of its own pool.
 *
 * Reading never writes, so a forked child shares the pages. Every reader takes NULL, or a value of
 * another type, as "absent", so a path into an object needs no check on the way. */
#ifndef EBBTIDE_BASE_VALUE_H
#define EBBTIDE_BASE_VALUE_H

#include "base/memory.h"

#include <stdbool.h>
#include <stdint.h>

enum value_type {
    VALUE_NULL,
    VALUE_BOOLEAN,
    VALUE_NUMBER,
    VALUE_STRING,
    VALUE_ARRAY,
    VALUE_OBJECT,
};

/* Whatever builds values from input refuses deeper nesting, so that code may recurse on them. */
enum {
    VALUE_DEPTH_LIMIT = 200
};

struct value;
struct value_pool;

struct value_member {
    const char *key;
    const struct value *value;
};

struct value_list {
    LIST_OF(const struct value *);
};

struct value_pool *value_pool_new(void);
void value_pool_free(struct value_pool *pool);
/* Frees the index, a seventh of a pool, once nothing more is to be read into it. From then on nothing is
 * released, and a new value may equal an old one at another address. */
void value_pool_seal(struct value_pool *pool);
/* How many distinct values are alive. */
size_t value_pool_size(const struct value_pool *pool);

const struct value *value_new_null(struct value_pool *pool);
const struct value *value_new_boolean(struct value_pool *pool, bool truth);
const struct value *value_new_number(struct value_pool *pool, double number);
const struct value *value_new_string(struct value_pool *pool, const char *text);

/* These take over the references to the items. value_new_object() sorts `members` in place and copies
 * the keys; of members with one key, the last counts. */
const struct value *value_new_array(struct value_pool *pool, const struct value *const *items, size_t count);
const struct value *value_new_object(struct value_pool *pool, struct value_member *members, size_t count);

/* `object` with `key` set to `member`, whose reference it takes over, or without the key if that is NULL. */
const struct value *value_with(struct value_pool *pool, const struct value *object, const char *key,
                               const struct value *member);
const struct value *value_with_all(struct value_pool *pool, const struct value *object,
                                   const struct value_member *changes, size_t change_count);
/* As value_with(), but it takes over the reference to `object` too. */
const struct value *value_amend(struct value_pool *pool, const struct value *object, const char *key,
                                const struct value *member);

/* An equal value in `pool`, of a value from any pool. NULL becomes null. */
const struct value *value_copy(struct value_pool *pool, const struct value *value);

/* Both accept NULL. */
const struct value *value_retain(const struct value *value);
void value_release(struct value_pool *pool, const struct value *value);
/* An array that takes over the items. It leaves the list empty. */
const struct value *value_list_finish(struct value_pool *pool, struct value_list *list);
/* Releases every item and leaves the list empty. */
void value_list_clear(struct value_pool *pool, struct value_list *list);

enum value_type value_type(const struct value *value);
bool value_is_true(const struct value *value);
bool value_is_text(const struct value *value, const char *text);
double value_number(const struct value *value, double otherwise);
/* Without its decimals, and capped at 2^53 either way. */
int64_t value_integer(const struct value *value, int64_t otherwise);
/* NULL unless it is a string. */
const char *value_text(const struct value *value);
const char *value_text_or(const struct value *value, const char *otherwise);

/* An array's items, or an object's members in the order of their keys. */
size_t value_count(const struct value *value);
const struct value *value_at(const struct value *value, size_t index);
const char *value_key_at(const struct value *object, size_t index);
bool value_contains_text(const struct value *array, const char *text);

/* The position of the first key that does not sort before `key`. */
size_t value_key_position(const struct value *object, const char *key);
/* NULL if the member is absent or null. */
const struct value *value_get(const struct value *object, const char *key);
/* "" unless the member is a string. */
const char *value_get_text(const struct value *object, const char *key);
const struct value *value_follow(const struct value *object, const char *const *keys);
/* The first object in an array whose member `key` is this text. */
const struct value *value_find(const struct value *array, const char *key, const char *text);

#define VALUE_PATH(object, ...) value_follow(object, (const char *const[]){__VA_ARGS__, NULL})
#define VALUE_TEXT(object, ...) value_text(VALUE_PATH(object, __VA_ARGS__))

/* Runs the next statement with `item` set to each item or member. */
#define VALUE_EACH(item, container)                                                                          \
    for (const struct value *item##_all = (container), *item = NULL; item##_all; item##_all = NULL)          \
        for (size_t item##_index = 0; ((item) = value_at(item##_all, item##_index)); item##_index++)

/* A hint that they are about to be read. */
void value_prefetch_members(const struct value *value);

#endif
