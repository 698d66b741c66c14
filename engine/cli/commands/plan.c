#include "base/text.h"
#include "cli/session.h"
#include "observe/journal.h"
#include "report/layout.h"

static const struct value *with_pins_in(struct value_pool *pool, const struct value *row,
                                        const char *namespace) {
    struct value_list pins = {0};
    VALUE_EACH (pin, value_get(row, "pins"))
        if (value_is_text(value_get(pin, "namespace"), namespace))
            LIST_PUSH(&pins, value_retain(pin));
    return value_amend(pool, row, "pins", value_list_finish(pool, &pins));
}

/* What concerns nodes and rules stays, since it bears on every namespace. */
static void narrow(struct plan *plan, const char *namespace) {
    LIST_KEEP(&plan->evictions, text_equal(item->namespace, namespace));
    LIST_KEEP(&plan->observed, text_equal(item->namespace, namespace));
    LIST_KEEP(&plan->held, text_equal(item->namespace, namespace));
    for (size_t i = 0; i < plan->staying.count; i++)
        plan->staying.items[i] = with_pins_in(plan->pool, plan->staying.items[i], namespace);
}

static void print(struct session *session, struct plan *plan) {
    const char *namespace = arguments_text(session->arguments, FLAG_NAMESPACE);
    size_t evictions = plan->evictions.count;
    if (session_wants_html(session))
        layout_supply(plan, session->snapshot, session->now);
    layout_add_zones(plan, session->snapshot);
    if (namespace) {
        session_check_namespace(session, false, NULL);
        narrow(plan, namespace);
    }
    if (session_wants_html(session)) {
        session_print_page(session, "plan", report_plan_value(session->pool, plan, session->now));
        return;
    }
    session_report(session, plan, REPORT_PLAN);
    if (namespace && !session_wants_json(session))
        printer_line(session->printer, STYLE_FAINT, "Only the pods of %s are listed. The whole plan has %s.",
                     namespace, printer_count(evictions, "eviction").text);
}

static bool plan(struct session *session, struct error *error) {
    if (!arguments_check_name(session->arguments, FLAG_NAMESPACE, false, error) ||
        !session_load(session, KUBE_CACHED, error) || !session_plan(session, NULL, error))
        return false;
    journal_prints(session->log, &session->plan.prints);
    print(session, &session->plan);
    return report_check(&session->plan, error);
}

const struct command command_plan = {
    .name = "plan",
    .summary = "Show what would be evicted and what is held back, and why",
    .description =
        "It never writes to the cluster. Without a policy or a profile it uses the default profile.",
    .examples = "ebbtide plan\n"
                "ebbtide plan --policy policy.yaml -o json\n"
                "ebbtide plan -n shop -o html > plan.html\n"
                "kinds=pods,nodes,namespaces,poddisruptionbudgets,priorityclasses\n"
                "owners=deployments,replicasets,statefulsets,jobs,replicationcontrollers\n"
                "kubectl get $kinds,$owners -A -o json | ebbtide plan --snapshot -",
    .flags = FLAGS_OF_POLICY | FLAGS_OF_SERVER | FLAGS_OF_READINGS | TAKES(SNAPSHOT) | TAKES(NOW) |
             TAKES(OUTPUT) | TAKES(ALL) | TAKES(NAMESPACE),
    .output = {"table|json|html", "table"},
    .refusals = {{FLAG_DRY_RUN, "it never changes anything"}},
    .run = plan,
};
