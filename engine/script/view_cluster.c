/* What rules see of the cluster as a whole. */
#include "cluster/samples.h"
#include "script/view.h"

static const char *const kinds_always_read[] = {"v1/Pod", "v1/Node", "v1/Namespace"};

static struct cluster *check_cluster(lua_State *state) {
    if (view_at(state, 1).kind != VIEW_CLUSTER)
        luaL_error(state, "call this with a colon, as in cluster:list(kind)");
    return sandbox_of(state)->setting.cluster;
}

static const char *check_kind(lua_State *state) {
    const char *kind = luaL_checkstring(state, 2);
    for (size_t i = 0; i < COUNT_OF(kinds_always_read); i++)
        if (text_equal(kind, kinds_always_read[i]))
            return kind;
    struct text_suggestion suggestion = {.misspelt = kind};
    VALUE_EACH (need, sandbox_of(state)->needs)
        if (snapshot_same_kind(VALUE_TEXT(need, "kind"), kind))
            return kind;
    if (sandbox_of(state)->needs_by_flag)
        luaL_error(state, "\"%s\" was not read; add --needs %s", kind, kind);
    VALUE_EACH (need, sandbox_of(state)->needs)
        text_suggest(&suggestion, VALUE_TEXT(need, "kind"));
    if (suggestion.nearest)
        view_refuse(state, "the rule's needs do not list", &suggestion);
    luaL_error(state, "the rule's needs do not list \"%s\"; add needs = { \"%s\" }", kind, kind);
    return kind;
}

/* Without its namespace a namespaced object would seem absent, and a guard would let its pod go. */
static void check_namespace_given(lua_State *state, struct cluster *cluster, const char *kind) {
    const struct value_list *all = cluster_list(cluster, kind, NULL);
    if (all->count > 0 && VALUE_TEXT(all->items[0], "metadata", "namespace"))
        luaL_error(state, "a %s lives in a namespace; write cluster:get(kind, name, namespace)", kind);
}

static int get(lua_State *state) {
    struct cluster *cluster = check_cluster(state);
    const char *kind = check_kind(state), *name = luaL_checkstring(state, 3);
    const char *namespace = luaL_optstring(state, 4, NULL);
    const struct value *object = snapshot_get(cluster->snapshot, kind, namespace, name);
    if (!object && namespace)
        object = snapshot_get(cluster->snapshot, kind, NULL, name);
    else if (!object)
        check_namespace_given(state, cluster, kind);
    if (object && snapshot_same_kind(kind, "v1/Pod"))
        view_push(state, VIEW_POD, cluster_pod(cluster, namespace, name));
    else if (object && snapshot_same_kind(kind, "v1/Node"))
        view_push(state, VIEW_NODE, map_get(&cluster->node_map, name));
    else
        view_push(state, VIEW_OBJECT, object);
    return 1;
}

static int list(lua_State *state) {
    struct cluster *cluster = check_cluster(state);
    const char *kind = check_kind(state), *namespace = luaL_optstring(state, 3, NULL);
    const struct namespace *home = namespace ? map_get(&cluster->namespace_map, namespace) : NULL;
    if (snapshot_same_kind(kind, "v1/Pod") && (home || !namespace))
        view_push(state, VIEW_POD_LIST, home ? &home->pods : &cluster->pods);
    else if (snapshot_same_kind(kind, "v1/Node"))
        view_push(state, VIEW_NODE_LIST, &cluster->nodes);
    else
        view_push(state, VIEW_OBJECT_LIST, cluster_list(cluster, kind, namespace));
    return 1;
}

static int has(lua_State *state) {
    const struct cluster *cluster = check_cluster(state);
    lua_pushboolean(state, snapshot_has(cluster->snapshot, check_kind(state)));
    return 1;
}

static int samples(lua_State *state) {
    const struct cluster *cluster = check_cluster(state);
    const char *query = luaL_checkstring(state, 2);
    if (!value_contains_text(sandbox_of(state)->queries, query))
        return luaL_error(state, "the rule's needs do not list this query; add needs = { { query = ... } }");
    const struct value *found = snapshot_get(cluster->snapshot, SAMPLES_KIND, NULL, query);
    if (VALUE_TEXT(found, "error"))
        return luaL_error(state, "%s", VALUE_TEXT(found, "error"));
    view_push_container(state, value_get(found, "samples"));
    return 1;
}

static int evictions(lua_State *state) {
    check_cluster(state);
    const struct script_setting *setting = &sandbox_of(state)->setting;
    const struct node *node = view_at(state, 2).kind == VIEW_NODE ? view_at(state, 2).target : NULL;
    luaL_argexpected(state, node || lua_type(state, 2) == LUA_TSTRING, 2, "a node or an owner's UID");
    lua_pushinteger(
        state, setting->evictions ? setting->evictions(setting->context, node, lua_tostring(state, 2)) : 0);
    return 1;
}

VIEW_GETTER(cluster, struct cluster, now, lua_pushinteger(state, cluster->now))
VIEW_GETTER(cluster, struct cluster, pods, view_push(state, VIEW_POD_LIST, &cluster->pods))
VIEW_GETTER(cluster, struct cluster, nodes, view_push(state, VIEW_NODE_LIST, &cluster->nodes))
VIEW_GETTER(cluster, struct cluster, namespaces,
            view_push(state, VIEW_NAMESPACES, cluster_list((struct cluster *)cluster, "v1/Namespace", NULL)))

static const struct view_field cluster_fields[] = {
    {"now", "integer", "The time of the plan, in seconds since 1970.", .push = cluster_get_now},
    {"pods", "ebbtide.Pod[]", "Every pod, by namespace and name.", .push = cluster_get_pods},
    {"nodes", "ebbtide.Node[]", "Every node, by name.", .push = cluster_get_nodes},
    {"namespaces", "table<string, ebbtide.Object>", "The namespaces, under their names.",
     .push = cluster_get_namespaces},
    {"get", "fun(self, kind: string, name: string, namespace: string?): ebbtide.Object?",
     "One object of a kind that `needs` lists.", .method = get},
    {"list", "fun(self, kind: string, namespace: string?): ebbtide.Object[]",
     "The objects of such a kind, by namespace and name.", .method = list},
    {"has", "fun(self, kind: string): boolean", "Whether such a kind could be read; an optional one may not.",
     .method = has},
    {"samples", "fun(self, query: string): {labels: table<string, string>, value: number}[]",
     "What Prometheus answered to a query that `needs` lists. It raises if the query failed.",
     .method = samples},
    {"evictions", "fun(self, subject: ebbtide.Node|string): integer",
     "How many unfinished pods this run has so far evicted or planned from a node. For an owner's UID, how "
     "many of its live pods are planned to go, or replace one that this run evicted.",
     .method = evictions},
    {0},
};

const struct view_type view_cluster = {.fields = cluster_fields};
