/* The scheduler's scores for affinities, spreads and images. The arithmetic is its own, truncation included,
 * since one point decides a tie. */
#include "placement/scores.h"

#include "base/text.h"
#include "placement/model.h"

#include <math.h>
#include <string.h>

enum {
    AFFINITY_WEIGHT = 2,
    MOST_PREFERENCES = 64, /* that are kept */
    LEAST_IMAGE_BYTES = 23 << 20,
    MOST_IMAGE_BYTES = 1000 << 20,
};

_Static_assert(SCORE_COUNT == 7 &&
                   SCORE_UNTAINTED + (3 * AFFINITY_WEIGHT + 3) * SCORE_FULL <= RANKING_BEST_TOTAL,
               "a ranking must have a level for the best total");

struct scoring {
    struct placement *model;
    const struct candidate *candidate;
    struct forecast *forecast;
};

/* The ranking is left for scores_add() to mend, since most nodes get points. */
static inline void award(struct forecast *forecast, size_t index, enum score_plugin plugin, int points) {
    scores_awards(forecast, plugin)[index] = (int16_t)points;
    forecast->ranking.totals[index] = (int16_t)(forecast->ranking.totals[index] + points);
}

struct range {
    int64_t least, most;
};

/* Of the raw scores, by node, of a set of nodes. */
static struct range range_of(const struct forecast *forecast, const uint64_t *nodes, const int64_t *raw) {
    struct range range = {INT64_MAX, INT64_MIN};
    BITS_EACH (index, forecast->words, nodes[at]) {
        range.least = raw[index] < range.least ? raw[index] : range.least;
        range.most = raw[index] > range.most ? raw[index] : range.most;
    }
    return range;
}

/* By node. The model keeps it. */
static const int64_t *preferences_of(struct placement *model, const struct value *affinity,
                                     const struct value *wishes) {
    const struct node_list *nodes = &model->cluster->nodes;
    int64_t *sums = map_get_address(&model->preferences, wishes);
    if (sums)
        return sums;
    if (model->preferences.count == MOST_PREFERENCES)
        map_clear(&model->preferences, free);
    sums = *map_place_address(&model->preferences, wishes) = memory_resize(NULL, nodes->count, sizeof *sums);
    for (size_t i = 0; i < nodes->count; i++)
        sums[i] = nodes_preference(affinity, nodes->items[i]);
    return sums;
}

static void score_node_affinity(const struct scoring *scoring) {
    struct forecast *forecast = scoring->forecast;
    const struct value *affinity = scoring->candidate->affinity,
                       *wishes = VALUE_PATH(affinity, "nodeAffinity",
                                            "preferredDuringSchedulingIgnoredDuringExecution");
    if (!wishes)
        return;
    const int64_t *raw = preferences_of(scoring->model, affinity, wishes);
    int64_t most = range_of(forecast, forecast->feasible, raw).most;
    BITS_EACH (index, most > 0 ? forecast->words : 0, forecast->feasible[at])
        if (raw[index] > 0)
            award(forecast, index, SCORE_NODE_AFFINITY,
                  AFFINITY_WEIGHT * (int)(SCORE_FULL * raw[index] / most));
}

static void add_pull(const struct forecast *forecast, const struct pull *pull, int64_t *raw) {
    const uint32_t *domains = pull->tally->topology->domains;
    BITS_EACH (index, forecast->words, forecast->feasible[at])
        raw[index] += pull->weight * tally_all_in(pull->tally, domains[index]);
}

static void score_pod_affinity(const struct scoring *scoring) {
    struct forecast *forecast = scoring->forecast;
    struct pull_list pulls = affinity_preferences(scoring->model, scoring->candidate);
    if (pulls.count == 0)
        return;
    int64_t *raw = memory_zeroed(forecast->words * BITS_PER_WORD, sizeof *raw);
    LIST_EACH (pull, &pulls)
        add_pull(forecast, pull, raw);
    struct range range = range_of(forecast, forecast->feasible, raw);
    BITS_EACH (index, range.most > range.least ? forecast->words : 0, forecast->feasible[at]) {
        double share = (double)(raw[index] - range.least) / (double)(range.most - range.least);
        award(forecast, index, SCORE_POD_AFFINITY, AFFINITY_WEIGHT * (int)(SCORE_FULL * share));
    }
    free(raw);
    free(pulls.items);
}

/* Of a set of nodes. Those without the key make one more domain. */
static size_t count_domains(const struct forecast *forecast, const uint64_t *nodes,
                            const struct topology *topology) {
    if (text_equal(topology->key, "kubernetes.io/hostname"))
        return bits_count(nodes, forecast->words);
    size_t count = 0, all = topology->domain_count + (topology->nodes[0].count > 0);
    bool *seen = memory_zeroed(topology->domain_count + 1, sizeof *seen);
    BITS_EACH (index, forecast->words, count < all ? nodes[at] : 0) {
        count += !seen[topology->domains[index]];
        seen[topology->domains[index]] = true;
    }
    free(seen);
    return count;
}

/* By domain, what the constraint adds to a node's raw score. The caller frees it. */
static double *costs_of(const struct placement *model, const struct spread *spread,
                        const struct lingerer_list *lingerers, size_t domains) {
    const struct topology *topology = spread->tally->topology;
    double weight = log((double)domains + 2), skew = (double)(spread->max_skew - 1);
    double *costs = memory_resize(NULL, topology->domain_count + 1, sizeof *costs);
    for (size_t domain = 1; domain <= topology->domain_count; domain++)
        costs[domain] = skew;
    TALLY_EACH (domain, spread->tally)
        costs[domain] = (double)tally_standing_in(spread->tally, domain) * weight + skew;
    LIST_EACH (lingerer, lingerers) {
        const struct node *node = lingerer->pod->node;
        costs[topology->domains[node->index]] =
            (double)spread_count(model, spread, lingerers, node) * weight + skew;
    }
    costs[0] = 0;
    return costs;
}

static void score_spreads(const struct scoring *scoring, const struct spread_list *spreads,
                          const struct lingerer_list *lingerers, bool declared) {
    struct forecast *forecast = scoring->forecast;
    size_t words = forecast->words;
    uint64_t *scored =
        memcpy(memory_resize(NULL, words, sizeof *scored), forecast->feasible, words * sizeof *scored);
    for (size_t i = 0; i < spreads->count && declared; i++)
        topology_remove(spreads->items[i]->tally->topology, 0, scored);
    double *costs[MOST_SPREADS];
    const uint32_t *domains[MOST_SPREADS];
    for (size_t i = 0; i < spreads->count; i++) {
        const struct topology *topology = spreads->items[i]->tally->topology;
        domains[i] = topology->domains;
        costs[i] =
            costs_of(scoring->model, spreads->items[i], lingerers, count_domains(forecast, scored, topology));
    }
    int64_t *raw = memory_resize(NULL, words * BITS_PER_WORD, sizeof *raw);
    BITS_EACH (index, words, scored[at]) {
        double sum = 0;
        for (size_t i = 0; i < spreads->count; i++)
            sum += costs[i][domains[i][index]];
        raw[index] = (int64_t)sum + (sum - (double)(int64_t)sum >= 0.5); /* llround(), without a call */
    }
    struct range range = range_of(forecast, scored, raw);
    BITS_EACH (index, words, scored[at])
        award(forecast, index, SCORE_SPREAD,
              AFFINITY_WEIGHT * (int)(range.most > 0
                                          ? SCORE_FULL * (range.most + range.least - raw[index]) / range.most
                                          : SCORE_FULL));
    for (size_t i = 0; i < spreads->count; i++)
        free(costs[i]);
    free(raw);
    free(scored);
}

static void score_spread(const struct scoring *scoring) {
    const struct spread_list *own = &scoring->candidate->spreads;
    struct spread_list soft = {0};
    struct lingerer_list of_defaults = {0};
    for (size_t i = 0; i < own->count; i++)
        if (!own->items[i]->hard)
            LIST_PUSH(&soft, own->items[i]);
    if (own->count == 0)
        spread_add_defaults(scoring->model, scoring->candidate, &soft, &of_defaults);
    if (soft.count > 0)
        score_spreads(scoring, &soft, own->count > 0 ? &scoring->candidate->lingerers : &of_defaults,
                      own->count > 0);
    free(of_defaults.items);
    free(soft.items);
}

static void index_image(struct placement *model, struct node *node, const struct value *listed) {
    VALUE_EACH (name, value_get(listed, "names")) {
        void **place = map_place(&model->images, value_text_or(name, ""));
        struct image *image = *place = *place ? *place : memory_zeroed(1, sizeof *image);
        if (image->nodes.count == 0)
            image->bytes = value_integer(value_get(listed, "sizeBytes"), 0);
        if (image->nodes.count == 0 || image->nodes.items[image->nodes.count - 1] != node)
            LIST_PUSH(&image->nodes, node);
    }
}

/* `bytes_by_node` is made once a node has an image. */
static void add_image(struct placement *model, const struct value *container, double **bytes_by_node) {
    const char *name = value_get_text(container, "image"), *slash = strrchr(name, '/');
    const struct image *image =
        model_find(&model->images, "%s%s", name, strchr(slash ? slash : name, ':') ? "" : ":latest");
    if (image && !*bytes_by_node)
        *bytes_by_node = memory_zeroed(model->cluster->nodes.count, sizeof **bytes_by_node);
    for (size_t i = 0; image && i < image->nodes.count; i++)
        (*bytes_by_node)[image->nodes.items[i]->index] +=
            trunc((double)image->bytes * ((double)image->nodes.count / (double)model->cluster->nodes.count));
}

static void score_images(const struct scoring *scoring) {
    struct placement *model = scoring->model;
    const struct node_list *nodes = &model->cluster->nodes;
    for (size_t i = 0; i < nodes->count && !model->images_indexed; i++)
        VALUE_EACH (listed, VALUE_PATH(nodes->items[i]->object, "status", "images"))
            index_image(model, nodes->items[i], listed);
    model->images_indexed = true;
    double *bytes = NULL, most = 0;
    for (int init = 0; init <= 1; init++) {
        VALUE_EACH (container,
                    value_get(scoring->candidate->pod->spec, init ? "initContainers" : "containers")) {
            add_image(model, container, &bytes);
            most += MOST_IMAGE_BYTES;
        }
    }
    const struct forecast *forecast = scoring->forecast;
    BITS_EACH (index, bytes ? forecast->words : 0, forecast->feasible[at])
        if (bytes[index] > LEAST_IMAGE_BYTES)
            award(scoring->forecast, index, SCORE_IMAGES,
                  (int)(SCORE_FULL * (fmin(bytes[index], most) - LEAST_IMAGE_BYTES) /
                        (most - LEAST_IMAGE_BYTES)));
    free(bytes);
}

void scores_add(struct placement *model, const struct candidate *candidate, struct forecast *forecast) {
    const struct scoring scoring = {model, candidate, forecast};
    score_node_affinity(&scoring);
    score_pod_affinity(&scoring);
    score_spread(&scoring);
    score_images(&scoring);
    if (forecast->awards[SCORE_NODE_AFFINITY] || forecast->awards[SCORE_POD_AFFINITY] ||
        forecast->awards[SCORE_SPREAD] || forecast->awards[SCORE_IMAGES])
        ranking_renew(&forecast->ranking, forecast->feasible);
}
