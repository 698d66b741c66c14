/* A small HTTP server for probes, scrapes and the webhook, on libmicrohttpd. It has no thread: it works only
 * within server_serve(), so a process that hangs stops answering. */
#ifndef EBBTIDE_DAEMON_SERVER_H
#define EBBTIDE_DAEMON_SERVER_H

#include "base/error.h"
#include "base/log.h"

struct server_options {
    const char *address; /* as daemon/listener.h takes it */
    bool encrypted;
    bool only_tls_1_3;                       /* else 1.2 too */
    const char *certificate_file, *key_file; /* read again when they change; NULL for a self-signed pair */
};

struct server_route {
    const char *path; /* NULL ends a list of routes */
    const char *content_type;
    /* A route has one of these, for GET and HEAD or for POST. It writes the body, and returns the status. */
    unsigned (*answer)(void *context, FILE *out);
    unsigned (*take)(void *context, const char *body, size_t length, FILE *out);
    void *context;
};

struct server;

/* Logs where it listens. The routes and the options' texts must outlive the server. */
struct server *server_open(const struct server_options *options, const struct server_route *routes,
                           struct log *log, struct error *error);
void server_close(struct server *server);

/* Does what it can without waiting, and returns the seconds until it should be called again. */
double server_serve(struct server *server);

/* Has input when server_serve() has work. */
int server_descriptor(const struct server *server);

#endif
