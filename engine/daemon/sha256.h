/* SHA-256. It is here because this layer has GnuTLS. */
#ifndef EBBTIDE_DAEMON_SHA256_H
#define EBBTIDE_DAEMON_SHA256_H

/* The digest in base64, which the caller frees. NULL if the library fails. */
char *sha256_base64(const char *text);

#endif
