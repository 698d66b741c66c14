#include "daemon/server.h"

#include "base/file.h"
#include "base/text.h"
#include "base/units.h"
#include "daemon/certificate.h"
#include "daemon/listener.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <microhttpd.h>
#include <string.h>
#include <sys/epoll.h>
#include <unistd.h>

enum {
    CONNECTION_LIMIT = 256,
    CONNECTIONS_OF_ONE_HOST = 64, /* so that no one client can lock out the kubelet's probes */
    /* The API server opens one for each pod that is created at the same moment. All must fit an fd_set. */
    WEBHOOK_CONNECTION_FACTOR = 3,
    IDLE_SECONDS = 10,
    KEPT_SECONDS = 100, /* after a POST. The API server closes first, after 90, so no request is cut off. */
    BODY_SECONDS = 5,
    BODY_LIMIT = 3 << 20, /* as the API server's own */
    ALL_BODIES_LIMIT = 32 << 20,
    ROUNDS = 16, /* the library accepts one connection in each */
    CERTIFICATE_SECONDS = 2,
};

static const char plain_text[] = "text/plain; charset=utf-8";

struct server {
    struct server_options options;
    const struct server_route *routes;
    struct log *log;
    int socket;
    struct MHD_Daemon *library;
    int events;     /* an epoll descriptor */
    fd_set watched; /* the sockets in it */
    struct certificate certificate;
    double next_look; /* at the certificate's files */
    bool warned;
    size_t buffered; /* bytes, in all unfinished requests */
};

struct upload {
    const struct server_route *route;
    double deadline;
    LIST_OF(char);
};

/* Takes over the body. */
static enum MHD_Result respond(struct MHD_Connection *connection, unsigned status,
                               const struct server_route *route, char *body) {
    struct MHD_Response *response =
        memory_check(MHD_create_response_from_buffer(strlen(body), body, MHD_RESPMEM_MUST_FREE));
    bool typed = status == MHD_HTTP_OK && route->content_type;
    MHD_add_response_header(response, MHD_HTTP_HEADER_CONTENT_TYPE, typed ? route->content_type : plain_text);
    if (status == MHD_HTTP_METHOD_NOT_ALLOWED)
        MHD_add_response_header(response, MHD_HTTP_HEADER_ALLOW, route->take ? "POST" : "GET, HEAD");
    enum MHD_Result result = MHD_queue_response(connection, status, response);
    MHD_destroy_response(response);
    return result;
}

static enum MHD_Result answer(struct MHD_Connection *connection, const struct server_route *route,
                              const struct upload *upload) {
    struct text_writer writer;
    FILE *out = text_writer_open(&writer);
    unsigned status =
        upload ? route->take(route->context, upload->items ? upload->items : "", upload->count, out)
               : route->answer(route->context, out);
    return respond(connection, status, route, text_writer_close(&writer));
}

static void set_patience(struct MHD_Connection *connection, unsigned seconds) {
    MHD_set_connection_option(connection, MHD_CONNECTION_OPTION_TIMEOUT, seconds);
}

/* Answering at this first call has the library skip any body, and close the connection afterwards. */
static enum MHD_Result begin_request(const struct server *server, struct MHD_Connection *connection,
                                     const char *method, const char *path, void **state) {
    const struct server_route *route = server->routes;
    while (route->path && !text_equal(route->path, path))
        route++;
    set_patience(connection, IDLE_SECONDS);
    if (!route->path)
        return respond(connection, MHD_HTTP_NOT_FOUND, route, text_copy("not found\n"));
    bool reads = text_equal(method, MHD_HTTP_METHOD_GET) || text_equal(method, MHD_HTTP_METHOD_HEAD);
    if (route->take ? !text_equal(method, MHD_HTTP_METHOD_POST) : !reads)
        return respond(connection, MHD_HTTP_METHOD_NOT_ALLOWED, route,
                       text_copy(route->take ? "use POST\n" : "use GET\n"));
    if (!route->take)
        return answer(connection, route, NULL);
    const char *length =
        MHD_lookup_connection_value(connection, MHD_HEADER_KIND, MHD_HTTP_HEADER_CONTENT_LENGTH);
    if (length && strtoull(length, NULL, 10) > BODY_LIMIT)
        return respond(connection, MHD_HTTP_CONTENT_TOO_LARGE, route,
                       text_format("the body is over %d MiB\n", BODY_LIMIT >> 20));
    struct upload *upload = memory_zeroed(1, sizeof *upload);
    *upload = (struct upload){route, .deadline = clock_monotonic() + BODY_SECONDS};
    *state = upload;
    set_patience(connection, BODY_SECONDS);
    return MHD_YES;
}

/* The library can send no answer in the middle of a body, so one that passes a limit loses its connection. */
static enum MHD_Result gather(struct server *server, struct upload *upload, const char *bytes, size_t size) {
    if (upload->count + size > BODY_LIMIT || server->buffered + size > ALL_BODIES_LIMIT ||
        clock_monotonic() > upload->deadline)
        return MHD_NO;
    upload->items = memory_reserve(upload->items, &upload->capacity, upload->count + size + 1, 1);
    memcpy(upload->items + upload->count, bytes, size);
    upload->count += size;
    upload->items[upload->count] = '\0';
    server->buffered += size;
    return MHD_YES;
}

static enum MHD_Result on_request(void *context, struct MHD_Connection *connection, const char *path,
                                  const char *method, const char *version, const char *bytes, size_t *size,
                                  void **state) {
    (void)version;
    struct upload *upload = *state;
    size_t received = *size;
    *size = 0;
    if (!upload)
        return begin_request(context, connection, method, path, state);
    if (received > 0)
        return gather(context, upload, bytes, received);
    set_patience(connection, KEPT_SECONDS);
    return answer(connection, upload->route, upload);
}

static void on_end(void *context, struct MHD_Connection *connection, void **state,
                   enum MHD_RequestTerminationCode cause) {
    (void)connection, (void)cause;
    struct server *server = context;
    struct upload *upload = *state;
    if (!upload)
        return;
    server->buffered -= upload->count;
    free(upload->items);
    free(upload);
    *state = NULL;
}

/* The library closes the socket that it is given, so it gets a copy, and the port is never let go. */
static struct MHD_Daemon *start(struct server *server, const struct certificate *certificate) {
    intptr_t factor = 1;
    for (const struct server_route *route = server->routes; route->path; route++)
        factor = route->take ? WEBHOOK_CONNECTION_FACTOR : factor;
    const char *versions = server->options.only_tls_1_3 ? "NORMAL:-VERS-ALL:+VERS-TLS1.3"
                                                        : "NORMAL:-VERS-ALL:+VERS-TLS1.3:+VERS-TLS1.2";
    struct MHD_OptionItem settings[] = {
        {MHD_OPTION_LISTEN_SOCKET, fcntl(server->socket, F_DUPFD_CLOEXEC, 0), NULL},
        {MHD_OPTION_CONNECTION_LIMIT, CONNECTION_LIMIT * factor, NULL},
        {MHD_OPTION_PER_IP_CONNECTION_LIMIT, CONNECTIONS_OF_ONE_HOST * factor, NULL},
        {MHD_OPTION_NOTIFY_COMPLETED, (intptr_t)on_end, server},
        {MHD_OPTION_CONNECTION_TIMEOUT, IDLE_SECONDS, NULL},
        {server->options.encrypted ? MHD_OPTION_HTTPS_MEM_CERT : MHD_OPTION_END, 0, certificate->chain},
        {MHD_OPTION_HTTPS_MEM_KEY, 0, certificate->key},
        {MHD_OPTION_HTTPS_PRIORITIES, 0, (void *)versions},
        {MHD_OPTION_END, 0, NULL},
    };
    return settings[0].value < 0
               ? NULL
               : MHD_start_daemon(server->options.encrypted ? MHD_USE_TLS : MHD_NO_FLAG, 0, NULL, NULL,
                                  on_request, server, MHD_OPTION_ARRAY, settings, MHD_OPTION_END);
}

static bool get_certificate(const struct server_options *options, struct certificate *certificate,
                            struct error *error) {
    if (options->certificate_file)
        return certificate_read(certificate, options->certificate_file, options->key_file, error);
    return !options->encrypted || certificate_make(certificate, error);
}

static bool begin(struct server *server, struct error *error) {
    if (!get_certificate(&server->options, &server->certificate, error) ||
        (server->socket = listener_open(server->options.address, error)) < 0)
        return false;
    if ((server->events = epoll_create1(EPOLL_CLOEXEC)) < 0)
        return error_set(error, ERROR_FAILED, "cannot watch for requests: %s", strerror(errno));
    server->library = start(server, &server->certificate);
    if (!server->library)
        return error_set(error, ERROR_FAILED, "libmicrohttpd failed to start");
    char *address = listener_address(server->socket);
    log_info(server->log, "listening on %s://%s", server->options.encrypted ? "https" : "http", address);
    free(address);
    return true;
}

struct server *server_open(const struct server_options *options, const struct server_route *routes,
                           struct log *log, struct error *error) {
    struct server *server = memory_zeroed(1, sizeof *server);
    *server = (struct server){.options = *options, .routes = routes, .log = log, .socket = -1, .events = -1};
    if (begin(server, error))
        return server;
    server_close(server);
    return NULL;
}

void server_close(struct server *server) {
    if (!server)
        return;
    if (server->library)
        MHD_stop_daemon(server->library);
    if (server->socket >= 0)
        close(server->socket);
    if (server->events >= 0)
        close(server->events);
    certificate_clear(&server->certificate);
    free(server);
}

static void renew_certificate(struct server *server) {
    if (file_is_stream(server->options.certificate_file) || file_is_stream(server->options.key_file))
        return;
    struct certificate read = {0};
    struct error error = {0};
    bool sound = get_certificate(&server->options, &read, &error);
    if (!sound && !server->warned)
        log_warning(server->log, "keeping the last certificate: %s", error.message);
    server->warned = !sound;
    struct MHD_Daemon *next =
        sound && !text_equal(read.chain, server->certificate.chain) ? start(server, &read) : NULL;
    if (!next) {
        certificate_clear(&read);
        return;
    }
    MHD_stop_daemon(server->library);
    certificate_clear(&server->certificate);
    server->library = next;
    server->certificate = read;
    log_info(server->log, "serving the new certificate in %s", server->options.certificate_file);
}

/* The library's own epoll mode spins for as long as a TLS handshake is unfinished, as 0.9.75 shows. */
static void watch_sockets(struct server *server) {
    fd_set reading = {0}, writing = {0}, failing = {0};
    int highest = -1;
    MHD_get_fdset(server->library, &reading, &writing, &failing, &highest);
    for (int socket = 0; socket <= highest; socket++) {
        struct epoll_event wanted = {.events = (FD_ISSET(socket, &reading) ? EPOLLIN : 0) |
                                               (FD_ISSET(socket, &writing) ? EPOLLOUT : 0)};
        if (wanted.events && epoll_ctl(server->events, EPOLL_CTL_ADD, socket, &wanted) == 0)
            FD_SET(socket, &server->watched);
    }
}

/* Before the library can close one, since a planner's copy would keep it in the set. */
static void forget_sockets(struct server *server) {
    for (int socket = 0; socket < FD_SETSIZE; socket++)
        if (FD_ISSET(socket, &server->watched))
            epoll_ctl(server->events, EPOLL_CTL_DEL, socket, NULL);
    FD_ZERO(&server->watched);
}

static bool has_work(const struct server *server) {
    return epoll_wait(server->events, &(struct epoll_event){0}, 1, 0) > 0;
}

double server_serve(struct server *server) {
    forget_sockets(server);
    if (server->options.certificate_file && clock_monotonic() >= server->next_look) {
        renew_certificate(server);
        server->next_look = clock_monotonic() + CERTIFICATE_SECONDS;
    }
    MHD_run(server->library);
    watch_sockets(server);
    for (int round = 1; round < ROUNDS && has_work(server); round++) {
        forget_sockets(server);
        MHD_run(server->library);
        watch_sockets(server);
    }
    MHD_UNSIGNED_LONG_LONG milliseconds = 0;
    double seconds =
        MHD_get_timeout(server->library, &milliseconds) == MHD_YES ? (double)milliseconds / 1000 : INFINITY;
    return fmin(seconds, CERTIFICATE_SECONDS);
}

int server_descriptor(const struct server *server) {
    return server->events;
}
