#include "kube/plugin.h"

#include "base/file.h"
#include "base/json.h"
#include "base/text.h"
#include "base/units.h"
#include "base/yaml.h"
#include "kube/base64.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define PLUGIN_VERSION "client.authentication.k8s.io/v1"

enum {
    OUTPUT_LIMIT = 1 << 20,
    TIME_LIMIT = 300,      /* long enough to log in with a browser */
    CANCELLED_SECONDS = 5, /* since tidying up after a stop needs credentials too */
    LOOK_MILLISECONDS = 10,
};

struct vigil {
    struct pulse *pulse;
    double deadline, cancelled_at;
};

struct words {
    LIST_OF(char *);
};

static bool check_mode(const struct kubeconfig_entry *exec, struct error *error) {
    const char *version = kubeconfig_text(exec, "apiVersion"),
               *mode = kubeconfig_text(exec, "interactiveMode");
    bool beta = text_equal(version, PLUGIN_VERSION "beta1");
    if (!beta && !text_equal(version, PLUGIN_VERSION))
        return kubeconfig_fault(exec, "apiVersion", error,
                                "\"exec\" needs \"apiVersion\" " PLUGIN_VERSION " or " PLUGIN_VERSION
                                "beta1; have your provider's tool write the kubeconfig again");
    return (beta && !mode) || text_equal(mode, "Never") || text_equal(mode, "IfAvailable") ||
           text_equal(mode, "Always") ||
           kubeconfig_fault(exec, "interactiveMode", error,
                            "\"exec\" needs \"interactiveMode\": Never, IfAvailable or Always");
}

bool plugin_check(const struct kubeconfig_entry *exec, struct error *error) {
    if (!kubeconfig_text(exec, "command"))
        return kubeconfig_fault(exec, "command", error, "\"exec\" needs a \"command\"");
    VALUE_EACH (argument, value_get(exec->data, "args"))
        if (!value_text(argument))
            return kubeconfig_fault(exec, "args", error, "each of \"args\" must be text; put it in quotes");
    VALUE_EACH (variable, value_get(exec->data, "env"))
        if (!VALUE_TEXT(variable, "name") || (value_get(variable, "value") && !VALUE_TEXT(variable, "value")))
            return kubeconfig_fault(exec, "env", error,
                                    "each of \"env\" needs a \"name\" and a \"value\"; put both in quotes");
    return check_mode(exec, error);
}

static const struct value *describe_cluster(const struct kubeconfig *config,
                                            const struct endpoint *endpoint) {
    static const char *const keys[] = {"server", "tls-server-name", "insecure-skip-tls-verify", "proxy-url",
                                       "disable-compression"};
    struct value_member members[COUNT_OF(keys) + 2];
    size_t count = 0;
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        const struct value *value = value_get(config->cluster.data, keys[i]);
        if (value)
            members[count++] = (struct value_member){keys[i], value_retain(value)};
    }
    const struct value *extensions = value_get(config->cluster.data, "extensions");
    const struct value *extension =
        value_get(value_find(extensions, "name", "client.authentication.k8s.io/exec"), "extension");
    if (extension)
        members[count++] = (struct value_member){"config", value_retain(extension)};
    if (endpoint->authority.text) {
        char *encoded = base64_encode(endpoint->authority.text);
        members[count++] =
            (struct value_member){"certificate-authority-data", value_new_string(config->pool, encoded)};
        free(encoded);
    }
    return value_new_object(config->pool, members, count);
}

static char *describe_request(const struct kubeconfig *config, const struct endpoint *endpoint,
                              bool interactive) {
    const char *version = kubeconfig_text(&config->exec, "apiVersion");
    if (!value_is_true(value_get(config->exec.data, "provideClusterInfo")))
        return json_format("{'apiVersion':%s,'kind':'ExecCredential','spec':{'interactive':%b}}", version,
                           interactive);
    const struct value *cluster = describe_cluster(config, endpoint);
    char *request =
        json_format("{'apiVersion':%s,'kind':'ExecCredential','spec':{'interactive':%b,'cluster':%v}}",
                    version, interactive, cluster);
    value_release(config->pool, cluster);
    return request;
}

static void set_variable(struct words *environment, const char *name, const char *value) {
    char *setting = text_format("%s=%s", name, value);
    for (size_t i = 0; i < environment->count; i++)
        if (strncmp(environment->items[i], setting, strlen(name) + 1) == 0) {
            free(environment->items[i]);
            environment->items[i] = setting;
            return;
        }
    LIST_PUSH(environment, setting);
}

static struct words environment_of(const struct kubeconfig_entry *exec, const char *request) {
    struct words environment = {0};
    for (char **setting = environ; *setting; setting++)
        LIST_PUSH(&environment, text_copy(*setting));
    VALUE_EACH (variable, value_get(exec->data, "env"))
        set_variable(&environment, VALUE_TEXT(variable, "name"), value_get_text(variable, "value"));
    set_variable(&environment, "KUBERNETES_EXEC_INFO", request);
    LIST_PUSH(&environment, NULL);
    return environment;
}

static char *command_of(const struct kubeconfig_entry *exec) {
    const char *command = kubeconfig_text(exec, "command");
    if (!strchr(command, '/'))
        return text_copy(command);
    /* Without a slash left in it, the path would be looked for in PATH. */
    char *path = file_beside(exec->file, command);
    char *anchored = text_format("%s%s", strchr(path, '/') ? "" : "./", path);
    free(path);
    return anchored;
}

static struct words arguments_of(const struct kubeconfig_entry *exec) {
    struct words arguments = {0};
    LIST_PUSH(&arguments, command_of(exec));
    VALUE_EACH (argument, value_get(exec->data, "args"))
        LIST_PUSH(&arguments, text_copy(value_text(argument)));
    LIST_PUSH(&arguments, NULL);
    return arguments;
}

static void words_clear(struct words *words) {
    for (size_t i = 0; i < words->count; i++)
        free(words->items[i]);
    free(words->items);
}

/* Returns 0 or an errno. */
static int spawn(const struct kubeconfig_entry *exec, const char *request, bool interactive, int output,
                 pid_t *child) {
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
    if (!interactive)
        posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    /* A run blocks the signals that stop it, and a mask is inherited. */
    posix_spawnattr_t attributes;
    sigset_t none;
    sigemptyset(&none);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
    struct words arguments = arguments_of(exec), environment = environment_of(exec, request);
    int failure =
        posix_spawnp(child, arguments.items[0], &actions, &attributes, arguments.items, environment.items);
    words_clear(&arguments);
    words_clear(&environment);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    return failure;
}

static bool may_go_on(struct vigil *vigil, struct error *error) {
    pulse_beat(vigil->pulse, 0);
    double now = clock_monotonic();
    if (!pulse_is_cancelled(vigil->pulse))
        vigil->cancelled_at = now;
    if (now > vigil->cancelled_at + CANCELLED_SECONDS)
        return error_set(error, ERROR_FAILED, "was no longer waited for");
    return now <= vigil->deadline ||
           error_set(error, ERROR_FAILED, "did not finish in %d seconds", TIME_LIMIT);
}

static bool read_output(struct vigil *vigil, int input, char *output, struct error *error) {
    for (size_t length = 0; length < OUTPUT_LIMIT;) {
        if (!may_go_on(vigil, error))
            return false;
        if (poll(&(struct pollfd){.fd = input, .events = POLLIN}, 1, LOOK_MILLISECONDS) <= 0)
            continue;
        ssize_t count = read(input, output + length, OUTPUT_LIMIT - length);
        if (count <= 0)
            return count == 0 || error_set(error, ERROR_FAILED, "could not be read: %s", strerror(errno));
        length += (size_t)count;
    }
    return error_set(error, ERROR_FAILED, "printed more than 1 MiB");
}

/* A plugin may close its output and live on. */
static bool await_exit(struct vigil *vigil, pid_t child, int *status, struct error *error) {
    while (waitpid(child, status, WNOHANG) == 0) {
        if (!may_go_on(vigil, error))
            return false;
        poll(NULL, 0, LOOK_MILLISECONDS);
    }
    return true;
}

static bool collect(struct pulse *pulse, pid_t child, int input, char *output, struct error *error) {
    struct vigil vigil = {pulse, clock_monotonic() + TIME_LIMIT, clock_monotonic()};
    int status = 0;
    bool whole = read_output(&vigil, input, output, error) && await_exit(&vigil, child, &status, error);
    if (!whole) {
        kill(child, SIGKILL);
        while (waitpid(child, &status, 0) < 0 && errno == EINTR)
            continue;
    }
    if (whole && WIFSIGNALED(status))
        return error_set(error, ERROR_FAILED, "was ended by signal %d", WTERMSIG(status));
    if (whole && WEXITSTATUS(status) != 0)
        return error_set(error, ERROR_FAILED, "failed with exit status %d; you may need to log in again",
                         WEXITSTATUS(status));
    return whole;
}

static bool capture(const struct kubeconfig_entry *exec, const char *request, bool interactive,
                    struct pulse *pulse, char *output, struct error *error) {
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return error_set(error, ERROR_FAILED, "could not be started: %s", strerror(errno));
    pid_t child = 0;
    int failure = spawn(exec, request, interactive, ends[1], &child);
    close(ends[1]);
    bool captured = !failure && collect(pulse, child, ends[0], output, error);
    close(ends[0]);
    const char *hint = kubeconfig_text(exec, "installHint");
    if (failure == ENOENT)
        return error_set(error, ERROR_FAILED, "was not found: %s", hint ? hint : "install it, or mend PATH");
    if (failure)
        return error_set(error, ERROR_FAILED, "could not be started: %s", strerror(failure));
    return captured;
}

static bool has_text(const struct value *status, const char *key) {
    return *value_get_text(status, key) != '\0';
}

static const char *fault_in(const struct value *credential, const char *version) {
    const struct value *status = value_get(credential, "status");
    if (!value_is_text(value_get(credential, "kind"), "ExecCredential"))
        return "did not print an ExecCredential in JSON or YAML";
    if (!value_is_text(value_get(credential, "apiVersion"), version))
        return "answered with another \"apiVersion\" than the kubeconfig's; make the two the same";
    if (has_text(status, "clientCertificateData") != has_text(status, "clientKeyData"))
        return "gave only one of \"clientCertificateData\" and \"clientKeyData\"";
    if (!has_text(status, "token") && !has_text(status, "clientKeyData"))
        return "gave neither a token nor a certificate";
    const struct value *expiry = value_get(status, "expirationTimestamp");
    if (expiry && timestamp_of(expiry, INT64_MAX) == INT64_MAX)
        return "gave an \"expirationTimestamp\" that is not a time such as 2026-01-15T12:00:00Z";
    return NULL;
}

static const struct value *parse_status(const struct kubeconfig *config, const char *output,
                                        struct error *error) {
    struct error may_quote_secrets;
    const struct value *documents = yaml_load(config->pool, "", output, strlen(output), &may_quote_secrets);
    const struct value *credential = value_get(value_at(documents, 0), "data");
    const char *fault = fault_in(credential, kubeconfig_text(&config->exec, "apiVersion"));
    const struct value *status = fault ? NULL : value_retain(value_get(credential, "status"));
    value_release(config->pool, documents);
    if (fault)
        error_set(error, ERROR_FAILED, "%s", fault);
    return status;
}

const struct value *plugin_run(const struct kubeconfig *config, const struct endpoint *endpoint,
                               bool input_in_use, struct pulse *pulse, struct error *error) {
    const struct kubeconfig_entry *exec = &config->exec;
    const char *mode = kubeconfig_text(exec, "interactiveMode");
    bool interactive = !text_equal(mode, "Never") && !input_in_use && isatty(STDIN_FILENO);
    char *request = describe_request(config, endpoint, interactive);
    char *output = memory_zeroed(OUTPUT_LIMIT + 1, 1);
    const struct value *status = NULL;
    if (!interactive && text_equal(mode, "Always"))
        error_set(error, ERROR_FAILED, "has \"interactiveMode: Always\", but there is no terminal for it");
    else if (capture(exec, request, interactive, pulse, output, error))
        status = parse_status(config, output, error);
    free(output);
    free(request);
    if (!status) {
        kubeconfig_fault(exec, "command", error, "the credential plugin \"%s\" %s",
                         kubeconfig_text(exec, "command"), error->message);
        error->kind = ERROR_FAILED;
    }
    return status;
}
