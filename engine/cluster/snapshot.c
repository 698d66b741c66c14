#include "cluster/snapshot.h"

#include "base/text.h"
#include "cluster/pod_facts.h"

#include <string.h>
#include <xxhash.h>

/* The objects stand in the order in which they came, which is how they lie in memory and nearly how they
 * sort. A hash table with linear probing finds them. */
struct snapshot_kind {
    char *name;
    const char *bare_name;
    struct value_list objects;
    bool of_pods;
    struct {
        LIST_OF(struct pod_facts);
    } facts; /* of each object, if they are pods */
    struct slot *slots;
    size_t slot_count;
};

struct slot {
    uint32_t position, hash; /* in `objects`, from 1; or 0 if the slot is empty */
};

struct identity {
    const char *namespace, *name;
    size_t position; /* in `objects`, while they are sorted */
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
    free(kind->facts.items);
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
    if (strcmp(left, right) == 0)
        return true;
    return text_equal(bare_kind(left), bare_kind(right)) && group_length(left) == group_length(right) &&
           memcmp(left, right, group_length(left)) == 0;
}

static struct snapshot_kind **find_kind(const struct snapshot *snapshot, const char *kind) {
    const char *bare = bare_kind(kind);
    LIST_EACH (known, &snapshot->kinds)
        if (*(*known)->bare_name == *bare && strcmp((*known)->bare_name, bare) == 0 &&
            snapshot_same_kind((*known)->name, kind))
            return known;
    return NULL;
}

struct snapshot_kind *snapshot_declare(struct snapshot *snapshot, const char *kind) {
    struct snapshot_kind **known = find_kind(snapshot, kind);
    if (known)
        return *known;
    struct snapshot_kind *added = memory_zeroed(1, sizeof *added);
    *added = (struct snapshot_kind){.name = text_copy(kind), .slot_count = 8};
    added->bare_name = bare_kind(added->name);
    added->of_pods = snapshot_same_kind(kind, "v1/Pod");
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

const struct pod_facts *snapshot_peek_facts(const struct snapshot *snapshot) {
    struct snapshot_kind **known = find_kind(snapshot, "v1/Pod");
    return known ? (*known)->facts.items : NULL;
}

static struct identity identity_of(const struct value *object) {
    const struct value *metadata = value_get(object, "metadata");
    return (struct identity){value_get_text(metadata, "namespace"), value_get_text(metadata, "name"), 0};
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
        if (kind->of_pods)
            LIST_PUSH(&kind->facts, (struct pod_facts){0});
        *slot = (struct slot){(uint32_t)kind->objects.count, hash_of(identity)};
    }
    object = kind->objects.items[slot->position - 1] = with_type(snapshot->pool, kind->name, object);
    if (kind->of_pods && object != replaced)
        kind->facts.items[slot->position - 1] = pod_facts_read(object);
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
    if (kind->of_pods)
        kind->facts.items[slot->position - 1] = kind->facts.items[--kind->facts.count];
    vacate(kind, slot);
    value_release(snapshot->pool, removed);
}

const struct value *snapshot_get(const struct snapshot *snapshot, const char *kind, const char *namespace,
                                 const char *name) {
    struct snapshot_kind **known = find_kind(snapshot, kind);
    if (!known || !name)
        return NULL;
    return object_in(*known, find_slot(*known, (struct identity){namespace ? namespace : "", name, 0}));
}

static struct identity identity_at(const struct snapshot_kind *kind, size_t position) {
    const struct value *object = kind->objects.items[position];
    const struct pod_facts *facts = kind->of_pods ? &kind->facts.items[position] : NULL;
    struct identity identity = facts ? (struct identity){pod_facts_text(object, facts->namespace),
                                                         pod_facts_text(object, facts->name), 0}
                                     : identity_of(object);
    identity.position = position;
    return identity;
}

/* The caller frees them. The API server's lists come sorted, and need no more than the check. */
static struct identity *sorted_identities(const struct snapshot_kind *kind) {
    struct identity *sorted = memory_zeroed(kind->objects.count, sizeof *sorted);
    bool in_order = true;
    for (size_t i = 0; i < kind->objects.count; i++) {
        sorted[i] = identity_at(kind, i);
        in_order = in_order && (i == 0 || compare_identities(&sorted[i - 1], &sorted[i]) < 0);
    }
    if (!in_order)
        qsort(sorted, kind->objects.count, sizeof *sorted, compare_identities);
    return sorted;
}

struct value_list snapshot_list(const struct snapshot *snapshot, const char *kind) {
    struct snapshot_kind **known = find_kind(snapshot, kind);
    struct value_list list = {0};
    if (!known)
        return list;
    list.count = (*known)->objects.count;
    struct identity *sorted = sorted_identities(*known);
    list.items = memory_reserve(NULL, &list.capacity, list.count, sizeof(const struct value *));
    for (size_t i = 0; i < list.count; i++)
        list.items[i] = (*known)->objects.items[sorted[i].position];
    free(sorted);
    return list;
}

struct snapshot_pod *snapshot_pods(const struct snapshot *snapshot, size_t *count) {
    struct snapshot_kind **known = find_kind(snapshot, "v1/Pod");
    *count = known ? (*known)->objects.count : 0;
    if (!known)
        return NULL;
    struct identity *sorted = sorted_identities(*known);
    struct snapshot_pod *pods = memory_zeroed(*count, sizeof *pods);
    for (size_t i = 0; i < *count; i++)
        pods[i] = (struct snapshot_pod){(*known)->objects.items[sorted[i].position],
                                        &(*known)->facts.items[sorted[i].position]};
    free(sorted);
    return pods;
}

static void copy_kind(struct snapshot_kind *copy, const struct snapshot_kind *kind) {
    LIST_EACH (object, &kind->objects)
        LIST_PUSH(&copy->objects, value_retain(*object));
    LIST_EACH (facts, &kind->facts)
        LIST_PUSH(&copy->facts, *facts);
    copy->slot_count = kind->slot_count;
    copy->slots = memory_resize(copy->slots, kind->slot_count, sizeof *copy->slots);
    memcpy(copy->slots, kind->slots, kind->slot_count * sizeof *copy->slots);
}

struct snapshot *snapshot_copy(const struct snapshot *other) {
    struct snapshot *copy = snapshot_new_like(other);
    LIST_EACH (kind, &other->kinds)
        copy_kind(snapshot_declare(copy, (*kind)->name), *kind);
    return copy;
}
