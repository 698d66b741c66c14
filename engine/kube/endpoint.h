/* Where the API server is, the way to it, and how it proves who it is. */
#ifndef EBBTIDE_KUBE_ENDPOINT_H
#define EBBTIDE_KUBE_ENDPOINT_H

#include "kube/material.h"

#include <curl/curl.h>

struct endpoint {
    char *server;                  /* for messages */
    char *url;                     /* what a path is appended to; it holds the tls-server-name */
    char *host_header;             /* NULL without a tls-server-name */
    struct curl_slist *connect_to; /* the same */
    const char *proxy;             /* NULL for none */
    const char *proxy_source;      /* the setting that named it, for messages */
    bool encrypted, unverified, compressed;
    char *username, *password; /* from a foreign server's URL, which is kept without them; or NULL */
    bool foreign;              /* it is no API server, so the system's authorities count beside `authority` */
    struct material authority;
};

/* Both start from all zeroes and fail with ERROR_INPUT. The kubeconfig must outlive the endpoint. */
bool endpoint_from_cluster(struct endpoint *endpoint, const struct kubeconfig_entry *cluster,
                           struct error *error);
bool endpoint_from_service(struct endpoint *endpoint, const char *host, const char *port,
                           const char *authority_path, struct error *error);
/* Of a foreign server. False if the URL is not of the form http[s]://[USER:PASSWORD@]HOST[:PORT][/PATH]. */
bool endpoint_from_url(struct endpoint *endpoint, const char *server);
void endpoint_clear(struct endpoint *endpoint);

void endpoint_apply(const struct endpoint *endpoint, const char *path, CURL *handle,
                    struct curl_slist **headers);

void endpoint_add_header(struct curl_slist **headers, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Hands libcurl a copy of the text, if there is any. */
void endpoint_set_blob(CURL *handle, CURLoption option, const struct material *material);

/* Text as one segment of a path or one value of a query. The caller frees it. */
char *kube_escape(const char *text);

#endif
