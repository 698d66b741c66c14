/* The model's API server: it takes a process's requests, and fails them as the seed has it. */
#include "model/disruption.h"
#include "model/kubelets.h"
#include "model/machines.h"
#include "model/nodes.h"
#include "model/owners.h"
#include "model/quota.h"
#include "model/scheduler.h"
#include "model/statuses.h"

#include "base/json.h"
#include "base/text.h"
#include "cluster/digest.h"

#include <math.h>

enum {
    REFRESH_SECONDS = 1,
    EDIT_TRIES = 7,
};

static const double way_seconds = 0.01;

/* The data of a request's happenings, whose object has its texts. */
struct call {
    struct world_request request;
    struct world_answer answer;
    bool from_the_dead;
};

static bool befalls(struct model *model, double chance) {
    return chance > 0 && stage_draw(model) < chance;
}

static struct world_answer answer_with(enum world_result result, const char *detail) {
    struct world_answer answer = {.result = result};
    snprintf(answer.detail, sizeof answer.detail, "%s", detail);
    return answer;
}

static const struct value *find(const struct model *model, const char *kind, const struct value *names) {
    return snapshot_get(model->truth, kind, VALUE_TEXT(names, "namespace"), VALUE_TEXT(names, "name"));
}

static struct world_answer evict(struct model *model, const struct world_request *request,
                                 const struct value *names) {
    const struct value *pod = find(model, "v1/Pod", names);
    if (model->now > request->not_after)
        return answer_with(WORLD_LATE, "");
    if (befalls(model, model->settings.faults.throttled))
        return answer_with(WORLD_THROTTLED, "the API server is throttling requests");
    if (befalls(model, model->settings.faults.lost_request))
        return answer_with(WORLD_UNCERTAIN, "it may have been evicted: no answer came");
    if (!pod)
        return answer_with(WORLD_GONE, "it was deleted after the plan was made");
    if (VALUE_PATH(pod, "metadata", "uid") != value_get(names, "uid"))
        return answer_with(WORLD_REPLACED, "a new pod has taken its name, and stays");
    if (value_get(names, "digest") && !value_is_text(value_get(names, "digest"), digest_of_pod(pod).text))
        return answer_with(WORLD_CHANGED, "it has changed since it was judged");
    if (model->settings.refuses && model->settings.refuses(model->settings.context, pod))
        return answer_with(WORLD_REFUSED, "an admission webhook denied the request");
    if (machines_would_migrate(model, pod)) {
        if (!request->trial)
            machines_migrate(model, pod);
        return answer_with(WORLD_MIGRATING, "KubeVirt migrates the virtual machine");
    }
    bool leaving = stage_is_leaving(pod);
    const char *refusal = leaving ? NULL : disruption_refusal(model, pod);
    if (refusal)
        return answer_with(WORLD_REFUSED, refusal);
    if (!leaving && !request->trial && model->settings.evicting)
        model->settings.evicting(model->settings.context, model->truth, pod);
    if (!leaving && !request->trial)
        kubelets_delete(model, pod, request->grace_seconds);
    return befalls(model, model->settings.faults.lost_answer)
               ? answer_with(WORLD_UNCERTAIN, "it may have been evicted: no answer came")
               : answer_with(WORLD_ACCEPTED, "");
}

/* A write that is lost or meets another writer is made again from a new read, as the real client does. */
static struct world_answer edit(struct model *model, const struct world_request *request,
                                const struct value *names) {
    const struct model_faults *faults = &model->settings.faults;
    if (model->settings.forbids && model->settings.forbids(model->settings.context, VALUE_TEXT(names, "kind"),
                                                           VALUE_TEXT(names, "name")))
        return (struct world_answer){WORLD_DENIED, .forbidden = true, .detail = "the roles forbid it"};
    for (int tries = 0; tries < EDIT_TRIES; tries++) {
        const struct value *object = find(model, VALUE_TEXT(names, "kind"), names);
        const struct value *wanted = request->revise(request->context, object);
        bool changes = wanted != object,
             written = changes && !befalls(model, faults->conflict) && !befalls(model, faults->lost_request);
        if (written)
            stage_put(model, stage_with(model, wanted, "metadata", "namespace",
                                        value_retain(value_get(names, "namespace"))));
        value_release(model->pool, wanted);
        if (!changes || (written && !befalls(model, faults->lost_answer)))
            return answer_with(WORLD_ACCEPTED, "");
    }
    return answer_with(WORLD_UNCERTAIN, "no write was confirmed");
}

static void deliver(struct model *model, struct happening *happening) {
    const struct call *call = happening->data;
    model->world.unanswered--;
    model->answered = true;
    call->request.answered(call->request.context, &call->answer);
}

static void arrive(struct model *model, struct happening *happening) {
    struct call *call = happening->data;
    if (call->from_the_dead)
        call->answer = answer_with(call->request.verb == WORLD_EVICT ? WORLD_LATE : WORLD_DENIED,
                                   "the process has died");
    else if (call->request.verb != WORLD_NOTE)
        call->answer =
            (call->request.verb == WORLD_EVICT ? evict : edit)(model, &call->request, happening->object);
    stage_expect(model, way_seconds, (struct happening){.happen = deliver, .data = call});
    happening->data = NULL;
}

static void tempt_death(struct model *model) {
    model->dead = model->dead || ++model->steps == model->settings.faults.death_at ||
                  befalls(model, model->settings.faults.death);
    model->world.stopped = model->dead;
}

static void send_request(struct world *world, const struct world_request *request) {
    struct model *model = (struct model *)world;
    tempt_death(model);
    struct call *call = memory_zeroed(1, sizeof *call);
    *call = (struct call){.request = *request, .from_the_dead = model->dead};
    const struct value *names =
        json_build(model->pool, "{'kind':%s,'namespace':%s,'name':%s,'uid':%s,'digest':%s}", request->kind,
                   request->namespace, request->name, request->uid, request->digest);
    world->unanswered++;
    stage_expect(model, way_seconds, (struct happening){.happen = arrive, .object = names, .data = call});
}

static bool step(struct model *model, double until) {
    kubelets_resume(model);
    return stage_step(model, until);
}

static void wait_for_news(struct world *world, double until) {
    struct model *model = (struct model *)world;
    size_t changes = world->changes.count;
    bool was_dead = model->dead;
    tempt_death(model);
    model->answered = false;
    while (model->dead == was_dead && !model->answered &&
           !(world->listening && world->changes.count > changes) && step(model, until))
        continue;
}

/* Answers come only inside a wait, so those that are due meanwhile are put off. */
void model_idle(struct model *model, double seconds) {
    double until = model->now + seconds;
    struct {
        LIST_OF(struct happening);
    } answers = {0};
    for (bool going = true; going;) {
        if (model->agenda.count > 0 && model->agenda.items[0].happen == deliver)
            LIST_PUSH(&answers, stage_take(model));
        else
            going = step(model, until);
    }
    for (size_t i = 0; i < answers.count; i++)
        stage_expect(model, 0, answers.items[i]);
    free(answers.items);
}

static bool refresh(struct world *world, struct error *error) {
    struct model *model = (struct model *)world;
    tempt_death(model);
    model_idle(model, REFRESH_SECONDS);
    if (model->dead || befalls(model, model->settings.faults.failed_refresh))
        return error_set(error, ERROR_FAILED, "cannot list pods: no answer came");
    world->proven_at = model->now;
    return true;
}

static double now(const struct world *world) {
    return ((const struct model *)world)->now;
}

static void tell_of_replacement(struct model *model, const struct value *old, const struct value *new) {
    const char *uid = value_get_text(value_get(new ? new : old, "metadata"), "uid");
    const struct value *forerunner = map_get(&model->forerunners, uid);
    if (!forerunner)
        return;
    bool advanced = new && (!old || object_is_ready(new) || (!stage_node_name(old) && stage_node_name(new)));
    if (advanced && model->settings.replacing)
        model->settings.replacing(model->settings.context,
                                  value_get_text(value_get(forerunner, "metadata"), "uid"), new);
    if (object_is_ready(new))
        machines_arrive(model, forerunner, new);
    if (new && !object_is_ready(new))
        return;
    *map_place(&model->forerunners, uid) = NULL;
    value_release(model->pool, forerunner);
}

static void follow(struct model *model, const struct value *old, const struct value *new) {
    if (stage_is(new, "Node")) {
        scheduler_follow_node(model, old, new);
        nodes_follow(model, old, new);
    }
    if (!stage_is(new ? new : old, "Pod"))
        return;
    if (model->settings.changed)
        model->settings.changed(model->settings.context, old, new);
    scheduler_follow_pod(model, old, new);
    kubelets_follow(model, old, new);
    disruption_follow(model, old, new);
    quota_follow(model, old, new);
    statuses_follow(model, old, new);
    owners_follow(model, old, new);
    tell_of_replacement(model, old, new);
}

struct model *model_new(const struct snapshot *snapshot, const struct model_settings *settings) {
    struct model *model = memory_zeroed(1, sizeof *model);
    *model = (struct model){.world = {.snapshot = snapshot_copy(snapshot),
                                      .now = now,
                                      .send = send_request,
                                      .wait = wait_for_news,
                                      .refresh = refresh},
                            .settings = *settings,
                            .pool = snapshot->pool,
                            .truth = snapshot_copy(snapshot),
                            .now = settings->now - REFRESH_SECONDS,
                            .follow = follow};
    scheduler_open(model);
    kubelets_open(model);
    disruption_open(model, true);
    quota_open(model);
    owners_open(model);
    nodes_open(model);
    return model;
}

void model_free(struct model *model) {
    stage_clear(model);
    owners_close(model);
    kubelets_close(model);
    scheduler_close(model);
    stage_clear_shelf(model, &model->budgets);
    stage_clear_shelf(model, &model->quotas);
    LIST_EACH (item, &model->forerunners)
        value_release(model->pool, item->data);
    map_clear(&model->forerunners, NULL);
    value_list_clear(model->pool, &model->world.changes);
    snapshot_free(model->world.snapshot);
    snapshot_free(model->truth);
    free(model);
}

struct world *model_connect(struct model *model) {
    model_idle(model, REFRESH_SECONDS);
    value_list_clear(model->pool, &model->world.changes);
    model->dead = model->world.stopped = false;
    model->world.proven_at = model->now;
    return &model->world;
}

struct world *model_world(struct model *model) {
    return &model->world;
}

struct model_settings *model_settings(struct model *model) {
    return &model->settings;
}

void model_put(struct model *model, const struct value *object) {
    stage_put(model, value_retain(object));
    if (!stage_is(object, "Pod") && !stage_is(object, "Node") && !stage_is(object, "ConfigMap")) {
        scheduler_forget(model);
        disruption_open(model, false);
        quota_open(model);
        owners_notice(model, object);
    }
    value_release(model->pool, object);
}

struct appointment {
    void (*happen)(void *context, struct model *model);
    void *context;
};

static void keep_appointment(struct model *model, struct happening *happening) {
    const struct appointment *appointment = happening->data;
    appointment->happen(appointment->context, model);
}

void model_at(struct model *model, double time, void (*happen)(void *context, struct model *model),
              void *context) {
    struct appointment *appointment = memory_zeroed(1, sizeof *appointment);
    *appointment = (struct appointment){happen, context};
    stage_expect(model, time - model->now,
                 (struct happening){.happen = keep_appointment, .data = appointment});
}

bool model_has_died(const struct model *model) {
    return model->dead;
}

const struct snapshot *model_truth(const struct model *model) {
    return model->truth;
}
