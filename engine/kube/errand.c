#include "kube/errand.h"

static void drop_transfer(struct errand *errand) {
    exchange_close(&errand->transfer.exchange);
    kube_reply_clear(errand->client, &errand->transfer.reply);
    free((char *)errand->transfer.request.path);
    free((char *)errand->transfer.request.body);
    errand->transfer = (struct transfer){0};
}

void errand_ask(struct errand *errand, struct kube_request request, double delay,
                void (*hear)(struct errand *errand)) {
    drop_transfer(errand);
    errand->transfer.request = request;
    errand->hear = hear;
    transfer_queue(&errand->transfer, delay);
}

void errand_end(struct errand *errand, enum world_result result, const char *detail) {
    errand->answer.result = result;
    snprintf(errand->answer.detail, sizeof errand->answer.detail, "%s", detail ? detail : "");
    errand->hear = NULL;
}

struct error errand_fault(const struct errand *errand, const char *verb, const char *resource) {
    struct error fault = errand->transfer.exchange.error;
    if (errand->transfer.reply.delivery == KUBE_ANSWERED)
        kube_reply_error(&errand->transfer.reply, verb, resource, &fault);
    return fault;
}

void errand_advance(struct errand *errand) {
    while (errand->hear && !transfer_advance(errand->client, &errand->transfer))
        errand->hear(errand);
}

void errand_clear(struct errand *errand) {
    drop_transfer(errand);
    value_release(errand->client->pool, errand->object);
}
