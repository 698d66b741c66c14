#include "model/machines.h"

#include "base/json.h"
#include "cluster/controllers.h"
#include "model/births.h"

bool machines_would_migrate(const struct model *model, const struct value *pod) {
    return stage_is_active(pod) && stage_node_name(pod) &&
           controllers_migrate(VALUE_TEXT(controllers_reference(pod), "kind"), stage_owner(model, pod));
}

/* Takes over the members. */
static void update(struct model *model, const struct value *machine, const struct value_member *members,
                   size_t count) {
    stage_put(model, value_with(model->pool, machine, "status",
                                value_with_all(model->pool, value_get(machine, "status"), members, count)));
}

static bool has_target(const struct model *model, const struct value *pod) {
    LIST_EACH (item, &model->forerunners)
        if (item->data && VALUE_PATH(item->data, "metadata", "uid") == VALUE_PATH(pod, "metadata", "uid"))
            return true;
    return false;
}

void machines_migrate(struct model *model, const struct value *pod) {
    if (has_target(model, pod))
        return;
    const struct value *machine = stage_owner(model, pod);
    if (machine) {
        const struct value *state =
            value_amend(model->pool, json_build(model->pool, "{'sourceNode':%s}", stage_node_name(pod)),
                        "startTimestamp", stage_timestamp(model));
        struct value_member status[] = {
            {"evacuationNodeName", value_new_string(model->pool, stage_node_name(pod))},
            {"migrationState", state}};
        update(model, machine, status, COUNT_OF(status));
    }
    births_create(model, births_draft(model, NULL, pod, NULL, NULL), pod);
}

static void finish(struct model *model, struct happening *happening) {
    const struct value *pod = stage_current(model, happening->object);
    if (!pod)
        return;
    const struct value *unready =
        stage_with_condition(model, pod, "Ready", json_build(model->pool, "{'status':'False'}"));
    stage_put(model,
              stage_with(model, unready, "status", "phase", value_new_string(model->pool, "Succeeded")));
    value_release(model->pool, unready);
}

void machines_arrive(struct model *model, const struct value *source, const struct value *target) {
    if (!stage_is(controllers_reference(target), "VirtualMachineInstance") || !stage_current(model, source))
        return;
    stage_expect(model, 0, (struct happening){.happen = finish, .object = value_retain(source)});
    const struct value *machine = stage_owner(model, target);
    if (!machine)
        return;
    struct value_member state[] = {{"completed", value_new_boolean(model->pool, true)},
                                   {"endTimestamp", stage_timestamp(model)}};
    struct value_member status[] = {
        {"evacuationNodeName", NULL},
        {"migrationState", value_with_all(model->pool, VALUE_PATH(machine, "status", "migrationState"), state,
                                          COUNT_OF(state))},
        {"nodeName", value_new_string(model->pool, stage_node_name(target))}};
    update(model, machine, status, COUNT_OF(status));
}
