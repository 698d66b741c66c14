#include "daemon/certificate.h"

#include "base/file.h"
#include "base/text.h"

#include <gnutls/crypto.h>
#include <gnutls/x509.h>
#include <stdlib.h>
#include <string.h>

enum {
    SKEW_SECONDS = 3600,
    LIFE_SECONDS = 10 * 365 * 24 * 3600,
};

static int describe(gnutls_x509_crt_t draft, gnutls_x509_privkey_t key) {
    static const char name[] = "localhost";
    unsigned char serial[16] = {1};
    int status = gnutls_rnd(GNUTLS_RND_NONCE, serial + 1, sizeof serial - 1);
    status = status < 0 ? status : gnutls_x509_crt_set_version(draft, 3);
    status = status < 0 ? status : gnutls_x509_crt_set_serial(draft, serial, sizeof serial);
    status = status < 0 ? status : gnutls_x509_crt_set_activation_time(draft, time(NULL) - SKEW_SECONDS);
    status = status < 0 ? status : gnutls_x509_crt_set_expiration_time(draft, time(NULL) + LIFE_SECONDS);
    status = status < 0 ? status : gnutls_x509_crt_set_dn(draft, "CN=ebbtide", NULL);
    status = status < 0 ? status : gnutls_x509_crt_set_key(draft, key);
    return status < 0 ? status
                      : gnutls_x509_crt_set_subject_alt_name(draft, GNUTLS_SAN_DNSNAME, name, strlen(name),
                                                             GNUTLS_FSAN_SET);
}

static char *take_text(gnutls_datum_t datum) {
    char *text = datum.data ? text_format("%.*s", (int)datum.size, (const char *)datum.data) : NULL;
    gnutls_free(datum.data);
    return text;
}

bool certificate_make(struct certificate *certificate, struct error *error) {
    gnutls_x509_privkey_t key = NULL;
    gnutls_x509_crt_t draft = NULL;
    gnutls_datum_t chain_text = {0}, key_text = {0};
    unsigned curve = GNUTLS_CURVE_TO_BITS(GNUTLS_ECC_CURVE_SECP256R1);
    int status = gnutls_x509_privkey_init(&key);
    status = status < 0 ? status : gnutls_x509_privkey_generate(key, GNUTLS_PK_ECDSA, curve, 0);
    status = status < 0 ? status : gnutls_x509_crt_init(&draft);
    status = status < 0 ? status : describe(draft, key);
    status = status < 0 ? status : gnutls_x509_crt_sign2(draft, draft, key, GNUTLS_DIG_SHA256, 0);
    status = status < 0 ? status : gnutls_x509_crt_export2(draft, GNUTLS_X509_FMT_PEM, &chain_text);
    status = status < 0 ? status : gnutls_x509_privkey_export2(key, GNUTLS_X509_FMT_PEM, &key_text);
    gnutls_x509_crt_deinit(draft);
    gnutls_x509_privkey_deinit(key);
    *certificate = (struct certificate){take_text(chain_text), take_text(key_text)};
    return status >= 0 ||
           error_set(error, ERROR_FAILED, "cannot make a certificate: %s", gnutls_strerror(status));
}

/* Tells what libmicrohttpd would not: why it cannot use them. */
static int try_pair(const struct certificate *certificate) {
    gnutls_certificate_credentials_t credentials = NULL;
    gnutls_datum_t chain = {(unsigned char *)certificate->chain, (unsigned)strlen(certificate->chain)};
    gnutls_datum_t key = {(unsigned char *)certificate->key, (unsigned)strlen(certificate->key)};
    int status = gnutls_certificate_allocate_credentials(&credentials);
    if (status < 0)
        return status;
    status = gnutls_certificate_set_x509_key_mem(credentials, &chain, &key, GNUTLS_X509_FMT_PEM);
    gnutls_certificate_free_credentials(credentials);
    return status;
}

/* PEM, as it is or in base64, as a Secret holds it. */
static bool is_pasted(const char *name) {
    return strstr(name, "-----BEGIN") || text_starts_with(name, "LS0tLS1CRUdJT");
}

bool certificate_read(struct certificate *certificate, const char *chain_file, const char *key_file,
                      struct error *error) {
    /* A key that was pasted in place of a name must not be quoted as a missing file. */
    if (is_pasted(key_file) || is_pasted(chain_file))
        return error_set(error, ERROR_INPUT, "the certificate and its key are given as the names of files");
    *certificate = (struct certificate){file_read_text(chain_file, error), NULL};
    if (!certificate->chain || !(certificate->key = file_read_text(key_file, error)))
        return false;
    int status = try_pair(certificate);
    return status >= 0 ||
           error_set(error, ERROR_INPUT, "%s and %s are not a certificate and its key in PEM form: %s",
                     chain_file, key_file, gnutls_strerror(status));
}

void certificate_clear(struct certificate *certificate) {
    free(certificate->chain);
    free(certificate->key);
    *certificate = (struct certificate){0};
}
