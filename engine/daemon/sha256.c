#include "daemon/sha256.h"

#include "base/text.h"

#include <gnutls/crypto.h>
#include <string.h>

char *sha256_base64(const char *text) {
    unsigned char digest[32];
    gnutls_datum_t encoded = {0};
    if (gnutls_hash_fast(GNUTLS_DIG_SHA256, text, strlen(text), digest) < 0 ||
        gnutls_base64_encode2(&(gnutls_datum_t){digest, sizeof digest}, &encoded) < 0)
        return NULL;
    char *copy = text_format("%.*s", (int)encoded.size, encoded.data);
    gnutls_free(encoded.data);
    return copy;
}
