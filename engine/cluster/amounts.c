#include "cluster/amounts.h"

#include "base/map.h"
#include "base/text.h"
#include "base/units.h"

#include <string.h>

/* Up to this many statuses, a container's is quicker to search for than to index. */
enum {
    FEW_CONTAINERS = 32
};

static size_t other_position(const struct amounts *amounts, const char *name) {
    size_t low = 0, high = amounts->other_count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (strcmp(amounts->others[middle].name, name) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static int64_t *find(struct amounts *amounts, const char *name) {
    if (*name == 'c' && text_equal(name, "cpu"))
        return &amounts->cpu;
    if (*name == 'm' && text_equal(name, "memory"))
        return &amounts->memory;
    if (*name == 'p' && text_equal(name, "pods"))
        return &amounts->pods;
    size_t at = other_position(amounts, name);
    bool found = at < amounts->other_count && text_equal(amounts->others[at].name, name);
    return found ? &amounts->others[at].count : NULL;
}

static size_t place_other(struct amounts *amounts, const char *name) {
    size_t at = other_position(amounts, name);
    if (at < amounts->other_count && text_equal(amounts->others[at].name, name))
        return at;
    size_t after = amounts->other_count++ - at;
    amounts->others = memory_resize(amounts->others, amounts->other_count, sizeof *amounts->others);
    memmove(amounts->others + at + 1, amounts->others + at, after * sizeof *amounts->others);
    amounts->others[at] = (struct amount){name, 0};
    return at;
}

static int64_t *place(struct amounts *amounts, const char *name) {
    int64_t *known = find(amounts, name);
    if (known)
        return known;
    size_t at = place_other(amounts, name);
    return &amounts->others[at].count;
}

int64_t amounts_get(const struct amounts *amounts, const char *name) {
    const int64_t *known = find((struct amounts *)amounts, name);
    return known ? *known : 0;
}

static void add(int64_t *sum, int64_t part) {
    if (__builtin_add_overflow(*sum, part, sum))
        *sum = part > 0 ? INT64_MAX : INT64_MIN;
}

static void subtract(int64_t *sum, int64_t part) {
    add(sum, -part);
}

static void raise_to(int64_t *most, int64_t part) {
    *most = part > *most ? part : *most;
}

static inline void combine(struct amounts *into, const struct amounts *part,
                           void (*how)(int64_t *, int64_t)) {
    how(&into->cpu, part->cpu);
    how(&into->memory, part->memory);
    how(&into->pods, part->pods);
    /* Both are sorted, so among thousands the next name is nearly always the next item. */
    for (size_t i = 0, at = 0; i < part->other_count; i++, at++) {
        const char *name = part->others[i].name;
        if (at >= into->other_count || !text_equal(into->others[at].name, name))
            at = place_other(into, name);
        how(&into->others[at].count, part->others[i].count);
    }
}

void amounts_add(struct amounts *sum, const struct amounts *part, int sign) {
    if (sign > 0)
        combine(sum, part, add);
    else
        combine(sum, part, subtract);
}

bool amounts_are_capped(const struct amounts *sum) {
    bool capped = sum->cpu == INT64_MAX || sum->memory == INT64_MAX;
    for (size_t i = 0; i < sum->other_count && !capped; i++)
        capped = sum->others[i].count == INT64_MAX;
    return capped;
}

void amounts_raise(struct amounts *amounts, const struct amounts *least) {
    combine(amounts, least, raise_to);
}

void amounts_clear(struct amounts *amounts) {
    free(amounts->others);
    *amounts = (struct amounts){0};
}

static int64_t count_at(const struct value *quantities, size_t index) {
    struct quantity quantity = quantity_of(value_at(quantities, index));
    int64_t count = text_equal(value_key_at(quantities, index), "cpu") ? quantity.millis : quantity.units;
    return count > 0 ? count : 0;
}

static void read_with(struct amounts *into, const struct value *quantities, void (*how)(int64_t *, int64_t)) {
    for (size_t i = 0; value_key_at(quantities, i); i++)
        how(place(into, value_key_at(quantities, i)), count_at(quantities, i));
}

static void replace(int64_t *old, int64_t part) {
    *old = part;
}

struct amounts amounts_read(const struct value *quantities) {
    struct amounts amounts = {0};
    read_with(&amounts, quantities, replace);
    return amounts;
}

static bool resize_is_infeasible(const struct value *status) {
    const struct value *pending = value_find(value_get(status, "conditions"), "type", "PodResizePending");
    return value_is_text(value_get(pending, "reason"), "Infeasible");
}

/* `index` is the caller's to clear, and serves one list of statuses. */
static const struct value *state_of(const struct value *container, const struct value *statuses,
                                    struct map *index) {
    const char *name = VALUE_TEXT(container, "name");
    if (value_count(statuses) <= FEW_CONTAINERS || !name)
        return value_find(statuses, "name", name);
    for (size_t i = index->count ? 0 : value_count(statuses); i-- > 0;)
        *map_place(index, value_text_or(value_get(value_at(statuses, i), "name"), "")) =
            (void *)value_at(statuses, i);
    return map_get(index, name);
}

static struct amounts container_requests(const struct value *container, const struct value *state,
                                         const struct value *status, const struct amounts *unnamed) {
    const struct value *resources = value_get(container, "resources");
    const struct value *granted = value_get(state, "resources");
    struct amounts amounts = {.cpu = -1, .memory = -1};
    if (!granted || !resize_is_infeasible(status)) {
        /* The API server copies a limit to a missing request, so templates and hand-written pods lack it. */
        read_with(&amounts, value_get(resources, "limits"), replace);
        read_with(&amounts, value_get(resources, "requests"), replace);
    }
    if (granted) {
        read_with(&amounts, value_get(granted, "requests"), raise_to);
        read_with(&amounts, value_get(state, "allocatedResources"), raise_to);
    }
    amounts.cpu = amounts.cpu < 0 ? unnamed->cpu : amounts.cpu;
    amounts.memory = amounts.memory < 0 ? unnamed->memory : amounts.memory;
    return amounts;
}

static void read_pod_level(struct amounts *total, const struct value *requests,
                           void (*how)(int64_t *, int64_t)) {
    for (size_t i = 0; value_key_at(requests, i); i++) {
        const char *name = value_key_at(requests, i);
        if (text_equal(name, "cpu") || text_equal(name, "memory") || text_starts_with(name, "hugepages-"))
            how(place(total, name), count_at(requests, i));
    }
}

/* While a pod is resized it holds the most of what it wants, was allotted and has. The last two include the
 * overhead. */
static void add_pod_level(struct amounts *total, const struct value *spec, const struct value *status) {
    const struct value *wanted = VALUE_PATH(spec, "resources", "requests");
    read_pod_level(total, wanted, replace);
    read_with(total, value_get(spec, "overhead"), add);
    if (value_count(wanted) == 0)
        return;
    read_pod_level(total, VALUE_PATH(status, "resources", "requests"),
                   resize_is_infeasible(status) ? replace : raise_to);
    read_pod_level(total, value_get(status, "allocatedResources"), raise_to);
}

/* The sidecars so far run beside an init container. What it does not ask for itself is in the total anyway.
 */
static void add_sidecars(struct amounts *own, const struct amounts *sidecars) {
    add(&own->cpu, sidecars->cpu);
    add(&own->memory, sidecars->memory);
    for (size_t i = 0; i < own->other_count; i++)
        add(&own->others[i].count, amounts_get(sidecars, own->others[i].name));
}

struct amounts amounts_requested(const struct value *spec, const struct value *status,
                                 const struct amounts *unnamed) {
    struct amounts running = {0}, starting = {0};
    struct map index = {0};
    VALUE_EACH (container, value_get(spec, "initContainers")) {
        bool sidecar = value_is_text(value_get(container, "restartPolicy"), "Always");
        const struct value *state =
            sidecar ? state_of(container, value_get(status, "initContainerStatuses"), &index) : NULL;
        struct amounts own = container_requests(container, state, status, unnamed);
        if (sidecar) {
            combine(&running, &own, add);
        } else {
            add_sidecars(&own, &running);
            combine(&starting, &own, raise_to);
        }
        amounts_clear(&own);
    }
    map_clear(&index, NULL);
    VALUE_EACH (container, value_get(spec, "containers")) {
        const struct value *state = state_of(container, value_get(status, "containerStatuses"), &index);
        struct amounts own = container_requests(container, state, status, unnamed);
        combine(&running, &own, add);
        amounts_clear(&own);
    }
    map_clear(&index, NULL);
    combine(&running, &starting, raise_to);
    amounts_clear(&starting);
    add_pod_level(&running, spec, status);
    running.pods = 1;
    return running;
}
