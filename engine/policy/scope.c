#include "policy/scope.h"

#include "base/text.h"
#include "cluster/selector.h"

static bool any_glob_matches(const struct value *globs, const char *text) {
    VALUE_EACH (glob, globs)
        if (text_glob(value_text_or(glob, ""), text))
            return true;
    return false;
}

static bool selects(const struct scope *scope, const char *key, const struct value *object,
                    const struct value *labels) {
    const struct value *selector = value_get(scope->entry->match, key);
    return !selector || (object ? selector_matches(selector, labels) : scope->entry->guard);
}

static bool has_namespace(const struct scope *scope, const struct namespace *namespace) {
    const struct value *included = value_get(scope->entry->match, "namespaces");
    return (!included || any_glob_matches(included, namespace->name)) &&
           !any_glob_matches(value_get(scope->entry->match, "exclude_namespaces"), namespace->name) &&
           selects(scope, "namespace_selector", namespace->object, namespace->labels);
}

bool scope_has_node(const struct scope *scope, const struct node *node) {
    return selects(scope, "node_selector", node->object, node->labels);
}

bool scope_has_labels(struct scope *scope, const struct pod *pod) {
    if (value_count(scope->entry->match) == 0)
        return true;
    if (scope->namespace != pod->namespace) {
        scope->namespace = pod->namespace;
        scope->has_namespace = has_namespace(scope, pod->namespace);
    }
    return scope->has_namespace && selects(scope, "selector", pod->object, pod->labels);
}

const char *scope_exclusion(struct scope *scope, const struct pod *pod) {
    if (!pod->node && !scope->entry->guard &&
        (scope->entry->balances || !value_is_true(value_get(scope->entry->value, "unscheduled"))))
        return "it has no node";
    if (pod->slimmed && !scope->entry->guard)
        return "it was slimmed";
    if (value_count(scope->entry->match) == 0)
        return NULL;
    if (!scope_has_labels(scope, pod))
        return scope->has_namespace ? "match.selector leaves it out" : "match leaves out its namespace";
    if (!pod->node)
        return value_get(scope->entry->match, "node_selector") ? "it has no node for match.node_selector"
                                                               : NULL;
    return scope_has_node(scope, pod->node) ? NULL : "match.node_selector leaves out its node";
}

const char *scope_why_empty(struct scope *scope, const struct pod_list *pods) {
    size_t in_namespaces = 0, labelled = 0;
    for (size_t i = 0; i < pods->count; i++) {
        labelled += scope_has_labels(scope, pods->items[i]);
        in_namespaces += value_count(scope->entry->match) == 0 || scope->has_namespace;
    }
    if (pods->count == 0)
        return "the cluster has none";
    if (in_namespaces == 0)
        return "none is in the namespaces of its match";
    if (labelled == 0)
        return "none has the labels of match.selector";
    if (value_get(scope->entry->match, "node_selector"))
        return "none runs on a node that match.node_selector selects";
    return scope->entry->balances ? "none runs on a Ready node" : "none has a node";
}
