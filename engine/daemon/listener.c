#include "daemon/listener.h"

#include "base/text.h"

#include <errno.h>
#include <netdb.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static int bind_to(const struct addrinfo *address) {
    int descriptor = socket(address->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (descriptor < 0)
        return -1;
    setsockopt(descriptor, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int));
    if (address->ai_family == AF_INET6)
        setsockopt(descriptor, IPPROTO_IPV6, IPV6_V6ONLY, &(int){0}, sizeof(int));
    if (bind(descriptor, address->ai_addr, address->ai_addrlen) == 0 && listen(descriptor, SOMAXCONN) == 0)
        return descriptor;
    int cause = errno;
    close(descriptor);
    errno = cause;
    return -1;
}

/* A name is taken for its IPv4 address, which is where clients look for `localhost`. */
static int bind_to_first(const struct addrinfo *addresses, int family) {
    for (const struct addrinfo *address = addresses; address; address = address->ai_next)
        if (address->ai_family == family)
            return bind_to(address);
    errno = EAFNOSUPPORT;
    return -1;
}

static int open_on(const char *host, const char *port, struct error *error) {
    struct addrinfo wanted = {.ai_flags = AI_PASSIVE | AI_NUMERICSERV, .ai_socktype = SOCK_STREAM},
                    *found = NULL;
    int status = getaddrinfo(*host ? host : NULL, port, &wanted, &found);
    if (status != 0) {
        error_set(error, ERROR_INPUT, "%s", gai_strerror(status));
        return -1;
    }
    int descriptor = bind_to_first(found, *host ? AF_INET : AF_INET6);
    if (descriptor < 0 && errno == EAFNOSUPPORT)
        descriptor = bind_to_first(found, *host ? AF_INET6 : AF_INET);
    if (descriptor < 0)
        error_set(error, ERROR_FAILED, "%s", strerror(errno));
    freeaddrinfo(found);
    return descriptor;
}

static bool is_port(const char *text) {
    size_t digits = strspn(text, "0123456789");
    return digits > 0 && digits <= 5 && !text[digits] && strtol(text, NULL, 10) <= UINT16_MAX;
}

int listener_open(const char *address, struct error *error) {
    const char *colon = strrchr(address, ':');
    bool bracketed = colon && address[0] == '[' && colon[-1] == ']';
    int descriptor = -1;
    if (colon && is_port(colon + 1) && (bracketed || colon == strchr(address, ':'))) {
        char *host = text_format("%.*s", (int)(colon - address) - (2 * bracketed), address + bracketed);
        descriptor = open_on(host, colon + 1, error);
        free(host);
    } else {
        error_set(error, ERROR_INPUT,
                  "write HOST:PORT, such as 127.0.0.1:8080, [::1]:8080, or :8080 for all hosts");
    }
    if (descriptor < 0)
        error_prefix(error, "cannot listen on %s: ", address);
    return descriptor;
}

char *listener_address(int descriptor) {
    struct sockaddr_storage address = {0};
    socklen_t length = sizeof address;
    char host[NI_MAXHOST] = "", port[NI_MAXSERV] = "";
    if (getsockname(descriptor, (struct sockaddr *)&address, &length) == 0)
        getnameinfo((struct sockaddr *)&address, length, host, sizeof host, port, sizeof port,
                    NI_NUMERICHOST | NI_NUMERICSERV);
    return text_format(strchr(host, ':') ? "[%s]:%s" : "%s:%s", host, port);
}
