#include "inspect/rehearsal.h"

#include "base/text.h"
#include "cluster/budget_status.h"
#include "cluster/snapshot_file.h"
#include "plan/plan.h"
#include "policy/load.h"
#include "simulation/simulation.h"

/* What a spec sets of the status stays. */
static const struct value *counted(struct value_pool *pool, const struct cluster *cluster,
                                   const struct value *budget) {
    const struct value *status = budget_status(pool, cluster, budget), *given = value_get(budget, "status");
    for (size_t i = 0; value_key_at(given, i); i++)
        status = value_amend(pool, status, value_key_at(given, i), value_retain(value_at(given, i)));
    return value_with(pool, budget, "status", status);
}

static bool count_budgets(struct snapshot *snapshot, const struct value *budgets, struct error *error) {
    if (value_count(budgets) == 0)
        return true;
    struct cluster *cluster = cluster_new(snapshot, 0);
    struct value_list complete = {0};
    VALUE_EACH (budget, budgets)
        LIST_PUSH(&complete, counted(snapshot->pool, cluster, budget));
    cluster_free(cluster);
    bool added = true;
    for (size_t i = 0; added && i < complete.count; i++)
        added = snapshot_add_checked(snapshot, complete.items[i], NULL, error);
    value_list_clear(snapshot->pool, &complete);
    return added;
}

static bool fill(struct snapshot *snapshot, const struct value *request, struct error *error) {
    VALUE_EACH (file, value_get(request, "files"))
        if (!snapshot_file_read(snapshot, value_text_or(file, ""), NULL, error))
            return false;
    VALUE_EACH (object, value_get(request, "objects"))
        if (!snapshot_add_checked(snapshot, object, NULL, error))
            return false;
    snapshot->live = value_is_true(value_get(request, "live"));
    return count_budgets(snapshot, value_get(request, "budgets"), error);
}

static const struct value *names_of(const struct snapshot *snapshot, const char *kind) {
    struct value_list objects = snapshot_list(snapshot, kind);
    for (size_t i = 0; i < objects.count; i++) {
        const struct value *metadata = value_get(objects.items[i], "metadata");
        const char *namespace = value_text_or(value_get(metadata, "namespace"), "");
        char *name = text_format("%s%s%s", namespace, *namespace ? "/" : "", VALUE_TEXT(metadata, "name"));
        objects.items[i] = value_new_string(snapshot->pool, name);
        free(name);
    }
    const struct value *names = value_new_array(snapshot->pool, objects.items, objects.count);
    free(objects.items);
    return names;
}

/* In the order of names_of(): the node on which each pod takes room, or "". */
static const struct value *homes_of_pods(const struct snapshot *snapshot) {
    struct value_list pods = snapshot_list(snapshot, "v1/Pod");
    for (size_t i = 0; i < pods.count; i++) {
        const char *node = value_text_or(VALUE_PATH(pods.items[i], "spec", "nodeName"), "");
        pods.items[i] = value_new_string(snapshot->pool, pod_has_finished(pods.items[i]) ? "" : node);
    }
    const struct value *homes = value_new_array(snapshot->pool, pods.items, pods.count);
    free(pods.items);
    return homes;
}

/* In the order of names_of(). */
static const struct value *labels_of_nodes(const struct snapshot *snapshot) {
    struct value_list nodes = snapshot_list(snapshot, "v1/Node");
    for (size_t i = 0; i < nodes.count; i++) {
        const struct value *labels = VALUE_PATH(nodes.items[i], "metadata", "labels");
        nodes.items[i] = labels ? value_retain(labels) : value_new_object(snapshot->pool, NULL, 0);
    }
    const struct value *all = value_new_array(snapshot->pool, nodes.items, nodes.count);
    free(nodes.items);
    return all;
}

static const struct value *plan_once(struct value_pool *pool, const struct plan_input *input,
                                     struct error *error) {
    const struct snapshot *snapshot = input->snapshot;
    struct plan plan = {0};
    if (!plan_make(input, &plan, error))
        return NULL;
    const struct value *result =
        value_amend(pool, plan_to_value(pool, &plan), "now", value_new_number(pool, (double)input->now));
    result = value_amend(pool, result, "pods", names_of(snapshot, "v1/Pod"));
    result = value_amend(pool, result, "homes", homes_of_pods(snapshot));
    result = value_amend(pool, result, "nodes", names_of(snapshot, "v1/Node"));
    result = value_amend(pool, result, "node_labels", labels_of_nodes(snapshot));
    result = value_amend(pool, result, "namespaces", names_of(snapshot, "v1/Namespace"));
    plan_free(&plan);
    return result;
}

static const struct value *simulate(struct value_pool *pool, const struct plan_input *question,
                                    const struct value *wanted, struct error *error) {
    struct simulation_input input = {*question,
                                     .what_ifs = value_get(wanted, "what_if"),
                                     .period = value_number(value_get(wanted, "period"), 0),
                                     .interval = value_number(value_get(wanted, "interval"), 0),
                                     .evictions_per_second = 10,
                                     .seed = (uint64_t)value_integer(value_get(wanted, "seed"), 0),
                                     .every_workload = true};
    return simulation_run(pool, &input, error);
}

/* host.plan() of lua/meta/host.lua. */
static const struct value *make_plan(struct value_pool *pool, const struct value *request,
                                     const struct script_setting *setting, struct error *error) {
    struct snapshot *snapshot = snapshot_new(pool);
    const struct value *result = NULL, *simulation = value_get(request, "simulation");
    if (fill(snapshot, request, error)) {
        int64_t usual =
            snapshot->taken_at ? snapshot->taken_at : value_integer(value_get(request, "default_now"), 0);
        struct plan_input input = {.snapshot = snapshot,
                                   .policy = value_get(request, "policy"),
                                   .now = value_integer(value_get(request, "now"), usual),
                                   .origins = value_get(request, "origins"),
                                   .explain = VALUE_TEXT(request, "explain"),
                                   .watchdog = setting->watchdog,
                                   .coverage = setting->coverage};
        result = simulation ? simulate(pool, &input, simulation, error) : plan_once(pool, &input, error);
    }
    snapshot_free(snapshot);
    return result;
}

const struct value *rehearsal_run(struct value_pool *pool, const struct value *request, struct error *error) {
    return policy_call(pool, (struct script_library_call){"spec.runner", "run_file", request, make_plan},
                       NULL, error);
}
