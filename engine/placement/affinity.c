/* Affinity and anti-affinity between pods, in both directions. */
#include "placement/model.h"

static const char required_key[] = "requiredDuringSchedulingIgnoredDuringExecution";
static const char preferred_key[] = "preferredDuringSchedulingIgnoredDuringExecution";

/* One term, with every pod that declares it. */
struct placed_term {
    struct term term;
    int64_t weight; /* 0 for required anti-affinity, which filters and does not score */
    struct pod_list owners;
    struct tally *tally; /* has taken over `owners` */
    bool shares_tally;   /* with the other terms of its intricate owners on this key */
};

struct placed_terms {
    LIST_OF(struct placed_term *);
};

static int64_t weight_of(const struct value *preferred) {
    return (int32_t)value_integer(value_get(preferred, "weight"), 0);
}

static struct placed_terms *shelf(struct placement *model, const struct namespace *home, const char *key,
                                  const char *value) {
    void **place = model_cached(&model->placed_terms_by_label, "%p %s=%s", (const void *)home, key, value);
    return *place = *place ? *place : memory_zeroed(1, sizeof(struct placed_terms));
}

/* Under one label that every pod it matches must have, so that a new pod meets only a few terms. */
static void shelve(struct placement *model, struct placed_term *placed) {
    struct placed_terms *shortest = NULL;
    const char *key = NULL, *value = NULL;
    for (size_t i = 0; term_anchor(&placed->term, i, &key, &value); i++) {
        struct placed_terms *terms = value ? shelf(model, placed->term.home, key, value) : NULL;
        shortest = terms && (!shortest || terms->count < shortest->count) ? terms : shortest;
    }
    shortest = shortest ? shortest : shelf(model, placed->term.home, "", "");
    LIST_PUSH(shortest, placed);
    *map_place_address(&model->term_homes, placed->term.home) = model;
}

static void index_term(struct placement *model, struct pod *owner, const struct value *given,
                       int64_t weight) {
    struct term term = term_read(given, owner);
    void **place = model_cached(&model->placed_terms, "%p %p %d", (const void *)given,
                                (const void *)term.home, (int)weight);
    if (!*place) {
        struct placed_term *placed = *place = memory_zeroed(1, sizeof *placed);
        *placed = (struct placed_term){.term = term, .weight = weight};
        shelve(model, placed);
    }
    struct placed_term *placed = *place;
    if (placed->tally)
        tally_add(model, placed->tally, owner);
    else
        LIST_PUSH(&placed->owners, owner);
}

static void index_terms(struct placement *model, struct pod *owner, const struct value *terms, int sign) {
    VALUE_EACH (term, value_get(terms, required_key))
        index_term(model, owner, term, sign > 0);
    VALUE_EACH (wish, value_get(terms, preferred_key))
        if (weight_of(wish) != 0)
            index_term(model, owner, value_get(wish, "podAffinityTerm"), sign * weight_of(wish));
}

static struct pod_list copy_of(const struct pod_list *pods) {
    struct pod_list copy = {0};
    for (size_t i = 0; i < pods->count; i++)
        LIST_PUSH(&copy, pods->items[i]);
    return copy;
}

static const struct value *repulsions_of(const struct pod *pod) {
    return VALUE_PATH(pod->spec, "affinity", "podAntiAffinity", required_key);
}

static bool any_has_domain(const struct pod_list *pods, const char *key) {
    for (size_t i = 0; i < pods->count; i++)
        if (value_get(pods->items[i]->node->labels, key))
            return true;
    return false;
}

/* However many terms these replicas have, a node is then asked about them once for each key. */
static void index_repulsions(struct placement *model, const struct pod_list *owners) {
    struct pod *first = owners->items[0];
    for (size_t i = 0; i < value_count(repulsions_of(first)); i++) {
        struct term term = term_read(value_at(repulsions_of(first), i), first);
        if (!any_has_domain(owners, term.key))
            continue;
        void **tally = model_cached(&model->tallies_by_key, "repels %p %s", (void *)first, term.key);
        *tally = *tally ? *tally : tally_new(model, copy_of(owners), topology_of(model, term.key), NULL);
        struct placed_term *placed = memory_zeroed(1, sizeof *placed);
        *placed = (struct placed_term){.term = term, .tally = *tally, .shares_tally = true};
        *model_cached(&model->placed_terms, "%p %zu", (void *)first, i) = placed;
        shelve(model, placed);
    }
}

static void index_all_terms(struct placement *model) {
    struct map intricate = {0};
    for (size_t i = 0; i < model->cluster->pods.count && !model->terms_indexed; i++) {
        struct pod *pod = model->cluster->pods.items[i];
        const struct value *affinity = pod->finished ? NULL : value_get(pod->spec, "affinity");
        if (!value_get(affinity, "podAffinity") && !value_get(affinity, "podAntiAffinity"))
            continue;
        if (!intricacy_of_spec(pod->spec)) {
            index_terms(model, pod, value_get(affinity, "podAffinity"), 1);
            index_terms(model, pod, value_get(affinity, "podAntiAffinity"), -1);
        } else if (pod->node) {
            void **place =
                model_cached(&intricate, "%p %p", (const void *)repulsions_of(pod), (void *)pod->namespace);
            struct pod_list *owners = *place = *place ? *place : memory_zeroed(1, sizeof *owners);
            LIST_PUSH(owners, pod);
        }
    }
    for (size_t i = 0; i < intricate.count; i++) {
        struct pod_list *owners = intricate.items[i].data;
        index_repulsions(model, owners);
        free(owners->items);
    }
    map_clear(&intricate, free);
    model->terms_indexed = true;
}

static bool is_pulled_by(const struct pull_list *pulls, const struct tally *tally) {
    for (size_t i = 0; i < pulls->count; i++)
        if (pulls->items[i].tally == tally)
            return true;
    return false;
}

static void add_from_shelf(struct placement *model, const struct placed_terms *terms, const struct pod *pod,
                           bool scoring, struct pull_list *pulls) {
    for (size_t i = 0; terms && i < terms->count; i++) {
        struct placed_term *placed = terms->items[i];
        if ((placed->weight != 0) != scoring ||
            (placed->shares_tally && is_pulled_by(pulls, placed->tally)) || !term_matches(&placed->term, pod))
            continue;
        if (!placed->tally)
            placed->tally = tally_new(model, placed->owners, topology_of(model, placed->term.key), NULL);
        LIST_PUSH(pulls, (struct pull){placed->tally, placed->weight});
    }
}

static void add_placed_terms(struct placement *model, const struct pod *pod, bool scoring,
                             struct pull_list *pulls) {
    index_all_terms(model);
    const struct namespace *homes[] = {pod->namespace, NULL};
    for (size_t home = 0; home < COUNT_OF(homes); home++) {
        if (!map_get_address(&model->term_homes, homes[home]))
            continue;
        /* The round past the last label finds the terms that no label anchors. */
        for (size_t i = 0; i <= value_count(pod->labels); i++) {
            const char *key = value_key_at(pod->labels, i),
                       *value = value_text_or(value_at(pod->labels, i), "");
            add_from_shelf(model,
                           model_find(&model->placed_terms_by_label, "%p %s=%s", (const void *)homes[home],
                                      key ? key : "", value),
                           pod, scoring, pulls);
        }
    }
}

static bool matches_all(const struct value *terms, const struct pod *owner, const struct pod *pod) {
    VALUE_EACH (given, terms) {
        struct term term = term_read(given, owner);
        if (!term_matches(&term, pod))
            return false;
    }
    return true;
}

static struct pod_list pods_of_all(struct placement *model, const struct value *terms,
                                   const struct pod *owner) {
    struct term first = term_read(value_at(terms, 0), owner);
    struct pod_list pods = term_pods(model, &first);
    for (size_t next = 1; next < value_count(terms); next++) {
        struct term term = term_read(value_at(terms, next), owner);
        size_t kept = 0;
        for (size_t i = 0; i < pods.count; i++)
            if (term_matches(&term, pods.items[i]))
                pods.items[kept++] = pods.items[i];
        pods.count = kept;
    }
    return pods;
}

/* The pods that match the term, and all of `together`, by the term's key. */
static const struct tally *tally_of(struct placement *model, const struct value *given,
                                    const struct value *together, const struct pod *owner) {
    struct term term = term_read(given, owner);
    together = value_count(together) > 1 ? together : NULL;
    const struct value *leading = value_at(together, 0);
    const struct tally *first =
        leading && leading != given ? tally_of(model, leading, together, owner) : NULL;
    /* Other terms may draw on the owner's namespace. */
    void **place =
        model_cached(&model->tallies_by_key, "term %p %p %p", (const void *)given,
                     (const void *)(together ? owner->namespace : term.home), (const void *)together);
    if (*place)
        return *place;
    struct pod_list pods = first      ? copy_of(&first->pods)
                           : together ? pods_of_all(model, together, owner)
                                      : term_pods(model, &term);
    *place = tally_new(model, pods, topology_of(model, term.key), NULL);
    LIST_PUSH(&model->intakes, (struct intake){*place, term, together, owner});
    return *place;
}

void affinity_add(struct placement *model, struct pod *pod) {
    LIST_EACH (intake, &model->intakes)
        if (term_matches(&intake->term, pod) && matches_all(intake->together, intake->owner, pod))
            tally_add(model, intake->tally, pod);
    const struct value *affinity = value_get(pod->spec, "affinity");
    if (!model->terms_indexed || !affinity || intricacy_of_spec(pod->spec))
        return;
    index_terms(model, pod, value_get(affinity, "podAffinity"), 1);
    index_terms(model, pod, value_get(affinity, "podAntiAffinity"), -1);
}

void affinity_prepare(struct placement *model, struct candidate *candidate) {
    const struct pod *pod = &candidate->successor;
    const struct value *attracting = VALUE_PATH(candidate->affinity, "podAffinity", required_key);
    VALUE_EACH (term, attracting)
        LIST_PUSH(&candidate->attracting, (struct pull){tally_of(model, term, attracting, pod), 0});
    candidate->attracts_itself = matches_all(attracting, pod, pod);
    VALUE_EACH (term, VALUE_PATH(candidate->affinity, "podAntiAffinity", required_key))
        LIST_PUSH(&candidate->repelling, (struct pull){tally_of(model, term, NULL, pod), 0});
    add_placed_terms(model, pod, false, &candidate->repelled_by);
}

struct pull_list affinity_preferences(struct placement *model, const struct candidate *candidate) {
    struct pull_list pulls = {0};
    for (int sign = -1; sign <= 1; sign += 2)
        VALUE_EACH (wish, VALUE_PATH(candidate->affinity, sign > 0 ? "podAffinity" : "podAntiAffinity",
                                     preferred_key))
            LIST_PUSH(&pulls,
                      (struct pull){tally_of(model, value_get(wish, "podAffinityTerm"), NULL, candidate->pod),
                                    sign * weight_of(wish)});
    add_placed_terms(model, &candidate->successor, true, &pulls);
    return pulls;
}

/* The key of a term that does not hold, or NULL. The first of a group that attracts itself may go anywhere.
 */
static const char *unmet_attraction(const struct candidate *candidate, const struct node *node) {
    const char *unmet = NULL;
    bool first = candidate->attracts_itself;
    for (size_t i = 0; i < candidate->attracting.count; i++) {
        const struct tally *tally = candidate->attracting.items[i].tally;
        if (!tally->topology->domains[node->index])
            return tally->topology->key;
        unmet = tally_with_ghosts(tally, node) > 0 ? unmet : tally->topology->key;
        first = first && tally->standing + tally->ghosts == 0;
    }
    return first ? NULL : unmet;
}

static const char *met_repulsion(const struct pull_list *pulls, const struct node *node) {
    for (size_t i = 0; i < pulls->count; i++)
        if (tally_with_ghosts(pulls->items[i].tally, node) > 0)
            return pulls->items[i].tally->topology->key;
    return NULL;
}

struct placement_refusal affinity_filter(const struct candidate *candidate, const struct node *node) {
    struct placement_refusal refusal = {.plugin = "InterPodAffinity"};
    if ((refusal.subject = unmet_attraction(candidate, node)))
        refusal.reason = "doesn't match the pod's affinity rules on";
    else if ((refusal.subject = met_repulsion(&candidate->repelling, node)))
        refusal.reason = "doesn't match the pod's anti-affinity rules on";
    else if ((refusal.subject = met_repulsion(&candidate->repelled_by, node)))
        refusal.reason = "doesn't satisfy existing pods' anti-affinity rules on";
    return refusal.reason ? refusal : (struct placement_refusal){0};
}

static void remove_repelling(const struct pull_list *pulls, uint64_t *nodes) {
    LIST_EACH (pull, pulls)
        TALLY_EACH (domain, pull->tally)
            topology_remove(pull->tally->topology, domain, nodes);
}

void affinity_narrow(const struct placement *model, const struct candidate *candidate, uint64_t *nodes) {
    const struct node_list *all = &model->cluster->nodes;
    remove_repelling(&candidate->repelling, nodes);
    remove_repelling(&candidate->repelled_by, nodes);
    BITS_EACH (index, candidate->attracting.count > 0 ? bits_words(all->count) : 0, nodes[at])
        if (unmet_attraction(candidate, all->items[index]))
            bits_put(nodes, index, false);
}

bool affinity_is_idle(const struct candidate *candidate) {
    for (size_t i = 0; i < candidate->repelled_by.count; i++) {
        const struct tally *tally = candidate->repelled_by.items[i].tally;
        if (tally->standing + tally->ghosts > 0)
            return false;
    }
    return candidate->attracting.count + candidate->repelling.count == 0;
}

static const struct value *own_terms(const struct pod *pod, const char *kind) {
    const struct value *terms = VALUE_PATH(pod->spec, "affinity", kind, required_key);
    return terms && !intricacy_of_spec(pod->spec) ? terms : NULL;
}

bool placement_affinity_holds(struct placement *model, const struct pod *pod) {
    const struct value *terms = own_terms(pod, "podAffinity");
    const struct node *node = placement_spot(model, pod).node;
    if (!terms || !node)
        return true;
    bool itself = matches_all(terms, pod, pod), alone = itself, met = true;
    VALUE_EACH (term, terms) {
        const struct tally *tally = tally_of(model, term, terms, pod);
        if (!tally->topology->domains[node->index])
            return false;
        met = met && tally_standing(tally, node) > itself;
        alone = alone && tally->standing == 1;
    }
    return met || alone;
}

const struct pod_list *placement_partners(struct placement *model, const struct pod *pod) {
    const struct value *terms = own_terms(pod, "podAffinity");
    return value_count(terms) > 0 ? &tally_of(model, value_at(terms, 0), terms, pod)->pods : NULL;
}

static void note_conflict(struct map *found, const struct pod *pod, const struct pod *other) {
    if (other != pod)
        *map_place_address(found, other) = (void *)other;
}

/* It reads the term's pods or the domain's, whichever are fewer. */
static void find_conflicts(struct placement *model, const struct pod *pod, const struct value *given,
                           struct map *found) {
    const struct tally *tally = tally_of(model, given, NULL, pod);
    const struct node *node = placement_spot(model, pod).node;
    const uint32_t *domains = tally->topology->domains;
    struct term term = term_read(given, pod);
    if (tally_standing(tally, node) <= term_matches(&term, pod))
        return;
    const struct node_list *nodes = &tally->topology->nodes[domains[node->index]];
    bool by_node = nodes->count * model->nodes[node->index].residents.count < tally->pods.count;
    for (size_t i = 0; i < tally->pods.count && !by_node; i++) {
        const struct node *other = placement_spot(model, tally->pods.items[i]).node;
        if (other && domains[other->index] == domains[node->index])
            note_conflict(found, pod, tally->pods.items[i]);
    }
    for (size_t i = 0; i < nodes->count && by_node; i++) {
        struct pod_list pods = placement_pods_on(model, nodes->items[i]);
        for (size_t at = 0; at < pods.count; at++)
            if (term_matches(&term, pods.items[at]))
                note_conflict(found, pod, pods.items[at]);
        free(pods.items);
    }
}

struct pod_list placement_conflicts(struct placement *model, const struct pod *pod) {
    struct map found = {0};
    struct pod_list conflicts = {0};
    VALUE_EACH (term, own_terms(pod, "podAntiAffinity"))
        if (placement_spot(model, pod).node)
            find_conflicts(model, pod, term, &found);
    for (size_t i = 0; i < found.count; i++)
        LIST_PUSH(&conflicts, found.items[i].data);
    map_clear(&found, NULL);
    return conflicts;
}

static void free_placed_term(void *data) {
    struct placed_term *placed = data;
    if (!placed->tally)
        free(placed->owners.items);
    free(placed);
}

static void free_shelf(void *terms) {
    free(((struct placed_terms *)terms)->items);
    free(terms);
}

void affinity_close(struct placement *model) {
    map_clear(&model->placed_terms, free_placed_term);
    map_clear(&model->placed_terms_by_label, free_shelf);
    map_clear(&model->term_homes, NULL);
}
