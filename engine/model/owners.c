#include "model/owners.h"

#include "base/json.h"
#include "base/text.h"
#include "cluster/controllers.h"
#include "cluster/marks.h"
#include "model/births.h"
#include "model/kubelets.h"
#include "model/quota.h"

#include <string.h>

enum {
    JOB_BACK_OFF_SECONDS = 10,
    USUAL_BACKOFF_LIMIT = 6,
    MOST_MISSING_PODS = 5000, /* of one controller; a snapshot may ask for billions */
};

/* A pod that is to be made. */
struct vacancy {
    const struct value *forerunner; /* a reference, or NULL */
    char *name;                     /* or NULL for any */
};

/* The pods of one controller. */
struct family {
    const struct value *sample; /* a reference to one of them, or NULL */
    const struct value *owner;  /* a reference to the controller as it once was, or NULL */
    int64_t present, active;
    struct {
        LIST_OF(struct vacancy);
    } vacancies;
    bool due, over_quota;
};

/* Takes over the key. */
static struct family *family_at(struct model *model, char *key) {
    void **place = map_place(&model->families, key);
    free(key);
    return *place = *place ? *place : memory_zeroed(1, sizeof(struct family));
}

static struct family *family_of(struct model *model, const struct value *pod) {
    if (!controllers_reference(pod))
        return NULL;
    struct family *family = family_at(model, stage_owner_key(pod));
    family->sample = family->sample ? family->sample : value_retain(pod);
    family->owner = family->owner ? family->owner : value_retain(stage_owner(model, pod));
    return family;
}

static const struct value *owner_of(const struct model *model, const struct family *family) {
    return family->owner ? stage_current(model, family->owner) : NULL;
}

static bool counts_active_pods(const struct value *owner) {
    return stage_is(owner, "ReplicaSet") || stage_is(owner, "ReplicationController");
}

static bool has_scale(const struct value *owner) {
    return (counts_active_pods(owner) || stage_is(owner, "StatefulSet")) &&
           VALUE_PATH(owner, "spec", "replicas");
}

/* Negative if it has too many. */
static int64_t shortfall(const struct family *family, const struct value *owner) {
    return value_integer(VALUE_PATH(owner, "spec", "replicas"), 0) -
           (counts_active_pods(owner) ? family->active : family->present);
}

static const struct value *condition_of(const struct value *owner, const char *type) {
    const struct value *condition = value_find(VALUE_PATH(owner, "status", "conditions"), "type", type);
    return value_is_text(value_get(condition, "status"), "True") ? condition : NULL;
}

/* Whatever else than a quota refused its pods in the snapshot goes on doing so. */
static bool makes_pods(const struct value *owner) {
    const struct value *failure = condition_of(owner, "ReplicaFailure");
    return !stage_is_leaving(owner) &&
           (!failure || strstr(value_get_text(failure, "message"), "exceeded quota")) &&
           !(stage_is(owner, "Job") && (condition_of(owner, "Failed") || condition_of(owner, "Complete") ||
                                        value_is_true(VALUE_PATH(owner, "spec", "suspend"))));
}

static char *ordinal_name(const struct value *set, int64_t position) {
    int64_t ordinal = value_integer(VALUE_PATH(set, "spec", "ordinals", "start"), 0) + position;
    return text_format("%s-%lld", VALUE_TEXT(set, "metadata", "name"), (long long)ordinal);
}

static bool is_vacant(const struct family *family, const char *name) {
    LIST_EACH (vacancy, &family->vacancies)
        if (text_equal(vacancy->name, name))
            return true;
    return false;
}

static void add_missing(struct model *model, struct family *family, const struct value *owner) {
    if (!family->sample && !VALUE_PATH(owner, "spec", "template", "spec"))
        return;
    int64_t missing = shortfall(family, owner);
    for (int64_t position = 0; (int64_t)family->vacancies.count < missing && missing <= MOST_MISSING_PODS;
         position++) {
        char *name = stage_is(owner, "StatefulSet") ? ordinal_name(owner, position) : NULL;
        if (name &&
            (snapshot_get(model->truth, "v1/Pod", object_namespace(owner), name) || is_vacant(family, name)))
            free(name);
        else
            LIST_PUSH(&family->vacancies, (struct vacancy){.name = name});
    }
}

/* With OrderedReady, a pod is made only when all before it are Ready. */
static bool has_its_turn(const struct model *model, const struct family *family, const struct value *set,
                         const char *name) {
    if (!stage_is(set, "StatefulSet") ||
        value_is_text(VALUE_PATH(set, "spec", "podManagementPolicy"), "Parallel"))
        return true;
    bool clear = true, reached = false;
    for (int64_t i = 0; clear && !reached && i < family->present + (int64_t)family->vacancies.count; i++) {
        char *earlier = ordinal_name(set, i);
        const struct value *pod = snapshot_get(model->truth, "v1/Pod", object_namespace(set), earlier);
        reached = text_equal(earlier, name);
        clear = reached || (pod ? stage_is_serving(pod) : !is_vacant(family, earlier));
        free(earlier);
    }
    return clear;
}

/* Takes over the refusal, which may be NULL. */
static void note_refusal(struct model *model, struct family *family, char *refusal) {
    const struct value *owner = owner_of(model, family);
    family->over_quota = refusal != NULL;
    if (counts_active_pods(owner) && !refusal != !condition_of(owner, "ReplicaFailure"))
        stage_put(model,
                  stage_with_condition(
                      model, owner, "ReplicaFailure",
                      refusal ? json_build(model->pool,
                                           "{'status':'True','reason':'FailedCreate','message':%s}", refusal)
                              : NULL));
    free(refusal);
}

static bool fill(struct model *model, struct family *family, struct vacancy vacancy) {
    const struct value *owner = owner_of(model, family);
    if (!has_its_turn(model, family, owner, vacancy.name))
        return false;
    const struct value *pod = births_draft(
        model, owner, vacancy.forerunner ? vacancy.forerunner : family->sample, vacancy.name, NULL);
    note_refusal(model, family, quota_refusal(model, pod));
    if (family->over_quota)
        value_release(model->pool, pod);
    else
        births_create(model, pod, vacancy.forerunner);
    return !family->over_quota;
}

static void free_vacancy(struct model *model, struct vacancy vacancy) {
    value_release(model->pool, vacancy.forerunner);
    free(vacancy.name);
}

/* Where the controller's order leaves a choice, the oldest goes, which is the worst for us. */
static bool goes_before(const struct value *pod, const struct value *other) {
    int32_t cost = pod_deletion_cost(&(struct pod){.object = pod}),
            other_cost = pod_deletion_cost(&(struct pod){.object = other});
    if (!stage_node_name(pod) != !stage_node_name(other))
        return !stage_node_name(pod);
    if (object_is_ready(pod) != object_is_ready(other))
        return !object_is_ready(pod);
    return cost != other_cost ? cost < other_cost : object_created_at(pod) < object_created_at(other);
}

static void trim(struct model *model, const struct value *owner) {
    const struct value *victim = NULL, *names = value_get(owner, "metadata");
    struct value_list pods = snapshot_peek(model->truth, "v1/Pod");
    LIST_EACH (pod, &pods) {
        const struct value *reference = controllers_reference(*pod);
        if (value_get(reference, "name") == value_get(names, "name") &&
            value_get(reference, "kind") == value_get(owner, "kind") &&
            VALUE_PATH(*pod, "metadata", "namespace") == value_get(names, "namespace") &&
            stage_is_active(*pod) && (!victim || goes_before(*pod, victim)))
            victim = *pod;
    }
    if (victim)
        kubelets_delete(model, victim, -1);
}

static void reconcile(struct model *model, struct happening *happening) {
    struct family *family = *(struct family **)happening->data;
    const struct value *owner = value_retain(owner_of(model, family));
    family->due = family->over_quota = false;
    if (has_scale(owner) && makes_pods(owner))
        add_missing(model, family, owner);
    for (size_t i = 0; i < family->vacancies.count && !family->over_quota;) {
        struct vacancy *vacancy = &family->vacancies.items[i];
        bool wanted = makes_pods(owner) && (!has_scale(owner) || shortfall(family, owner) > 0);
        if (wanted && !fill(model, family, *vacancy)) {
            i++;
            continue;
        }
        free_vacancy(model, *vacancy);
        memmove(vacancy, vacancy + 1, (--family->vacancies.count - i) * sizeof *vacancy);
    }
    if (!family->over_quota && makes_pods(owner))
        note_refusal(model, family, NULL);
    if (has_scale(owner) && counts_active_pods(owner) && shortfall(family, owner) < 0)
        trim(model, owner);
    value_release(model->pool, owner);
}

static void wake(struct model *model, struct family *family, double delay) {
    if (family->due)
        return;
    struct family **data = memory_zeroed(1, sizeof(struct family *));
    *data = family;
    family->due = true;
    stage_expect(model, delay, (struct happening){.happen = reconcile, .data = data});
}

static bool ignores_disruptions(const struct value *job) {
    VALUE_EACH (rule, VALUE_PATH(job, "spec", "podFailurePolicy", "rules"))
        if (value_find(value_get(rule, "onPodConditions"), "type", "DisruptionTarget"))
            return value_is_text(value_get(rule, "action"), "Ignore");
    return false;
}

static void count_failure(struct model *model, const struct value *job) {
    double failed = value_number(VALUE_PATH(job, "status", "failed"), 0) + 1;
    const struct value *counted =
        stage_with(model, job, "status", "failed", value_new_number(model->pool, failed));
    if (failed > value_number(VALUE_PATH(job, "spec", "backoffLimit"), USUAL_BACKOFF_LIMIT))
        stage_put(model, stage_with_condition(
                             model, counted, "Failed",
                             json_build(model->pool, "{'status':'True','reason':'BackoffLimitExceeded'}")));
    else
        stage_put(model, value_retain(counted));
    value_release(model->pool, counted);
}

/* Whether its controller makes no other in its place yet. A held pod's is the Deployment, which makes none.
 */
static bool fills_its_place(const struct value *pod, const struct value *owner) {
    const char *kind = VALUE_TEXT(controllers_reference(pod), "kind");
    if (!pod || VALUE_PATH(pod, "metadata", "labels", MARK_HELD))
        return false;
    if (text_equal(kind, "StatefulSet"))
        return true;
    return controllers_replace_at_once(kind, owner) ? stage_is_active(pod) : !pod_has_finished(pod);
}

/* Both pods are of this family, or NULL. */
static void follow_sibling(struct model *model, const struct value *old, const struct value *new) {
    struct family *family = family_of(model, new ? new : old);
    if (!family)
        return;
    const struct value *owner = owner_of(model, family), *reference = controllers_reference(old);
    double delay = STAGE_MOMENT;
    family->present += (new != NULL) - (old != NULL);
    family->active += stage_is_active(new) - stage_is_active(old);
    if (fills_its_place(old, owner) && !fills_its_place(new, owner) && !pod_has_finished(new)) {
        bool keeps_name = stage_is(reference, "StatefulSet") || stage_is(reference, "Node");
        LIST_PUSH(&family->vacancies,
                  (struct vacancy){value_retain(old),
                                   keeps_name ? text_copy(VALUE_TEXT(old, "metadata", "name")) : NULL});
        if (stage_is(owner, "Job") && !ignores_disruptions(owner)) {
            count_failure(model, owner);
            delay = JOB_BACK_OFF_SECONDS;
            owner = NULL;
        }
    }
    if (family->vacancies.count > 0 || (has_scale(owner) && shortfall(family, owner) != 0))
        wake(model, family, delay);
}

void owners_follow(struct model *model, const struct value *old, const struct value *new) {
    if (controllers_reference(old) == controllers_reference(new)) {
        follow_sibling(model, old, new);
    } else {
        follow_sibling(model, old, NULL);
        follow_sibling(model, NULL, new);
    }
    if (new || stage_shelved(&model->quotas, old)->count == 0)
        return;
    LIST_EACH (item, &model->families)
        if (((struct family *)item->data)->over_quota)
            wake(model, item->data, STAGE_MOMENT);
}

void owners_notice(struct model *model, const struct value *object) {
    if (!has_scale(object))
        return;
    struct family *family =
        family_at(model, text_format("%s/%s/%s", object_namespace(object), VALUE_TEXT(object, "kind"),
                                     VALUE_TEXT(object, "metadata", "name")));
    value_release(model->pool, family->owner);
    family->owner = value_retain(object);
    if (shortfall(family, object) != 0)
        wake(model, family, STAGE_MOMENT);
}

void owners_open(struct model *model) {
    static const char *const scaled[] = {"apps/v1/ReplicaSet", "apps/v1/StatefulSet",
                                         "v1/ReplicationController"};
    struct value_list pods = snapshot_list(model->truth, "v1/Pod");
    LIST_EACH (pod, &pods) {
        struct family *family = family_of(model, *pod);
        if (!family)
            continue;
        family->present++;
        family->active += stage_is_active(*pod);
    }
    free(pods.items);
    for (size_t i = 0; i < COUNT_OF(scaled); i++) {
        struct value_list owners = snapshot_list(model->truth, scaled[i]);
        LIST_EACH (owner, &owners)
            owners_notice(model, *owner);
        free(owners.items);
    }
}

void owners_close(struct model *model) {
    LIST_EACH (item, &model->families) {
        struct family *family = item->data;
        LIST_EACH (vacancy, &family->vacancies)
            free_vacancy(model, *vacancy);
        free(family->vacancies.items);
        value_release(model->pool, family->sample);
        value_release(model->pool, family->owner);
    }
    map_clear(&model->families, free);
}
