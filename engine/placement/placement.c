/* A model's life: the store, and the caches that the plugins keep above it. */
#include "placement/sizes.h"

struct placement *placement_new(struct cluster *cluster, struct placement_settings settings) {
    struct placement *model = memory_zeroed(1, sizeof *model);
    *model = (struct placement){.cluster = cluster, .settings = settings, .pool = value_pool_new()};
    model_open(model);
    return model;
}

void placement_add(struct placement *model, struct pod *pod) {
    model_add(model, pod);
    if (pod->finished)
        return;
    term_index_pod(model, pod);
    affinity_add(model, pod);
}

static void free_image(void *image) {
    free(((struct image *)image)->nodes.items);
    free(image);
}

void placement_free(struct placement *model) {
    affinity_close(model);
    footprint_close(model);
    sizes_close(model);
    for (size_t i = 0; i < model->tallies.count; i++)
        tally_free(model->tallies.items[i]);
    map_clear(&model->topologies, topology_free);
    map_clear(&model->tallies_by_key, NULL);
    map_clear(&model->grounds, spread_free_ground);
    map_clear(&model->spreads, free);
    map_clear(&model->node_classes, nodes_free_class);
    map_clear(&model->label_indexes, term_free_index);
    map_clear(&model->images, free_image);
    map_clear(&model->merged_rules, NULL);
    map_clear(&model->preferences, free);
    for (size_t i = 0; i < COUNT_OF(model->walks); i++)
        free(model->walks[i]);
    free(model->intakes.items);
    free(model->tallies.items);
    free(model->memberships.items);
    model_close(model);
    value_pool_free(model->pool);
    free(model);
}
