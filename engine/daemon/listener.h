/* A listening socket, from an address as a person types it. */
#ifndef EBBTIDE_DAEMON_LISTENER_H
#define EBBTIDE_DAEMON_LISTENER_H

#include "base/error.h"

/* `address` is HOST:PORT, with an IPv6 host in brackets. Without a host it is every address of both families,
 * and port 0 is any that is free. Returns -1 on failure, which is ERROR_INPUT if it is no address. */
int listener_open(const char *address, struct error *error);

/* HOST:PORT as it was bound. The caller frees it. */
char *listener_address(int descriptor);

#endif
