#include "kube/eviction.h"

#include "base/json.h"
#include "base/text.h"
#include "kube/request.h"

#include <string.h>

/* KubeVirt knows a descheduler by this very text. Without it, the migration ranks with those of a drain. */
static const char requester[] = "sigs.k8s.io/descheduler";

/* The first row that fits decides, and a member that is left out fits anything. Admission control comes
 * first, since a webhook picks its own status. */
static const struct reading {
    enum kube_eviction_result result;
    int status;
    const char *message; /* a part of it */
    const char *cause, *kind;
} readings[] = {
    {KUBE_EVICTION_MIGRATING, 429, .message = "Eviction triggered evacuation"},
    {KUBE_EVICTION_REFUSED, .message = " denied the request"},
    {KUBE_EVICTION_REFUSED, .message = " denied request: "},
    {KUBE_EVICTION_REFUSED, 403, .cause = "NamespaceTerminating"},
    {KUBE_EVICTION_REFUSED, 403, .kind = "poddisruptionbudget"},
    {KUBE_EVICTION_GONE, 404, .kind = "pods"},
    {KUBE_EVICTION_GONE, 404, .kind = "namespaces"},
    {KUBE_EVICTION_REPLACED, 409, .message = "UID in "},
    {KUBE_EVICTION_REFUSED, .status = 409},
    {KUBE_EVICTION_REFUSED, .status = 429},
    {KUBE_EVICTION_REFUSED, 500, .message = "more than one PodDisruptionBudget"},
};

static const enum kube_eviction_result unanswered[] = {
    [KUBE_NOT_SENT] = KUBE_EVICTION_UNSENT,
    [KUBE_TOO_LATE] = KUBE_EVICTION_LATE,
    [KUBE_UNANSWERED] = KUBE_EVICTION_UNCERTAIN,
};

static bool fits(const struct reading *reading, const struct kube_reply *reply) {
    const struct value *details = value_get(reply->body, "details");
    const char *message = value_text_or(value_get(reply->body, "message"), "");
    return (!reading->status || reading->status == reply->status) &&
           (!reading->message || strstr(message, reading->message)) &&
           (!reading->cause || value_find(value_get(details, "causes"), "reason", reading->cause)) &&
           (!reading->kind || value_is_text(value_get(details, "kind"), reading->kind));
}

static enum kube_eviction_result classify(const struct kube_reply *reply) {
    bool is_status = value_is_text(value_get(reply->body, "kind"), "Status");
    /* A success that the API server did not word may be a gateway's page. */
    if (reply->status / 100 == 2)
        return is_status ? KUBE_EVICTION_ACCEPTED : KUBE_EVICTION_UNCERTAIN;
    for (size_t index = 0; is_status && index < COUNT_OF(readings); index++)
        if (fits(&readings[index], reply))
            return readings[index].result;
    if (reply->status == 429)
        return KUBE_EVICTION_THROTTLED;
    if (reply->status == 401 || reply->status == 403)
        return KUBE_EVICTION_DENIED;
    return reply->status >= 500 ? KUBE_EVICTION_UNCERTAIN : KUBE_EVICTION_REJECTED;
}

/* A budget is named only in the cause. */
static char *server_words(const struct kube_reply *reply) {
    const struct value *causes = VALUE_PATH(reply->body, "details", "causes");
    const char *budget = VALUE_TEXT(value_find(causes, "reason", "DisruptionBudget"), "message");
    return text_copy(budget ? budget : value_text_or(value_get(reply->body, "message"), ""));
}

static char *describe(enum kube_eviction_result result, const struct kube_reply *reply) {
    struct error error = {0};
    switch (result) {
    case KUBE_EVICTION_ACCEPTED:
        return text_copy("");
    case KUBE_EVICTION_MIGRATING:
    case KUBE_EVICTION_REFUSED:
        return server_words(reply);
    case KUBE_EVICTION_GONE:
        return text_copy("it was deleted after the plan was made");
    case KUBE_EVICTION_REPLACED:
        return text_copy("a new pod has taken its name, and stays");
    case KUBE_EVICTION_THROTTLED:
        return text_copy("the API server is throttling requests");
    default:
        kube_reply_error(reply, "create", "pods/eviction", &error);
        return text_copy(error.message);
    }
}

static bool post(struct kube_client *client, const struct kube_pod *pod, int64_t grace_seconds,
                 double not_after, struct kube_reply *reply, struct error *error) {
    char *namespace = kube_escape(pod->namespace);
    char *name = kube_escape(pod->name);
    char *path =
        text_format("/api/v1/namespaces/%s/pods/%s/eviction?fieldValidation=Strict", namespace, name);
    struct value_pool *pool = kube_client_pool(client);
    const struct value *own = json_build(pool, "{'preconditions':{'uid':%s}}", pod->uid);
    const struct value *options =
        value_with(pool, own, "gracePeriodSeconds",
                   grace_seconds < 0 ? NULL : value_new_number(pool, (double)grace_seconds));
    char *body =
        json_format("{'apiVersion':'policy/v1','kind':'Eviction','metadata':{'namespace':%s,'name':%s,"
                    "'annotations':{'requested-by':%s}},'deleteOptions':%v}",
                    pod->namespace, pod->name, requester, options);
    value_release(pool, options);
    value_release(pool, own);
    bool answered = kube_request(
        client, &(struct kube_request){.method = "POST", .path = path, .body = body, .not_after = not_after},
        reply, error);
    free(body);
    free(path);
    free(name);
    free(namespace);
    return answered;
}

struct kube_eviction_reply kube_evict(struct kube_client *client, const struct kube_pod *pod,
                                      int64_t grace_seconds, double not_after) {
    struct kube_reply reply = {0};
    struct error error = {0};
    struct kube_eviction_reply answer = {0};
    char *words = NULL;
    if (post(client, pod, grace_seconds, not_after, &reply, &error)) {
        answer.result = classify(&reply);
        answer.retry_after = reply.retry_after;
        words = describe(answer.result, &reply);
    } else {
        answer.result = unanswered[reply.delivery];
        words = text_copy(error.message);
    }
    snprintf(answer.detail, sizeof answer.detail, "%s%s",
             answer.result == KUBE_EVICTION_UNCERTAIN ? "it may have been evicted: " : "", words);
    free(words);
    kube_reply_clear(client, &reply);
    return answer;
}
