#include "daemon/webhook.h"

#include "base/json.h"
#include "base/text.h"
#include "cluster/marks.h"
#include "kube/base64.h"

enum {
    HTTP_OK = 200,
    HTTP_BAD_REQUEST = 400,
    /* A later step of admission, such as a quota, may refuse the pod, and its controller then tries again. */
    USE_SECONDS = 3,
};

static void forget_uses(struct webhook *webhook) {
    LIST_EACH (use, &webhook->used) {
        if (webhook->now >= use->at + USE_SECONDS) {
            free(use->move);
            use->move = NULL;
        }
    }
    LIST_KEEP(&webhook->used, item->move != NULL);
}

static bool is_used(const struct webhook *webhook, const struct move *move) {
    LIST_EACH (use, &webhook->used)
        if (text_equal(use->move, move->uid))
            return true;
    return false;
}

static bool creates_pod(const struct value *request) {
    return value_is_text(value_get(request, "operation"), "CREATE") &&
           value_is_text(VALUE_PATH(request, "resource", "resource"), "pods") &&
           !*value_text_or(VALUE_PATH(request, "resource", "group"), "") &&
           !*value_get_text(request, "subResource");
}

/* Kubernetes refuses a pod that has both a node and a gate, or one gate twice. */
static const struct move *awaiting_move(const struct webhook *webhook, const struct value *request) {
    const struct value *pod = value_get(request, "object");
    const char *namespace = value_get_text(request, "namespace");
    if (!webhook->state || !creates_pod(request) || !marks_may_gate(pod, namespace) || marks_is_gated(pod) ||
        *value_get_text(value_get(pod, "spec"), "nodeName"))
        return NULL;
    LIST_EACH (move, &webhook->state->moves)
        if (move_is_claimed(move, webhook->now) && move_expects(move, pod, namespace) &&
            !is_used(webhook, move))
            return move;
    return NULL;
}

static void print_patch(const struct value *pod, FILE *out) {
    char *patch = json_format(value_count(VALUE_PATH(pod, "spec", "schedulingGates")) > 0
                                  ? "[{'op':'add','path':'/spec/schedulingGates/-','value':{'name':%s}}]"
                                  : "[{'op':'add','path':'/spec/schedulingGates','value':[{'name':%s}]}]",
                              MARK_GATE);
    char *encoded = base64_encode(patch);
    json_print(out, ",'patchType':'JSONPatch','patch':%s", encoded);
    free(encoded);
    free(patch);
}

static unsigned admit(struct webhook *webhook, const struct value *review, FILE *out) {
    const struct value *request = value_get(review, "request");
    const char *uid = VALUE_TEXT(request, "uid");
    if (!uid || !value_is_text(value_get(review, "apiVersion"), "admission.k8s.io/v1")) {
        fputs("send an AdmissionReview of admission.k8s.io/v1\n", out);
        return HTTP_BAD_REQUEST;
    }
    forget_uses(webhook);
    const struct move *move = awaiting_move(webhook, request);
    json_print(out, "{'apiVersion':'admission.k8s.io/v1','kind':'AdmissionReview',");
    json_print(out, "'response':{'uid':%s,'allowed':true", uid);
    if (move)
        print_patch(value_get(request, "object"), out);
    fputs("}}", out);
    if (move && !value_is_true(value_get(request, "dryRun")))
        LIST_PUSH(&webhook->used, (struct webhook_use){text_copy(move->uid), webhook->now});
    return HTTP_OK;
}

/* Each request has a pool of its own, so that it leaves nothing behind. */
static unsigned take(void *context, const char *body, size_t length, FILE *out) {
    struct value_pool *pool = value_pool_new();
    unsigned status = admit(context, json_parse(pool, body, length, &(struct error){0}), out);
    value_pool_free(pool);
    return status;
}

struct server_route webhook_route(struct webhook *webhook) {
    return (struct server_route){"/steer", "application/json", .take = take, .context = webhook};
}

void webhook_clear(struct webhook *webhook) {
    LIST_EACH (use, &webhook->used)
        free(use->move);
    free(webhook->used.items);
}
