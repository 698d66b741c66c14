/* One request of a world on its way to the API server, in as many round trips as it takes. Nothing here
 * waits. */
#ifndef EBBTIDE_KUBE_ERRAND_H
#define EBBTIDE_KUBE_ERRAND_H

#include "cluster/world.h"
#include "kube/transfer.h"

struct errand {
    struct kube_client *client;
    struct world_request request; /* with texts of its own, and `not_after` on clock_monotonic() */
    struct world_answer answer;
    struct transfer transfer;
    void (*hear)(struct errand *errand); /* what reads the next reply; NULL once there is an answer */

    /* Of an edit, as the server last showed it. Of an eviction, the pod as it was judged, or NULL. */
    const struct value *object;
    int tries;
    double noted_at; /* when what an Event tells of happened, by the server's clock */
    bool unsure;     /* an edit's write may have been carried out */
    double read_at;  /* the moment of clock_monotonic() by which an eviction's pod had been read */
    bool outdated;   /* the server has shown that version of the pod to be past */
};

/* Takes over the request's path and body. */
void errand_ask(struct errand *errand, struct kube_request request, double delay,
                void (*hear)(struct errand *errand));
/* Gives the answer. `detail` may be NULL. */
void errand_end(struct errand *errand, enum world_result result, const char *detail);
/* Why the last reply is not what was asked for. */
struct error errand_fault(const struct errand *errand, const char *verb, const char *resource);

void errand_advance(struct errand *errand);
/* Abandons it, if it is still going. */
void errand_clear(struct errand *errand);

#endif
