#include "kube/eviction.h"

#include "base/json.h"
#include "base/text.h"
#include "base/units.h"
#include "cluster/cluster.h"
#include "cluster/digest.h"

#include <math.h>
#include <string.h>

enum {
    VERSIONED_TRIES = 2 /* after which a pod that has just been read as judged goes by its UID alone */
};

/* A version that has lasted this long is likely to last for another round trip. */
static const double calm_seconds = 0.3;

/* KubeVirt knows a descheduler by this very text. Without it, the migration ranks with those of a drain. */
static const char requester[] = "sigs.k8s.io/descheduler";

/* The first row that fits decides, and a member that is left out fits anything. Admission control comes
 * first, since a webhook picks its own status. */
static const struct reading {
    enum world_result result;
    int status;
    const char *message; /* a part of it */
    const char *cause, *kind;
} readings[] = {
    {WORLD_MIGRATING, 429, .message = "Eviction triggered evacuation"},
    {WORLD_REFUSED, .message = " denied the request"},
    {WORLD_REFUSED, .message = " denied request: "},
    {WORLD_REFUSED, 403, .cause = "NamespaceTerminating"},
    {WORLD_REFUSED, 403, .kind = "poddisruptionbudget"},
    {WORLD_GONE, 404, .kind = "pods"},
    {WORLD_GONE, 404, .kind = "namespaces"},
    {WORLD_REPLACED, 409, .message = "UID in "},
    {WORLD_CHANGED, .status = 409},
    {WORLD_REFUSED, .status = 429},
    {WORLD_REFUSED, 500, .message = "more than one PodDisruptionBudget"},
};

static const enum world_result unanswered[] = {
    [KUBE_NOT_SENT] = WORLD_UNSENT,
    [KUBE_TOO_LATE] = WORLD_LATE,
    [KUBE_UNANSWERED] = WORLD_UNCERTAIN,
};

static bool fits(const struct reading *reading, const struct kube_reply *reply) {
    const struct value *details = value_get(reply->body, "details");
    const char *message = value_text_or(value_get(reply->body, "message"), "");
    return (!reading->status || reading->status == reply->status) &&
           (!reading->message || strstr(message, reading->message)) &&
           (!reading->cause || value_find(value_get(details, "causes"), "reason", reading->cause)) &&
           (!reading->kind || value_is_text(value_get(details, "kind"), reading->kind));
}

static enum world_result classify(const struct kube_reply *reply) {
    bool is_status = value_is_text(value_get(reply->body, "kind"), "Status");
    /* A success that the API server did not word may be a gateway's page. */
    if (reply->status / 100 == 2)
        return is_status ? WORLD_ACCEPTED : WORLD_UNCERTAIN;
    for (size_t index = 0; is_status && index < COUNT_OF(readings); index++)
        if (fits(&readings[index], reply))
            return readings[index].result;
    if (reply->status == 429)
        return WORLD_THROTTLED;
    if (reply->status == 401 || reply->status == 403)
        return WORLD_DENIED;
    return reply->status >= 500 ? WORLD_UNCERTAIN : WORLD_REJECTED;
}

/* A budget is named only in the cause. */
static char *server_words(const struct kube_reply *reply) {
    const struct value *causes = VALUE_PATH(reply->body, "details", "causes");
    const char *budget = VALUE_TEXT(value_find(causes, "reason", "DisruptionBudget"), "message");
    return text_copy(budget ? budget : value_text_or(value_get(reply->body, "message"), ""));
}

static char *describe(enum world_result result, const struct kube_reply *reply) {
    struct error error = {0};
    switch (result) {
    case WORLD_ACCEPTED:
        return text_copy("");
    case WORLD_MIGRATING:
    case WORLD_REFUSED:
        return server_words(reply);
    case WORLD_GONE:
        return text_copy("it was deleted after the plan was made");
    case WORLD_REPLACED:
        return text_copy("a new pod has taken its name, and stays");
    case WORLD_THROTTLED:
        return text_copy("the API server is throttling requests");
    default:
        kube_reply_error(reply, "create", "pods/eviction", &error);
        return text_copy(error.message);
    }
}

static void conclude(struct errand *errand, enum world_result result, const char *words) {
    char *detail = text_format("%s%s", result == WORLD_UNCERTAIN ? "it may have been evicted: " : "", words);
    errand->answer.retry_after = errand->transfer.reply.retry_after;
    errand->outdated |= result == WORLD_GONE || result == WORLD_REPLACED;
    errand_end(errand, result, detail);
    free(detail);
}

static void conclude_by_reply(struct errand *errand, enum world_result result) {
    char *words = describe(result, &errand->transfer.reply);
    conclude(errand, result, words);
    free(words);
}

static void hear_pod(struct errand *errand);

/* As a list of one, which is all that a role has to allow. */
static void read_pod(struct errand *errand, double delay) {
    char *namespace = kube_escape(errand->request.namespace), *name = kube_escape(errand->request.name);
    struct kube_request request = {
        .path = text_format("/api/v1/namespaces/%s/pods?fieldSelector=metadata.name%%3D%s", namespace, name),
        .once = true,
        .not_after = errand->request.not_after};
    errand_ask(errand, request, delay, hear_pod);
    free(name);
    free(namespace);
}

static void hear_eviction(struct errand *errand) {
    const struct kube_reply *reply = &errand->transfer.reply;
    if (reply->delivery != KUBE_ANSWERED) {
        conclude(errand, unanswered[reply->delivery], errand->transfer.exchange.error.message);
        return;
    }
    enum world_result result = classify(reply);
    if (result != WORLD_CHANGED)
        conclude_by_reply(errand, result);
    else if (errand->request.digest && errand->tries++ < VERSIONED_TRIES)
        read_pod(errand, 0);
    else /* The server holds a pod that is not Ready to a version of its own reading. */
        conclude_by_reply(errand, WORLD_REFUSED);
}

/* `version` may be NULL. */
static void evict(struct errand *errand, const char *version) {
    const struct world_request *pod = &errand->request;
    struct value_pool *pool = errand->client->pool;
    char *namespace = kube_escape(pod->namespace), *name = kube_escape(pod->name);
    const struct value *preconditions =
        value_amend(pool, json_build(pool, "{'uid':%s}", pod->uid), "resourceVersion",
                    version ? value_new_string(pool, version) : NULL);
    const struct value *options =
        value_amend(pool, value_with(pool, NULL, "preconditions", preconditions), "gracePeriodSeconds",
                    pod->grace_seconds < 0 ? NULL : value_new_number(pool, (double)pod->grace_seconds));
    struct kube_request request = {
        .method = "POST",
        .path = text_format("/api/v1/namespaces/%s/pods/%s/eviction?fieldValidation=Strict%s", namespace,
                            name, pod->trial ? "&dryRun=All" : ""),
        .body =
            json_format("{'apiVersion':'policy/v1','kind':'Eviction','metadata':{'namespace':%s,'name':%s,"
                        "'annotations':{'requested-by':%s}},'deleteOptions':%v}",
                        pod->namespace, pod->name, requester, options),
        .not_after = pod->not_after};
    errand_ask(errand, request, 0, hear_eviction);
    value_release(pool, options);
    free(name);
    free(namespace);
}

static void conclude_unread(struct errand *errand) {
    const struct kube_reply *reply = &errand->transfer.reply;
    struct error fault = errand_fault(errand, "list", "pods");
    if (reply->delivery != KUBE_ANSWERED)
        conclude(errand, reply->delivery == KUBE_TOO_LATE ? WORLD_LATE : WORLD_UNSENT, fault.message);
    else if (reply->status == 429)
        conclude_by_reply(errand, WORLD_THROTTLED);
    else
        conclude(errand, reply->status == 401 || reply->status == 403 ? WORLD_DENIED : WORLD_REJECTED,
                 fault.message);
}

static void conclude_changed(struct errand *errand, const struct value *pod) {
    char *difference = digest_difference(errand->object, pod);
    char *words = text_format("%s after the plan was made", difference);
    conclude(errand, WORLD_CHANGED, words);
    free(words);
    free(difference);
}

/* The server spends the budget before it looks at the preconditions, and a conflict leaves it spent for two
 * minutes. */
static bool conflict_is_costly(const struct errand *errand) {
    return errand->request.budgeted && !errand->request.trial;
}

static void hear_pod(struct errand *errand) {
    const struct kube_reply *reply = &errand->transfer.reply;
    const struct value *pod = value_at(value_get(reply->body, "items"), 0);
    const char *version = VALUE_TEXT(pod, "metadata", "resourceVersion");
    bool listed = reply->status == 200 && value_is_text(value_get(reply->body, "kind"), "PodList");
    errand->outdated |= listed && errand->request.version && !text_equal(version, errand->request.version);
    bool restless = errand->tries >= VERSIONED_TRIES || (errand->outdated && conflict_is_costly(errand));
    if (pulse_is_cancelled(errand->client->pulse))
        errand_end(errand, WORLD_LATE, NULL);
    else if (!listed)
        conclude_unread(errand);
    else if (!pod)
        conclude_by_reply(errand, WORLD_GONE);
    else if (!text_equal(VALUE_TEXT(pod, "metadata", "uid"), errand->request.uid))
        conclude_by_reply(errand, WORLD_REPLACED);
    else if (!text_equal(digest_of_pod(pod).text, errand->request.digest))
        conclude_changed(errand, pod);
    else
        evict(errand, restless ? NULL : version);
}

/* For a pod under a budget that is not Ready, the server puts the present version in the place of ours. */
void eviction_begin(struct errand *errand) {
    if (!errand->request.digest)
        evict(errand, NULL);
    else if (conflict_is_costly(errand))
        read_pod(errand, fmax(0, errand->read_at + calm_seconds - clock_monotonic()));
    else if (!object_is_ready(errand->object))
        read_pod(errand, 0);
    else
        evict(errand, errand->request.version);
}
