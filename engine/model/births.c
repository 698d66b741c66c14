#include "model/births.h"

#include "base/json.h"
#include "base/text.h"
#include "cluster/controllers.h"
#include "cluster/marks.h"
#include "model/scheduler.h"
#include "state/state.h"

#include <string.h>

static const struct value *from_template(struct value_pool *pool, const struct value *owner) {
    const struct value *template = VALUE_PATH(owner, "spec", "template"),
                       *names = value_get(owner, "metadata");
    const struct value *reference =
        json_build(pool, "[{'controller':true,'apiVersion':%v,'kind':%v,'name':%v,'uid':%v}]",
                   value_get(owner, "apiVersion"), value_get(owner, "kind"), value_get(names, "name"),
                   value_get(names, "uid"));
    struct value_member metadata[] = {{"namespace", value_retain(value_get(names, "namespace"))},
                                      {"ownerReferences", reference}};
    return value_amend(
        pool, json_build(pool, "{'apiVersion':'v1','kind':'Pod','spec':%v}", value_get(template, "spec")),
        "metadata", value_with_all(pool, value_get(template, "metadata"), metadata, COUNT_OF(metadata)));
}

/* These three take over `pod`. */
static const struct value *amend(struct model *model, const struct value *pod, const char *part,
                                 const char *key, const struct value *member) {
    return value_amend(model->pool, pod, part, value_with(model->pool, value_get(pod, part), key, member));
}

static const struct value *tied_to(struct model *model, const struct value *pod, const char *node) {
    const struct value *terms =
        json_build(model->pool,
                   "{'requiredDuringSchedulingIgnoredDuringExecution':{'nodeSelectorTerms':[{'matchFields':"
                   "[{'key':'metadata.name','operator':'In','values':[%s]}]}]}}",
                   node);
    return amend(model, pod, "spec", "affinity",
                 value_with(model->pool, VALUE_PATH(pod, "spec", "affinity"), "nodeAffinity", terms));
}

/* A StatefulSet's pod has labels and claims by its name. */
static const struct value *numbered(struct model *model, const struct value *pod, const struct value *set,
                                    const char *name) {
    struct value_pool *pool = model->pool;
    const struct value *claims = VALUE_PATH(set, "spec", "volumeClaimTemplates");
    struct value_list volumes = {0};
    VALUE_EACH (volume, VALUE_PATH(pod, "spec", "volumes")) {
        bool claimed = false;
        VALUE_EACH (claim, claims)
            claimed = claimed || VALUE_PATH(claim, "metadata", "name") == value_get(volume, "name");
        if (!claimed)
            LIST_PUSH(&volumes, value_retain(volume));
    }
    VALUE_EACH (claim, claims) {
        const char *own = value_get_text(value_get(claim, "metadata"), "name");
        char *full = text_format("%s-%s", own, name);
        LIST_PUSH(&volumes,
                  json_build(pool, "{'name':%s,'persistentVolumeClaim':{'claimName':%s}}", own, full));
        free(full);
    }
    struct value_member labels[] = {
        {"apps.kubernetes.io/pod-index", value_new_string(pool, strrchr(name, '-') + 1)},
        {"statefulset.kubernetes.io/pod-name", value_new_string(pool, name)}};
    pod = amend(model, pod, "metadata", "labels",
                value_with_all(pool, VALUE_PATH(pod, "metadata", "labels"), labels, COUNT_OF(labels)));
    return amend(model, pod, "spec", "volumes", value_list_finish(pool, &volumes));
}

static const struct value *fresh_metadata(struct model *model, const struct value *pod,
                                          const struct value *owner, const char *name) {
    static const char cost[] = "controller.kubernetes.io/pod-deletion-cost";
    struct value_pool *pool = model->pool;
    unsigned long long serial = ++model->versions;
    char *uid = text_format("model-%llu", serial);
    char *made = text_format("%s-m%llu", value_get_text(controllers_reference(pod), "name"), serial);
    const struct value *annotations = VALUE_PATH(pod, "metadata", "annotations");
    const struct value *template = VALUE_PATH(owner, "spec", "template", "metadata", "annotations");
    struct value_member members[] = {
        {"annotations",
         annotations ? value_with(pool, annotations, cost, value_retain(value_get(template, cost))) : NULL},
        {"creationTimestamp", stage_timestamp(model)},
        {"deletionGracePeriodSeconds", NULL},
        {"deletionTimestamp", NULL},
        {"name", value_new_string(pool, name ? name : made)},
        {"uid", value_new_string(pool, uid)}};
    free(made);
    free(uid);
    return value_with_all(pool, value_get(pod, "metadata"), members, COUNT_OF(members));
}

const struct value *births_draft(struct model *model, const struct value *owner, const struct value *like,
                                 const char *name, const char *node) {
    struct value_pool *pool = model->pool;
    const struct value *pod = like ? scheduler_replacement(model, like) : from_template(pool, owner);
    const struct value *reference = controllers_reference(like);
    node = node ? node : stage_node_name(like);
    if (node && stage_is(reference, "DaemonSet"))
        pod = tied_to(model, pod, node);
    if (node && stage_is(reference, "Node"))
        pod = amend(model, pod, "spec", "nodeName", value_new_string(pool, node));
    if (name && stage_is(owner, "StatefulSet") && !value_is_text(VALUE_PATH(like, "metadata", "name"), name))
        pod = numbered(model, pod, owner, name);
    pod = amend(model, pod, "spec", "schedulingGates", NULL);
    pod = value_amend(pool, pod, "metadata", fresh_metadata(model, pod, owner, name));
    return value_amend(pool, pod, "status",
                       json_build(pool, "{'phase':'Pending','qosClass':%s}",
                                  pod_quality_of_service(&(struct pod){.spec = value_get(pod, "spec")})));
}

static bool is_expected(struct model *model, const struct value *pod) {
    const char *namespace = VALUE_TEXT(pod, "metadata", "namespace");
    const struct value *kept =
        snapshot_get(model->truth, "v1/ConfigMap", model->settings.webhook, STATE_CONFIG_MAP);
    struct state state;
    bool expected = false;
    state_read(&state, value_get(kept, "data"), "", &(struct error){0});
    LIST_EACH (move, &state.moves)
        expected = expected || (move_is_claimed(move, model->now) && move_expects(move, pod, namespace));
    state_clear(&state);
    return expected && marks_may_gate(pod, namespace);
}

void births_create(struct model *model, const struct value *pod, const struct value *forerunner) {
    if (model->settings.webhook && !stage_node_name(pod) && is_expected(model, pod))
        pod =
            amend(model, pod, "spec", "schedulingGates", json_build(model->pool, "[{'name':%s}]", MARK_GATE));
    if (forerunner)
        *map_place(&model->forerunners, VALUE_TEXT(pod, "metadata", "uid")) =
            (void *)value_retain(forerunner);
    stage_put(model, pod);
}
