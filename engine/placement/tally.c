#include "placement/model.h"

#include <string.h>

enum {
    DENSE_DOMAINS_PER_POD = 4,
    MOST_DOMAINS_WITH_SETS = 64,
};

static const int64_t half = (int64_t)1 << 32;

static uint32_t number_domain(struct topology *topology, struct map *numbers, const struct node *node) {
    const char *value = topology->key ? value_text(value_get(node->labels, topology->key)) : node->name;
    if (!value)
        return 0;
    void **number = map_place(numbers, value);
    if (!*number)
        *number = (void *)(uintptr_t)++topology->domain_count;
    return (uint32_t)(uintptr_t)*number;
}

const struct topology *topology_of(struct placement *model, const char *key) {
    void **place = map_place(&model->topologies, key ? key : " each node");
    if (*place)
        return *place;
    const struct map *nodes = &model->cluster->node_map;
    struct topology *topology = *place = memory_zeroed(1, sizeof *topology);
    struct map numbers = {0};
    topology->key = key ? model->topologies.items[model->topologies.count - 1].key : NULL;
    topology->domains = memory_zeroed(nodes->count, sizeof *topology->domains);
    for (size_t i = 0; i < nodes->count; i++)
        topology->domains[i] = number_domain(topology, &numbers, nodes->items[i].data);
    topology->nodes = memory_zeroed(topology->domain_count + 1, sizeof *topology->nodes);
    for (size_t i = 0; i < nodes->count; i++)
        LIST_PUSH(&topology->nodes[topology->domains[i]], nodes->items[i].data);
    map_clear(&numbers, NULL);
    if (topology->domain_count > MOST_DOMAINS_WITH_SETS)
        return topology;
    topology->words = bits_words(model->cluster->nodes.count);
    topology->sets = memory_zeroed((topology->domain_count + 1) * topology->words, sizeof *topology->sets);
    for (size_t i = 0; i < model->cluster->nodes.count; i++)
        bits_put(topology->sets + topology->domains[i] * topology->words, i, true);
    return topology;
}

void topology_free(void *data) {
    struct topology *topology = data;
    for (size_t i = 0; i <= topology->domain_count; i++)
        free(topology->nodes[i].items);
    free(topology->nodes);
    free(topology->domains);
    free(topology->sets);
    free(topology);
}

void topology_remove(const struct topology *topology, size_t domain, uint64_t *nodes) {
    for (size_t at = 0; at < topology->words; at++)
        nodes[at] &= ~topology->sets[domain * topology->words + at];
    if (topology->sets)
        return;
    LIST_EACH (node, &topology->nodes[domain])
        if ((*node)->object)
            bits_put(nodes, (*node)->index, false);
}

size_t tally_next_domain(const struct tally *tally, size_t *position) {
    while (tally->dense && *position < tally->topology->domain_count)
        if (tally->dense[++*position])
            return *position;
    while (!tally->dense && *position < tally->sparse.count)
        if (tally->sparse.items[(*position)++].data)
            return tally->sparse.items[*position - 1].identity;
    return 0;
}

static void *domain_of(const struct tally *tally, const struct node *node) {
    return (void *)(uintptr_t)tally->topology->domains[node->index];
}

static void change_level(struct tally *tally, int64_t count, int sign) {
    if (count == 0)
        return;
    size_t at = 0;
    while (at < tally->levels.count && tally->levels.items[at].count < count)
        at++;
    if (at == tally->levels.count || tally->levels.items[at].count != count) {
        LIST_PUSH(&tally->levels, (struct tally_level){0});
        struct tally_level *opened = &tally->levels.items[at];
        memmove(opened + 1, opened, (tally->levels.count - 1 - at) * sizeof *opened);
        *opened = (struct tally_level){count, 0};
    }
    struct tally_level *level = &tally->levels.items[at];
    tally->occupied_domains += sign;
    if ((level->domains += sign) == 0)
        memmove(level, level + 1, (--tally->levels.count - at) * sizeof *level);
}

static void change_sum(const struct tally *part, const struct node *node, int sign) {
    struct tally_sum *sum = &part->whole->sums[part->topology->domains[node->index]];
    sum->high += sign * (part->request / half);
    sum->low += sign * (part->request % half);
}

static bool counts_on(const struct tally *tally, const struct node *node) {
    return node && domain_of(tally, node) && (!tally->eligible || tally->eligible[node->index]);
}

struct tally_trial tally_trial_of(const struct placement *model, const struct tally *tally,
                                  const struct pod *pod) {
    struct tally_trial trial = {model, tally, pod, 0};
    const struct membership *all = model->memberships.items;
    for (uint32_t at = all ? model->pods[pod->index].memberships : 0; at; at = all[at - 1].next)
        trial.times += all[at - 1].tally == tally;
    return trial;
}

int64_t tally_trial_count(const struct tally_trial *trial, const struct node *node) {
    const struct tally *tally = trial->tally;
    const struct node *now = trial->model->pods[trial->pod->index].spot.node;
    bool leaves = counts_on(tally, now) && domain_of(tally, now) == domain_of(tally, node);
    return tally_standing(tally, node) + trial->times * (counts_on(tally, node) - leaves);
}

void tally_change(struct tally *tally, const struct node *node, bool ghost, int sign) {
    if (!counts_on(tally, node))
        return;
    if (tally->whole) {
        change_sum(tally, node, ghost ? 0 : sign);
        return;
    }
    uint32_t domain = tally->topology->domains[node->index];
    uint64_t before = tally_counts(tally, domain), one = (uint64_t)1 << (ghost ? TALLY_GHOST_SHIFT : 0);
    uint64_t after = sign > 0 ? before + one : before - one;
    if (tally->dense)
        tally->dense[domain] = after;
    else
        *map_place_address(&tally->sparse, domain_of(tally, node)) = (void *)(uintptr_t)after;
    /* Most pods are only tried on a node, and a tally must not grow with each. */
    if (after == 0)
        map_take_back(&tally->sparse, domain_of(tally, node));
    tally->touched |= (uint64_t)1 << domain % 64;
    *(ghost ? &tally->ghosts : &tally->standing) += sign;
    if (!ghost && tally->eligible) {
        change_level(tally, (uint32_t)before, -1);
        change_level(tally, (int64_t)(uint32_t)before + sign, 1);
    }
}

static void enrol(struct placement *model, struct tally *tally, const struct pod *pod) {
    struct pod_state *state = &model->pods[pod->index];
    LIST_PUSH(&model->memberships, (struct membership){tally, state->memberships});
    state->memberships = (uint32_t)model->memberships.count;
    tally_change(tally, state->spot.node, false, 1);
    tally_change(tally, state->spot.ghost, true, 1);
}

struct tally *tally_new(struct placement *model, struct pod_list pods, const struct topology *topology,
                        const uint8_t *eligible) {
    struct tally *tally = memory_zeroed(1, sizeof *tally);
    *tally = (struct tally){.topology = topology, .eligible = eligible, .pods = pods};
    if (topology->domain_count <= DENSE_DOMAINS_PER_POD * pods.count)
        tally->dense = memory_zeroed(topology->domain_count + 1, sizeof *tally->dense);
    LIST_PUSH(&model->tallies, tally);
    for (size_t i = 0; i < pods.count; i++)
        enrol(model, tally, pods.items[i]);
    return tally;
}

void tally_add(struct placement *model, struct tally *tally, struct pod *pod) {
    LIST_PUSH(&tally->pods, pod);
    enrol(model, tally, pod);
}

struct tally *tally_new_weighted(struct placement *model, struct pod_list pods,
                                 const struct topology *topology, const char *resource) {
    struct tally *whole = tally_new(model, (struct pod_list){0}, topology, NULL);
    struct map parts = {0};
    whole->pods = pods;
    whole->sums = memory_zeroed(topology->domain_count + 1, sizeof *whole->sums);
    whole->scale = strcmp(resource, "cpu") == 0 ? 1000 : 1;
    for (size_t i = 0; i < pods.count; i++) {
        int64_t request = amounts_get(&pods.items[i]->requests, resource);
        if (request == 0)
            continue;
        void **place = map_place_address(&parts, (void *)(uintptr_t)request);
        if (!*place) {
            struct tally *part = *place = tally_new(model, (struct pod_list){0}, topology, NULL);
            part->whole = whole;
            part->request = request;
        }
        enrol(model, *place, pods.items[i]);
    }
    map_clear(&parts, NULL);
    return whole;
}

void tally_free(struct tally *tally) {
    free(tally->pods.items);
    free(tally->levels.items);
    free(tally->sums);
    free(tally->dense);
    map_clear(&tally->sparse, NULL);
    free(tally);
}

double tally_weight(const struct tally *tally, const struct node *node) {
    struct tally_sum sum = tally->sums[tally->topology->domains[node->index]];
    return ((double)sum.high * (double)half + (double)sum.low) / tally->scale;
}
