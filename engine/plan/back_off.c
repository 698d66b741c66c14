#include "plan/back_off.h"

#include "base/units.h"

static const char *key_of(struct planner *planner, bool undone, const char *namespace, const char *kind,
                          const char *name) {
    return planner_text(planner, "%d/%s/%s/%s", undone, namespace, kind, name);
}

void backing_off_open(struct planner *planner) {
    LIST_EACH (each, cluster_list(planner->cluster, SNAPSHOT_BACK_OFF_KIND, NULL)) {
        const struct value *record = *each, *workload = value_get(record, "workload");
        if (!planner->policy.on_demand && !value_get(record, "rules") &&
            timestamp_of(value_get(record, "until"), 0) > planner->input->now)
            *map_place(&planner->back_offs, key_of(planner, value_is_true(value_get(record, "undone")),
                                                   value_get_text(value_get(record, "metadata"), "namespace"),
                                                   value_get_text(workload, "kind"),
                                                   value_get_text(workload, "name"))) = (void *)record;
    }
}

void backing_off_close(struct planner *planner) {
    map_clear(&planner->back_offs, NULL);
}

static const struct value *record_of(struct planner *planner, bool undone,
                                     const struct controller *workload) {
    return map_get(&planner->back_offs,
                   key_of(planner, undone, workload->namespace, workload->kind, workload->name));
}

struct refusal backing_off_check(struct planner *planner, struct decision *decision) {
    const struct controller *workload = pod_workload(decision->pod);
    if (planner->back_offs.count == 0 || !workload || decision->pod->finished)
        return (struct refusal){0};
    const struct value *undone = decision->pod->ready ? record_of(planner, true, workload) : NULL;
    const struct value *record =
        undone || !decision->entry->settings.moves ? undone : record_of(planner, false, workload);
    if (!record)
        return (struct refusal){0};
    decision->until = (double)timestamp_of(value_get(record, "until"), 0);
    const char *what =
        undone ? planner_text(planner, "a surge of %s %s had to be undone", workload->kind, workload->name)
               : planner_text(planner, "a replacement in %s %s landed on %s, where it did not help",
                              workload->kind, workload->name,
                              value_text_or(value_get(record, "node"), "a node"));
    return (struct refusal){
        "back-off", planner_text(planner, "%s; it is left alone for another %s", what,
                                 duration_format(decision->until - (double)planner->input->now).text)};
}
