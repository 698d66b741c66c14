#include "cli/pod_path.h"
#include "cli/session.h"
#include "cluster/redaction.h"
#include "cluster/samples.h"
#include "cluster/snapshot_file.h"
#include "inspect/comparison.h"
#include "inspect/fixture.h"
#include "policy/load.h"

static const struct value *gather_needs(struct session *session, struct error *error) {
    bool cuts = arguments_have(session->arguments, FLAG_POD);
    bool has_policy =
        cuts || session_names_policy(session) || arguments_have(session->arguments, FLAG_DISABLE);
    if (has_policy && !session_load_policy(session, error))
        return NULL;
    const struct value *built_in = policy_call_library(session->pool, "catalog", "needs", NULL, error);
    if (!built_in)
        return NULL;
    return policy_join_needs(session->pool, built_in, value_get(session->policy, "needs"), error);
}

static void warn_of_failed_queries(struct session *session) {
    VALUE_EACH (query, value_get(session->policy, "queries")) {
        const struct value *samples = snapshot_get(session->snapshot, SAMPLES_KIND, NULL, value_text(query));
        if (VALUE_TEXT(samples, "error"))
            log_warning(session->log, "going on without samples of the query %s: %s", value_text(query),
                        VALUE_TEXT(samples, "error"));
    }
}

/* A snapshot is wanted most when planning goes wrong, so nothing here keeps it from being saved. */
static void check_plan(struct session *session, const struct snapshot *whole, const struct snapshot *saved) {
    struct error error = {0};
    struct plan before = {0}, after = {0};
    bool planned = session->policy || session_load_policy(session, &error);
    struct plan_input input = {.snapshot = whole,
                               .policy = session->policy,
                               .now = session->now,
                               .explain = arguments_text(session->arguments, FLAG_POD)};
    log_progress(session->log, "checking the plan");
    planned = planned && plan_make(&input, &before, &error);
    input.snapshot = saved;
    planned = planned && plan_make(&input, &after, &error);
    log_progress_end(session->log);
    char *difference = planned ? comparison_describe(&before, &after) : NULL;
    if (!planned)
        log_warning(session->log, "cannot check that the saved snapshot plans the same: %s", error.message);
    if (difference)
        log_warning(session->log,
                    "the saved snapshot plans differently: %s; fields that may hold secrets are left out, so "
                    "name those that the rule reads with --keep",
                    difference);
    free(difference);
    plan_free(&before);
    plan_free(&after);
}

static void write_snapshot(struct session *session, const struct snapshot *whole) {
    if (arguments_have(session->arguments, FLAG_WITH_SECRETS)) {
        snapshot_file_write(whole, session->printer->out);
        return;
    }
    struct snapshot *saved = redaction_apply(whole, session_values(session, FLAG_KEEP), session->log);
    check_plan(session, whole, saved);
    snapshot_file_write(saved, session->printer->out);
    snapshot_abandon(saved);
}

static bool write_cut(struct session *session, const char *path, struct error *error) {
    if (!pod_path_find(session->snapshot, "--pod", path, error))
        return false;
    struct plan_input whole = {
        .snapshot = session->snapshot, .policy = session->policy, .now = session->now, .explain = path};
    struct snapshot *part = fixture_cut(&whole, !session_names_policy(session), session->log, error);
    if (!part)
        return false;
    write_snapshot(session, part);
    snapshot_free(part);
    return true;
}

static bool snapshot(struct session *session, struct error *error) {
    const struct value *needs = gather_needs(session, error);
    if (!needs || !session_load_cluster(session, needs, KUBE_CURRENT, error))
        return false;
    warn_of_failed_queries(session);
    /* Files that bear no date were not taken now, so they get none. */
    if (session->client)
        session->snapshot->taken_at = session->now;
    if (arguments_have(session->arguments, FLAG_POD))
        return write_cut(session, arguments_text(session->arguments, FLAG_POD), error);
    write_snapshot(session, session->snapshot);
    return true;
}

const struct command command_snapshot = {
    .name = "snapshot",
    .summary = "Save the cluster for offline use",
    .description =
        "It writes to standard output every kind that a built-in rule or the given policy needs.\n"
        "Text that may hold a secret is left out, with a warning if that changes the plan.\n"
        "With --pod it cuts out one pod with all that bears on it, as a fixture for explain and for specs.",
    .examples = "ebbtide snapshot > cluster.json\n"
                "ebbtide snapshot --pod shop/web-1 --policy policy.yaml > web-1.json\n"
                "ebbtide snapshot --snapshot pods.yaml --snapshot nodes.yaml > cluster.json",
    .flags = FLAGS_OF_POLICY | FLAGS_OF_SERVER | FLAGS_OF_READINGS | TAKES(SNAPSHOT) | TAKES(POD) |
             TAKES(KEEP) | TAKES(WITH_SECRETS),
    .refusals = {{FLAG_OUTPUT, "it always writes JSON to standard output"}},
    .run = snapshot,
};
