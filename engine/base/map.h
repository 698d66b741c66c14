/* A hash table from strings or addresses to pointers, which remembers the order of insertion.
 *
 * All zeroes is an empty map. It copies its keys and never owns what they lead to. To visit everything,
 * walk `items`. One map takes one sort of key. */
#ifndef EBBTIDE_BASE_MAP_H
#define EBBTIDE_BASE_MAP_H

#include "base/memory.h"

#include <stdint.h>

struct map_item {
    char *key;         /* NULL in a map of addresses */
    uint64_t identity; /* the key's hash, or the address */
    void *data;
};

struct map {
    LIST_OF(struct map_item);
    uint32_t *slots;
    size_t slot_count;
};

void *map_get(const struct map *map, const char *key);
void *map_get_address(const struct map *map, const void *address);

/* The place of the key's pointer, which is NULL if the key is new. Valid until the next insertion. */
void **map_place(struct map *map, const char *key);
void **map_place_address(struct map *map, const void *address);

/* Takes back the last insertion, if it was of this address. */
void map_take_back(struct map *map, const void *address);

/* For a map of counts, which start at 0. Clear it with free(). */
int64_t *map_counter(struct map *map, const char *key);

/* Leaves the map empty. `release`, unless NULL, is called on each pointer. */
void map_clear(struct map *map, void (*release)(void *));

#endif
