#include "cluster/snapshot.h"

#include "base/text.h"

#include <string.h>
#include <xxhash.h>

/* The objects stand in the order in which they came, which is how they lie in memory and nearly how they
 * sort. A hash table with linear probing finds them. */
struct snapshot_kind {
    char *name;
    struct value_list objects;
    struct slot *slots;
    size_t slot_count;
};

struct slot {
    uint32_t position, hash; /* in `objects`, from 1; or 0 if the slot is empty */
};

struct identity {
    const char *namespace, *name;
    const struct value *object;
};

struct snapshot *snapshot_new(struct value_pool *pool) {
    struct snapshot *snapshot = memory_zeroed(1, sizeof *snapshot);
    snapshot->pool = pool;
    return snapshot;
}

struct snapshot *snapshot_new_like(const struct snapshot *other) {
    struct snapshot *snapshot = snapshot_new(other->pool);
    *snapshot = *other;
    memset(&snapshot->kinds, 0, sizeof snapshot->kinds);
    return snapshot;
}

static void free_kind(struct value_pool *pool, struct snapshot_kind *kind) {
    if (pool)
        value_list_clear(pool, &kind->objects);
    free(kind->objects.items);
    free(kind->slots);
    free(kind->name);
    free(kind);
}

void snapshot_free(struct snapshot *snapshot) {
    if (!snapshot)
        return;
    for (size_t i = 0; i < snapshot->kinds.count; i++)
        free_kind(snapshot->pool, snapshot->kinds.items[i]);
    free(snapshot->kinds.items);
    free(snapshot);
}

void snapshot_abandon(struct snapshot *snapshot) {
    if (snapshot)
        snapshot->pool = NULL;
    snapshot_free(snapshot);
}

static const char *bare_kind(const char *kind) {
    const char *slash = strrchr(kind, '/');
    return slash ? slash + 1 : kind;
}

static size_t group_length(const char *kind) {
    size_t length = strcspn(kind, "/");
    return kind + length + 1 < bare_kind(kind) ? length : 0;
}

bool snapshot_same_kind(const char *left, const char *right) {
    return text_equal(bare_kind(left), bare_kind(right)) && group_length(left) == group_length(right) &&
           memcmp(left, right, group_length(left)) == 0;
}

static struct snapshot_kind **find_kind(const struct snapshot *snapshot, const char *kind) {
    for (size_t i = 0; i < snapshot->kinds.count; i++)
        if (snapshot_same_kind(snapshot->kinds.items[i]->name, kind))
            return &snapshot->kinds.items[i];
    return NULL;
}

struct snapshot_kind *snapshot_declare(struct snapshot *snapshot, const char *kind) {
    struct snapshot_kind **known = find_kind(snapshot, kind);
    if (known)
        return *known;
    struct snapshot_kind *added = memory_zeroed(1, sizeof *added);
    *added = (struct snapshot_kind){.name = text_copy(kind), .slot_count = 8};
    added->slots = memory_zeroed(added->slot_count, sizeof *added->slots);
    LIST_PUSH(&snapshot->kinds, added);
    return added;
}

void snapshot_forget(struct snapshot *snapshot, const char *kind) {
    struct snapshot_kind **known = find_kind(snapshot, kind);
    if (!known)
        return;
    free_kind(snapshot->pool, *known);
    *known = snapshot->kinds.items[--snapshot->kinds.count];
}

const char *snapshot_kind_name(const struct snapshot_kind *kind) {
    return kind->name;
}

bool snapshot_has(const struct snapshot *snapshot, const char *kind) {
    return find_kind(snapshot, kind) != NULL;
}

struct value_list snapshot_peek(const struct snapshot *snapshot, const char *kind) {
    struct snapshot_kind **known = find_kind(snapshot, kind);
    return known ? (*known)->objects : (struct value_list){0};
}

static struct identity identity_of(const struct value *object) {
    const struct value *metadata = value_get(object, "metadata");
    return (struct identity){value_get_text(metadata, "namespace"), value_get_text(metadata, "name"), object};
}

static int compare_identities(const void *left_pointer, const void *right_pointer) {
    const struct identity *left = left_pointer, *right = right_pointer;
    int order = left->namespace == right->namespace ? 0 : strcmp(left->namespace, right->namespace);
    return order ? order : strcmp(left->name, right->name);
}

static uint32_t hash_of(struct identity identity) {
    return (uint32_t)XXH3_64bits_withSeed(identity.name, strlen(identity.name),
                                          XXH3_64bits(identity.namespace, strlen(identity.namespace)));
}

static const struct value *object_in(const struct snapshot_kind *kind, const struct slot *slot) {
    return slot->position && kind->objects.items ? kind->objects.items[slot->position - 1] : NULL;
}

/* The object's slot, or the empty one where it belongs. */
static struct slot *find_slot(const struct snapshot_kind *kind, struct identity wanted) {
    uint32_t hash = hash_of(wanted);
    for (size_t i = hash;; i++) {
        struct slot *slot = &kind->slots[i & (kind->slot_count - 1)];
        if (!slot->position)
            return slot;
        if (slot->hash != hash)
            continue;
        struct identity found = identity_of(object_in(kind, slot));
        if (compare_identities(&found, &wanted) == 0)
            return slot;
    }
}

static void settle(struct snapshot_kind *kind, struct slot slot) {
    size_t mask = kind->slot_count - 1, i = slot.hash & mask;
    while (kind->slots[i].position)
        i = (i + 1) & mask;
    kind->slots[i] = slot;
}

static void grow(struct snapshot_kind *kind) {
    struct slot *old = kind->slots;
    kind->slot_count *= 2;
    kind->slots = memory_zeroed(kind->slot_count, sizeof *old);
    for (size_t i = 0; i < kind->slot_count / 2; i++)
        if (old[i].position)
            settle(kind, old[i]);
    free(old);
}

/* The items of the API server's lists do not say what they are. */
static const struct value *with_type(struct value_pool *pool, const char *kind, const struct value *object) {
    if (VALUE_TEXT(object, "kind") && VALUE_TEXT(object, "apiVersion"))
        return value_retain(object);
    const char *bare = bare_kind(kind);
    char *version = memory_check(strndup(kind, bare == kind ? 0 : (size_t)(bare - kind - 1)));
    struct value_member type[] = {{"apiVersion", value_new_string(pool, version)},
                                  {"kind", value_new_string(pool, bare)}};
    const struct value *typed = value_with_all(pool, object, type, COUNT_OF(type));
    free(version);
    return typed;
}

bool snapshot_put(struct snapshot *snapshot, struct snapshot_kind *kind, const struct value *object,
                  struct error *error) {
    struct identity identity = identity_of(object);
    if (!*identity.name)
        return error_set(error, ERROR_INPUT, "a %s has no metadata.name; give it one", bare_kind(kind->name));
    if (kind->objects.count >= kind->slot_count / 4 * 3)
        grow(kind);
    struct slot *slot = find_slot(kind, identity);
    const struct value *replaced = object_in(kind, slot);
    if (!replaced) {
        LIST_PUSH(&kind->objects, NULL);
        *slot = (struct slot){(uint32_t)kind->objects.count, hash_of(identity)};
    }
    kind->objects.items[slot->position - 1] = with_type(snapshot->pool, kind->name, object);
    value_release(snapshot->pool, replaced);
    return true;
}

/* Those that follow may have probed past this slot, and a search would now stop at it. */
static void vacate(struct snapshot_kind *kind, struct slot *slot) {
    size_t mask = kind->slot_count - 1;
    slot->position = 0;
    for (size_t i = (size_t)(slot + 1 - kind->slots) & mask; kind->slots[i].position; i = (i + 1) & mask) {
        struct slot moved = kind->slots[i];
        kind->slots[i].position = 0;
        settle(kind, moved);
    }
}

void snapshot_remove(struct snapshot *snapshot, struct snapshot_kind *kind, const struct value *object) {
    struct slot *slot = find_slot(kind, identity_of(object));
    const struct value *removed = object_in(kind, slot);
    if (!removed)
        return;
    const struct value *last = kind->objects.items[--kind->objects.count];
    find_slot(kind, identity_of(last))->position = slot->position;
    kind->objects.items[slot->position - 1] = last;
    vacate(kind, slot);
    value_release(snapshot->pool, removed);
}

const struct value *snapshot_get(const struct snapshot *snapshot, const char *kind, const char *namespace,
                                 const char *name) {
    struct snapshot_kind **known = find_kind(snapshot, kind);
    if (!known || !name)
        return NULL;
    return object_in(*known, find_slot(*known, (struct identity){namespace ? namespace : "", name, NULL}));
}

struct value_list snapshot_list(const struct snapshot *snapshot, const char *kind) {
    struct snapshot_kind **known = find_kind(snapshot, kind);
    struct value_list list = {0};
    if (!known)
        return list;
    list.count = (*known)->objects.count;
    struct identity *sorted = memory_zeroed(list.count, sizeof *sorted);
    for (size_t i = 0; i < list.count; i++)
        sorted[i] = identity_of((*known)->objects.items[i]);
    qsort(sorted, list.count, sizeof *sorted, compare_identities);
    list.items = memory_reserve(NULL, &list.capacity, list.count, sizeof(const struct value *));
    for (size_t i = 0; i < list.count; i++)
        list.items[i] = sorted[i].object;
    free(sorted);
    return list;
}

struct snapshot *snapshot_copy(const struct snapshot *other) {
    struct snapshot *copy = snapshot_new_like(other);
    for (size_t i = 0; i < other->kinds.count; i++) {
        const struct snapshot_kind *kind = other->kinds.items[i];
        struct snapshot_kind *same = snapshot_declare(copy, kind->name);
        for (size_t at = 0; at < kind->objects.count; at++)
            snapshot_put(copy, same, kind->objects.items[at], &(struct error){0});
    }
    return copy;
}
