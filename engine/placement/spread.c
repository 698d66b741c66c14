#include "base/json.h"
#include "base/text.h"
#include "cluster/deployments.h"
#include "cluster/selector.h"
#include "placement/model.h"

static bool is_hard(const struct value *constraint) {
    return !value_is_text(value_get(constraint, "whenUnsatisfiable"), "ScheduleAnyway");
}

/* What decides a constraint's domains. */
struct survey {
    const struct topology *topology;
    const struct value *keys; /* that a node must have */
    struct node_terms terms;  /* with only what the policies honour */
    bool honours_taints;
    const uint8_t *scope;
};

static bool is_eligible(const struct survey *survey, const struct node *node) {
    VALUE_EACH (key, survey->keys)
        if (!value_get(node->labels, value_text(key)))
            return false;
    return survey->topology->domains[node->index] && (!survey->scope || survey->scope[node->index]) &&
           nodes_match(survey->terms, node) &&
           !(survey->honours_taints && nodes_repelling_taint(survey->terms.tolerations, node));
}

static const struct spread_ground *ground_of(struct placement *model, const struct survey *survey) {
    void **place = model_cached(&model->grounds, "%p %p %p %p %p %d %p", (const void *)survey->topology,
                                (const void *)survey->keys, (const void *)survey->terms.selector,
                                (const void *)survey->terms.required, (const void *)survey->terms.tolerations,
                                survey->honours_taints, (const void *)survey->scope);
    if (*place)
        return *place;
    struct spread_ground *ground = *place = memory_zeroed(1, sizeof *ground);
    bool *seen = memory_zeroed(survey->topology->domain_count + 1, sizeof *seen);
    ground->eligible = memory_zeroed(model->cluster->node_map.count, sizeof *ground->eligible);
    for (size_t i = 0; i < model->cluster->nodes.count; i++) {
        if (!(ground->eligible[i] = is_eligible(survey, model->cluster->nodes.items[i])))
            continue;
        LIST_PUSH(&ground->nodes, model->cluster->nodes.items[i]);
        ground->domain_count += !seen[survey->topology->domains[i]];
        seen[survey->topology->domains[i]] = true;
    }
    free(seen);
    return ground;
}

void spread_free_ground(void *data) {
    struct spread_ground *ground = data;
    free(ground->eligible);
    free(ground->nodes.items);
    free(ground);
}

static const struct value *keys_of_its_kind(struct placement *model, const struct value *constraints,
                                            bool hard) {
    struct value_list keys = {0};
    VALUE_EACH (constraint, constraints)
        if (is_hard(constraint) == hard)
            LIST_PUSH(&keys, value_copy(model->pool, value_get(constraint, "topologyKey")));
    return value_list_finish(model->pool, &keys);
}

static bool is_nominated(const struct pod *pod) {
    return !pod->node && VALUE_PATH(pod->object, "status", "nominatedNodeName");
}

static size_t requirements_of(const struct term *term) {
    return value_count(value_get(term->selector, "matchLabels")) +
           value_count(value_get(term->selector, "matchExpressions"));
}

/* An empty selector counts no placed pod, but the scheduler adds nominated ones by a path that matches all.
 */
static struct pod_list counted_pods(struct placement *model, const struct term *term, const uint8_t *scope) {
    size_t requirements = requirements_of(term);
    struct pod_list pods = term_pods(model, term);
    size_t kept = 0;
    for (size_t i = 0; i < pods.count; i++)
        if ((requirements > 0 || is_nominated(pods.items[i])) && (!scope || scope[pods.items[i]->index]))
            pods.items[kept++] = pods.items[i];
    pods.count = kept;
    return pods;
}

static struct spread *spread_of(struct placement *model, const struct term *term, const struct survey *survey,
                                const uint8_t *pod_scope, struct spread wanted) {
    wanted.ground = ground_of(model, survey);
    void **tally =
        model_cached(&model->tallies_by_key, "spread %p %p %p %p", (const void *)term->selector,
                     (const void *)term->home, (const void *)wanted.ground, (const void *)pod_scope);
    if (!*tally) {
        *tally =
            tally_new(model, counted_pods(model, term, pod_scope), survey->topology, wanted.ground->eligible);
        if (!pod_scope && requirements_of(term) > 0)
            LIST_PUSH(&model->intakes, (struct intake){.tally = *tally, .term = *term});
    }
    wanted.tally = *tally;
    void **place = model_cached(&model->spreads, "%p %d %d %d", *tally, (int)wanted.max_skew,
                                (int)wanted.min_domains, wanted.hard);
    if (!*place)
        *(struct spread *)(*place = memory_zeroed(1, sizeof wanted)) = wanted;
    return *place;
}

static struct spread *declared(struct placement *model, const struct candidate *candidate,
                               const struct value *constraint, const struct spread_scope *scope) {
    struct term term = term_read(constraint, candidate->pod);
    struct survey survey = {.topology = topology_of(model, term.key),
                            .keys = keys_of_its_kind(model, candidate->constraints, is_hard(constraint)),
                            .terms = candidate->terms,
                            .honours_taints =
                                value_is_text(value_get(constraint, "nodeTaintsPolicy"), "Honor"),
                            .scope = scope ? scope->nodes : NULL};
    if (value_is_text(value_get(constraint, "nodeAffinityPolicy"), "Ignore"))
        survey.terms.selector = survey.terms.required = NULL;
    if (!survey.honours_taints)
        survey.terms.tolerations = NULL;
    int32_t max_skew = (int32_t)value_integer(value_get(constraint, "maxSkew"), 1);
    return spread_of(
        model, &term, &survey, scope ? scope->pods : NULL,
        (struct spread){.max_skew = max_skew > 1 ? max_skew : 1,
                        .min_domains = (int32_t)value_integer(value_get(constraint, "minDomains"), 1),
                        .hard = is_hard(constraint)});
}

void spread_add_declared(struct placement *model, const struct pod *pod, const struct spread_scope *scope,
                         struct spread_list *list) {
    struct candidate itself = {.pod = pod, .constraints = value_get(pod->spec, "topologySpreadConstraints")};
    if (!itself.constraints || intricacy_of_spec(pod->spec))
        return;
    itself.constraints = term_merge_keys(model, itself.constraints, pod->labels, false);
    VALUE_EACH (constraint, itself.constraints) {
        itself.terms = nodes_terms(pod->spec);
        LIST_PUSH(list, declared(model, &itself, constraint, scope));
    }
}

/* The old pod's hold takes its pod-template-hash, if a hard spread goes by that. */
static void add_lingerers(struct placement *model, const struct candidate *candidate, const struct term *term,
                          const struct spread *spread, struct lingerer_list *lingerers) {
    LIST_EACH (pod, &model->held)
        if (spread->ground->eligible[(*pod)->node->index] && term_matches(term, *pod))
            LIST_PUSH(lingerers, (struct lingerer){spread, *pod});
    if (!candidate->beside || !spread->ground->eligible[candidate->pod->node->index])
        return;
    struct pod held = *candidate->pod;
    if (deployment_pod_spreads(&held, true))
        held.labels =
            value_with(model->pool, value_copy(model->pool, held.labels), "pod-template-hash", NULL);
    if (term_matches(term, &held))
        LIST_PUSH(lingerers, (struct lingerer){spread, candidate->pod});
}

void spread_prepare(struct placement *model, struct candidate *candidate) {
    VALUE_EACH (constraint, candidate->constraints) {
        if (candidate->spreads.count == MOST_SPREADS) {
            candidate->unknown = "it has too many topology spread constraints";
            return;
        }
        struct term term = term_read(constraint, candidate->pod);
        candidate->counts_itself |= (uint64_t)term_matches(&term, &candidate->successor)
                                    << candidate->spreads.count;
        struct spread *spread = declared(model, candidate, constraint, NULL);
        LIST_PUSH(&candidate->spreads, spread);
        add_lingerers(model, candidate, &term, spread, &candidate->lingerers);
    }
}

static bool selects(const struct value *wanted, const struct value *labels) {
    for (size_t i = 0; i < value_count(wanted); i++)
        if (!value_is_text(value_get(labels, value_key_at(wanted, i)), value_text(value_at(wanted, i))))
            return false;
    return true;
}

static const struct value *joined(struct value_pool *pool, const struct value *labels,
                                  const struct value *more) {
    const struct value *both[] = {labels, more};
    struct value_member *members = memory_zeroed(value_count(labels) + value_count(more), sizeof *members);
    size_t count = 0;
    for (size_t side = 0; side < COUNT_OF(both); side++)
        for (size_t i = 0; value_key_at(both[side], i); i++)
            members[count++] =
                (struct value_member){value_key_at(both[side], i), value_copy(pool, value_at(both[side], i))};
    const struct value *all = value_new_object(pool, members, count);
    free(members);
    return all;
}

/* The selectors of the pod's Services and of its controller, as one. */
static const struct value *default_selector(struct placement *model, const struct pod *pod) {
    const struct value_list *services = cluster_list(model->cluster, "v1/Service", pod->namespace->name);
    const struct value *labels = value_new_object(model->pool, NULL, 0), *expressions = NULL;
    for (size_t i = 0; i < services->count; i++)
        if (selects(VALUE_PATH(services->items[i], "spec", "selector"), pod->labels))
            labels = joined(model->pool, labels, VALUE_PATH(services->items[i], "spec", "selector"));
    const char *kind = pod->controller ? pod->controller->kind : NULL;
    const struct value *own = kind ? VALUE_PATH(pod->controller->object, "spec", "selector") : NULL;
    if (text_equal(kind, "ReplicationController"))
        labels = joined(model->pool, labels, own);
    if (text_equal(kind, "ReplicaSet") || text_equal(kind, "StatefulSet")) {
        labels = joined(model->pool, labels, value_get(own, "matchLabels"));
        expressions = value_get(own, "matchExpressions");
    }
    if (value_count(labels) + value_count(expressions) == 0)
        return NULL;
    return json_build(model->pool, "{'matchLabels':%v,'matchExpressions':%v}", labels, expressions);
}

void spread_add_defaults(struct placement *model, const struct candidate *candidate, struct spread_list *list,
                         struct lingerer_list *lingerers) {
    static const struct {
        const char *key;
        int64_t max_skew;
    } defaults[] = {{"kubernetes.io/hostname", 3}, {"topology.kubernetes.io/zone", 5}};
    struct term term = {.selector = default_selector(model, &candidate->successor),
                        .home = candidate->pod->namespace};
    for (size_t i = 0; i < COUNT_OF(defaults) && term.selector; i++) {
        struct survey survey = {.topology = topology_of(model, defaults[i].key),
                                .terms = {candidate->terms.selector, candidate->terms.required}};
        LIST_PUSH(list,
                  spread_of(model, &term, &survey, NULL, (struct spread){.max_skew = defaults[i].max_skew}));
        add_lingerers(model, candidate, &term, list->items[list->count - 1], lingerers);
    }
}

static bool lacks_domains(const struct spread *spread) {
    return spread->hard && spread->ground->domain_count < spread->min_domains;
}

static int64_t least_count(const struct spread *spread) {
    const struct tally *tally = spread->tally;
    bool all_occupied = tally->levels.count > 0 && tally->occupied_domains == spread->ground->domain_count;
    return all_occupied && !lacks_domains(spread) ? tally->levels.items[0].count : 0;
}

int64_t spread_skew(const struct spread *spread) {
    const struct tally *tally = spread->tally;
    return tally->levels.count ? tally->levels.items[tally->levels.count - 1].count - least_count(spread) : 0;
}

/* Each move takes one pod from above the range and gives one to below it. */
static int64_t moves_into_range(const struct spread *spread, int64_t least) {
    const struct tally *tally = spread->tally;
    int64_t above = 0, below = least * (spread->ground->domain_count - tally->occupied_domains);
    for (size_t i = 0; i < tally->levels.count; i++) {
        struct tally_level level = tally->levels.items[i];
        if (level.count > least + spread->max_skew)
            above += (level.count - least - spread->max_skew) * level.domains;
        if (level.count < least)
            below += (least - level.count) * level.domains;
    }
    return above > below ? above : below;
}

int64_t spread_moves(const struct spread *spread) {
    if (spread_skew(spread) <= spread->max_skew)
        return 0;
    int64_t total = spread->tally->standing, domains = spread->ground->domain_count;
    int64_t least = lacks_domains(spread) ? 0 : total / domains, fewest = moves_into_range(spread, least);
    while (--least >= 0 && (least + spread->max_skew) * domains >= total) {
        int64_t moves = moves_into_range(spread, least);
        fewest = moves < fewest ? moves : fewest;
    }
    return fewest;
}

/* The position of the first that counts in the node's domain, from `start` on; or their number. */
static size_t next_lingerer(const struct placement *model, const struct spread *spread,
                            const struct lingerer_list *lingerers, const struct node *node, size_t start) {
    const uint32_t *domains = spread->tally->topology->domains;
    for (; start < lingerers->count; start++) {
        const struct node *ghost = placement_spot(model, lingerers->items[start].pod).ghost;
        if (lingerers->items[start].spread == spread && ghost &&
            domains[ghost->index] == domains[node->index])
            break;
    }
    return start;
}

int64_t spread_count(const struct placement *model, const struct spread *spread,
                     const struct lingerer_list *lingerers, const struct node *node) {
    int64_t count = tally_standing(spread->tally, node);
    for (size_t at = 0; (at = next_lingerer(model, spread, lingerers, node, at)) < lingerers->count; at++)
        count++;
    return count;
}

/* The tally's levels know nothing of lingerers, so the domains that have any are taken out and counted apart.
 */
static int64_t least_with(const struct placement *model, const struct spread *spread,
                          const struct lingerer_list *lingerers) {
    const struct tally *tally = spread->tally;
    if (lingerers->count == 0 || lacks_domains(spread))
        return least_count(spread);
    int64_t least = INT64_MAX;
    struct tally_level level = {0, spread->ground->domain_count - tally->occupied_domains};
    for (size_t next = 0; level.count < least; level = tally->levels.items[next++]) {
        for (size_t i = 0; i < lingerers->count; i++) {
            const struct node *node = lingerers->items[i].pod->node;
            if (tally_standing(tally, node) != level.count ||
                next_lingerer(model, spread, lingerers, node, 0) != i)
                continue;
            int64_t count = spread_count(model, spread, lingerers, node);
            least = count < least ? count : least;
            level.domains--;
        }
        if (level.domains > 0)
            return level.count;
        if (next == tally->levels.count)
            break;
    }
    return least < INT64_MAX ? least : 0;
}

/* The most pods that a domain may have, for the candidate to join them under its constraint at this position.
 */
static int64_t most_beside(const struct placement *model, const struct candidate *candidate,
                           size_t position) {
    const struct spread *spread = candidate->spreads.items[position];
    return least_with(model, spread, &candidate->lingerers) + spread->max_skew -
           (int64_t)(candidate->counts_itself >> position & 1);
}

struct placement_refusal spread_filter(const struct placement *model, const struct candidate *candidate,
                                       const struct node *node) {
    for (size_t i = 0; i < candidate->spreads.count; i++) {
        const struct spread *spread = candidate->spreads.items[i];
        const struct topology *topology = spread->tally->topology;
        if (!spread->hard)
            continue;
        if (!topology->domains[node->index])
            return (struct placement_refusal){"PodTopologySpread", "lacks the topology spread label",
                                              topology->key, .lasting = true};
        if (spread_count(model, spread, &candidate->lingerers, node) > most_beside(model, candidate, i))
            return (struct placement_refusal){"PodTopologySpread",
                                              "doesn't match the pod's topology spread constraint on",
                                              .subject = topology->key};
    }
    return (struct placement_refusal){0};
}

/* Only a domain that has pods can have too many, since `max_skew` is at least 1. */
void spread_narrow(const struct placement *model, const struct candidate *candidate, uint64_t *nodes) {
    for (size_t i = 0; i < candidate->spreads.count; i++) {
        const struct spread *spread = candidate->spreads.items[i];
        const struct topology *topology = spread->tally->topology;
        if (!spread->hard)
            continue;
        int64_t most = most_beside(model, candidate, i);
        topology_remove(topology, 0, nodes);
        TALLY_EACH (domain, spread->tally)
            if (tally_standing_in(spread->tally, domain) > most)
                topology_remove(topology, domain, nodes);
        LIST_EACH (lingerer, &candidate->lingerers)
            if (spread_count(model, spread, &candidate->lingerers, lingerer->pod->node) > most)
                topology_remove(topology, topology->domains[lingerer->pod->node->index], nodes);
    }
}

bool candidate_counts_old_pod(const struct candidate *candidate) {
    LIST_EACH (lingerer, &candidate->lingerers)
        if (lingerer->pod == candidate->pod && lingerer->spread->hard)
            return true;
    return false;
}

bool candidate_may_not_start(const struct candidate *candidate) {
    return candidate->holders.count > 0 || candidate_counts_old_pod(candidate);
}

const char *candidate_skews(struct placement *model, const struct candidate *candidate,
                            const struct node *node) {
    if (!candidate_counts_old_pod(candidate))
        return NULL;
    struct candidate at_last = *candidate;
    at_last.lingerers.count = 0;
    size_t mark = placement_mark(model);
    placement_put(model, candidate->pod, candidate_vacated(candidate));
    const char *key =
        spread_filter(model, candidate, node).plugin ? NULL : spread_filter(model, &at_last, node).subject;
    placement_undo(model, mark);
    return key;
}
