/* How rules see the cluster: read-only views that copy nothing.
 *
 * A view is a light userdata that holds a kind and an address. So it costs no memory, two views of one
 * thing are equal, and a view can be a table's key. Whatever pushes can raise. */
#ifndef EBBTIDE_SCRIPT_VIEW_H
#define EBBTIDE_SCRIPT_VIEW_H

#include "base/text.h"
#include "script/sandbox.h"

enum view_kind {
    VIEW_NONE,
    VIEW_VALUE, /* an array or an object; NULL stands for an empty one */
    VIEW_PARAMS,
    VIEW_AMOUNTS,
    VIEW_POD_LIST,
    VIEW_NODE_LIST,
    VIEW_OBJECT_LIST,
    VIEW_NAMESPACES,
    VIEW_POD,
    VIEW_NODE,
    VIEW_WORKLOAD,
    VIEW_OWNER,
    VIEW_OBJECT,
    VIEW_CLUSTER,
    VIEW_PLAN,
    VIEW_TALLY,
    VIEW_CONSTRAINT,
};

enum {
    VIEW_KIND_BITS = 5
};
_Static_assert(sizeof(uintptr_t) == 8, "a view needs the spare bits of a 64-bit address");

struct view {
    enum view_kind kind;
    const void *target;
};

/* A field that stands beside the Kubernetes fields. It pushes one value, or is a method. */
struct view_field {
    const char *name;
    const char *type; /* in LuaCATS */
    const char *doc;
    void (*push)(lua_State *state, const void *target);
    lua_CFunction method;
};

/* Defines RECORD_get_FIELD(), for a field's `push`. The statement sees `state`, and the target as RECORD. */
#define VIEW_GETTER(record, type, field, ...)                                                                \
    static void record##_get_##field(lua_State *state, const void *target) {                                 \
        const type *record = target;                                                                         \
        __VA_ARGS__;                                                                                         \
    }

/* A list has `count` and `item`, a map also `key` and `member`, and a record has `fields`. */
struct view_type {
    size_t (*count)(const void *target);
    void (*item)(lua_State *state, const void *target, size_t index);
    const char *(*key)(const void *target, size_t index); /* in sorted order */
    void (*member)(lua_State *state, const void *target, const char *key);

    const struct view_field *fields; /* ended by a NULL name; those of view_value() show through */
    bool open;                       /* an unknown field is nil, unless it is a near miss */
};

static inline struct view view_of(const void *light_userdata) {
    uintptr_t bits = (uintptr_t)light_userdata;
    return (struct view){bits & ((1 << VIEW_KIND_BITS) - 1), (const void *)(bits >> VIEW_KIND_BITS)};
}

/* Of kind VIEW_NONE if the Lua value is no view. */
static inline struct view view_at(lua_State *state, int index) {
    return view_of(lua_islightuserdata(state, index) ? lua_touserdata(state, index) : NULL);
}

/* Pushes nil for a NULL target. */
void view_push(lua_State *state, enum view_kind kind, const void *target);
/* A whole number goes as an integer. */
void view_push_number(lua_State *state, double number);
void view_push_value(lua_State *state, const struct value *value);
/* The same, but what is absent goes as an empty map or list. */
void view_push_container(lua_State *state, const struct value *value);

/* The value or the object behind a view, or NULL. */
const struct value *view_value(struct view view);
/* What a message calls the Lua value's type, such as "a pod" or "number". */
const char *view_type_name(lua_State *state, int index);
bool view_is_list(struct view view);
/* Whether such views have an order, and where this one stands in it. */
bool view_rank(struct view view, size_t *rank);

/* Raises the problem and the misspelt name, with the nearest one if there is any. */
int view_refuse(lua_State *state, const char *problem, const struct text_suggestion *suggestion);

extern const struct view_type view_array, view_map, view_params, view_amounts, view_pod_list, view_node_list,
    view_object_list, view_namespaces, view_pod, view_node, view_workload, view_owner, view_object,
    view_cluster, view_plan, view_tally, view_constraint;

/* Fields of every Kubernetes object. */
void view_push_metadata(lua_State *state, const struct value *object, const char *key);
void view_push_age(lua_State *state, const struct value *object);

#endif
