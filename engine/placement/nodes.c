/* What a pod's spec alone says about a node: cordons, taints, selectors and node affinity. */
#include "base/text.h"
#include "cluster/selector.h"
#include "placement/model.h"

#include <stdio.h>

static const char cordon_key[] = "node.kubernetes.io/unschedulable";

enum verdict {
    UNASKED,
    ALLOWED,
    CORDONED,
    UNMATCHED,
    TAINTED, /* plus the position of the taint, as far as a byte goes */
};

struct node_class {
    struct node_terms terms;
    uint8_t *verdicts; /* by node */
    bool minds_cordons;
    size_t listed; /* the cluster's `closings` at that time, plus 1 */
    uint64_t *allowed;
    struct soft_taints soft; /* made on first use */
    struct node_list usable; /* those that are allowed and alive */
};

struct node_terms nodes_terms(const struct value *spec) {
    return (struct node_terms){
        value_get(spec, "nodeSelector"),
        VALUE_PATH(spec, "affinity", "nodeAffinity", "requiredDuringSchedulingIgnoredDuringExecution"),
        value_get(spec, "tolerations")};
}

static bool term_holds(const struct value *term, const struct node *node) {
    const struct value *expressions = value_get(term, "matchExpressions"),
                       *fields = value_get(term, "matchFields");
    VALUE_EACH (expression, expressions)
        if (!selector_requirement_holds(expression,
                                        value_text(value_get(node->labels, VALUE_TEXT(expression, "key")))))
            return false;
    VALUE_EACH (field, fields)
        if (!selector_requirement_holds(field, node->name))
            return false;
    return value_count(expressions) + value_count(fields) > 0;
}

bool nodes_match_any_term(const struct value *node_selector, const struct node *node) {
    VALUE_EACH (term, value_get(node_selector, "nodeSelectorTerms"))
        if (term_holds(term, node))
            return true;
    return !node_selector;
}

bool nodes_match(struct node_terms terms, const struct node *node) {
    for (size_t i = 0; value_key_at(terms.selector, i); i++)
        if (!value_is_text(value_get(node->labels, value_key_at(terms.selector, i)),
                           value_text(value_at(terms.selector, i))))
            return false;
    return nodes_match_any_term(terms.required, node);
}

bool placement_matches_node(const struct pod *pod, const struct node *node) {
    return nodes_match(nodes_terms(pod->spec), node);
}

int64_t nodes_preference(const struct value *affinity, const struct node *node) {
    int64_t sum = 0;
    VALUE_EACH (wish, VALUE_PATH(affinity, "nodeAffinity", "preferredDuringSchedulingIgnoredDuringExecution"))
        if (term_holds(value_get(wish, "preference"), node))
            sum += (int32_t)value_integer(value_get(wish, "weight"), 0);
    return sum;
}

int64_t placement_preference(const struct pod *pod, const struct node *node) {
    return nodes_preference(value_get(pod->spec, "affinity"), node);
}

/* Kubernetes takes no plus sign, padding or leading zero. */
static bool read_integer(const char *text, long long *number) {
    char spelling[24];
    *number = strtoll(text, NULL, 10);
    snprintf(spelling, sizeof spelling, "%lld", *number);
    return text_equal(spelling, text);
}

static bool holds_for_value(const struct value *toleration, const char *value) {
    const char *relation = value_get_text(toleration, "operator"), *own = value_get_text(toleration, "value");
    if (!*relation || text_equal(relation, "Equal"))
        return text_equal(own, value);
    if (text_equal(relation, "Exists"))
        return true;
    long long bound = 0, number = 0;
    return read_integer(own, &bound) && read_integer(value, &number) &&
           (text_equal(relation, "Gt") ? number > bound : text_equal(relation, "Lt") && number < bound);
}

bool placement_tolerates(const struct value *tolerations, const char *key, const char *value,
                         const char *effect) {
    VALUE_EACH (toleration, tolerations) {
        const char *own_key = value_get_text(toleration, "key"),
                   *own_effect = value_get_text(toleration, "effect");
        if ((!*own_effect || text_equal(own_effect, effect)) && (!*own_key || text_equal(own_key, key)) &&
            holds_for_value(toleration, value))
            return true;
    }
    return false;
}

static bool is_against(const struct value *taint, const struct value *tolerations, bool soft) {
    const char *effect = value_get_text(taint, "effect");
    return text_equal(effect, "PreferNoSchedule") == soft &&
           !placement_tolerates(tolerations, value_get_text(taint, "key"), value_get_text(taint, "value"),
                                effect);
}

static size_t repelling_position(const struct value *tolerations, const struct node *node, size_t from) {
    while (from < value_count(node->taints) && !is_against(value_at(node->taints, from), tolerations, false))
        from++;
    return from;
}

const struct value *nodes_repelling_taint(const struct value *tolerations, const struct node *node) {
    return value_at(node->taints, repelling_position(tolerations, node, 0));
}

const struct soft_taints *nodes_soft_taints(const struct placement *model, struct node_class *class) {
    struct soft_taints *soft = &class->soft;
    if (soft->nodes)
        return soft;
    soft->nodes = memory_zeroed(bits_words(model->cluster->nodes.count), sizeof *soft->nodes);
    LIST_EACH (node, &model->cluster->nodes) {
        int count = 0;
        VALUE_EACH (taint, (*node)->taints)
            count += is_against(taint, class->terms.tolerations, true);
        if (count == 0)
            continue;
        bits_put(soft->nodes, (*node)->index, true);
        LIST_PUSH(soft, (struct soft_taint){(uint32_t)(*node)->index, count});
    }
    return soft;
}

struct node_class *nodes_class(struct placement *model, struct node_terms terms) {
    void **place = model_cached(&model->node_classes, "%p %p %p", (const void *)terms.selector,
                                (const void *)terms.required, (const void *)terms.tolerations);
    if (!*place) {
        struct node_class *class = *place = memory_zeroed(1, sizeof *class);
        class->terms = terms;
        class->minds_cordons = !placement_tolerates(terms.tolerations, cordon_key, "", "NoSchedule");
        class->verdicts = memory_zeroed(model->cluster->node_map.count, sizeof *class->verdicts);
    }
    return *place;
}

void nodes_free_class(void *data) {
    struct node_class *class = data;
    free(class->verdicts);
    free(class->allowed);
    free(class->soft.nodes);
    free(class->soft.items);
    free(class->usable.items);
    free(class);
}

/* The taint that goes with a cordon of ours also goes with it when the plan lifts that. */
static uint8_t judge(struct node_terms terms, const struct node *node) {
    size_t position = repelling_position(terms.tolerations, node, 0);
    if (node->cordoned_by && value_is_text(value_get(value_at(node->taints, position), "key"), cordon_key))
        position = repelling_position(terms.tolerations, node, position + 1);
    if (position < value_count(node->taints))
        return position < UINT8_MAX - TAINTED ? (uint8_t)(TAINTED + position) : UINT8_MAX;
    return nodes_match(terms, node) ? ALLOWED : UNMATCHED;
}

static uint8_t verdict_on(struct node_class *class, const struct node *node) {
    if (node->closed && class->minds_cordons)
        return CORDONED;
    if (class->verdicts[node->index] == UNASKED)
        class->verdicts[node->index] = judge(class->terms, node);
    return class->verdicts[node->index];
}

static const struct placement_refusal refusals[] = {
    [CORDONED] = {"NodeUnschedulable", "is unschedulable", .lasting = true},
    [TAINTED] = {"TaintToleration", "has the untolerated taint", .lasting = true},
    [UNMATCHED] = {"NodeAffinity", "doesn't match the pod's node affinity/selector", .lasting = true},
};

struct placement_refusal nodes_admit(const struct candidate *candidate, const struct node *node) {
    struct placement_refusal refusal = refusals[TAINTED];
    VALUE_EACH (taint, node->taints) {
        refusal.subject = value_get_text(taint, "key");
        if (value_is_text(value_get(taint, "effect"), "NoExecute") &&
            is_against(taint, candidate->terms.tolerations, false))
            return refusal;
    }
    return refusals[nodes_match(candidate->terms, node) ? ALLOWED : UNMATCHED];
}

bool placement_may_take(const struct candidate *candidate, const struct node *node) {
    return candidate->pinned_node || verdict_on(candidate->class, node) == ALLOWED;
}

struct placement_refusal nodes_filter(const struct candidate *candidate, const struct node *node) {
    uint8_t verdict = verdict_on(candidate->class, node);
    if (verdict < TAINTED)
        return refusals[verdict];
    size_t position = verdict - TAINTED;
    if (verdict == UINT8_MAX)
        position = repelling_position(candidate->terms.tolerations, node, position);
    struct placement_refusal refusal = refusals[TAINTED];
    refusal.subject = value_get_text(value_at(node->taints, position), "key");
    return refusal;
}

static void list_nodes(struct placement *model, struct node_class *class) {
    if (class->listed == model->cluster->closings + 1)
        return;
    if (!class->allowed)
        class->allowed = memory_zeroed(bits_words(model->cluster->nodes.count), sizeof *class->allowed);
    class->usable.count = 0;
    LIST_EACH (each, &model->cluster->nodes) {
        struct node *node = *each;
        bool allowed = verdict_on(class, node) == ALLOWED;
        bits_put(class->allowed, node->index, allowed);
        if (allowed && node->alive)
            LIST_PUSH(&class->usable, node);
    }
    class->listed = model->cluster->closings + 1;
}

const uint64_t *nodes_allowed(struct placement *model, const struct candidate *candidate) {
    list_nodes(model, candidate->class);
    return candidate->class->allowed;
}

const struct node_list *placement_usable(struct placement *model, const struct pod *pod) {
    struct node_class *class = nodes_class(model, nodes_terms(pod->spec));
    list_nodes(model, class);
    return &class->usable;
}
