#include "base/map.h"

#include "base/text.h"

#include <string.h>
#include <xxhash.h>

static uint32_t *find_slot(const struct map *map, const char *key, uint64_t identity) {
    size_t mask = map->slot_count - 1;
    for (size_t i = (identity * 0x9E3779B97F4A7C15U) >> 32 & mask;; i = (i + 1) & mask) {
        if (!map->slots[i])
            return &map->slots[i];
        const struct map_item *item = &map->items[map->slots[i] - 1];
        if (item->identity == identity && text_equal(item->key, key))
            return &map->slots[i];
    }
}

static void grow(struct map *map) {
    free(map->slots);
    map->slot_count = map->slot_count ? map->slot_count * 2 : 8;
    map->slots = memory_zeroed(map->slot_count, sizeof *map->slots);
    for (size_t i = 0; i < map->count; i++)
        *find_slot(map, map->items[i].key, map->items[i].identity) = (uint32_t)i + 1;
}

static void *get(const struct map *map, const char *key, uint64_t identity) {
    uint32_t position = map->count ? *find_slot(map, key, identity) : 0;
    return position ? map->items[position - 1].data : NULL;
}

static void **place(struct map *map, const char *key, uint64_t identity) {
    if (map->count * 2 >= map->slot_count)
        grow(map);
    uint32_t *slot = find_slot(map, key, identity);
    if (!*slot) {
        LIST_PUSH(map, (struct map_item){key ? text_copy(key) : NULL, identity, NULL});
        *slot = (uint32_t)map->count;
    }
    return &map->items[*slot - 1].data;
}

void *map_get(const struct map *map, const char *key) {
    return get(map, key, XXH3_64bits(key, strlen(key)));
}

void *map_get_address(const struct map *map, const void *address) {
    return get(map, NULL, (uintptr_t)address);
}

void **map_place(struct map *map, const char *key) {
    return place(map, key, XXH3_64bits(key, strlen(key)));
}

void **map_place_address(struct map *map, const void *address) {
    return place(map, NULL, (uintptr_t)address);
}

/* No search passes its slot, since nothing was inserted after it. */
void map_take_back(struct map *map, const void *address) {
    if (map->count == 0 || map->items[map->count - 1].identity != (uintptr_t)address)
        return;
    *find_slot(map, NULL, (uintptr_t)address) = 0;
    map->count--;
}

int64_t *map_counter(struct map *map, const char *key) {
    void **place = map_place(map, key);
    return *place = *place ? *place : memory_zeroed(1, sizeof(int64_t));
}

void map_clear(struct map *map, void (*release)(void *)) {
    for (size_t i = 0; i < map->count; i++) {
        free(map->items[i].key);
        if (release)
            release(map->items[i].data);
    }
    free(map->items);
    free(map->slots);
    *map = (struct map){0};
}
