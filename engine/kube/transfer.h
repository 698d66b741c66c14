/* Runs requests side by side on one thread, and repeats those that the server turned away unread:
 * any request once after a 401, and a GET while it is throttled. */
#ifndef EBBTIDE_KUBE_TRANSFER_H
#define EBBTIDE_KUBE_TRANSFER_H

#include "kube/exchange.h"

enum {
    TRANSFER_LONGEST_DELAY = 30 /* seconds, whatever a throttling server asks for */
};

struct transfer {
    struct kube_request request;
    struct stream_sink sink; /* see exchange_open(); its context also goes to `ended` */
    int first_byte_seconds;  /* how long the server may be silent before its reply, */
    int silence_seconds;     /* and within it; 0 for no limit */
    /* May be NULL. Corrects `reply`, or the request for a repeat, after each attempt. */
    void (*amend)(void *context);
    /* May be NULL, and may queue the transfer again. Returning false abandons all transfers. */
    bool (*ended)(void *context, struct error *error);

    /* Of the last attempt. Unless the reply is answered, `exchange.error` says why. */
    struct kube_reply reply;
    struct exchange exchange;

    bool queued, renewed;
    int throttled;
    double start_at, cancelled_at;
};

/* Has transfers_run() send `request` after this many seconds. */
void transfer_queue(struct transfer *transfer, double delay);

/* Runs until none is queued. The caller clears each reply in the end. */
bool transfers_run(struct kube_client *client, struct transfer *const *transfers, size_t count,
                   struct error *error);

/* Moves one transfer on without waiting. Tells whether it is still going. If it
 * fails, `exchange.error` says why. */
bool transfer_advance(struct kube_client *client, struct transfer *transfer);
/* The same for several, each of which fails alone, at the cost of one look at the connections. */
void transfers_advance(struct kube_client *client, struct transfer *const *transfers, size_t count);
bool transfer_is_going(const struct transfer *transfer);

/* Waits until there is work for any of the client's transfers or for its pulse, or for so many seconds. */
void transfers_poll(struct kube_client *client, double seconds);

/* A jittered delay that doubles with each failure, up to a second. */
double transfer_backoff(int failures);

#endif
