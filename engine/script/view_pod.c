/* What rules see of a pod and of its controllers. */
#include "placement/placement.h"
#include "script/view.h"

static const char *const status_lists[] = {"initContainerStatuses", "containerStatuses"};

static int64_t restarts(const struct pod *pod) {
    int64_t sum = 0;
    for (size_t i = 0; i < COUNT_OF(status_lists); i++)
        VALUE_EACH (status, VALUE_PATH(pod->object, "status", status_lists[i]))
            sum += (int32_t)value_integer(value_get(status, "restartCount"), 0);
    return sum;
}

static const char *taint_field(lua_State *state, const char *key) {
    lua_getfield(state, 2, key);
    return luaL_optstring(state, -1, "");
}

static int tolerates(lua_State *state) {
    struct view self = view_at(state, 1);
    const struct pod *pod = self.kind == VIEW_POD ? self.target : NULL;
    if (!pod || !(lua_istable(state, 2) || view_at(state, 2).kind == VIEW_VALUE))
        return luaL_error(state, "write pod:tolerates(taint), with a colon and one of a node's taints");
    const char *key = taint_field(state, "key"), *value = taint_field(state, "value");
    lua_pushboolean(state, placement_tolerates(value_get(pod->spec, "tolerations"), key, value,
                                               taint_field(state, "effect")));
    return 1;
}

VIEW_GETTER(pod, struct pod, name, lua_pushstring(state, pod->name))
VIEW_GETTER(pod, struct pod, namespace, lua_pushstring(state, pod->namespace->name))
VIEW_GETTER(pod, struct pod, uid, lua_pushstring(state, pod->uid))
VIEW_GETTER(pod, struct pod, labels, view_push_container(state, pod->labels))
VIEW_GETTER(pod, struct pod, annotations, view_push_container(state, pod->annotations))
VIEW_GETTER(pod, struct pod, age, lua_pushinteger(state, pod_age(sandbox_of(state)->setting.cluster, pod)))
VIEW_GETTER(pod, struct pod, phase, lua_pushstring(state, pod_phase(pod)))
VIEW_GETTER(pod, struct pod, qos, lua_pushstring(state, pod_quality_of_service(pod)))
VIEW_GETTER(pod, struct pod, priority, lua_pushinteger(state, pod->priority))
VIEW_GETTER(pod, struct pod, restarts, lua_pushinteger(state, restarts(pod)))
VIEW_GETTER(pod, struct pod, ready, lua_pushboolean(state, pod->ready))
VIEW_GETTER(pod, struct pod, finished, lua_pushboolean(state, pod->finished))
VIEW_GETTER(pod, struct pod, terminating, lua_pushboolean(state, pod->terminating))
VIEW_GETTER(pod, struct pod, requests, view_push(state, VIEW_AMOUNTS, &pod->requests))
VIEW_GETTER(pod, struct pod, node, view_push(state, VIEW_NODE, pod->node))
VIEW_GETTER(pod, struct pod, owner, view_push(state, VIEW_OWNER, pod->owner))
VIEW_GETTER(pod, struct pod, workload, view_push(state, VIEW_WORKLOAD, pod_workload(pod)))
VIEW_GETTER(pod, struct pod, budget,
            view_push(state, VIEW_OBJECT, cluster_budgets(sandbox_of(state)->setting.cluster, pod).first))
VIEW_GETTER(pod, struct pod, metadata, view_push_container(state, value_get(pod->object, "metadata")))
VIEW_GETTER(pod, struct pod, spec, view_push_container(state, pod->spec))
VIEW_GETTER(pod, struct pod, status, view_push_container(state, value_get(pod->object, "status")))

static const struct view_field pod_fields[] = {
    {"name", "string", "Its name.", .push = pod_get_name},
    {"namespace", "string", "The name of its namespace.", .push = pod_get_namespace},
    {"uid", "string", "Its UID.", .push = pod_get_uid},
    {"labels", "table<string, string>", "Its labels; never nil.", .push = pod_get_labels},
    {"annotations", "table<string, string>", "Its annotations; never nil.", .push = pod_get_annotations},
    {"age", "integer", "Seconds since it was created.", .push = pod_get_age},
    {"phase", "string", "Pending, Running, Succeeded, Failed or Unknown.", .push = pod_get_phase},
    {"qos", "string", "Guaranteed, Burstable or BestEffort.", .push = pod_get_qos},
    {"priority", "integer", "Its priority; 0 if it has none.", .push = pod_get_priority},
    {"restarts", "integer", "The restarts of all its containers, init containers included.",
     .push = pod_get_restarts},
    {"ready", "boolean", "Whether its Ready condition is True.", .push = pod_get_ready},
    {"finished", "boolean", "Whether it has Succeeded or Failed.", .push = pod_get_finished},
    {"terminating", "boolean", "Whether it is being deleted.", .push = pod_get_terminating},
    {"requests", "ebbtide.Amounts", "What it asks of its node, as the scheduler counts it.",
     .push = pod_get_requests},
    {"node", "ebbtide.Node",
     "Its node; nil only for an unscheduled pod, which a rule is asked about only with `unscheduled`.",
     .push = pod_get_node},
    {"owner", "ebbtide.Owner?", "Its controller, such as the ReplicaSet.", .push = pod_get_owner},
    {"workload", "ebbtide.Workload?", "Its top controller, such as the Deployment.",
     .push = pod_get_workload},
    {"budget", "ebbtide.Object?", "The PodDisruptionBudget that selects it; of several, the first by name.",
     .push = pod_get_budget},
    {"tolerates", "fun(self, taint: table): boolean", "Whether it tolerates one of a node's `taints`.",
     .method = tolerates},
    {"metadata", "table", "As Kubernetes has it.", .push = pod_get_metadata},
    {"spec", "table", "As Kubernetes has it.", .push = pod_get_spec},
    {"status", "table", "As Kubernetes has it.", .push = pod_get_status},
    {0},
};

const struct view_type view_pod = {.fields = pod_fields};

VIEW_GETTER(owner, struct value, kind, lua_pushstring(state, value_text_or(value_get(owner, "kind"), "")))
VIEW_GETTER(owner, struct value, name, lua_pushstring(state, value_text_or(value_get(owner, "name"), "")))
VIEW_GETTER(owner, struct value, uid, lua_pushstring(state, value_text_or(value_get(owner, "uid"), "")))

static const struct view_field owner_fields[] = {
    {"kind", "string", "Such as ReplicaSet.", .push = owner_get_kind},
    {"name", "string", "Its name.", .push = owner_get_name},
    {"uid", "string", "Its UID.", .push = owner_get_uid},
    {0},
};

const struct view_type view_owner = {.fields = owner_fields};

static void push_replicas(lua_State *state, int64_t replicas) {
    if (replicas >= 0)
        lua_pushinteger(state, replicas);
    else
        lua_pushnil(state);
}

VIEW_GETTER(workload, struct controller, kind, lua_pushstring(state, workload->kind))
VIEW_GETTER(workload, struct controller, name, lua_pushstring(state, workload->name))
VIEW_GETTER(workload, struct controller, namespace, lua_pushstring(state, workload->namespace))
VIEW_GETTER(workload, struct controller, uid, lua_pushstring(state, workload->uid))
VIEW_GETTER(workload, struct controller, labels, view_push_metadata(state, workload->object, "labels"))
VIEW_GETTER(workload, struct controller, annotations,
            view_push_metadata(state, workload->object, "annotations"))
VIEW_GETTER(workload, struct controller, age, view_push_age(state, workload->object))
VIEW_GETTER(workload, struct controller, pods, view_push(state, VIEW_POD_LIST, &workload->pods))
VIEW_GETTER(workload, struct controller, replicas, push_replicas(state, workload->replicas))
VIEW_GETTER(workload, struct controller, ready_replicas,
            lua_pushinteger(state, (lua_Integer)workload->available))
VIEW_GETTER(workload, struct controller, metadata,
            view_push_value(state, value_get(workload->object, "metadata")))
VIEW_GETTER(workload, struct controller, spec, view_push_value(state, value_get(workload->object, "spec")))
VIEW_GETTER(workload, struct controller, status,
            view_push_value(state, value_get(workload->object, "status")))

static const struct view_field workload_fields[] = {
    {"kind", "string", "Such as Deployment.", .push = workload_get_kind},
    {"name", "string", "Its name.", .push = workload_get_name},
    {"namespace", "string", "The name of its namespace.", .push = workload_get_namespace},
    {"uid", "string", "Its UID.", .push = workload_get_uid},
    {"labels", "table<string, string>", "Its labels; never nil.", .push = workload_get_labels},
    {"annotations", "table<string, string>", "Its annotations; never nil.", .push = workload_get_annotations},
    {"age", "integer", "Seconds since it was created.", .push = workload_get_age},
    {"pods", "ebbtide.Pod[]", "Its pods, by name.", .push = workload_get_pods},
    {"replicas", "integer?", "How many pods it wants, where that is known.", .push = workload_get_replicas},
    {"ready_replicas", "integer", "How many of its pods are Ready and not terminating.",
     .push = workload_get_ready_replicas},
    {"metadata", "table?", "As Kubernetes has it.", .push = workload_get_metadata},
    {"spec", "table?", "As Kubernetes has it.", .push = workload_get_spec},
    {"status", "table?", "As Kubernetes has it.", .push = workload_get_status},
    {0},
};

const struct view_type view_workload = {.fields = workload_fields};
