#include "plan/back_off.h"

#include "base/units.h"

static const char *key_of(struct planner *planner, const char *namespace, const char *kind,
                          const char *name) {
    return planner_text(planner, "%s/%s/%s", namespace ? namespace : "", kind ? kind : "", name ? name : "");
}

void backing_off_open(struct planner *planner) {
    const struct value_list *records = cluster_list(planner->cluster, SNAPSHOT_BACK_OFF_KIND, NULL);
    for (size_t i = 0; i < records->count && !planner->policy.on_demand; i++) {
        const struct value *record = records->items[i], *workload = value_get(record, "workload");
        if (!value_get(record, "rules") && timestamp_of(value_get(record, "until"), 0) > planner->input->now)
            *map_place(&planner->back_offs,
                       key_of(planner, VALUE_TEXT(record, "metadata", "namespace"),
                              VALUE_TEXT(workload, "kind"), VALUE_TEXT(workload, "name"))) = (void *)record;
    }
}

void backing_off_close(struct planner *planner) {
    map_clear(&planner->back_offs, NULL);
}

struct refusal backing_off_check(struct planner *planner, struct decision *decision) {
    const struct controller *workload = pod_workload(decision->pod);
    if (planner->back_offs.count == 0 || !workload || !decision->entry->settings.moves ||
        decision->pod->finished)
        return (struct refusal){0};
    const struct value *record =
        map_get(&planner->back_offs, key_of(planner, workload->namespace, workload->kind, workload->name));
    if (!record)
        return (struct refusal){0};
    int64_t until = timestamp_of(value_get(record, "until"), 0);
    decision->until = (double)until;
    return (struct refusal){
        "back-off",
        planner_text(
            planner,
            "a replacement in %s %s landed on %s, where it did not help; it is left alone for another %s",
            workload->kind, workload->name, value_text_or(value_get(record, "node"), "a node"),
            duration_format((double)(until - planner->input->now)).text)};
}
