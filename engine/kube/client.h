/* A connection to one API server, found the way kubectl finds it. The caller may fork between
 * calls. */
#ifndef EBBTIDE_KUBE_CLIENT_H
#define EBBTIDE_KUBE_CLIENT_H

#include "base/error.h"
#include "base/log.h"
#include "base/pulse.h"
#include "base/value.h"

struct kube_options {
    const char *kubeconfig, *context; /* NULL for kubectl's defaults */
    bool input_in_use;                /* standard input is not for a credential plugin */
    struct pulse *pulse; /* beats during every request, and abandons it once cancelled; or NULL */
};

struct kube_client;

/* Reads the configuration, and sends nothing. A broken kubeconfig is ERROR_INPUT. */
struct kube_client *kube_client_open(struct value_pool *pool, const struct kube_options *options,
                                     struct log *log, struct error *error);
void kube_client_close(struct kube_client *client);

struct value_pool *kube_client_pool(const struct kube_client *client);
struct log *kube_client_log(const struct kube_client *client);
struct pulse *kube_client_pulse(const struct kube_client *client);
/* The context's namespace, or in a pod POD_NAMESPACE or its account's; else "default". */
const char *kube_client_namespace(const struct kube_client *client);
/* Whether it uses the service account of the pod that it runs in. */
bool kube_client_is_in_pod(const struct kube_client *client);
/* Seconds since 1970 by the API server's clock, as its replies have shown it. That is the local clock before
 * the first reply, and while the two agree within about two seconds. It may jump with any reply. */
double kube_client_now(const struct kube_client *client);

#endif
