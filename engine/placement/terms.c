/* Which pods an affinity term or a spread constraint selects. */
#include "base/json.h"
#include "cluster/selector.h"
#include "placement/model.h"

/* Below this many pods, a namespace is quicker to read than to index. */
enum {
    FEW_PODS = 64
};

/* The position of the last requirement that a merge of this key could have left, or the count. */
static size_t merged_position(const struct value_list *expressions, const struct value *key,
                              const char *relation) {
    for (size_t i = expressions->count; i-- > 0;) {
        const struct value *expression = expressions->items[i];
        if (value_is_text(value_get(expression, "key"), value_text(key)) &&
            value_is_text(value_get(expression, "operator"), relation) &&
            value_count(value_get(expression, "values")) == 1)
            return i;
    }
    return expressions->count;
}

struct merge {
    struct value_pool *pool;
    const struct value *labels;
    bool anew;
};

static void require_labels(const struct merge *merge, struct value_list *expressions,
                           const struct value *keys, const char *relation) {
    VALUE_EACH (key, keys) {
        const struct value *own = value_get(merge->labels, value_text(key));
        size_t at = merged_position(expressions, key, relation);
        if (at < expressions->count && !merge->anew)
            continue;
        if (at < expressions->count)
            expressions->items[at] = expressions->items[--expressions->count];
        if (own)
            LIST_PUSH(expressions,
                      json_build(merge->pool, "{'key':%v,'operator':%s,'values':[%v]}", key, relation, own));
    }
}

static const struct value *merged_selector(const struct merge *merge, const struct value *term) {
    const struct value *selector = value_copy(merge->pool, value_get(term, "labelSelector"));
    struct value_list expressions = {0};
    VALUE_EACH (expression, value_get(selector, "matchExpressions"))
        LIST_PUSH(&expressions, value_retain(expression));
    require_labels(merge, &expressions, value_get(term, "matchLabelKeys"), "In");
    require_labels(merge, &expressions, value_get(term, "mismatchLabelKeys"), "NotIn");
    const struct value *all = value_list_finish(merge->pool, &expressions);
    return value_with(merge->pool, selector, "matchExpressions", all);
}

static bool has_keys(const struct value *rules) {
    if (value_get(rules, "labelSelector"))
        return value_get(rules, "matchLabelKeys") || value_get(rules, "mismatchLabelKeys");
    VALUE_EACH (part, rules)
        if (has_keys(part))
            return true;
    return false;
}

static const struct value *merged(const struct merge *merge, const struct value *rules) {
    const struct value *copy = value_copy(merge->pool, rules);
    if (!has_keys(rules))
        return copy;
    if (value_get(rules, "labelSelector"))
        return value_with(merge->pool, copy, "labelSelector", merged_selector(merge, rules));
    struct value_list items = {0};
    for (size_t i = 0; i < value_count(rules); i++) {
        const struct value *part = merged(merge, value_at(rules, i));
        if (value_key_at(rules, i))
            copy = value_with(merge->pool, copy, value_key_at(rules, i), part);
        else
            LIST_PUSH(&items, part);
    }
    copy = items.count ? value_list_finish(merge->pool, &items) : copy;
    return copy;
}

const struct value *term_merge_keys(struct placement *model, const struct value *rules,
                                    const struct value *labels, bool anew) {
    if (!has_keys(rules))
        return rules;
    void **place =
        model_cached(&model->merged_rules, "%p %p %d", (const void *)rules, (const void *)labels, anew);
    return *place = *place ? *place : (void *)merged(&(struct merge){model->pool, labels, anew}, rules);
}

struct term term_read(const struct value *given, const struct pod *owner) {
    struct term term = {.selector = value_get(given, "labelSelector"),
                        .namespaces = value_get(given, "namespaces"),
                        .namespace_selector = value_get(given, "namespaceSelector"),
                        .key = value_get_text(given, "topologyKey")};
    if (value_count(term.namespaces) == 0 && !term.namespace_selector)
        term.home = owner->namespace;
    return term;
}

static bool has_namespace(const struct term *term, const struct namespace *namespace) {
    if (term->home)
        return term->home == namespace;
    return value_contains_text(term->namespaces, namespace->name) ||
           selector_matches(term->namespace_selector, namespace->labels);
}

bool term_matches(const struct term *term, const struct pod *pod) {
    return has_namespace(term, pod->namespace) && selector_matches(term->selector, pod->labels);
}

bool term_anchor(const struct term *term, size_t index, const char **key, const char **value) {
    const struct value *labels = value_get(term->selector, "matchLabels");
    if (index < value_count(labels)) {
        *key = value_key_at(labels, index);
        *value = value_text(value_at(labels, index));
        return true;
    }
    const struct value *expression =
        value_at(value_get(term->selector, "matchExpressions"), index - value_count(labels));
    const struct value *values = value_get(expression, "values");
    bool single = value_is_text(value_get(expression, "operator"), "In") && value_count(values) == 1;
    *key = VALUE_TEXT(expression, "key");
    *value = single && *key ? value_text(value_at(values, 0)) : NULL;
    return expression != NULL;
}

static void free_pod_list(void *list) {
    free(((struct pod_list *)list)->items);
    free(list);
}

void term_free_index(void *index) {
    map_clear(index, free_pod_list);
    free(index);
}

static void index_pod(struct map *index, struct pod *pod, const char *key) {
    const char *value = value_text(value_get(pod->labels, key));
    if (!value)
        return;
    void **place = map_place(index, value);
    struct pod_list *pods = *place = *place ? *place : memory_zeroed(1, sizeof *pods);
    LIST_PUSH(pods, pod);
}

static struct map *index_by_label(const struct namespace *namespace, const char *key) {
    struct map *index = memory_zeroed(1, sizeof *index);
    for (size_t i = 0; i < namespace->pods.count; i++)
        index_pod(index, namespace->pods.items[i], key);
    return index;
}

void term_index_pod(struct placement *model, struct pod *pod) {
    for (size_t i = 0; value_key_at(pod->labels, i); i++) {
        const char *key = value_key_at(pod->labels, i);
        struct map *index = model_find(&model->label_indexes, "%p %s", (const void *)pod->namespace, key);
        if (index)
            index_pod(index, pod, key);
    }
}

/* The shortest list that has every pod of the namespace that the term could match, or NULL for none. */
static const struct pod_list *narrow(struct placement *model, const struct term *term,
                                     const struct namespace *namespace) {
    const struct pod_list *shortest = &namespace->pods;
    const char *key = NULL, *value = NULL;
    for (size_t i = 0; shortest && shortest->count > FEW_PODS && term_anchor(term, i, &key, &value); i++) {
        if (!value)
            continue;
        void **index = model_cached(&model->label_indexes, "%p %s", (const void *)namespace, key);
        *index = *index ? *index : index_by_label(namespace, key);
        const struct pod_list *pods = map_get(*index, value);
        shortest = !pods || pods->count < shortest->count ? pods : shortest;
    }
    return shortest;
}

static void add_matches(struct placement *model, const struct term *term, const struct namespace *namespace,
                        struct pod_list *found) {
    const struct pod_list *pods = has_namespace(term, namespace) ? narrow(model, term, namespace) : NULL;
    for (size_t i = 0; pods && i < pods->count; i++)
        if (!pods->items[i]->finished && selector_matches(term->selector, pods->items[i]->labels))
            LIST_PUSH(found, pods->items[i]);
}

struct pod_list term_pods(struct placement *model, const struct term *term) {
    const struct map *namespaces = &model->cluster->namespace_map;
    struct pod_list found = {0};
    if (term->home)
        add_matches(model, term, term->home, &found);
    for (size_t i = 0; i < namespaces->count && !term->home; i++)
        add_matches(model, term, namespaces->items[i].data, &found);
    return found;
}
