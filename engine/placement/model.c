/* The store that every plugin reads: which pods stand on which nodes. */
#include "placement/model.h"

#include "base/text.h"
#include "base/units.h"

#include <stdio.h>

enum {
    UNNAMED_MILLICORES = 100,
    UNNAMED_BYTES = 200 << 20,
    LONGEST_KEY = 1024,
};

void **model_cached(struct map *cache, const char *format, ...) {
    char key[LONGEST_KEY];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(key, sizeof key, format, arguments);
    va_end(arguments);
    return map_place(cache, key);
}

void *model_find(const struct map *cache, const char *format, ...) {
    char key[LONGEST_KEY];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(key, sizeof key, format, arguments);
    va_end(arguments);
    return map_get(cache, key);
}

const char *model_text(struct placement *model, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *text = text_format_list(format, arguments);
    va_end(arguments);
    const char *kept = value_text(value_new_string(model->pool, text));
    free(text);
    return kept;
}

static bool asks_for_none(const struct value *spec, const char *resource) {
    for (int init = 0; init <= 1; init++)
        VALUE_EACH (container, value_get(spec, init ? "initContainers" : "containers")) {
            const struct value *request = VALUE_PATH(container, "resources", "requests", resource);
            if (request && quantity_of(request).units == 0)
                return true;
        }
    return false;
}

struct amounts model_scored_requests(const struct value *spec, const struct value *status) {
    struct amounts unnamed = {.cpu = UNNAMED_MILLICORES, .memory = UNNAMED_BYTES};
    /* With pod-level requests, only a resource that the pod names nowhere gets a stand-in. */
    if (value_count(VALUE_PATH(spec, "resources", "requests")) > 0) {
        struct amounts plain = amounts_requested(spec, status, &(struct amounts){0});
        unnamed.cpu = plain.cpu > 0 || asks_for_none(spec, "cpu") ? 0 : unnamed.cpu;
        unnamed.memory = plain.memory > 0 || asks_for_none(spec, "memory") ? 0 : unnamed.memory;
        amounts_clear(&plain);
    }
    return amounts_requested(spec, status, &unnamed);
}

static void add_weight(struct placement *model, struct node_state *state, const struct pod *pod, int sign) {
    struct pod_state *known = &model->pods[pod->index];
    if (!known->weight) {
        struct amounts scored = model_scored_requests(pod->spec, value_get(pod->object, "status"));
        LIST_PUSH(&model->weights, (struct share){scored.cpu, scored.memory});
        known->weight = (uint32_t)model->weights.count;
        amounts_clear(&scored);
    }
    const struct share *weight = &model->weights.items[known->weight - 1];
    amounts_add(&state->scored, &(struct amounts){.cpu = weight->cpu, .memory = weight->memory}, sign);
}

void model_weigh(struct placement *model, const struct node *node) {
    struct node_state *state = &model->nodes[node->index];
    for (size_t i = 0; i < state->residents.count && !state->weighed; i++)
        add_weight(model, state, state->residents.items[i].pod, 1);
    state->weighed = true;
}

static void remove_resident(struct node_state *state, const struct pod *pod, bool ghost) {
    struct resident *resident = state->residents.items + state->residents.count - 1;
    while (resident->pod != pod || resident->ghost != ghost)
        resident--;
    *resident = state->residents.items[--state->residents.count];
}

static void count(struct placement *model, struct node_state *state, struct resident resident, int sign) {
    amounts_add(&state->held, &resident.pod->requests, sign);
    if (state->weighed)
        add_weight(model, state, resident.pod, sign);
    if (!resident.ghost)
        amounts_add(&state->standing, &resident.pod->requests, sign);
}

static void count_anew(struct placement *model, struct node_state *state) {
    amounts_clear(&state->held);
    amounts_clear(&state->standing);
    amounts_clear(&state->scored);
    for (size_t i = 0; i < state->residents.count; i++)
        count(model, state, state->residents.items[i], 1);
}

static void change(struct placement *model, const struct pod *pod, const struct node *node, bool ghost,
                   int sign) {
    if (!node)
        return;
    struct node_state *state = &model->nodes[node->index];
    if (state->weighed && !state->touched) {
        LIST_PUSH(&model->touched, (uint32_t)node->index);
        state->touched = true;
    }
    if (sign > 0)
        LIST_PUSH(&state->residents, (struct resident){pod, ghost});
    else
        remove_resident(state, pod, ghost);
    if (sign < 0 && (amounts_are_capped(&state->held) || amounts_are_capped(&state->scored)))
        count_anew(model, state);
    else
        count(model, state, (struct resident){pod, ghost}, sign);
    if (pod->priority < 0 && !ghost) {
        state->expendable += sign;
        model->expendable += sign;
    }
    const struct membership *all = model->memberships.items;
    for (uint32_t at = all ? model->pods[pod->index].memberships : 0; at; at = all[at - 1].next)
        tally_change(all[at - 1].tally, node, ghost, sign);
}

static void set_spot(struct placement *model, const struct pod *pod, struct placement_spot spot) {
    struct placement_spot *current = &model->pods[pod->index].spot;
    if (current->node != spot.node) {
        change(model, pod, current->node, false, -1);
        change(model, pod, spot.node, false, 1);
    }
    if (current->ghost != spot.ghost) {
        change(model, pod, current->ghost, true, -1);
        change(model, pod, spot.ghost, true, 1);
    }
    *current = spot;
}

struct placement_spot placement_spot(const struct placement *model, const struct pod *pod) {
    return model->pods[pod->index].spot;
}

void placement_put(struct placement *model, const struct pod *pod, struct placement_spot spot) {
    LIST_PUSH(&model->journal, (struct change){pod, placement_spot(model, pod), ++model->puts});
    set_spot(model, pod, spot);
}

void placement_put_instead(struct placement *model, struct placement_spot spot) {
    set_spot(model, model->journal.items[model->journal.count - 1].pod, spot);
}

size_t placement_mark(const struct placement *model) {
    return model->journal.count;
}

size_t placement_version(const struct placement *model) {
    return model->journal.count ? model->journal.items[model->journal.count - 1].serial : 0;
}

void placement_undo(struct placement *model, size_t mark) {
    while (model->journal.count > mark) {
        const struct change *last = &model->journal.items[--model->journal.count];
        set_spot(model, last->pod, last->before);
    }
}

const struct amounts *placement_requested(const struct placement *model, const struct node *node) {
    return &model->nodes[node->index].standing;
}

struct pod_list placement_pods_on(const struct placement *model, const struct node *node) {
    const struct node_state *state = &model->nodes[node->index];
    struct pod_list pods = {0};
    for (size_t i = 0; i < state->residents.count; i++)
        if (!state->residents.items[i].ghost)
            LIST_PUSH(&pods, (struct pod *)state->residents.items[i].pod);
    return pods;
}

static void add_pod(struct placement *model, struct pod *pod) {
    const char *nominated = pod->node ? NULL : VALUE_TEXT(pod->object, "status", "nominatedNodeName");
    const struct node *awaited = nominated ? map_get(&model->cluster->node_map, nominated) : NULL;
    if (awaited && !pod->terminating) {
        LIST_PUSH(&model->nodes[awaited->index].nominated, pod);
        bits_put(model->awaiting, awaited->index, true);
    }
    if (pod->held && pod->node)
        LIST_PUSH(&model->held, pod);
    set_spot(model, pod,
             pod->terminating ? (struct placement_spot){.ghost = pod->node}
                              : (struct placement_spot){.node = pod->node});
}

void model_add(struct placement *model, struct pod *pod) {
    model->pods = memory_reserve(model->pods, &model->pod_capacity, pod->index + 1, sizeof *model->pods);
    model->pods[pod->index] = (struct pod_state){0};
    if (!pod->finished)
        add_pod(model, pod);
}

void placement_drop(struct placement *model, const struct pod *pod) {
    const char *nominated = VALUE_TEXT(pod->object, "status", "nominatedNodeName");
    const struct node *awaited = nominated ? map_get(&model->cluster->node_map, nominated) : NULL;
    if (awaited)
        LIST_KEEP(&model->nodes[awaited->index].nominated, *item != pod);
    set_spot(model, pod, (struct placement_spot){0});
}

void model_open(struct placement *model) {
    const struct cluster *cluster = model->cluster;
    model->nodes = memory_zeroed(cluster->node_map.count, sizeof *model->nodes);
    model->pods = memory_zeroed(cluster->pods.count, sizeof *model->pods);
    model->awaiting = memory_zeroed(bits_words(cluster->node_map.count), sizeof *model->awaiting);
    model->pod_capacity = cluster->pods.count;
    for (size_t i = 0; i < cluster->pods.count; i++)
        if (!cluster->pods.items[i]->finished)
            add_pod(model, cluster->pods.items[i]);
}

void model_close(struct placement *model) {
    for (size_t i = 0; i < model->cluster->node_map.count; i++) {
        free(model->nodes[i].residents.items);
        free(model->nodes[i].nominated.items);
        amounts_clear(&model->nodes[i].standing);
        amounts_clear(&model->nodes[i].held);
    }
    free(model->weights.items);
    free(model->journal.items);
    free(model->touched.items);
    free(model->awaiting);
    free(model->held.items);
    free(model->nodes);
    free(model->pods);
}

struct placement_spot candidate_vacated(const struct candidate *candidate) {
    return (struct placement_spot){.node = candidate->migrates ? candidate->pod->node : NULL,
                                   .ghost = candidate->beside ? candidate->pod->node : NULL};
}
