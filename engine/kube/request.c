#include "kube/request.h"

#include "base/text.h"
#include "kube/transfer.h"

#include <string.h>

enum {
    CUT_LIMIT = 2,
    QUOTE_LIMIT = 400,
};

bool kube_request(struct kube_client *client, const struct kube_request *request, struct kube_reply *reply,
                  struct error *error) {
    struct transfer transfer = {.request = *request};
    int repeats = exchange_is_read(request) && !request->once ? CUT_LIMIT : 0, cuts = 0;
    bool ran = false;
    do {
        transfer_queue(&transfer, cuts > 0 ? transfer_backoff(cuts) : 0);
        ran = transfers_run(client, &(struct transfer *){&transfer}, 1, error);
    } while (ran && transfer.exchange.cut && cuts++ < repeats);
    *reply = transfer.reply;
    if (!ran && transfer.exchange.sent_at > 0 && reply->delivery == KUBE_NOT_SENT)
        reply->delivery = KUBE_UNANSWERED;
    if (ran && reply->delivery != KUBE_ANSWERED)
        *error = transfer.exchange.error;
    return ran && reply->delivery == KUBE_ANSWERED;
}

static char *words_of(const struct kube_reply *reply) {
    const char *words = value_text_or(value_get(reply->body, "message"), reply->text ? reply->text : "");
    size_t length = strcspn(words, "\r\n");
    char *line = memory_check(strndup(words, length < QUOTE_LIMIT ? length : QUOTE_LIMIT));
    char *printable = text_printable(line);
    free(line);
    return printable;
}

bool kube_reply_error(const struct kube_reply *reply, const char *verb, const char *resource,
                      struct error *error) {
    char *words = words_of(reply);
    error_set(error, ERROR_FAILED, "cannot %s %s: the API server answered %d%s%s", verb, resource,
              reply->status, *words ? ": " : "", words);
    bool impersonation = strstr(words, "cannot impersonate") != NULL;
    /* A proxy may add credentials of its own, and a 403 then does call for a role. */
    bool unknown = reply->status == 401 || (reply->status == 403 && strstr(words, "system:anonymous"));
    free(words);
    if (unknown && reply->without_credentials)
        return error_set(error, ERROR_FAILED,
                         "%s; no credentials were sent: check that the kubeconfig's context names a user "
                         "with \"token\", \"client-certificate\" or \"exec\", and that its server is https",
                         error->message);
    if (reply->status == 401)
        error_set(error, ERROR_FAILED, "%s; the credentials are wrong or have expired, so log in again",
                  error->message);
    if (reply->status == 403 && impersonation)
        error_set(error, ERROR_FAILED, "%s; allow \"impersonate\", or remove \"as\" from the kubeconfig",
                  error->message);
    else if (reply->status == 403)
        error_set(error, ERROR_FAILED, "%s; this user needs a role that allows \"%s\" on \"%s\"",
                  error->message, verb, resource);
    return false;
}
