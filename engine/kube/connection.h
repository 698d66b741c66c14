/* The inside of a client, for the files of this layer. */
#ifndef EBBTIDE_KUBE_CONNECTION_H
#define EBBTIDE_KUBE_CONNECTION_H

#include "base/map.h"
#include "kube/credentials.h"
#include "kube/server_clock.h"

#define CONNECTION_ACCOUNT_FOLDER "/var/run/secrets/kubernetes.io/serviceaccount/"

struct kube_client {
    struct value_pool *pool;
    struct log *log;
    struct pulse *pulse;
    struct kubeconfig config;
    struct endpoint endpoint;
    struct credentials credentials;
    struct material namespace;
    CURLM *connections;
    struct server_clock clock;
    struct map warnings; /* those that were logged */
};

/* A client without an endpoint or credentials yet, for kube_client_close(). */
struct kube_client *connection_new(struct value_pool *pool, struct log *log, struct pulse *pulse,
                                   struct error *error);

/* Logs a warning unless this client has logged the same before. */
void connection_warn_once(struct kube_client *client, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

#endif
