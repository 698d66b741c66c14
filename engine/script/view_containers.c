/* The views that are lists or maps. */
#include "script/view.h"

#include <string.h>

static size_t count_values(const void *value) {
    return value_count(value);
}

static void push_value_item(lua_State *state, const void *value, size_t index) {
    view_push_value(state, value_at(value, index));
}

static const char *value_key(const void *value, size_t index) {
    return value_key_at(value, index);
}

static void push_value_member(lua_State *state, const void *value, const char *key) {
    view_push_value(state, value_get(value, key));
}

const struct view_type view_array = {.count = count_values, .item = push_value_item};

const struct view_type view_map = {
    .count = count_values, .item = push_value_item, .key = value_key, .member = push_value_member};

static void push_parameter(lua_State *state, const void *params, const char *name) {
    const struct value *given = value_get(params, name);
    if (!given && !text_equal(value_key_at(params, value_key_position(params, name)), name)) {
        struct text_suggestion suggestion = {.misspelt = name};
        for (size_t i = 0; i < value_count(params); i++)
            text_suggest(&suggestion, value_key_at(params, i));
        view_refuse(state, "the rule declares no parameter", &suggestion);
    }
    view_push_value(state, given);
}

const struct view_type view_params = {
    .count = count_values, .item = push_value_item, .key = value_key, .member = push_parameter};

/* Every other resource has a domain, as in "example.com/gpu", or a size, as in "hugepages-2Mi". */
static const char *const plain_resources[] = {"cpu", "memory", "pods", "ephemeral-storage"};
enum {
    FIXED_RESOURCES = 3
};

static void push_amount(lua_State *state, const void *amounts, const char *name) {
    int64_t count = amounts_get(amounts, name);
    struct text_suggestion suggestion = {.misspelt = name};
    bool valid = count != 0 || strchr(name, '/') || text_starts_with(name, "hugepages-") ||
                 text_starts_with(name, "attachable-volumes-");
    for (size_t i = 0; i < COUNT_OF(plain_resources) && !valid; i++)
        valid = text_equal(name, plain_resources[i]);
    for (size_t i = 0; i < COUNT_OF(plain_resources) && !valid; i++)
        text_suggest(&suggestion, plain_resources[i]);
    if (!valid)
        view_refuse(state, "there is no resource", &suggestion);
    else if (*name == 'c' && text_equal(name, "cpu"))
        view_push_number(state, (double)count / 1000);
    else
        lua_pushinteger(state, count);
}

static size_t count_amounts(const void *amounts) {
    return FIXED_RESOURCES + ((const struct amounts *)amounts)->other_count;
}

/* Merges the fixed resources with the others, both being sorted. */
static const char *amount_key(const void *target, size_t index) {
    const struct amounts *amounts = target;
    for (size_t fixed = 0, other = 0;;) {
        bool take_fixed =
            other == amounts->other_count ||
            (fixed < FIXED_RESOURCES && strcmp(plain_resources[fixed], amounts->others[other].name) < 0);
        const char *name = take_fixed ? plain_resources[fixed++] : amounts->others[other++].name;
        if (fixed + other > index)
            return name;
    }
}

static void push_amount_item(lua_State *state, const void *amounts, size_t index) {
    const char *name = amount_key(amounts, index);
    if (text_equal(name, "cpu"))
        push_amount(state, amounts, name);
    else
        lua_pushinteger(state, amounts_get(amounts, name));
}

const struct view_type view_amounts = {
    .count = count_amounts, .item = push_amount_item, .key = amount_key, .member = push_amount};

static size_t count_pods(const void *list) {
    return ((const struct pod_list *)list)->count;
}

static void push_pod(lua_State *state, const void *list, size_t index) {
    pod_list_prefetch(list, index);
    view_push(state, VIEW_POD, ((const struct pod_list *)list)->items[index]);
}

const struct view_type view_pod_list = {.count = count_pods, .item = push_pod};

static size_t count_nodes(const void *list) {
    return ((const struct node_list *)list)->count;
}

static void push_node(lua_State *state, const void *list, size_t index) {
    view_push(state, VIEW_NODE, ((const struct node_list *)list)->items[index]);
}

const struct view_type view_node_list = {.count = count_nodes, .item = push_node};

static size_t count_objects(const void *list) {
    return ((const struct value_list *)list)->count;
}

static void push_object(lua_State *state, const void *list, size_t index) {
    view_push(state, VIEW_OBJECT, ((const struct value_list *)list)->items[index]);
}

const struct view_type view_object_list = {.count = count_objects, .item = push_object};

static const char *object_name(const void *list, size_t index) {
    return VALUE_TEXT(((const struct value_list *)list)->items[index], "metadata", "name");
}

static void push_namespace(lua_State *state, const void *list, const char *name) {
    (void)list;
    const struct cluster *cluster = sandbox_of(state)->setting.cluster;
    const struct namespace *home = map_get(&cluster->namespace_map, name);
    view_push(state, VIEW_OBJECT,
              home ? home->object : snapshot_get(cluster->snapshot, "v1/Namespace", NULL, name));
}

const struct view_type view_namespaces = {
    .count = count_objects, .item = push_object, .key = object_name, .member = push_namespace};
