/* One blocking request to the API server, for anything but a list of objects (see kube/mirror.h). */
#ifndef EBBTIDE_KUBE_REQUEST_H
#define EBBTIDE_KUBE_REQUEST_H

#include "kube/client.h"

struct kube_request {
    const char *method;       /* NULL for GET */
    const char *path;         /* with its query; pass every name in it through kube_escape() */
    const char *body;         /* NULL for none */
    const char *content_type; /* NULL for application/json */
    double timeout;           /* seconds for each attempt; 0 for 30 */
    bool once;                /* do not repeat even a GET */
    bool tidies;              /* it cleans up after the work, so it goes on though that is cancelled */
    double not_after;         /* the moment of clock_monotonic() past which it is not sent; 0 for none */
};

enum kube_delivery {
    KUBE_NOT_SENT,   /* the server cannot have acted on it */
    KUBE_TOO_LATE,   /* the same, since `not_after` had passed */
    KUBE_UNANSWERED, /* it may have arrived and been acted on */
    KUBE_ANSWERED,
};

struct kube_reply {
    enum kube_delivery delivery;
    int status;               /* 0 unless answered */
    int retry_after;          /* seconds; 0 without the header */
    bool without_credentials; /* the request had none */
    const struct value *body; /* NULL unless the reply is JSON */
    char *text;               /* the reply, with secrets masked; NULL unless answered */
};

/* True if the server answered, with whatever status. Otherwise the error is ERROR_FAILED and `delivery`
 * tells whether the request may have arrived. Either way, end with kube_reply_clear().
 *
 * After a 401, which the server has not acted on, it renews the credentials and asks once more. A GET
 * is also repeated when throttled or cut. A write is never repeated for any other reason.
 *
 * Once the client's pulse is cancelled, a GET is abandoned, and a write has a few seconds left. */
bool kube_request(struct kube_client *client, const struct kube_request *request, struct kube_reply *reply,
                  struct error *error);
void kube_reply_clear(struct kube_client *client, struct kube_reply *reply);

/* Fills in ERROR_FAILED as "cannot VERB RESOURCE: ...", with the server's words, and returns false. */
bool kube_reply_error(const struct kube_reply *reply, const char *verb, const char *resource,
                      struct error *error);

#endif
