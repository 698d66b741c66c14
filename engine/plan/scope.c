#include "plan/scope.h"

#include "base/text.h"
#include "cluster/selector.h"
#include "plan/planner.h"

static bool any_glob_matches(const struct value *globs, const char *text) {
    VALUE_EACH (glob, globs)
        if (text_glob(value_text_or(glob, ""), text))
            return true;
    return false;
}

static bool selects(const struct entry *entry, const char *key, const struct value *object,
                    const struct value *labels) {
    const struct value *selector = value_get(entry->match, key);
    return !selector || (object ? selector_matches(selector, labels) : entry->guard);
}

static bool has_namespace(const struct entry *entry, const struct namespace *namespace) {
    const struct value *included = value_get(entry->match, "namespaces");
    return (!included || any_glob_matches(included, namespace->name)) &&
           !any_glob_matches(value_get(entry->match, "exclude_namespaces"), namespace->name) &&
           selects(entry, "namespace_selector", namespace->object, namespace->labels);
}

bool scope_has_node(const struct entry *entry, const struct node *node) {
    return selects(entry, "node_selector", node->object, node->labels);
}

bool scope_has_labels(struct entry *entry, const struct pod *pod) {
    if (value_count(entry->match) == 0)
        return true;
    if (entry->tried_namespace != pod->namespace) {
        entry->tried_namespace = pod->namespace;
        entry->namespace_matched = has_namespace(entry, pod->namespace);
    }
    return entry->namespace_matched && selects(entry, "selector", pod->object, pod->labels);
}

const char *scope_exclusion(struct entry *entry, const struct pod *pod) {
    if (!pod->node && !entry->guard &&
        (entry->balances || !value_is_true(value_get(entry->settings, "unscheduled"))))
        return "it has no node";
    if (pod->slimmed && !entry->guard)
        return "it was slimmed";
    if (!scope_has_labels(entry, pod))
        return entry->namespace_matched ? "match.selector leaves it out" : "match leaves out its namespace";
    if (!pod->node)
        return value_get(entry->match, "node_selector") ? "it has no node for match.node_selector" : NULL;
    return scope_has_node(entry, pod->node) ? NULL : "match.node_selector leaves out its node";
}

const char *scope_why_empty(struct entry *entry) {
    const struct pod_list *pods = &entry->planner->cluster->pods;
    size_t in_namespaces = 0, labelled = 0;
    for (size_t i = 0; i < pods->count; i++) {
        labelled += scope_has_labels(entry, pods->items[i]);
        in_namespaces += value_count(entry->match) == 0 || entry->namespace_matched;
    }
    if (pods->count == 0)
        return "the cluster has none";
    if (in_namespaces == 0)
        return "none is in the namespaces of its match";
    if (labelled == 0)
        return "none has the labels of match.selector";
    if (value_get(entry->match, "node_selector"))
        return "none runs on a node that match.node_selector selects";
    return entry->balances ? "none runs on a Ready node" : "none has a node";
}
