#include "kube/prometheus.h"

#include "base/json.h"
#include "base/text.h"
#include "cluster/samples.h"
#include "kube/base64.h"
#include "kube/connection.h"
#include "kube/request.h"

#include <math.h>

enum {
    WARNINGS_SHOWN = 5
};

/* The object that a {namespace, name} of the policy points at. */
static const struct value *get_object(struct kube_client *cluster, const char *group, const char *resource,
                                      const struct value *reference, struct error *error) {
    char *namespace = kube_escape(VALUE_TEXT(reference, "namespace")),
         *name = kube_escape(VALUE_TEXT(reference, "name"));
    char *path = text_format("%s/namespaces/%s/%s/%s", group, namespace, resource, name);
    struct kube_reply reply = {0};
    bool found = kube_request(cluster, &(struct kube_request){.path = path}, &reply, error) &&
                 (reply.status == 200 || kube_reply_error(&reply, "get", resource, error));
    const struct value *object = found ? value_copy(cluster->pool, reply.body) : NULL;
    kube_reply_clear(cluster, &reply);
    free(path);
    free(name);
    free(namespace);
    return object;
}

static char *url_of_route(struct kube_client *cluster, const struct value *reference, struct error *error) {
    const struct value *route =
        get_object(cluster, "/apis/route.openshift.io/v1", "routes", reference, error);
    const char *host = VALUE_TEXT(value_at(VALUE_PATH(route, "status", "ingress"), 0), "host");
    char *url = host && *host ? text_format("https://%s", host) : NULL;
    if (route && !url)
        error_set(error, ERROR_FAILED, "it has no host yet");
    if (!url)
        error_prefix(error, "the Route %s/%s: ", VALUE_TEXT(reference, "namespace"),
                     VALUE_TEXT(reference, "name"));
    value_release(cluster->pool, route);
    return url;
}

static bool set_address(struct kube_client *server, struct kube_client *cluster, const struct value *settings,
                        const char *given, struct error *error) {
    const struct value *route = value_get(settings, "route");
    given = given ? given : VALUE_TEXT(settings, "url");
    if (!given && !route)
        return error_set(
            error, ERROR_FAILED,
            "its address is unknown; set prometheus.url in the policy, or pass --prometheus-url");
    char *url = given ? text_copy(given) : url_of_route(cluster, route, error);
    bool valid =
        url && (endpoint_from_url(&server->endpoint, url) ||
                error_set(error, ERROR_FAILED,
                          "its address is not of the form http[s]://[USER:PASSWORD@]HOST[:PORT][/PATH]"));
    free(url);
    return valid;
}

static bool read_secret(struct kube_client *server, struct kube_client *cluster,
                        const struct value *reference, struct error *error) {
    const struct value *secret = get_object(cluster, "/api/v1", "secrets", reference, error);
    const char *key = VALUE_TEXT(reference, "key");
    char *token = base64_decode(value_text_or(VALUE_PATH(secret, "data", key), ""));
    material_set(&server->credentials.token, token);
    bool usable = server->credentials.token.text && material_fits_header(server->credentials.token.text);
    if (secret && !usable)
        error_set(error, ERROR_FAILED, "it has no token on one line under the key %s", key);
    free(token);
    value_release(cluster->pool, secret);
    return usable || error_prefix(error, "the Secret %s/%s: ", VALUE_TEXT(reference, "namespace"),
                                  VALUE_TEXT(reference, "name"));
}

/* The pod's own token opens its cluster too. So it never travels in the clear, nor where a kubeconfig leads
 * to another cluster, whose Route could name any host. */
static bool set_token(struct kube_client *server, struct kube_client *cluster, const struct value *settings,
                      struct error *error) {
    static const char own_token[] = CONNECTION_ACCOUNT_FOLDER "token";
    const char *file = VALUE_TEXT(settings, "token_file");
    if (value_get(settings, "token_secret"))
        return read_secret(server, cluster, value_get(settings, "token_secret"), error);
    if (value_is_true(value_get(settings, "service_account")) && server->endpoint.encrypted &&
        text_equal(cluster->credentials.token.path, own_token))
        file = own_token;
    return !file || credentials_from_token_file(&server->credentials, file, error);
}

/* A request has one Authorization, and the address's own comes first, as it does in the descheduler. */
static bool set_credentials(struct kube_client *server, struct kube_client *cluster,
                            const struct value *settings, struct error *error) {
    server->credentials.username = server->endpoint.username;
    server->credentials.password = server->endpoint.password;
    return server->credentials.username || set_token(server, cluster, settings, error);
}

static bool set_trust(struct kube_client *server, const struct value *settings, struct error *error) {
    const char *file = VALUE_TEXT(settings, "ca_file");
    if (file)
        return material_from_file(&server->endpoint.authority, text_copy(file), error);
    /* OpenShift signs its services with the second. */
    struct material cluster = {.path = text_copy(CONNECTION_ACCOUNT_FOLDER "ca.crt")};
    struct material services = {.path = text_copy(CONNECTION_ACCOUNT_FOLDER "service-ca.crt")};
    material_reread(&cluster);
    material_reread(&services);
    if (cluster.text)
        server->endpoint.authority.text =
            text_format("%s\n%s", cluster.text, services.text ? services.text : "");
    material_clear(&cluster);
    material_clear(&services);
    return true;
}

/* JSON has no NaN or infinity, and neither says how busy anything is. */
static const struct value *samples_of(struct value_pool *pool, const struct value *vector) {
    struct value_list samples = {0};
    VALUE_EACH (series, vector) {
        const char *text = value_text_or(value_at(value_get(series, "value"), 1), "");
        char *end = NULL;
        double number = strtod(text, &end);
        if (*text && !*end && isfinite(number) && value_type(value_get(series, "metric")) == VALUE_OBJECT)
            LIST_PUSH(&samples,
                      json_build(pool, "{'labels':%v,'value':%f}", value_get(series, "metric"), number));
    }
    const struct value *array = value_new_array(pool, samples.items, samples.count);
    free(samples.items);
    return array;
}

static bool check_reply(const struct kube_client *server, const struct kube_reply *reply,
                        struct error *error) {
    const char *address = server->endpoint.server, *type = VALUE_TEXT(reply->body, "data", "resultType");
    const char *words = VALUE_TEXT(reply->body, "error");
    if (reply->status == 401 || reply->status == 403)
        return error_set(error, ERROR_FAILED, "%s answered %d; %s", address, reply->status,
                         reply->without_credentials ? "give it a token under prometheus in the policy"
                         : server->credentials.username
                             ? "the user and password in its address are not allowed to query"
                             : "the token is not allowed to query");
    if (reply->status != 200)
        return error_set(error, ERROR_FAILED, "%s answered %d%s%.400s", address, reply->status,
                         words ? ": " : "", words ? words : "");
    if (!type)
        return error_set(error, ERROR_FAILED, "%s did not answer as Prometheus does", address);
    return text_equal(type, "vector") ||
           error_set(error, ERROR_FAILED, "the query gives a %.20s; write one that gives an instant vector",
                     type);
}

/* Such as Thanos gives when a store is down, and the answer is only a part. */
static void log_warnings(struct kube_client *server, const char *query, const struct value *warnings) {
    size_t count = value_count(warnings);
    for (size_t i = 0; i < count && i < WARNINGS_SHOWN; i++)
        log_warning(server->log, "Prometheus says of the query %.200s: %.400s", query,
                    value_text_or(value_at(warnings, i), ""));
    if (count > WARNINGS_SHOWN)
        log_warning(server->log, "Prometheus has %zu more warnings for that query", count - WARNINGS_SHOWN);
}

static const struct value *ask(struct kube_client *server, const char *query, struct error *error) {
    char *escaped = kube_escape(query), *path = text_format("/api/v1/query?query=%s", escaped);
    struct kube_reply reply = {0};
    bool answered = kube_request(server, &(struct kube_request){.path = path, .once = true}, &reply, error) &&
                    check_reply(server, &reply, error);
    const struct value *samples =
        answered ? samples_of(server->pool, VALUE_PATH(reply.body, "data", "result")) : NULL;
    log_warnings(server, query, value_get(reply.body, "warnings"));
    kube_reply_clear(server, &reply);
    free(path);
    free(escaped);
    return samples;
}

static void store(struct snapshot *snapshot, const char *query, const struct value *samples,
                  struct error failure) {
    error_prefix(&failure, "cannot query Prometheus: ");
    const struct value *object =
        samples ? json_build(snapshot->pool, "{'metadata':{'name':%s},'samples':%v}", query, samples)
                : json_build(snapshot->pool, "{'metadata':{'name':%s},'error':%s}", query, failure.message);
    snapshot_put(snapshot, snapshot_declare(snapshot, SAMPLES_KIND), object, &failure);
    value_release(snapshot->pool, object);
}

void kube_prometheus_fetch(struct kube_client *cluster, struct snapshot *snapshot, const struct value *policy,
                           const char *url) {
    const struct value *settings = value_get(policy, "prometheus"), *queries = value_get(policy, "queries");
    if (value_count(queries) == 0)
        return;
    struct error failure = {0};
    struct kube_client *server = connection_new(cluster->pool, cluster->log, cluster->pulse, &failure);
    bool ready = server && set_address(server, cluster, settings, url, &failure) &&
                 set_credentials(server, cluster, settings, &failure) &&
                 set_trust(server, settings, &failure);
    VALUE_EACH (query, queries) {
        const struct value *samples = ready ? ask(server, value_text(query), &failure) : NULL;
        store(snapshot, value_text(query), samples, failure);
        value_release(snapshot->pool, samples);
    }
    kube_client_close(server);
}
