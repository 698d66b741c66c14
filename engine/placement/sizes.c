/* A move changes the load of two nodes, so a size scores only those again. The arithmetic is the scheduler's,
 * truncation included, since one point decides a tie. */
#include "placement/sizes.h"

#include <math.h>
#include <string.h>

enum {
    /* With more in use, they take turns and are scored afresh. */
    MOST_SIZES = 256,
    /* Minor versions of Kubernetes. */
    BALANCE_SKIPS_BEST_EFFORT = 33,
    BALANCE_SCORES_THE_CHANGE = 36,
    ASSUMED_VERSION = 34,
};

/* Of what is allocatable, which must be above 0. */
static int room_score(bool packs, int64_t held, int64_t wanted, int64_t allocatable) {
    int64_t used = held < allocatable - wanted ? held + wanted : allocatable;
    int64_t part = packs ? used : allocatable - used;
    return (int)(part < INT64_MAX / SCORE_FULL ? part * SCORE_FULL / allocatable
                                               : (__int128_t)part * SCORE_FULL / allocatable);
}

static int fit_score(bool packs, const struct amounts *has, struct share held, struct share wanted) {
    int sum = (has->cpu > 0 ? room_score(packs, held.cpu, wanted.cpu, has->cpu) : 0) +
              (has->memory > 0 ? room_score(packs, held.memory, wanted.memory, has->memory) : 0);
    return has->cpu > 0 && has->memory > 0 ? sum / 2 : sum;
}

static int balance_with(const struct amounts *has, struct share held, struct share wanted) {
    if (has->cpu <= 0 || has->memory <= 0)
        return SCORE_FULL;
    double cpu = ((double)held.cpu + (double)wanted.cpu) / (double)has->cpu;
    double memory = ((double)held.memory + (double)wanted.memory) / (double)has->memory;
    return (int)((1 - fabs(((cpu < 1 ? cpu : 1) - (memory < 1 ? memory : 1)) / 2)) * SCORE_FULL);
}

static int balance_score(int version, const struct amounts *has, struct share held, struct share wanted) {
    if (wanted.cpu == 0 && wanted.memory == 0 && version >= BALANCE_SKIPS_BEST_EFFORT)
        return 0;
    int after = balance_with(has, held, wanted);
    if (version < BALANCE_SCORES_THE_CHANGE)
        return after;
    return SCORE_FULL / 2 + (SCORE_FULL / 2 + after - balance_with(has, held, (struct share){0})) / 2;
}

static struct load load_of(const struct node_state *state) {
    return (struct load){
        {state->held.cpu, state->held.memory}, {state->scored.cpu, state->scored.memory}, state->held.pods};
}

void sizes_judge(struct placement *model, struct size *size, const struct node *node) {
    struct node_state *state = &model->nodes[node->index];
    model_weigh(model, node);
    const struct load load = state->judged = load_of(state);
    const struct amounts *has = &node->allocatable;
    int version = model->cluster->snapshot->kubernetes;
    int fit = fit_score(model->settings.packs, has, load.scored, size->scored);
    int balance = balance_score(version ? version : ASSUMED_VERSION, has, load.held, size->requests);
    size->fits[node->index] = (uint8_t)fit;
    ranking_put(&size->ranking, node->index, SCORE_UNTAINTED + fit + balance);
    bits_put(size->roomy, node->index, filter_has_room(model, size->requests, node));
    bits_put(size->known, node->index, true);
}

/* Most pods are only tried on a node and taken off again, which changes nothing. */
static void note_changes(struct placement *model) {
    LIST_EACH (index, &model->touched) {
        struct node_state *state = &model->nodes[*index];
        struct load load = load_of(state);
        if (memcmp(&load, &state->judged, sizeof load) != 0)
            model->changed[model->changes++ % model->cluster->nodes.count] = *index;
        state->judged = load;
        state->touched = false;
    }
    model->touched.count = 0;
}

static bool is_same(struct share left, struct share right) {
    return left.cpu == right.cpu && left.memory == right.memory;
}

static void clear_size(struct size *size) {
    free(size->known);
    ranking_clear(&size->ranking);
}

static struct size *find_size(struct placement *model, struct share requests, struct share scored) {
    LIST_EACH (size, &model->sizes)
        if (is_same(size->requests, requests) && is_same(size->scored, scored))
            return size;
    if (model->sizes.count < MOST_SIZES)
        LIST_PUSH(&model->sizes, (struct size){0});
    struct size *size = &model->sizes.items[model->sizes_made++ % MOST_SIZES];
    size_t nodes = model->cluster->nodes.count, words = bits_words(nodes);
    uint64_t *block = memory_zeroed(2 * words * sizeof *block + nodes, 1);
    clear_size(size);
    *size = (struct size){.requests = requests,
                          .scored = scored,
                          .seen = model->changes,
                          .known = block,
                          .roomy = block + words,
                          .fits = (uint8_t *)(block + 2 * words)};
    ranking_open(&size->ranking, nodes);
    return size;
}

static struct share scored_requests(struct placement *model, const struct candidate *candidate) {
    const struct amounts *plain = &candidate->requests;
    const struct value *spec = candidate->pod->spec;
    /* Here alone the scheduler overlooks pod-level requests. */
    if (value_get(spec, "resources"))
        spec = value_with(model->pool, value_copy(model->pool, spec), "resources", NULL);
    else if (plain->cpu > candidate->pod->requests.cpu || plain->memory > candidate->pod->requests.memory)
        return (struct share){plain->cpu, plain->memory};
    struct amounts scored = model_scored_requests(spec, NULL);
    struct share share = {scored.cpu, scored.memory};
    amounts_clear(&scored);
    return share;
}

struct size *sizes_of(struct placement *model, const struct candidate *candidate) {
    struct candidate *cache = (struct candidate *)candidate; /* most candidates are never scored */
    if (!candidate->been_weighed)
        cache->scored = scored_requests(model, candidate);
    cache->been_weighed = true;
    size_t nodes = model->cluster->nodes.count;
    if (!model->changed)
        model->changed = memory_zeroed(nodes + 1, sizeof *model->changed);
    note_changes(model);
    struct size *size = find_size(model, (struct share){candidate->requests.cpu, candidate->requests.memory},
                                  candidate->scored);
    if (model->changes - size->seen > nodes) {
        memset(size->known, 0, size->ranking.words * sizeof *size->known);
        size->seen = model->changes;
    }
    while (size->seen < model->changes)
        bits_put(size->known, model->changed[size->seen++ % nodes], false);
    return size;
}

void sizes_close(struct placement *model) {
    LIST_EACH (size, &model->sizes)
        clear_size(size);
    free(model->sizes.items);
    free(model->changed);
}
