#include "report/layout.h"

#include "base/json.h"
#include "cluster/cluster.h"
#include "report/report.h"

void layout_supply(struct plan *plan, const struct snapshot *snapshot, int64_t now) {
    if (plan->nodes.count > 0)
        return;
    struct cluster *cluster = cluster_new(snapshot, now);
    LIST_EACH (each, &cluster->nodes) {
        const struct node *node = *each;
        LIST_PUSH(
            &plan->nodes,
            json_build(plan->pool, "{'name':%s,'allocatable':{'cpu':%f,'memory':%f,'pods':%f},'before':%v}",
                       node->name, (double)node->allocatable.cpu / 1000, (double)node->allocatable.memory,
                       (double)node->allocatable.pods, node_load(plan->pool, node, node->cordoned)));
    }
    LIST_EACH (move, &plan->evictions) {
        struct pod *pod = cluster_pod(cluster, move->namespace, move->name);
        if (pod)
            pod_mark_terminating(pod);
    }
    for (size_t i = 0; i < cluster->nodes.count; i++) {
        const struct node *node = cluster->nodes.items[i];
        bool cordoned = node->cordoned && report_count(&plan->uncordons, "node", node->name) == 0;
        plan->nodes.items[i] =
            value_amend(plan->pool, plan->nodes.items[i], "after", node_load(plan->pool, node, cordoned));
    }
    cluster_free(cluster);
}

void layout_add_zones(struct plan *plan, const struct snapshot *snapshot) {
    for (size_t i = 0; i < plan->nodes.count; i++) {
        const struct value **row = &plan->nodes.items[i];
        const struct value *node = snapshot_get(snapshot, "v1/Node", NULL, value_get_text(*row, "name"));
        const char *zone = VALUE_TEXT(node, "metadata", "labels", "topology.kubernetes.io/zone");
        if (zone)
            *row = value_amend(plan->pool, *row, "zone", value_new_string(plan->pool, zone));
    }
}
