/* What rules see of a node, and of any other object. */
#include "cluster/controllers.h"
#include "script/view.h"

static const char *metadata_text(const struct value *object, const char *key) {
    return value_text_or(VALUE_PATH(object, "metadata", key), "");
}

VIEW_GETTER(node, struct node, name, lua_pushstring(state, node->name))
VIEW_GETTER(node, struct node, uid, lua_pushstring(state, metadata_text(node->object, "uid")))
VIEW_GETTER(node, struct node, labels, view_push_container(state, node->labels))
VIEW_GETTER(node, struct node, annotations, view_push_metadata(state, node->object, "annotations"))
VIEW_GETTER(node, struct node, age, view_push_age(state, node->object))
VIEW_GETTER(node, struct node, ready, lua_pushboolean(state, node->ready))
VIEW_GETTER(node, struct node, alive, lua_pushboolean(state, node->alive))
VIEW_GETTER(node, struct node, cordoned, lua_pushboolean(state, node->cordoned))
VIEW_GETTER(node, struct node, cordoned_by, lua_pushstring(state, node->cordoned_by))
VIEW_GETTER(node, struct node, taken, lua_pushstring(state, node->taken))
VIEW_GETTER(node, struct node, taints, view_push_container(state, node->taints))
VIEW_GETTER(node, struct node, allocatable, view_push(state, VIEW_AMOUNTS, &node->allocatable))
VIEW_GETTER(node, struct node, requested, view_push(state, VIEW_AMOUNTS, &node->requested))
VIEW_GETTER(node, struct node, pods, view_push(state, VIEW_POD_LIST, &node->pods))
VIEW_GETTER(node, struct node, metadata, view_push_container(state, value_get(node->object, "metadata")))
VIEW_GETTER(node, struct node, spec, view_push_container(state, value_get(node->object, "spec")))
VIEW_GETTER(node, struct node, status, view_push_container(state, value_get(node->object, "status")))

static const struct view_field node_fields[] = {
    {"name", "string", "Its name.", .push = node_get_name},
    {"uid", "string", "Its UID.", .push = node_get_uid},
    {"labels", "table<string, string>", "Its labels; never nil.", .push = node_get_labels},
    {"annotations", "table<string, string>", "Its annotations; never nil.", .push = node_get_annotations},
    {"age", "integer", "Seconds since it was created.", .push = node_get_age},
    {"ready", "boolean", "Whether its Ready condition is True.", .push = node_get_ready},
    {"alive", "boolean", "Whether it is Ready, or has no Ready condition, as in a hand-written file.",
     .push = node_get_alive},
    {"cordoned", "boolean", "Whether it is marked unschedulable.", .push = node_get_cordoned},
    {"cordoned_by", "string?", "The entry that cordoned it; nil if it is open, or someone else did.",
     .push = node_get_cordoned_by},
    {"taken", "string?", "Who is removing or servicing it, such as an autoscaler, as a sentence.",
     .push = node_get_taken},
    {"taints", "{key: string, value: string?, effect: string}[]", "Its taints; never nil.",
     .push = node_get_taints},
    {"allocatable", "ebbtide.Amounts", "What it has for pods.", .push = node_get_allocatable},
    {"requested", "ebbtide.Amounts", "What its unfinished pods ask for.", .push = node_get_requested},
    {"pods", "ebbtide.Pod[]", "Its pods, finished ones too, by namespace and name.", .push = node_get_pods},
    {"metadata", "table", "As Kubernetes has it.", .push = node_get_metadata},
    {"spec", "table", "As Kubernetes has it.", .push = node_get_spec},
    {"status", "table", "As Kubernetes has it.", .push = node_get_status},
    {0},
};

const struct view_type view_node = {.fields = node_fields};

VIEW_GETTER(object, struct value, name, lua_pushstring(state, metadata_text(object, "name")))
VIEW_GETTER(object, struct value, namespace,
            lua_pushstring(state, VALUE_TEXT(object, "metadata", "namespace")))
VIEW_GETTER(object, struct value, uid, lua_pushstring(state, metadata_text(object, "uid")))
VIEW_GETTER(object, struct value, labels, view_push_metadata(state, object, "labels"))
VIEW_GETTER(object, struct value, annotations, view_push_metadata(state, object, "annotations"))
VIEW_GETTER(object, struct value, age, view_push_age(state, object))
VIEW_GETTER(object, struct value, owner, view_push(state, VIEW_OWNER, controllers_reference(object)))

static const struct view_field object_fields[] = {
    {"name", "string", "Its name.", .push = object_get_name},
    {"namespace", "string?", "The name of its namespace.", .push = object_get_namespace},
    {"uid", "string", "Its UID.", .push = object_get_uid},
    {"labels", "table<string, string>", "Its labels; never nil.", .push = object_get_labels},
    {"annotations", "table<string, string>", "Its annotations; never nil.", .push = object_get_annotations},
    {"age", "integer", "Seconds since it was created.", .push = object_get_age},
    {"owner", "ebbtide.Owner?", "Its controller, such as a ReplicaSet's Deployment.",
     .push = object_get_owner},
    {0},
};

const struct view_type view_object = {.fields = object_fields, .open = true};
