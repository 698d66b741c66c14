/* The scheduler's scores for affinities, spreads and images. The arithmetic is its own, truncation included,
 * since one point decides a tie. */
#include "placement/scores.h"

#include "base/text.h"
#include "placement/model.h"

#include <math.h>
#include <string.h>

enum {
    AFFINITY_WEIGHT = 2,
    LEAST_IMAGE_BYTES = 23 << 20,
    MOST_IMAGE_BYTES = 1000 << 20,
};

struct scoring {
    struct placement *model;
    const struct candidate *candidate;
    struct forecast *forecast;
    /* The next three are made once a plugin has something to score. */
    size_t count;
    struct node **nodes; /* the feasible ones */
    int64_t *raw;        /* by those; each plugin fills it anew */
    int64_t least, most;
};

static void begin(struct scoring *scoring) {
    const struct forecast *forecast = scoring->forecast;
    scoring->least = INT64_MAX;
    scoring->most = INT64_MIN;
    if (scoring->nodes)
        return;
    scoring->nodes = memory_resize(NULL, forecast->count, sizeof(struct node *));
    scoring->raw = memory_resize(NULL, forecast->count, sizeof *scoring->raw);
    BITS_EACH (index, forecast->words, forecast->feasible[at])
        scoring->nodes[scoring->count++] = forecast->nodes[index];
}

static void note_raw(struct scoring *scoring, size_t index, int64_t raw) {
    scoring->raw[index] = raw;
    scoring->least = raw < scoring->least ? raw : scoring->least;
    scoring->most = raw > scoring->most ? raw : scoring->most;
}

static void award(const struct scoring *scoring, size_t position, enum score_plugin plugin, int64_t score) {
    scores_award(scoring->forecast, scoring->nodes[position]->index, plugin, (int)score);
}

static void score_node_affinity(struct scoring *scoring) {
    if (!VALUE_PATH(scoring->candidate->affinity, "nodeAffinity",
                    "preferredDuringSchedulingIgnoredDuringExecution"))
        return;
    begin(scoring);
    for (size_t i = 0; i < scoring->count; i++)
        note_raw(scoring, i, nodes_preference(scoring->candidate->affinity, scoring->nodes[i]));
    for (size_t i = 0; i < scoring->count && scoring->most > 0; i++)
        if (scoring->raw[i] > 0)
            award(scoring, i, SCORE_NODE_AFFINITY,
                  AFFINITY_WEIGHT * (SCORE_FULL * scoring->raw[i] / scoring->most));
}

static void score_pod_affinity(struct scoring *scoring) {
    struct pull_list pulls = affinity_preferences(scoring->model, scoring->candidate);
    if (pulls.count == 0)
        return;
    begin(scoring);
    for (size_t i = 0; i < scoring->count; i++) {
        int64_t raw = 0;
        for (size_t at = 0; at < pulls.count; at++)
            raw += pulls.items[at].weight * tally_with_ghosts(pulls.items[at].tally, scoring->nodes[i]);
        note_raw(scoring, i, raw);
    }
    for (size_t i = 0; i < scoring->count && scoring->most > scoring->least; i++) {
        double share = (double)(scoring->raw[i] - scoring->least) / (double)(scoring->most - scoring->least);
        award(scoring, i, SCORE_POD_AFFINITY, AFFINITY_WEIGHT * (int64_t)(SCORE_FULL * share));
    }
    free(pulls.items);
}

static bool has_every_key(const struct spread_list *spreads, const struct node *node) {
    for (size_t i = 0; i < spreads->count; i++)
        if (!spreads->items[i]->tally->topology->domains[node->index])
            return false;
    return true;
}

/* A node without the key makes one more domain. */
static double spread_weight(const struct scoring *scoring, const struct topology *topology,
                            const bool *ignored) {
    bool each_node = text_equal(topology->key, "kubernetes.io/hostname");
    bool *seen = memory_zeroed(topology->domain_count + 1, sizeof *seen);
    size_t size = 0;
    for (size_t i = 0; i < scoring->count; i++) {
        uint32_t domain = topology->domains[scoring->nodes[i]->index];
        size += !ignored[i] && (each_node || !seen[domain]);
        seen[domain] = seen[domain] || !ignored[i];
    }
    free(seen);
    return log((double)size + 2);
}

static void score_spreads(struct scoring *scoring, const struct spread_list *spreads,
                          const struct lingerer_list *lingerers, bool declared) {
    begin(scoring);
    bool *ignored = memory_zeroed(scoring->count, sizeof *ignored);
    double *sums = memory_zeroed(scoring->count, sizeof *sums);
    for (size_t i = 0; i < scoring->count && declared; i++)
        ignored[i] = !has_every_key(spreads, scoring->nodes[i]);
    for (size_t at = 0; at < spreads->count; at++) {
        const struct spread *spread = spreads->items[at];
        double weight = spread_weight(scoring, spread->tally->topology, ignored);
        for (size_t i = 0; i < scoring->count; i++) {
            const struct node *node = scoring->nodes[i];
            int64_t count = lingerers->count ? spread_count(scoring->model, spread, lingerers, node)
                                             : tally_standing(spread->tally, node);
            if (spread->tally->topology->domains[node->index])
                sums[i] += (double)count * weight + (double)(spread->max_skew - 1);
        }
    }
    for (size_t i = 0; i < scoring->count; i++)
        if (!ignored[i])
            note_raw(scoring, i, llround(sums[i]));
    for (size_t i = 0; i < scoring->count; i++) {
        int64_t most = scoring->most;
        if (!ignored[i])
            award(scoring, i, SCORE_SPREAD,
                  AFFINITY_WEIGHT * (most > 0 ? SCORE_FULL * (most + scoring->least - scoring->raw[i]) / most
                                              : SCORE_FULL));
    }
    free(ignored);
    free(sums);
}

static void score_spread(struct scoring *scoring) {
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

static void score_images(struct scoring *scoring) {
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
            scores_award(scoring->forecast, index, SCORE_IMAGES,
                         (int)(SCORE_FULL * (fmin(bytes[index], most) - LEAST_IMAGE_BYTES) /
                               (most - LEAST_IMAGE_BYTES)));
    free(bytes);
}

void scores_add(struct placement *model, const struct candidate *candidate, struct forecast *forecast) {
    static void (*const plugins[])(struct scoring *) = {score_node_affinity, score_pod_affinity, score_spread,
                                                        score_images};
    struct scoring scoring = {model, candidate, .forecast = forecast};
    for (size_t i = 0; i < COUNT_OF(plugins); i++)
        plugins[i](&scoring);
    free(scoring.nodes);
    free(scoring.raw);
}
