#include "kube/eviction.h"

#include "base/json.h"
#include "base/text.h"

#include <string.h>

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
    {WORLD_REFUSED, .status = 409},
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

static void hear(struct errand *errand) {
    const struct kube_reply *reply = &errand->transfer.reply;
    bool answered = reply->delivery == KUBE_ANSWERED;
    enum world_result result = answered ? classify(reply) : unanswered[reply->delivery];
    char *words = answered ? describe(result, reply) : text_copy(errand->transfer.exchange.error.message);
    char *detail = text_format("%s%s", result == WORLD_UNCERTAIN ? "it may have been evicted: " : "", words);
    errand->answer.retry_after = reply->retry_after;
    errand_end(errand, result, detail);
    free(detail);
    free(words);
}

void eviction_begin(struct errand *errand) {
    const struct world_request *pod = &errand->request;
    struct value_pool *pool = errand->client->pool;
    char *namespace = kube_escape(pod->namespace), *name = kube_escape(pod->name);
    const struct value *options =
        value_amend(pool, json_build(pool, "{'preconditions':{'uid':%s}}", pod->uid), "gracePeriodSeconds",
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
    errand_ask(errand, request, 0, hear);
    value_release(pool, options);
    free(name);
    free(namespace);
}
