/* What the scheduler will be given in place of an evicted pod. */
#include "base/text.h"
#include "base/units.h"
#include "cluster/controllers.h"
#include "placement/model.h"

#include <string.h>

enum {
    MOST_LIGHT_PARTS = 16
};

bool candidate_has_device(struct placement *model, const struct candidate *candidate, const char *resource) {
    const struct value *mappings =
        VALUE_PATH(candidate->pod->object, "status", "extendedResourceClaimStatus", "requestMappings");
    if (!strchr(resource, '/'))
        return false;
    if (text_starts_with(resource, "deviceclass.resource.kubernetes.io/") ||
        value_find(mappings, "resourceName", resource))
        return true;
    const struct value_list *classes = cluster_list(model->cluster, "resource.k8s.io/v1/DeviceClass", NULL);
    for (size_t i = 0; i < classes->count; i++)
        if (value_is_text(VALUE_PATH(classes->items[i], "spec", "extendedResourceName"), resource))
            return true;
    return false;
}

static void read_unknowns(struct placement *model, struct candidate *candidate,
                          const struct value *template) {
    const struct pod *pod = candidate->pod;
    const char *scheduler = value_text_or(template_field(pod, template, "schedulerName"), ""), *device = NULL;
    for (size_t i = 0; i < candidate->requests.other_count && !device; i++) {
        struct amount wanted = candidate->requests.others[i];
        device = wanted.count > 0 && candidate_has_device(model, candidate, wanted.name) ? wanted.name : NULL;
    }
    candidate->has_devices = device != NULL;
    candidate->foreign = *scheduler && !text_equal(scheduler, "default-scheduler");
    if (candidate->foreign)
        candidate->unknown = model_text(model, "it is placed by the scheduler %s", scheduler);
    else if (value_count(template_field(pod, template, "resourceClaims")) > 0)
        candidate->unknown = "it has resource claims";
    else if (device)
        candidate->unknown = model_text(model, "its %s may come from a resource claim", device);
    else if (value_count(template_field(pod, template, "schedulingGates")) > 0)
        candidate->unknown = "it has scheduling gates";
}

/* Admission copies the class's policy to the pod, so only a hand-written pod has the class alone. */
static bool may_preempt(struct placement *model, const struct pod *pod, const struct value *template) {
    const struct value *policy = template_field(pod, template, "preemptionPolicy");
    const char *class = value_text(template_field(pod, template, "priorityClassName"));
    if (!policy && class)
        policy = value_get(
            snapshot_get(model->cluster->snapshot, "scheduling.k8s.io/v1/PriorityClass", NULL, class),
            "preemptionPolicy");
    return !value_is_text(policy, "Never");
}

static void read_rules(struct placement *model, struct candidate *candidate, const struct value *template) {
    const struct pod *pod = candidate->pod;
    const struct value *labels = candidate->successor.labels = template_labels(model, pod, template);
    /* A DaemonSet replaces the template's required terms with one that names the pod's node. */
    bool daemon = pod->controller && text_equal(pod->controller->kind, "DaemonSet");
    const struct value *affinity = template_field(pod, daemon ? NULL : template, "affinity");
    /* The API server merges an affinity's keys when it creates the pod. The scheduler merges a spread's too.
     */
    candidate->affinity = template ? term_merge_keys(model, affinity, labels, true) : affinity;
    candidate->constraints = term_merge_keys(
        model, template_field(pod, template, "topologySpreadConstraints"), labels, template != NULL);
    candidate->terms = (struct node_terms){
        template_field(pod, template, "nodeSelector"),
        VALUE_PATH(affinity, "nodeAffinity", "requiredDuringSchedulingIgnoredDuringExecution"),
        template_tolerations(model, pod, template)};
}

static void read_spec(struct placement *model, struct candidate *candidate, const struct value *template) {
    const struct pod *pod = candidate->pod;
    read_rules(model, candidate, template);
    bool is_static = pod->node && pod->controller && text_equal(pod->controller->kind, "Node");
    const char *pinned = is_static ? pod->node->name : VALUE_TEXT(template, "spec", "nodeName");
    candidate->pinned_node = pinned && *pinned ? pinned : NULL;
    candidate->meets_old_pod =
        pod->controller && controllers_replace_at_once(pod->controller->kind, pod->controller->object);
    candidate->migrates = pod->controller && pod->node && !pod->finished &&
                          controllers_migrate(pod->controller->kind, pod->controller->object);
    candidate->requests = amounts_requested(pod->spec, NULL, &(struct amounts){0});
    if (template) {
        struct amounts wanted = amounts_requested(value_get(template, "spec"), NULL, &(struct amounts){0});
        amounts_raise(&candidate->requests, &wanted);
        amounts_clear(&wanted);
    }
    read_unknowns(model, candidate, template);
    candidate->may_preempt = pod->node && !candidate->pinned_node && may_preempt(model, pod, template);
}

static struct candidate *make(struct placement *model, const struct pod *pod, bool lenient, bool beside) {
    struct candidate *candidate = memory_zeroed(1, sizeof *candidate);
    const struct value *template = template_of(pod);
    *candidate = (struct candidate){.pod = pod,
                                    .successor = *pod,
                                    .lenient = lenient,
                                    .beside = beside,
                                    .footprint = footprint_of(model, pod)};
    candidate->everywhere = intricacy_refusal(candidate, value_get(template, "spec"));
    if (!candidate->everywhere.plugin)
        read_spec(model, candidate, template);
    candidate->class = nodes_class(model, candidate->terms);
    if (candidate->everywhere.plugin)
        return candidate;
    volumes_prepare(model, candidate);
    if (candidate->foreign && !lenient)
        return candidate;
    spread_prepare(model, candidate);
    affinity_prepare(model, candidate);
    return candidate;
}

struct candidate *candidate_new(struct placement *model, const struct pod *pod, bool lenient) {
    return make(model, pod, lenient, false);
}

struct candidate *candidate_new_beside(struct placement *model, const struct pod *pod, bool lenient) {
    return make(model, pod, lenient, true);
}

static bool asks_for_more(const struct value *container, const struct value *other) {
    const struct value *requests = VALUE_PATH(container, "resources", "requests");
    for (size_t i = 0; value_key_at(requests, i); i++)
        if (quantity_of(value_at(requests, i)).millis >
            quantity_of(VALUE_PATH(other, "resources", "requests", value_key_at(requests, i))).millis)
            return true;
    return false;
}

/* Admission may have added containers and raised requests, and would do so again. */
static const struct value *containers_after(struct value_pool *pool, const struct pod *pod,
                                            const struct value *template) {
    struct value_list all = {0};
    VALUE_EACH (own, value_get(pod->spec, "containers")) {
        const struct value *wanted =
            value_find(VALUE_PATH(template, "spec", "containers"), "name", value_get_text(own, "name"));
        LIST_PUSH(&all, asks_for_more(wanted, own)
                            ? value_with(pool, own, "resources", value_retain(value_get(wanted, "resources")))
                            : value_retain(own));
    }
    return value_list_finish(pool, &all);
}

static const struct value *copy_or_none(struct value_pool *pool, const struct value *value) {
    return value ? value_copy(pool, value) : NULL;
}

const struct value *candidate_replacement(struct placement *model, const struct pod *pod) {
    struct value_pool *pool = model->cluster->snapshot->pool;
    const struct value *template = template_of(pod);
    struct candidate read = {.pod = pod};
    if (intricacy_of_spec(pod->spec) || intricacy_of_spec(value_get(template, "spec")))
        return value_with(pool, pod->object, "spec", value_with(pool, pod->spec, "nodeName", NULL));
    read_rules(model, &read, template);
    struct value_member spec[] = {{"affinity", copy_or_none(pool, read.affinity)},
                                  {"containers", containers_after(pool, pod, template)},
                                  {"nodeName", value_retain(VALUE_PATH(template, "spec", "nodeName"))},
                                  {"nodeSelector", value_retain(read.terms.selector)},
                                  {"tolerations", copy_or_none(pool, read.terms.tolerations)},
                                  {"topologySpreadConstraints", copy_or_none(pool, read.constraints)}};
    struct value_member parts[] = {{"metadata", value_with(pool, value_get(pod->object, "metadata"), "labels",
                                                           copy_or_none(pool, read.successor.labels))},
                                   {"spec", value_with_all(pool, pod->spec, spec, COUNT_OF(spec))}};
    return value_with_all(pool, pod->object, parts, COUNT_OF(parts));
}

void candidate_free(struct candidate *candidate) {
    if (!candidate)
        return;
    amounts_clear(&candidate->requests);
    free(candidate->spreads.items);
    free(candidate->lingerers.items);
    free(candidate->attracting.items);
    free(candidate->repelling.items);
    free(candidate->repelled_by.items);
    free(candidate->claims.items);
    free(candidate->exclusive_users.items);
    free(candidate->holders.items);
    free(candidate);
}

bool candidate_is_light(const struct candidate *candidate) {
    return candidate->requests.other_count + candidate->spreads.count + candidate->lingerers.count +
               candidate->attracting.count + candidate->repelling.count + candidate->repelled_by.count +
               candidate->claims.count + candidate->exclusive_users.count + candidate->holders.count <=
           MOST_LIGHT_PARTS;
}

const char *candidate_unknown(const struct candidate *candidate) {
    return candidate->unknown;
}

bool candidate_meets_old_pod(const struct candidate *candidate) {
    return candidate->meets_old_pod;
}

struct placement_spot candidate_first_spot(const struct candidate *candidate) {
    bool meets = !candidate->pod->finished && candidate->meets_old_pod;
    return meets ? (struct placement_spot){.ghost = candidate->pod->node} : candidate_vacated(candidate);
}

bool candidate_is_pinned(const struct candidate *candidate) {
    return candidate->pinned_node != NULL;
}

static bool is_repelled_beyond_node(const struct pull_list *pulls, const struct node *node) {
    LIST_EACH (pull, pulls)
        if (!text_equal(pull->tally->topology->key, "kubernetes.io/hostname") &&
            tally_with_ghosts(pull->tally, node) > 0)
            return true;
    return false;
}

bool candidate_has_domain(const struct placement *model, const struct candidate *candidate) {
    bool any = false;
    LIST_EACH (node, &model->cluster->nodes) {
        if (!nodes_match(candidate->terms, *node))
            continue;
        any = true;
        struct placement_refusal spread = spread_filter(model, candidate, *node);
        if (!is_repelled_beyond_node(&candidate->repelling, *node) &&
            (!spread.plugin || text_equal(spread.subject, "kubernetes.io/hostname")))
            return true;
    }
    return !any;
}
