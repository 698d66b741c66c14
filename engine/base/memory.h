/* Allocation and growable lists.
 *
 * Running out of memory prints one line and ends the process with status 1, so no caller checks for
 * NULL. That is safe because a process that has ended evicts nothing. Release everything with free(). */
#ifndef EBBTIDE_BASE_MEMORY_H
#define EBBTIDE_BASE_MEMORY_H

#include <stddef.h>
#include <stdlib.h>

/* Returns what a library allocated, or ends the process if that is NULL. */
void *memory_check(void *allocated) __attribute__((returns_nonnull));
/* The same for a call such as fopen(), which can fail for other reasons too. For those it returns NULL. */
void *memory_check_errno(void *result);

void *memory_zeroed(size_t count, size_t size) __attribute__((returns_nonnull));
void *memory_resize(void *block, size_t count, size_t size) __attribute__((returns_nonnull));

/* Returns `items`, moved if need be, with room for at least `wanted` of them. */
void *memory_reserve(void *items, size_t *capacity, size_t wanted, size_t size)
    __attribute__((returns_nonnull));

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* The members of a growable list. All zeroes is an empty list, and its owner frees `items`. */
#define LIST_OF(type)                                                                                        \
    type *items;                                                                                             \
    size_t count, capacity

#define LIST_PUSH(list, ...)                                                                                 \
    ((list)->items = memory_reserve((list)->items, &(list)->capacity, (list)->count + 1,                     \
                                    sizeof(__typeof__(*(list)->items))),                                     \
     (list)->items[(list)->count++] = (__VA_ARGS__))

/* Keeps the items for which the condition holds, which sees a pointer to each as `item`. */
#define LIST_KEEP(list, ...)                                                                                 \
    do {                                                                                                     \
        size_t kept_count = 0;                                                                               \
        for (__typeof__((list)->items) item = (list)->items; item && item < (list)->items + (list)->count;   \
             item++)                                                                                         \
            if (__VA_ARGS__)                                                                                 \
                (list)->items[kept_count++] = *item;                                                         \
        (list)->count = kept_count;                                                                          \
    } while (false)

/* Runs the next statement with `item` pointing to each. The list must not grow meanwhile. */
#define LIST_EACH(item, list)                                                                                \
    for (__typeof__(*(list)->items) *(item) = (list)->items;                                                 \
         (item) && (item) < (list)->items + (list)->count; (item)++)

#endif
