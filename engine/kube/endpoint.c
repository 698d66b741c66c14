#include "kube/endpoint.h"

#include "base/text.h"
#include "kube/proxy.h"

#include <string.h>

/* NULL if the URL has no such part. */
static char *part_of(CURLU *url, CURLUPart which, unsigned flags) {
    char *part = NULL;
    if (curl_url_get(url, which, &part, flags) != CURLUE_OK)
        return NULL;
    char *copy = text_copy(part);
    curl_free(part);
    return copy;
}

static bool has_part(CURLU *url, CURLUPart which) {
    char *part = part_of(url, which, 0);
    bool present = part != NULL;
    free(part);
    return present;
}

static char *without_last_slash(CURLU *url) {
    char *text = memory_check(part_of(url, CURLUPART_URL, 0));
    while (text_ends_with(text, "/"))
        text[strlen(text) - 1] = '\0';
    return text;
}

static void choose_route(struct endpoint *endpoint, CURLU *url) {
    char *host = memory_check(part_of(url, CURLUPART_HOST, 0));
    char *port = part_of(url, CURLUPART_PORT, CURLU_DEFAULT_PORT);
    endpoint->proxy = proxy_from_environment(endpoint->encrypted, host, port);
    endpoint->proxy_source = endpoint->encrypted ? "HTTPS_PROXY" : "HTTP_PROXY";
    endpoint->compressed = !proxy_is_loopback(host);
    free(port);
    free(host);
}

static bool take_login(struct endpoint *endpoint, CURLU *url) {
    bool has_password = has_part(url, CURLUPART_PASSWORD);
    endpoint->username = part_of(url, CURLUPART_USER, CURLU_URLDECODE);
    endpoint->password = part_of(url, CURLUPART_PASSWORD, CURLU_URLDECODE);
    curl_url_set(url, CURLUPART_USER, NULL, 0);
    curl_url_set(url, CURLUPART_PASSWORD, NULL, 0);
    return endpoint->foreign && endpoint->username && (endpoint->password || !has_password);
}

static bool set_server(struct endpoint *endpoint, CURLU *url, const char *server) {
    if (curl_url_set(url, CURLUPART_URL, server, CURLU_DEFAULT_SCHEME) != CURLUE_OK ||
        (has_part(url, CURLUPART_USER) && !take_login(endpoint, url)) || has_part(url, CURLUPART_QUERY) ||
        has_part(url, CURLUPART_FRAGMENT))
        return false;
    endpoint->server = without_last_slash(url);
    endpoint->url = text_copy(endpoint->server);
    endpoint->encrypted = text_starts_with(endpoint->url, "https://");
    if (!endpoint->encrypted && !text_starts_with(endpoint->url, "http://"))
        return false;
    choose_route(endpoint, url);
    return true;
}

/* libcurl checks the certificate against the URL's host, so the name goes there and the address beside it. */
static bool set_server_name(struct endpoint *endpoint, CURLU *url, const char *name) {
    char *host = part_of(url, CURLUPART_HOST, 0), *port = part_of(url, CURLUPART_PORT, CURLU_DEFAULT_PORT);
    char *route = text_format("::%s:%s", host, port);
    endpoint->connect_to = memory_check(curl_slist_append(NULL, route));
    endpoint->host_header = has_part(url, CURLUPART_PORT) ? text_format("Host: %s:%s", host, port)
                                                          : text_format("Host: %s", host);
    free(route);
    free(port);
    free(host);
    if (!material_fits_header(name) || strpbrk(name, "/@?#") ||
        curl_url_set(url, CURLUPART_HOST, name, 0) != CURLUE_OK)
        return false;
    free(endpoint->url);
    endpoint->url = without_last_slash(url);
    return true;
}

static bool read_address(struct endpoint *endpoint, CURLU *url, const struct kubeconfig_entry *cluster,
                         struct error *error) {
    const char *server = kubeconfig_text(cluster, "server");
    const char *name = kubeconfig_text(cluster, "tls-server-name");
    if (!server || !set_server(endpoint, url, server))
        return kubeconfig_fault(cluster, "server", error,
                                "this cluster needs a \"server\" of the form https://HOST[:PORT][/PATH]");
    if (name && endpoint->encrypted && !set_server_name(endpoint, url, name))
        return kubeconfig_fault(cluster, "tls-server-name", error,
                                "\"tls-server-name\" must be a host name alone, such as kubernetes");
    return true;
}

static bool read_proxy(struct endpoint *endpoint, const struct kubeconfig_entry *cluster,
                       struct error *error) {
    const char *proxy = kubeconfig_text(cluster, "proxy-url");
    if (!proxy)
        return true;
    endpoint->proxy = proxy;
    endpoint->proxy_source = "proxy-url";
    return text_starts_with(proxy, "http://") || text_starts_with(proxy, "https://") ||
           text_starts_with(proxy, "socks5://") || text_starts_with(proxy, "socks5h://") ||
           kubeconfig_fault(cluster, "proxy-url", error,
                            "\"proxy-url\" must start with http://, https:// or socks5://");
}

static bool read_trust(struct endpoint *endpoint, const struct kubeconfig_entry *cluster,
                       struct error *error) {
    endpoint->unverified = value_is_true(value_get(cluster->data, "insecure-skip-tls-verify"));
    if (!material_from_pem_field(&endpoint->authority, cluster, "certificate-authority", error))
        return false;
    if (endpoint->unverified && endpoint->authority.text)
        return kubeconfig_fault(cluster, "insecure-skip-tls-verify", error,
                                "\"insecure-skip-tls-verify\" and a certificate authority are both set; "
                                "remove one");
    return true;
}

bool endpoint_from_cluster(struct endpoint *endpoint, const struct kubeconfig_entry *cluster,
                           struct error *error) {
    CURLU *url = memory_check(curl_url());
    bool valid = read_address(endpoint, url, cluster, error) && read_proxy(endpoint, cluster, error) &&
                 read_trust(endpoint, cluster, error);
    curl_url_cleanup(url);
    if (value_is_true(value_get(cluster->data, "disable-compression")))
        endpoint->compressed = false;
    return valid;
}

static bool read_url(struct endpoint *endpoint, const char *server) {
    CURLU *url = memory_check(curl_url());
    bool valid = set_server(endpoint, url, server);
    curl_url_cleanup(url);
    return valid;
}

bool endpoint_from_url(struct endpoint *endpoint, const char *server) {
    endpoint->foreign = true;
    return read_url(endpoint, server);
}

bool endpoint_from_service(struct endpoint *endpoint, const char *host, const char *port,
                           const char *authority_path, struct error *error) {
    char *server = strchr(host, ':') ? text_format("https://[%s]:%s", host, port)
                                     : text_format("https://%s:%s", host, port);
    bool valid = read_url(endpoint, server);
    free(server);
    if (!valid)
        return error_set(error, ERROR_INPUT,
                         "KUBERNETES_SERVICE_HOST and KUBERNETES_SERVICE_PORT are not a host and a port");
    return material_from_file(&endpoint->authority, text_copy(authority_path), error);
}

void endpoint_clear(struct endpoint *endpoint) {
    free(endpoint->server);
    free(endpoint->url);
    free(endpoint->host_header);
    free(endpoint->username);
    free(endpoint->password);
    curl_slist_free_all(endpoint->connect_to);
    material_clear(&endpoint->authority);
}

void endpoint_add_header(struct curl_slist **headers, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *line = text_format_list(format, arguments);
    va_end(arguments);
    *headers = memory_check(curl_slist_append(*headers, line));
    free(line);
}

void endpoint_set_blob(CURL *handle, CURLoption option, const struct material *material) {
    if (!material->text)
        return;
    struct curl_blob blob = {material->text, strlen(material->text), CURL_BLOB_COPY};
    curl_easy_setopt(handle, option, &blob);
}

static void apply_proxy(const struct endpoint *endpoint, CURL *handle) {
    /* kubectl leaves it to a SOCKS proxy to resolve names, which libcurl spells socks5h. */
    char *proxy = text_starts_with(endpoint->proxy, "socks5:")
                      ? text_format("socks5h%s", strchr(endpoint->proxy, ':'))
                      : text_copy(endpoint->proxy ? endpoint->proxy : "");
    curl_easy_setopt(handle, CURLOPT_PROXY, proxy);
    free(proxy);
    curl_easy_setopt(handle, CURLOPT_SUPPRESS_CONNECT_HEADERS, 1L);
    if (endpoint->proxy && (text_starts_with(endpoint->proxy, "http://") || !strstr(endpoint->proxy, "://")))
        curl_easy_setopt(handle, CURLOPT_PROXYPORT, 80L);
    curl_easy_setopt(handle, CURLOPT_NOPROXY, "");
    /* kubectl judges an https:// proxy by the cluster's settings. */
    endpoint_set_blob(handle, CURLOPT_PROXY_CAINFO_BLOB, &endpoint->authority);
    curl_easy_setopt(handle, CURLOPT_PROXY_SSL_VERIFYPEER, endpoint->unverified ? 0L : 1L);
    curl_easy_setopt(handle, CURLOPT_PROXY_SSL_VERIFYHOST, endpoint->unverified ? 0L : 2L);
}

static void apply_trust(const struct endpoint *endpoint, CURL *handle) {
    endpoint_set_blob(handle, CURLOPT_CAINFO_BLOB, &endpoint->authority);
    if (!endpoint->foreign && (endpoint->authority.text || endpoint->unverified)) {
        curl_easy_setopt(handle, CURLOPT_CAINFO, NULL);
        curl_easy_setopt(handle, CURLOPT_CAPATH, NULL);
    }
    curl_easy_setopt(handle, CURLOPT_SSL_VERIFYPEER, endpoint->unverified ? 0L : 1L);
    curl_easy_setopt(handle, CURLOPT_SSL_VERIFYHOST, endpoint->unverified ? 0L : 2L);
    curl_easy_setopt(handle, CURLOPT_SSLVERSION, (long)CURL_SSLVERSION_TLSv1_2);
}

void endpoint_apply(const struct endpoint *endpoint, const char *path, CURL *handle,
                    struct curl_slist **headers) {
    char *url = text_format("%s%s", endpoint->url, path);
    curl_easy_setopt(handle, CURLOPT_URL, url);
    free(url);
    curl_easy_setopt(handle, CURLOPT_PATH_AS_IS, 1L);
    curl_easy_setopt(handle, CURLOPT_CONNECT_TO, endpoint->connect_to);
    if (endpoint->host_header)
        endpoint_add_header(headers, "%s", endpoint->host_header);
    if (endpoint->compressed)
        curl_easy_setopt(handle, CURLOPT_ACCEPT_ENCODING, "gzip");
    apply_proxy(endpoint, handle);
    apply_trust(endpoint, handle);
}

char *kube_escape(const char *text) {
    char *escaped = memory_check(curl_easy_escape(NULL, text, 0)), *copy = text_copy(escaped);
    curl_free(escaped);
    return copy;
}
