/* What one command works with, and the steps that commands share: policy, then cluster, then plan.
 *
 * The session owns all that it holds, so a command may return from any step. Values need no release,
 * since the pool ends with it. */
#ifndef EBBTIDE_CLI_SESSION_H
#define EBBTIDE_CLI_SESSION_H

#include "cli/arguments.h"
#include "daemon/readings.h"
#include "kube/remote.h"
#include "report/report.h"

struct session {
    const struct arguments *arguments;
    struct value_pool *pool;
    struct log *log;
    struct printer *printer; /* standard output */
    const struct value *policy;
    struct snapshot *snapshot;
    struct kube_client *client; /* NULL with --snapshot, as is the mirror */
    struct kube_mirror *mirror;
    struct kube_remote remote;
    struct keeper keeper;
    bool input_in_use;          /* a policy was read from standard input */
    struct value_list policies; /* all that were read */
    int64_t now;
    struct plan plan;
};

struct session session_open(const struct arguments *arguments, struct printer *printer, struct log *log);
void session_close(struct session *session);

bool session_wants_json(const struct session *session);
bool session_wants_html(const struct session *session);
/* As page_write(), of a report in the session's pool. The page says how the command line narrowed it, and on
 * a terminal a warning says how to save it. */
void session_print_page(struct session *session, const char *kind, const struct value *report);
void session_print_json(struct session *session, const struct value *value);
/* Prints a plan in the format that was asked for. */
void session_report(struct session *session, const struct plan *plan, enum report_kind kind);
/* If -n names a namespace without pods, it warns; or if `strict`, it fails. */
bool session_check_namespace(struct session *session, bool strict, struct error *error);
/* Whether --policy or --profile was given. */
bool session_names_policy(const struct session *session);
/* The values of a repeatable flag, as an array. */
const struct value *session_values(struct session *session, enum flag_id id);

/* What policy/load.h takes, for a file or with NULL for only the flags' profiles. */
const struct value *session_policy_request(struct session *session, const char *file);

/* Compiles a file, or with NULL only the flags' profiles, and leaves `policy` alone. */
const struct value *session_read_policy(struct session *session, const char *file, struct error *error);
bool session_load_policy(struct session *session, struct error *error);
/* Where the flags say that the cluster is. Fails with ERROR_INPUT. */
bool session_server_options(const struct session *session, struct kube_options *kube,
                            struct readings_options *readings, struct error *error);

/* For a command that needs the state and no objects. It opens `remote`, and has `keeper` read. */
bool session_load_state(struct session *session, struct error *error);

/* Fails unless the state that was read exists. */
bool session_check_state(const struct session *session, struct error *error);

/* Fills `snapshot` from the --snapshot files or else the API server, and sets `now`. */
bool session_load_cluster(struct session *session, const struct value *needs, enum kube_freshness freshness,
                          struct error *error);
/* The policy, and then what it needs of the cluster. */
bool session_load(struct session *session, enum kube_freshness freshness, struct error *error);
/* Fills `plan`, after giving up what only reading needs. `explain` is "NAMESPACE/POD" or NULL. */
bool session_plan(struct session *session, const char *explain, struct error *error);

#endif
