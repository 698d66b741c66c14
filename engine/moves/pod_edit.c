#include "moves/pod_edit.h"

#include "base/json.h"
#include "base/text.h"
#include "cluster/controllers.h"
#include "cluster/marks.h"

#include <string.h>

enum {
    EDIT_SECONDS = 5
};

static const char hash_label[] = "pod-template-hash";

struct pod_holder pod_holder_of(const struct value *pod) {
    struct pod_holder holder = {0};
    char *rest = (char *)value_text_or(VALUE_PATH(pod, "metadata", "annotations", MARK_HOLDER), "");
    holder.since = strtoll(rest, &rest, 10);
    holder.until = strtoll(rest, &rest, 10);
    rest += *rest == ' ';
    snprintf(holder.state, sizeof holder.state, "%.*s", (int)strcspn(rest, " "), rest);
    return holder;
}

char *pod_holder_format(double since, double until, const char *state, const char *token) {
    return text_format("%lld %lld %s %s", (long long)since, (long long)until, state, token);
}

/* Takes over `member`, and gives a reference. An empty map is left out, as the server would. */
static const struct value *with_key(struct value_pool *pool, const struct value *metadata, const char *map,
                                    const char *key, const struct value *member) {
    const struct value *changed = value_with(pool, value_get(metadata, map), key, member);
    if (value_count(changed) > 0)
        return value_amend(pool, metadata, map, changed);
    value_release(pool, changed);
    return value_amend(pool, metadata, map, NULL);
}

static const struct value *with_controller(struct value_pool *pool, const struct value *owners,
                                           const struct value *controller) {
    struct value_list changed = {0};
    VALUE_EACH (owner, owners)
        if (owner != controllers_among(owners))
            LIST_PUSH(&changed, value_retain(owner));
    if (controller)
        LIST_PUSH(&changed, value_copy(pool, controller));
    return value_list_finish(pool, &changed);
}

static const struct value *hold(struct value_pool *pool, const struct pod_edit *edit,
                                const struct value *pod) {
    const struct value *metadata = value_retain(value_get(pod, "metadata")),
                       *owners = value_get(metadata, "ownerReferences");
    char *undo = json_format(
        "{'metadata':{'ownerReferences':%v,'labels':{%s:null,%s:%v},'annotations':{%s:null,%s:null}}}",
        owners, MARK_HELD, hash_label, VALUE_PATH(metadata, "labels", hash_label), MARK_UNDO, MARK_HOLDER);
    metadata = value_amend(pool, metadata, "ownerReferences", with_controller(pool, owners, edit->owner));
    metadata = with_key(pool, metadata, "labels", MARK_HELD, value_new_string(pool, "true"));
    metadata = with_key(pool, metadata, "annotations", MARK_UNDO, value_new_string(pool, undo));
    metadata = with_key(pool, metadata, "annotations", MARK_HOLDER, value_new_string(pool, edit->holder));
    if (edit->drops_hash)
        metadata = with_key(pool, metadata, "labels", hash_label, NULL);
    free(undo);
    return value_with(pool, pod, "metadata", metadata);
}

static const struct value *undo_of(struct value_pool *pool, const struct value *pod) {
    const char *text = value_text_or(VALUE_PATH(pod, "metadata", "annotations", MARK_UNDO), "");
    return json_parse(pool, text, strlen(text), &(struct error){0});
}

const struct value *pod_former_owners(struct value_pool *pool, const struct value *pod) {
    const struct value *undo = undo_of(pool, pod),
                       *owners = value_retain(VALUE_PATH(undo, "metadata", "ownerReferences"));
    value_release(pool, undo);
    return owners;
}

/* Whoever may edit the pod may have written the annotation, so no more is taken from it than a hold changes.
 * Without it the pod is left with no controller, and its ReplicaSet adopts it. */
static const struct value *release(struct value_pool *pool, const struct value *pod) {
    const struct value *undo = undo_of(pool, pod), *metadata = value_retain(value_get(pod, "metadata"));
    const struct value *former = VALUE_PATH(undo, "metadata", "ownerReferences"),
                       *controller = controllers_among(former);
    const struct value *hash = VALUE_PATH(undo, "metadata", "labels", hash_label),
                       *owners = value_get(metadata, "ownerReferences");
    if (value_is_text(value_get(controllers_among(owners), "kind"), "Deployment") ||
        !controllers_among(owners)) {
        const struct value *others = with_controller(pool, owners, NULL),
                           *before = with_controller(pool, former, NULL);
        controller = value_is_text(value_get(controller, "kind"), "ReplicaSet") ? controller : NULL;
        metadata = value_amend(pool, metadata, "ownerReferences",
                               controller && others == before ? value_retain(former)
                                                              : with_controller(pool, owners, controller));
        value_release(pool, before);
        value_release(pool, others);
    }
    if (value_text(hash) && !VALUE_PATH(metadata, "labels", hash_label))
        metadata = with_key(pool, metadata, "labels", hash_label, value_retain(hash));
    metadata = with_key(pool, metadata, "labels", MARK_HELD, NULL);
    metadata = with_key(pool, metadata, "annotations", MARK_UNDO, NULL);
    metadata = with_key(pool, metadata, "annotations", MARK_HOLDER, NULL);
    value_release(pool, undo);
    return value_with(pool, pod, "metadata", metadata);
}

static const struct value *cheapen(struct value_pool *pool, const struct value *pod) {
    return value_with(pool, pod, "metadata",
                      with_key(pool, value_retain(value_get(pod, "metadata")), "annotations",
                               "controller.kubernetes.io/pod-deletion-cost",
                               value_new_string(pool, "-2147483647")));
}

static const struct value *nominate(struct value_pool *pool, const struct value *pod, const char *node) {
    return value_with(
        pool, pod, "status",
        value_with(pool, value_get(pod, "status"), "nominatedNodeName", value_new_string(pool, node)));
}

static const struct value *lift(struct value_pool *pool, const struct value *pod) {
    struct value_list gates = {0};
    VALUE_EACH (gate, VALUE_PATH(pod, "spec", "schedulingGates"))
        if (!value_is_text(value_get(gate, "name"), MARK_GATE))
            LIST_PUSH(&gates, value_retain(gate));
    return value_with(pool, pod, "spec",
                      value_with(pool, value_get(pod, "spec"), "schedulingGates",
                                 gates.count ? value_list_finish(pool, &gates) : NULL));
}

static const struct value *change(struct value_pool *pool, const struct pod_edit *edit,
                                  const struct value *pod, bool ours) {
    switch (edit->change) {
    case POD_HOLD:
        return ours ? NULL : hold(pool, edit, pod);
    case POD_RELEASE:
        return ours ? release(pool, pod) : NULL;
    case POD_CHEAPEN:
        return cheapen(pool, pod);
    case POD_NOMINATE:
        return marks_is_gated(pod) ? nominate(pool, pod, edit->node) : NULL;
    default:
        return marks_is_gated(pod) ? lift(pool, pod) : NULL;
    }
}

/* It is asked once more about the pod as the server has stored it, to which admission may have added. */
static const struct value *revise(void *context, const struct value *pod) {
    struct pod_edit *edit = context;
    const char *holder = VALUE_TEXT(pod, "metadata", "annotations", MARK_HOLDER);
    bool ours = marks_is_held(pod) && text_equal(holder, edit->holder);
    edit->finding = WORLD_ACCEPTED;
    if (pod && !text_equal(VALUE_TEXT(pod, "metadata", "uid"), edit->uid))
        edit->finding = WORLD_REPLACED;
    else if (!pod || VALUE_PATH(pod, "metadata", "deletionTimestamp"))
        edit->finding = WORLD_GONE;
    else if (edit->change == POD_HOLD && !ours && !text_equal(digest_of_pod(pod).text, edit->digest))
        edit->finding = WORLD_CHANGED;
    const struct value *changed =
        edit->finding == WORLD_ACCEPTED ? change(edit->world->snapshot->pool, edit, pod, ours) : NULL;
    if (edit->change == POD_HOLD)
        edit->held = digest_of_pod(changed ? changed : pod);
    return changed ? changed : value_retain(pod);
}

static void on_answer(void *context, const struct world_answer *given) {
    static const char *const details[] = {[WORLD_GONE] = "it was deleted after the plan was made",
                                          [WORLD_REPLACED] = "a new pod has taken its name, and stays",
                                          [WORLD_CHANGED] = "it changed after the plan was made"};
    struct pod_edit *edit = context;
    struct world_answer answer = *given;
    if (answer.result == WORLD_ACCEPTED && edit->finding != WORLD_ACCEPTED) {
        answer.result = edit->finding;
        snprintf(answer.detail, sizeof answer.detail, "%s", details[edit->finding]);
    }
    edit->answered(edit, &answer);
    value_release(edit->world->snapshot->pool, edit->pod);
    free(edit);
}

bool pod_edit_failed(const struct world_answer *answer) {
    return answer->result != WORLD_ACCEPTED && answer->result != WORLD_GONE &&
           answer->result != WORLD_REPLACED;
}

void pod_edit_send(struct world *world, struct pod_edit given) {
    struct pod_edit *edit = memory_zeroed(1, sizeof *edit);
    *edit = given;
    edit->world = world;
    if (value_retain(edit->pod)) {
        edit->namespace = VALUE_TEXT(edit->pod, "metadata", "namespace");
        edit->name = VALUE_TEXT(edit->pod, "metadata", "name");
        edit->uid = VALUE_TEXT(edit->pod, "metadata", "uid");
    }
    world->send(world, &(struct world_request){
                           WORLD_EDIT, .kind = "v1/Pod", .namespace = edit->namespace, .name = edit->name,
                           .not_after = world->now(world) + EDIT_SECONDS, .revise = revise,
                           .of_status = edit->change == POD_NOMINATE, .tidies = edit->change != POD_HOLD,
                           .answered = on_answer, .context = edit});
}
