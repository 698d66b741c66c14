/* The certificate that a server shows. Start from all zeroes, and end with certificate_clear() in any case.
 */
#ifndef EBBTIDE_DAEMON_CERTIFICATE_H
#define EBBTIDE_DAEMON_CERTIFICATE_H

#include "base/error.h"

/* PEM texts. */
struct certificate {
    char *chain, *key;
};

/* Self-signed for localhost, with a new key that is never stored. It hides traffic, and proves nothing. */
bool certificate_make(struct certificate *certificate, struct error *error);

/* Fails with ERROR_INPUT unless the files are a pair, and never quotes them. */
bool certificate_read(struct certificate *certificate, const char *chain_file, const char *key_file,
                      struct error *error);

void certificate_clear(struct certificate *certificate);

#endif
