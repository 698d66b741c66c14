/* One attempt at one request: what libcurl is told, and what it hears. kube/transfer.h drives it. */
#ifndef EBBTIDE_KUBE_EXCHANGE_H
#define EBBTIDE_KUBE_EXCHANGE_H

#include "base/stream.h"
#include "kube/connection.h"
#include "kube/request.h"

struct exchange {
    struct kube_client *client;
    CURL *handle;
    struct curl_slist *headers;
    struct stream *stream;
    struct {
        LIST_OF(char);
    } text;
    char detail[CURL_ERROR_SIZE];
    unsigned generation; /* of the credentials */
    double not_after;
    bool late;
    bool ended; /* libcurl is done with it, and `result` tells how */
    CURLcode result;
    bool cut;     /* it failed in a way that may not happen again */
    bool is_json; /* by the Content-Type of a whole reply */
    /* Monotonic, or else 0: the request's first byte, the reply's first line, and its latest bytes. */
    double sent_at, answered_at, heard_at;
    time_t date;        /* by the reply's header, if positive */
    bool cached;        /* a proxy says that it had kept the reply */
    struct error error; /* why there is no whole reply */
};

/* If `sink` has a `document`, the body of a 200 goes there as it arrives, and not into the reply. The
 * exchange must stay in place until exchange_close(). Fails only if there are no credentials to be had. */
bool exchange_open(struct exchange *exchange, struct kube_client *client, const struct kube_request *request,
                   struct stream_sink sink, struct error *error);

/* Has libcurl move all of the client's exchanges on, without waiting. */
bool exchanges_advance(struct kube_client *client, struct error *error);

/* Fills in the reply from how libcurl ended, and `error` too unless it is answered. */
void exchange_conclude(struct exchange *exchange, CURLcode result, struct kube_reply *reply);

/* Abandons it if it is still going. Harmless on one that is closed or all zeroes. */
void exchange_close(struct exchange *exchange);

bool exchange_is_read(const struct kube_request *request);

#endif
