#include "base/json.h"
#include "base/text.h"
#include "cli/pod_path.h"
#include "cli/session.h"
#include "observe/chronicle.h"
#include "report/history.h"

/* The rows of the history in which the pod came, and went. */
struct life {
    const struct value *came, *went;
};

static bool is_named(const char *path, const char *namespace, const char *name) {
    char *own = name ? text_format("%s/%s", namespace, name) : NULL;
    bool same = text_equal(own, path);
    free(own);
    return same;
}

/* Without `pod`, of the last that was evicted under that name. A history that cannot be read matters only
 * then. */
static struct life recall(struct session *session, const char *path, const struct value *pod) {
    struct life life = {0};
    if (!session->client || !session->keeper.namespace)
        return life;
    struct kube_remote remote = {.client = session->client};
    struct history history;
    struct error error = {0};
    if (!chronicle_read(kube_remote_open(&remote, session->snapshot), session->keeper.namespace, &history,
                        &error) &&
        !pod)
        log_warning(session->log, "%s", error.message);
    kube_remote_close(&remote);
    int tag = history_tag(VALUE_TEXT(pod, "metadata", "uid"));
    for (size_t i = history.count; i-- > 0;) {
        const struct history_row *row = &history.items[i];
        if (!life.went && (!pod || row->tag == tag) && is_named(path, row->namespace, row->name)) {
            life.went = report_history_row(session->pool, row);
            tag = row->tag;
        } else if (row->replacement_tag == tag && is_named(path, row->namespace, row->replacement)) {
            life.came = report_history_row(session->pool, row);
        }
    }
    history_clear(&history);
    return life;
}

static void print_life(struct session *session, struct life life) {
    if (life.came)
        report_history_story(session->printer, life.came, true, session->now);
    if (life.went)
        report_history_story(session->printer, life.went, false, session->now);
}

static void print_json(struct session *session, const struct value *pod, struct life life, bool gone) {
    const struct value *rows[] = {life.came, life.went};
    struct value_list history = {.items = rows + !life.came, .count = (size_t) !!life.came + !!life.went};
    report_json_explanation(session->printer->out, &session->plan, session->now, pod, gone, &history);
}

static void explain_gone(struct session *session, const char *path, struct life life) {
    if (session_wants_json(session)) {
        print_json(session,
                   json_build(session->pool, "{'metadata':%v,'spec':{'nodeName':%v}}", life.went,
                              value_get(life.went, "node")),
                   life, true);
    } else {
        printer_heading(session->printer, "%s is gone", path);
        print_life(session, life);
    }
}

static bool explain(struct session *session, struct error *error) {
    const char *path = session->arguments->operands.items[0];
    if (!session_load(session, KUBE_CACHED, error))
        return false;
    const struct value *pod = pod_path_find(session->snapshot, "explain", path, error);
    struct life life = recall(session, path, pod);
    if (!pod && life.went) {
        *error = (struct error){0};
        explain_gone(session, path, life);
        return true;
    }
    if (!pod || !session_plan(session, path, error))
        return false;
    plan_narrow(&session->plan, pod);
    if (session_wants_json(session)) {
        print_json(session, pod, life, false);
    } else {
        report_explanation(session->printer, &session->plan, session->policy, pod,
                           arguments_have(session->arguments, FLAG_ALL));
        print_life(session, life);
    }
    return report_check(&session->plan, error);
}

const struct command command_explain = {
    .name = "explain",
    .operands = "NAMESPACE/POD",
    .fewest_operands = 1,
    .most_operands = 1,
    .summary = "Show every rule's verdict on one pod, and where it could land",
    .description =
        "It plans the whole cluster, so the pod's fate takes limits and budgets into account. It also\n"
        "shows what rules printed while they judged the pod, and how the scheduler would judge each node.\n"
        "Of a pod that was evicted, or has replaced one, it tells what the history knows.",
    .examples = "ebbtide explain shop/web-1 --policy policy.yaml",
    .flags = FLAGS_OF_POLICY | FLAGS_OF_SERVER | FLAGS_OF_READINGS | TAKES(SNAPSHOT) | TAKES(NOW) |
             TAKES(OUTPUT) | TAKES(ALL),
    .run = explain,
};
