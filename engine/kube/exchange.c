#include "kube/exchange.h"

#include "base/json.h"
#include "base/text.h"
#include "base/units.h"

#include <string.h>

enum {
    CONNECT_SECONDS = 10,
    DEFAULT_SECONDS = 30,
    KEEPALIVE_SECONDS = 15,
    REPLY_LIMIT = 16 << 20,
    BUFFER_SIZE = 256 << 10,
    RETRY_AFTER_LIMIT = 3600,
};

static const struct {
    CURLcode result;
    const char *mend;
} mends[] = {
    {CURLE_PEER_FAILED_VERIFICATION, "; check the kubeconfig's certificate-authority and tls-server-name"},
    {CURLE_SSL_CACERT_BADFILE, "; check the kubeconfig's certificate-authority"},
    {CURLE_SSL_CERTPROBLEM, "; check that client-certificate and client-key are a pair"},
    {CURLE_COULDNT_RESOLVE_HOST, "; check the kubeconfig's server and your network"},
    {CURLE_COULDNT_CONNECT, "; check that the cluster is up and that this is the right context"},
};

bool exchange_is_read(const struct kube_request *request) {
    return !request->method || text_equal(request->method, "GET");
}

static long status_of(const struct exchange *exchange) {
    long status = 0;
    curl_easy_getinfo(exchange->handle, CURLINFO_RESPONSE_CODE, &status);
    return status;
}

static void redact(const struct exchange *exchange, char *text) {
    credentials_redact(&exchange->client->credentials, exchange->headers, text);
}

/* The line is `Warning: 299 - "text"`. */
static void log_server_warning(struct exchange *exchange, const char *line, size_t length) {
    const char *end = line + length, *next = memchr(line, '"', length);
    if (!next)
        return;
    char *text = memory_zeroed(length, 1), *out = text;
    for (next++; next < end && *next != '"'; next++) {
        if (*next == '\\' && next + 1 < end)
            next++;
        *out++ = *next;
    }
    redact(exchange, text);
    connection_warn_once(exchange->client, "the API server says: %s", text);
    free(text);
}

static bool is_header(const char *line, size_t length, const char *name) {
    return length > strlen(name) && strncasecmp(line, name, strlen(name)) == 0;
}

/* A proxy dates its own answers, to CONNECT or about a failure, by its own clock. */
static void note_date(struct exchange *exchange, const char *line, size_t length) {
    long status = status_of(exchange);
    if (exchange->sent_at == 0 || (status / 100 != 2 && status != 404))
        return;
    if (is_header(line, length, "Date:")) {
        char *text = memory_check(strndup(line, length));
        exchange->date = curl_getdate(strchr(text, ':') + 1, NULL);
        free(text);
    }
    exchange->cached |= is_header(line, length, "Age:");
    bool is_last = length > 0 && (*line == '\r' || *line == '\n');
    if (is_last && exchange->date > 0 && !exchange->cached)
        server_clock_hear(&exchange->client->clock, (double)exchange->date, exchange->sent_at,
                          exchange->heard_at);
}

static size_t on_header(char *line, size_t size, size_t length, void *context) {
    struct exchange *exchange = context;
    exchange->heard_at = clock_monotonic();
    if (exchange->answered_at == 0)
        exchange->answered_at = exchange->heard_at;
    if (is_header(line, length, "Warning:"))
        log_server_warning(exchange, line, length);
    note_date(exchange, line, length);
    return size * length;
}

static bool keep(struct exchange *exchange, const char *bytes, size_t length) {
    size_t total = exchange->text.count + length;
    if (total > REPLY_LIMIT)
        return error_set(&exchange->error, ERROR_FAILED, "the reply is larger than 16 MiB");
    exchange->text.items = memory_reserve(exchange->text.items, &exchange->text.capacity, total + 1, 1);
    memcpy(exchange->text.items + exchange->text.count, bytes, length);
    exchange->text.items[total] = '\0';
    exchange->text.count = total;
    return true;
}

static bool feed(struct exchange *exchange, const char *bytes, size_t length) {
    struct error fault = {0};
    if (stream_feed(exchange->stream, bytes, length, &fault))
        return true;
    redact(exchange, fault.message);
    return error_set(&exchange->error, ERROR_FAILED, "%s did not answer as an API server does (%s)",
                     exchange->client->endpoint.server, fault.message);
}

static size_t on_body(char *bytes, size_t size, size_t length, void *context) {
    struct exchange *exchange = context;
    bool streamed = exchange->stream && status_of(exchange) == 200;
    bool taken = streamed ? feed(exchange, bytes, length) : keep(exchange, bytes, length);
    exchange->heard_at = clock_monotonic();
    return taken ? size * length : 0;
}

/* NOLINTNEXTLINE(readability-non-const-parameter): libcurl fixes the signature. */
static int on_connected(void *context, char *remote, char *local, int remote_port, int local_port) {
    (void)remote, (void)local, (void)remote_port, (void)local_port;
    struct exchange *exchange = context;
    double now = clock_monotonic();
    exchange->late = exchange->not_after != 0 && now >= exchange->not_after;
    exchange->sent_at = exchange->late ? exchange->sent_at : now;
    return exchange->late ? CURL_PREREQFUNC_ABORT : CURL_PREREQFUNC_OK;
}

static void describe_write(struct exchange *exchange, const struct kube_request *request) {
    endpoint_add_header(&exchange->headers, "Content-Type: %s",
                        request->content_type ? request->content_type : "application/json");
    endpoint_add_header(&exchange->headers, "Expect:");
    curl_easy_setopt(exchange->handle, CURLOPT_CUSTOMREQUEST, request->method);
    curl_easy_setopt(exchange->handle, CURLOPT_POSTFIELDS, request->body ? request->body : "");
    /* When a reused connection closes without a reply, libcurl sends the request again unasked. */
    curl_easy_setopt(exchange->handle, CURLOPT_FRESH_CONNECT, 1L);
    curl_easy_setopt(exchange->handle, CURLOPT_FORBID_REUSE, 1L);
}

static void describe(struct exchange *exchange, const struct kube_request *request) {
    CURL *handle = exchange->handle;
    endpoint_apply(&exchange->client->endpoint, request->path, handle, &exchange->headers);
    endpoint_add_header(&exchange->headers, "Accept: application/json");
    if (!exchange_is_read(request))
        describe_write(exchange, request);
    curl_easy_setopt(handle, CURLOPT_HTTPHEADER, exchange->headers);
    curl_easy_setopt(handle, CURLOPT_USERAGENT, "ebbtide");
    curl_easy_setopt(handle, CURLOPT_HTTP_VERSION, (long)CURL_HTTP_VERSION_1_1);
    curl_easy_setopt(handle, CURLOPT_BUFFERSIZE, (long)BUFFER_SIZE);
    curl_easy_setopt(handle, CURLOPT_CONNECTTIMEOUT, (long)CONNECT_SECONDS);
    curl_easy_setopt(handle, CURLOPT_TIMEOUT_MS,
                     (long)(1000 * (request->timeout > 0 ? request->timeout : DEFAULT_SECONDS)));
    /* The program handles SIGPIPE. Else libcurl would set and reset that for each transfer at each step. */
    curl_easy_setopt(handle, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(handle, CURLOPT_TCP_KEEPALIVE, 1L);
    curl_easy_setopt(handle, CURLOPT_TCP_KEEPIDLE, (long)KEEPALIVE_SECONDS);
    curl_easy_setopt(handle, CURLOPT_TCP_KEEPINTVL, (long)KEEPALIVE_SECONDS);
#if CURL_AT_LEAST_VERSION(7, 87, 0)
    /* Else giving up on a name server that is silent waits for it, and probes and signals with that. */
    curl_easy_setopt(handle, CURLOPT_QUICK_EXIT, 1L);
#endif
    curl_easy_setopt(handle, CURLOPT_PRIVATE, exchange);
    curl_easy_setopt(handle, CURLOPT_ERRORBUFFER, exchange->detail);
    curl_easy_setopt(handle, CURLOPT_PREREQFUNCTION, on_connected);
    curl_easy_setopt(handle, CURLOPT_PREREQDATA, exchange);
    curl_easy_setopt(handle, CURLOPT_HEADERFUNCTION, on_header);
    curl_easy_setopt(handle, CURLOPT_HEADERDATA, exchange);
    curl_easy_setopt(handle, CURLOPT_WRITEFUNCTION, on_body);
    curl_easy_setopt(handle, CURLOPT_WRITEDATA, exchange);
}

bool exchange_open(struct exchange *exchange, struct kube_client *client, const struct kube_request *request,
                   struct stream_sink sink, struct error *error) {
    *exchange = (struct exchange){
        .client = client, .handle = memory_check(curl_easy_init()), .not_after = request->not_after};
    unsigned generation = client->credentials.generation;
    if (!credentials_apply(&client->credentials, exchange->handle, &exchange->headers, error)) {
        exchange_close(exchange);
        return false;
    }
    exchange->generation = client->credentials.generation;
    /* An authority is rotated too, in the months that a daemon lives. */
    if (exchange->generation != generation)
        material_reread(&client->endpoint.authority);
    exchange->stream = sink.document ? stream_new(client->pool, sink) : NULL;
    describe(exchange, request);
    curl_multi_add_handle(client->connections, exchange->handle);
    return true;
}

bool exchanges_advance(struct kube_client *client, struct error *error) {
    int left = 0;
    CURLMcode result = curl_multi_perform(client->connections, &left);
    for (CURLMsg *message; (message = curl_multi_info_read(client->connections, &left));) {
        char *owner = NULL;
        curl_easy_getinfo(message->easy_handle, CURLINFO_PRIVATE, &owner);
        struct exchange *exchange = (struct exchange *)owner;
        exchange->ended = true;
        exchange->result = message->data.result;
    }
    return result == CURLM_OK ||
           error_set(error, ERROR_FAILED, "libcurl failed: %s", curl_multi_strerror(result));
}

static const char *mend_for(const struct endpoint *endpoint, CURLcode result) {
    if (endpoint->proxy && (result == CURLE_COULDNT_CONNECT || result == CURLE_COULDNT_RESOLVE_PROXY))
        return "; check the proxy's address";
    for (size_t i = 0; i < COUNT_OF(mends) && !endpoint->foreign; i++)
        if (mends[i].result == result)
            return mends[i].mend;
    return "";
}

static void explain_failure(struct exchange *exchange, CURLcode result) {
    const struct endpoint *endpoint = &exchange->client->endpoint;
    const char *detail = *exchange->detail ? exchange->detail : curl_easy_strerror(result);
    /* libcurl's own words would quote the proxy's URL, password and all. */
    if (endpoint->proxy && (result == CURLE_COULDNT_RESOLVE_PROXY || strstr(detail, "://")))
        detail = curl_easy_strerror(result);
    exchange->cut = exchange->sent_at > 0 && result != CURLE_OPERATION_TIMEDOUT;
    if (exchange->answered_at > 0)
        error_set(&exchange->error, ERROR_FAILED, "the reply from %s was cut short: %s", endpoint->server,
                  detail);
    else
        error_set(&exchange->error, ERROR_FAILED, "%s %s%s%s: %s%s",
                  exchange->sent_at > 0 ? "no answer from" : "cannot connect to", endpoint->server,
                  endpoint->proxy ? " through the proxy in " : "",
                  endpoint->proxy ? endpoint->proxy_source : "", detail, mend_for(endpoint, result));
}

static bool is_whole(struct exchange *exchange, CURLcode result) {
    if (exchange->error.kind != ERROR_NONE)
        return false;
    if (result != CURLE_OK) {
        explain_failure(exchange, result);
        return false;
    }
    struct error unfinished;
    exchange->cut = exchange->stream && !stream_finish(exchange->stream, &unfinished);
    return !exchange->cut || error_set(&exchange->error, ERROR_FAILED,
                                       "the reply from %s was cut short: it ends inside an object",
                                       exchange->client->endpoint.server);
}

static const struct value *parse(const struct exchange *exchange, const char *text) {
    struct error plain_text;
    return json_parse(exchange->client->pool, text, strlen(text), &plain_text);
}

/* An object may be written back, so it stays as it came. Anything else may be quoted. */
static void read_body(const struct exchange *exchange, struct kube_reply *reply) {
    reply->text = text_copy(exchange->text.items ? exchange->text.items : "");
    reply->body = parse(exchange, reply->text);
    redact(exchange, reply->text);
    if (reply->status < 300 && value_get(reply->body, "kind") && !value_get(reply->body, "message"))
        return;
    value_release(exchange->client->pool, reply->body);
    reply->body = parse(exchange, reply->text);
}

void exchange_conclude(struct exchange *exchange, CURLcode result, struct kube_reply *reply) {
    *reply = (struct kube_reply){.delivery = exchange->sent_at > 0 ? KUBE_UNANSWERED : KUBE_NOT_SENT};
    if (exchange->late && exchange->sent_at == 0)
        reply->delivery = KUBE_TOO_LATE;
    /* A plugin's credentials may never be renewed, and then nothing else would find a new authority. */
    if (result == CURLE_PEER_FAILED_VERIFICATION || result == CURLE_SSL_CACERT_BADFILE)
        material_reread(&exchange->client->endpoint.authority);
    if (!is_whole(exchange, result))
        return;
    curl_off_t delay = 0;
    curl_easy_getinfo(exchange->handle, CURLINFO_RETRY_AFTER, &delay);
    const char *type = NULL;
    curl_easy_getinfo(exchange->handle, CURLINFO_CONTENT_TYPE, &type);
    exchange->is_json = type && strcasestr(type, "application/json") == type;
    reply->delivery = KUBE_ANSWERED;
    reply->status = (int)status_of(exchange);
    reply->without_credentials = credentials_are_empty(&exchange->client->credentials);
    reply->retry_after = delay < 0 ? 0 : (int)(delay > RETRY_AFTER_LIMIT ? RETRY_AFTER_LIMIT : delay);
    read_body(exchange, reply);
}

void exchange_close(struct exchange *exchange) {
    if (!exchange->handle)
        return;
    curl_multi_remove_handle(exchange->client->connections, exchange->handle);
    curl_easy_cleanup(exchange->handle);
    exchange->handle = NULL;
    curl_slist_free_all(exchange->headers);
    if (exchange->stream)
        stream_free(exchange->stream);
    free(exchange->text.items);
}

void kube_reply_clear(struct kube_client *client, struct kube_reply *reply) {
    value_release(client->pool, reply->body);
    free(reply->text);
    *reply = (struct kube_reply){0};
}
