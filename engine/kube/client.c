#include "kube/client.h"

#include "base/text.h"
#include "base/units.h"
#include "kube/connection.h"

enum {
    WARNING_LIMIT = 200 /* a warning can name a pod, and a daemon meets new pods for ever */
};

static bool configure_from_context(struct kube_client *client, struct error *error) {
    material_set(&client->namespace, kubeconfig_text(&client->config.context, "namespace"));
    return endpoint_from_cluster(&client->endpoint, &client->config.cluster, error) &&
           credentials_from_user(&client->credentials, error);
}

static bool configure_from_pod(struct kube_client *client, const char *host, const char *port,
                               struct error *error) {
    if (!credentials_from_token_file(&client->credentials, CONNECTION_ACCOUNT_FOLDER "token", error))
        return error_set(error, ERROR_INPUT,
                         "there is no kubeconfig, and this pod has no service account token (%s); set "
                         "automountServiceAccountToken: true, or pass --kubeconfig FILE or --snapshot FILE",
                         error->message);
    client->namespace.path = text_copy(CONNECTION_ACCOUNT_FOLDER "namespace");
    const char *namespace = getenv("POD_NAMESPACE");
    if (namespace && *namespace)
        material_set(&client->namespace, namespace);
    else
        material_reread(&client->namespace);
    return endpoint_from_service(&client->endpoint, host, port, CONNECTION_ACCOUNT_FOLDER "ca.crt", error);
}

static bool nothing_configured(const struct kube_options *options, struct error *error) {
    const char *place = options->kubeconfig ? options->kubeconfig : getenv("KUBECONFIG");
    return error_set(error, ERROR_INPUT,
                     "no cluster is configured in %s; pass --kubeconfig FILE, set KUBECONFIG, or work "
                     "without a cluster from --snapshot FILE",
                     place && *place ? place : "~/.kube/config");
}

static bool configure(struct kube_client *client, const struct kube_options *options, struct error *error) {
    if (!kubeconfig_load(&client->config, client->pool, options, error))
        return false;
    if (client->config.context.file)
        return configure_from_context(client, error);
    const char *host = getenv("KUBERNETES_SERVICE_HOST"), *port = getenv("KUBERNETES_SERVICE_PORT");
    if (host && *host && port && *port)
        return configure_from_pod(client, host, port, error);
    return nothing_configured(options, error);
}

struct kube_client *connection_new(struct value_pool *pool, struct log *log, struct pulse *pulse,
                                   struct error *error) {
    if (curl_global_init(CURL_GLOBAL_DEFAULT) != CURLE_OK) {
        error_set(error, ERROR_FAILED, "libcurl failed to start");
        return NULL;
    }
    struct kube_client *client = memory_zeroed(1, sizeof *client);
    client->pool = pool;
    client->log = log;
    client->pulse = pulse;
    client->credentials =
        (struct credentials){.config = &client->config, .endpoint = &client->endpoint, .pulse = pulse};
    client->connections = memory_check(curl_multi_init());
    /* Else the cache shrinks with the requests in hand, and each round of watches connects anew. */
    curl_multi_setopt(client->connections, CURLMOPT_MAXCONNECTS, 64L);
    return client;
}

struct kube_client *kube_client_open(struct value_pool *pool, const struct kube_options *options,
                                     struct log *log, struct error *error) {
    struct kube_client *client = connection_new(pool, log, options->pulse, error);
    if (!client)
        return NULL;
    client->credentials.input_in_use = options->input_in_use;
    if (configure(client, options, error))
        return client;
    kube_client_close(client);
    return NULL;
}

void kube_client_close(struct kube_client *client) {
    if (!client)
        return;
    curl_multi_cleanup(client->connections);
    map_clear(&client->warnings, NULL);
    material_clear(&client->namespace);
    credentials_clear(&client->credentials);
    endpoint_clear(&client->endpoint);
    kubeconfig_clear(&client->config);
    free(client);
    curl_global_cleanup();
}

struct value_pool *kube_client_pool(const struct kube_client *client) {
    return client->pool;
}

struct log *kube_client_log(const struct kube_client *client) {
    return client->log;
}

struct pulse *kube_client_pulse(const struct kube_client *client) {
    return client->pulse;
}

const char *kube_client_namespace(const struct kube_client *client) {
    return client->namespace.text ? client->namespace.text : "default";
}

bool kube_client_is_in_pod(const struct kube_client *client) {
    return client->namespace.path != NULL;
}

double kube_client_now(const struct kube_client *client) {
    return server_clock_read(&client->clock, clock_monotonic(), clock_now());
}

void connection_warn_once(struct kube_client *client, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *message = text_format_list(format, arguments);
    va_end(arguments);
    if (!map_get(&client->warnings, message)) {
        if (client->warnings.count >= WARNING_LIMIT)
            map_clear(&client->warnings, NULL);
        *map_place(&client->warnings, message) = client;
        log_warning(client->log, "%s", message);
    }
    free(message);
}
