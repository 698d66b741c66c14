#include "model/kubelets.h"

#include "base/json.h"
#include "base/text.h"
#include "base/units.h"

#include <math.h>

enum {
    USUAL_START_SECONDS = 10,
    USUAL_GRACE_SECONDS = 30,
    LONGEST_START_SECONDS = 3600, /* a pod that seems to have taken longer has been unready in between */
    STUCK_SECONDS = 600,
    CRASH_SECONDS = 120,
    HOUR = 3600,
    RESTARTS_AN_HOUR = 12, /* the kubelet backs off for five minutes at most */
};

static const char crash_loop[] = "CrashLoopBackOff";

static const char *const troubles[] = {
    crash_loop,         "ImagePullBackOff",           "ErrImagePull",
    "InvalidImageName", "CreateContainerConfigError", "CreateContainerError"};

/* How the snapshot's pods of one controller fared. */
struct habit {
    double start_seconds; /* of the youngest that tells, or 0 */
    int64_t youngest;
    const char *trouble;
    bool any_sound;
};

struct kubelets {
    struct map habits;
    double usual_start;
    struct value_list stalled;
};

static const char *trouble_of(const struct value *pod) {
    static const char *const lists[] = {"initContainerStatuses", "containerStatuses"};
    for (size_t list = 0; list < COUNT_OF(lists); list++)
        VALUE_EACH (container, VALUE_PATH(pod, "status", lists[list]))
            for (size_t i = 0; i < COUNT_OF(troubles); i++)
                if (value_is_text(VALUE_PATH(container, "state", "waiting", "reason"), troubles[i]))
                    return troubles[i];
    return NULL;
}

static struct habit habit_of(const struct model *model, const struct value *pod) {
    char *key = stage_owner_key(pod);
    const struct habit *habit = key ? map_get(&model->kubelets->habits, key) : NULL;
    free(key);
    return habit ? *habit : (struct habit){0};
}

static double start_seconds(const struct model *model, const struct value *pod) {
    double own = model->settings.start_seconds > 0 ? 0 : habit_of(model, pod).start_seconds;
    return own > 0 ? own : model_usual_start(model);
}

double model_usual_start(const struct model *model) {
    return model->settings.start_seconds > 0 ? model->settings.start_seconds : model->kubelets->usual_start;
}

static bool has_kubelet(const struct model *model, const struct value *pod) {
    const struct value *node = snapshot_get(model->truth, "v1/Node", NULL, stage_node_name(pod));
    return object_is_ready(node) || !object_ready_condition(node);
}

static void expect(struct model *model, double delay, void (*happen)(struct model *, struct happening *),
                   const struct value *pod) {
    stage_expect(model, delay, (struct happening){.happen = happen, .object = value_retain(pod)});
}

/* NULL unless it is still meant to run, and can. */
static const struct value *still_running(const struct model *model, const struct happening *happening) {
    const struct value *pod = stage_current(model, happening->object);
    return stage_is_active(pod) && has_kubelet(model, pod) ? pod : NULL;
}

/* Its containers run, or wait for that reason. */
static void report(struct model *model, const struct value *pod, const char *waiting) {
    struct value_pool *pool = model->pool;
    const struct value *now = stage_timestamp(model), *started = VALUE_PATH(pod, "status", "startTime");
    const struct value *state = waiting ? json_build(pool, "{'waiting':{'reason':%s}}", waiting)
                                        : json_build(pool, "{'running':{'startedAt':%v}}", now);
    bool crashes = waiting == crash_loop;
    struct value_list containers = {0};
    VALUE_EACH (container, VALUE_PATH(pod, "spec", "containers"))
        LIST_PUSH(&containers, json_build(pool, "{'name':%v,'ready':%b,'restartCount':%d,'state':%v}",
                                          value_get(container, "name"), !waiting, (int)crashes, state));
    const struct value *judged = stage_with_condition(
        model, pod, "Ready", json_build(pool, "{'status':%s}", waiting ? "False" : "True"));
    struct value_member status[] = {
        {"containerStatuses", value_list_finish(pool, &containers)},
        {"phase", value_new_string(pool, waiting && !crashes ? "Pending" : "Running")},
        {"startTime", value_retain(started ? started : now)}};
    stage_put(model,
              value_amend(pool, judged, "status",
                          value_with_all(pool, value_get(judged, "status"), status, COUNT_OF(status))));
    value_release(pool, state);
    value_release(pool, now);
}

static const struct value *with_more_restarts(struct model *model, const struct value *pod,
                                              const char *list) {
    struct value_list all = {0};
    VALUE_EACH (container, VALUE_PATH(pod, "status", list)) {
        bool crashes = value_is_text(VALUE_PATH(container, "state", "waiting", "reason"), crash_loop);
        double count =
            value_number(value_get(container, "restartCount"), 0) + (crashes ? RESTARTS_AN_HOUR : 0);
        LIST_PUSH(&all,
                  value_with(model->pool, container, "restartCount", value_new_number(model->pool, count)));
    }
    return stage_with(model, pod, "status", list, all.count ? value_list_finish(model->pool, &all) : NULL);
}

static void keep_crashing(struct model *model, struct happening *happening) {
    const struct value *pod = still_running(model, happening);
    if (trouble_of(pod) != crash_loop)
        return;
    expect(model, HOUR, keep_crashing, pod);
    const struct value *half = with_more_restarts(model, pod, "initContainerStatuses");
    stage_put(model, with_more_restarts(model, half, "containerStatuses"));
    value_release(model->pool, half);
}

static void crash(struct model *model, struct happening *happening) {
    const struct value *pod = still_running(model, happening);
    if (pod)
        report(model, pod, crash_loop);
}

static void start(struct model *model, struct happening *happening) {
    const struct value *pod = still_running(model, happening);
    if (!pod || object_is_ready(pod))
        return;
    struct habit habit = habit_of(model, pod);
    const char *trouble = habit.any_sound ? NULL : habit.trouble;
    if (trouble == crash_loop)
        expect(model, HOUR, keep_crashing, pod);
    else if (!trouble && model->settings.faults.crashes > 0 &&
             stage_draw(model) < model->settings.faults.crashes)
        expect(model, CRASH_SECONDS, crash, pod);
    report(model, pod, trouble);
}

static void stop(struct model *model, struct happening *happening) {
    const struct value *pod = stage_current(model, happening->object);
    if (pod && (has_kubelet(model, pod) || pod_has_finished(pod)))
        stage_remove(model, pod);
}

void kubelets_follow(struct model *model, const struct value *old, const struct value *new) {
    if (stage_node_name(old) || !stage_node_name(new) ||
        !value_is_text(VALUE_PATH(new, "status", "phase"), "Pending"))
        return;
    if (stage_draw(model) < model->settings.faults.never_starts)
        LIST_PUSH(&model->kubelets->stalled, value_retain(new));
    else
        expect(model, start_seconds(model, new), start, new);
}

void kubelets_resume(struct model *model) {
    struct value_list *stalled = &model->kubelets->stalled;
    if (stalled->count == 0 || model->settings.faults.never_starts > 0)
        return;
    LIST_EACH (pod, stalled)
        expect(model, start_seconds(model, *pod), start, *pod);
    value_list_clear(model->pool, stalled);
}

void kubelets_recover(struct model *model, const struct value *pod) {
    if (stage_is_leaving(pod))
        expect(model, 0, stop, pod);
    else if (!trouble_of(pod))
        expect(model, start_seconds(model, pod), start, pod);
}

void kubelets_delete(struct model *model, const struct value *pod, int64_t grace) {
    if (grace < 0)
        grace = value_integer(VALUE_PATH(pod, "spec", "terminationGracePeriodSeconds"), USUAL_GRACE_SECONDS);
    bool runs = stage_node_name(pod) && !pod_has_finished(pod);
    double seconds = model->settings.stop_seconds > 0 ? model->settings.stop_seconds : (double)grace;
    int64_t due = (int64_t)model->now + (runs ? (int64_t)fmin((double)grace, INT32_MAX) : 0);
    expect(model, runs ? seconds : 0, stop, pod);
    stage_put(model, stage_with(model, pod, "metadata", "deletionTimestamp",
                                value_new_string(model->pool, timestamp_format(due).text)));
}

static int64_t started_at(const struct value *pod) {
    return timestamp_of(VALUE_PATH(pod, "status", "startTime"), object_created_at(pod));
}

/* 0 if the pod does not tell. Times have whole seconds, so none is taken to be quicker than one. */
static double time_taken(const struct value *pod) {
    VALUE_EACH (container, VALUE_PATH(pod, "status", "containerStatuses"))
        if (value_number(value_get(container, "restartCount"), 0) > 0)
            return 0;
    double began = (double)started_at(pod), took = pod_available_at(pod, 0) - began;
    return began > 0 && took >= 0 && took <= LONGEST_START_SECONDS ? fmax(took, 1) : 0;
}

static void learn(struct kubelets *kubelets, const struct value *pod) {
    char *key = stage_is_active(pod) && stage_node_name(pod) ? stage_owner_key(pod) : NULL;
    if (!key)
        return;
    void **place = map_place(&kubelets->habits, key);
    struct habit *habit = *place = *place ? *place : memory_zeroed(1, sizeof *habit);
    habit->trouble = trouble_of(pod);
    habit->any_sound = habit->any_sound || !habit->trouble;
    if (time_taken(pod) > 0 && started_at(pod) > habit->youngest) {
        habit->youngest = started_at(pod);
        habit->start_seconds = time_taken(pod);
    }
    free(key);
}

static int compare_seconds(const void *left, const void *right) {
    return (*(const double *)left > *(const double *)right) -
           (*(const double *)left < *(const double *)right);
}

static double median_start(const struct map *habits) {
    double *all = memory_zeroed(habits->count, sizeof *all);
    size_t count = 0;
    LIST_EACH (item, habits)
        if (((const struct habit *)item->data)->start_seconds > 0)
            all[count++] = ((const struct habit *)item->data)->start_seconds;
    qsort(all, count, sizeof *all, compare_seconds);
    double median = count > 0 ? all[count / 2] : USUAL_START_SECONDS;
    free(all);
    return median;
}

static void carry_on(struct model *model, const struct value *pod) {
    if (stage_is_leaving(pod)) {
        double left = (double)timestamp_of(VALUE_PATH(pod, "metadata", "deletionTimestamp"), 0) - model->now;
        if (left > -STUCK_SECONDS)
            expect(model, left, stop, pod);
    } else if (trouble_of(pod)) {
        expect(model, HOUR, keep_crashing, pod);
    } else if (stage_node_name(pod) && !object_is_ready(pod)) {
        double age = model->now - (double)started_at(pod), takes = start_seconds(model, pod);
        if (age < fmax(takes, STUCK_SECONDS))
            expect(model, takes - age, start, pod);
    }
}

void kubelets_open(struct model *model) {
    model->kubelets = memory_zeroed(1, sizeof *model->kubelets);
    struct value_list pods = snapshot_list(model->truth, "v1/Pod");
    LIST_EACH (pod, &pods)
        learn(model->kubelets, *pod);
    model->kubelets->usual_start = median_start(&model->kubelets->habits);
    LIST_EACH (pod, &pods)
        carry_on(model, *pod);
    free(pods.items);
}

void kubelets_close(struct model *model) {
    value_list_clear(model->pool, &model->kubelets->stalled);
    map_clear(&model->kubelets->habits, free);
    free(model->kubelets);
}
