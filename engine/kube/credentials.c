#include "kube/credentials.h"

#include "base/file.h"
#include "base/text.h"
#include "base/units.h"
#include "kube/base64.h"
#include "kube/plugin.h"

#include <math.h>
#include <string.h>

enum {
    REREAD_SECONDS = 60,
    SHORTEST_SECRET = 8, /* anything shorter would be found in ordinary words */
};

static bool impersonate(struct credentials *credentials, const char *key, const char *header,
                        const struct value *value, struct error *error) {
    const struct kubeconfig_entry *user = &credentials->config->user;
    if (!value || value_is_text(value, ""))
        return true;
    if (!kubeconfig_text(user, "as"))
        return kubeconfig_fault(user, key, error, "\"%s\" needs \"as\", the user to impersonate", key);
    const char *text = value_text_or(value, "");
    /* libcurl would drop a blank header, and we would act with our own rights. */
    if (!text[strspn(text, " ")] || !material_fits_header(text))
        return kubeconfig_fault(user, key, error, "each name in \"%s\" must be text on one line", key);
    endpoint_add_header(&credentials->impersonation, "%s: %s", header, text);
    return true;
}

static bool impersonate_each(struct credentials *credentials, const char *key, const char *header,
                             const struct value *values, struct error *error) {
    if (value_type(values) != VALUE_ARRAY)
        return impersonate(credentials, key, header, values, error);
    VALUE_EACH (value, values)
        if (!impersonate(credentials, key, header, value, error))
            return false;
    return true;
}

static bool read_impersonation(struct credentials *credentials, struct error *error) {
    static const struct {
        const char *key, *header;
    } fields[] = {
        {"as", "Impersonate-User"}, {"as-uid", "Impersonate-Uid"}, {"as-groups", "Impersonate-Group"}};
    const struct value *user = credentials->config->user.data, *extras = value_get(user, "as-user-extra");
    bool valid = true;
    for (size_t i = 0; valid && i < COUNT_OF(fields); i++)
        valid = impersonate_each(credentials, fields[i].key, fields[i].header, value_get(user, fields[i].key),
                                 error);
    for (size_t i = 0; valid && i < value_count(extras); i++) {
        char *key = kube_escape(value_key_at(extras, i)), *header = text_format("Impersonate-Extra-%s", key);
        valid = impersonate_each(credentials, "as-user-extra", header, value_at(extras, i), error);
        free(header);
        free(key);
    }
    return valid;
}

static bool read_token(struct credentials *credentials, struct error *error) {
    const struct kubeconfig_entry *user = &credentials->config->user;
    const char *path = kubeconfig_text(user, "tokenFile"), *key = path ? "tokenFile" : "token";
    material_set(&credentials->token, kubeconfig_text(user, "token"));
    if (path && !material_from_file(&credentials->token, file_beside(user->file, path), error) &&
        !credentials->token.text)
        /* The name is not quoted, since it may be a token that was pasted there. */
        return kubeconfig_fault(
            user, key, error,
            "the file in \"tokenFile\" is missing, unreadable, empty or UTF-16; its path is "
            "relative to the kubeconfig, and a token itself goes in \"token\"");
    return material_fits_header(credentials->token.text) ||
           kubeconfig_fault(user, key, error, "\"%s\" must hold the token alone, on one line", key);
}

static bool read_password(struct credentials *credentials, struct error *error) {
    const struct kubeconfig_entry *user = &credentials->config->user;
    credentials->username = kubeconfig_text(user, "username");
    credentials->password = kubeconfig_text(user, "password");
    if (credentials->username && credentials->token.text)
        return kubeconfig_fault(user, "username", error, "a token and \"username\" are both set; remove one");
    return true;
}

static bool read_certificate(struct credentials *credentials, struct error *error) {
    const struct kubeconfig_entry *user = &credentials->config->user;
    if (!material_from_pem_field(&credentials->certificate, user, "client-certificate", error) ||
        !material_from_pem_field(&credentials->key, user, "client-key", error))
        return false;
    if (credentials->certificate.text && !credentials->key.text)
        return kubeconfig_fault(
            user, credentials->certificate.path ? "client-certificate" : "client-certificate-data", error,
            "a client certificate needs \"client-key\" or \"client-key-data\"");
    return true;
}

bool credentials_from_user(struct credentials *credentials, struct error *error) {
    const struct kubeconfig *config = credentials->config;
    if (!read_impersonation(credentials, error))
        return false;
    if (!credentials->endpoint->encrypted)
        return true;
    const struct value *provider = value_get(config->user.data, "auth-provider");
    if (provider)
        return kubeconfig_fault(&config->user, "auth-provider", error,
                                "the auth-provider \"%s\" is not supported; use an \"exec\" credential "
                                "plugin, such as kubelogin or gke-gcloud-auth-plugin",
                                value_text_or(value_get(provider, "name"), ""));
    if (!read_token(credentials, error) || !read_password(credentials, error) ||
        !read_certificate(credentials, error))
        return false;
    credentials->from_plugin = config->exec.data && credentials_are_empty(credentials);
    credentials->renew_at = credentials->from_plugin ? 0 : clock_now() + REREAD_SECONDS;
    return !credentials->from_plugin || plugin_check(&config->exec, error);
}

bool credentials_from_token_file(struct credentials *credentials, const char *path, struct error *error) {
    credentials->renew_at = clock_now() + REREAD_SECONDS;
    return material_from_file(&credentials->token, text_copy(path), error);
}

void credentials_clear(struct credentials *credentials) {
    material_clear(&credentials->token);
    material_clear(&credentials->certificate);
    material_clear(&credentials->key);
    curl_slist_free_all(credentials->impersonation);
}

static bool ask_plugin(struct credentials *credentials, struct error *error) {
    credentials->renewing = true;
    const struct value *status = plugin_run(credentials->config, credentials->endpoint,
                                            credentials->input_in_use, credentials->pulse, error);
    credentials->renewing = false;
    if (!status)
        return false;
    material_set(&credentials->token, VALUE_TEXT(status, "token"));
    material_set(&credentials->certificate, VALUE_TEXT(status, "clientCertificateData"));
    material_set(&credentials->key, VALUE_TEXT(status, "clientKeyData"));
    /* A plugin whose clock is behind must not be run anew for each of the requests that start together. */
    double expiry = (double)timestamp_of(value_get(status, "expirationTimestamp"), INT64_MAX);
    credentials->renew_at = fmax(expiry, clock_now() + 1);
    value_release(credentials->config->pool, status);
    return true;
}

static bool renew(struct credentials *credentials, struct error *error) {
    credentials->generation++;
    if (credentials->from_plugin)
        return ask_plugin(credentials, error);
    material_reread(&credentials->token);
    material_reread(&credentials->certificate);
    material_reread(&credentials->key);
    credentials->renew_at = clock_now() + REREAD_SECONDS;
    return true;
}

/* NULL without a token or a password. */
static char *authorization_of(const struct credentials *credentials) {
    if (credentials->token.text)
        return text_format("Bearer %s", credentials->token.text);
    if (!credentials->username)
        return NULL;
    char *pair =
        text_format("%s:%s", credentials->username, credentials->password ? credentials->password : "");
    char *encoded = base64_encode(pair), *authorization = text_format("Basic %s", encoded);
    free(encoded);
    free(pair);
    return authorization;
}

bool credentials_apply(struct credentials *credentials, CURL *handle, struct curl_slist **headers,
                       struct error *error) {
    if (clock_now() >= credentials->renew_at && !renew(credentials, error))
        return false;
    if (!material_fits_header(credentials->token.text)) {
        credentials->renew_at = 0;
        return error_set(error, ERROR_FAILED, "the token from %s is not text on one line",
                         credentials->token.path ? credentials->token.path : "the credential plugin");
    }
    char *authorization = authorization_of(credentials);
    if (authorization)
        endpoint_add_header(headers, "Authorization: %s", authorization);
    free(authorization);
    /* libcurl reuses a connection only for the same certificate, but a resumed session keeps the old one. */
    curl_easy_setopt(handle, CURLOPT_SSL_SESSIONID_CACHE, 0L);
    endpoint_set_blob(handle, CURLOPT_SSLCERT_BLOB, &credentials->certificate);
    endpoint_set_blob(handle, CURLOPT_SSLKEY_BLOB, &credentials->key);
    for (const struct curl_slist *line = credentials->impersonation; line; line = line->next)
        endpoint_add_header(headers, "%s", line->data);
    return true;
}

bool credentials_are_empty(const struct credentials *credentials) {
    return !credentials->token.text && !credentials->username && !credentials->certificate.text;
}

bool credentials_rejected(struct credentials *credentials, unsigned generation) {
    if (generation == credentials->generation)
        credentials->renew_at = 0;
    return credentials->from_plugin || credentials->token.path || credentials->certificate.path;
}

static void redact(char *text, const char *secret) {
    size_t length = secret ? strlen(secret) : 0;
    if (length < SHORTEST_SECRET)
        return;
    for (char *found = strstr(text, secret); found; found = strstr(found + length, secret))
        memset(found, '*', length);
}

void credentials_redact(const struct credentials *credentials, const struct curl_slist *headers, char *text) {
    static const char name[] = "Authorization: ";
    for (; headers; headers = headers->next)
        if (text_starts_with(headers->data, name))
            redact(text, strchr(headers->data + strlen(name), ' ') + 1);
    redact(text, credentials->password);
}
