#include "plan/savings.h"

#include "base/json.h"

#include <math.h>

enum {
    ROW_BYTES = 128
};

static const char *cut(struct planner *planner, const char *text) {
    return text ? planner_text(planner, "%s", text) : NULL;
}

static const struct value *pin_row(struct planner *planner, const struct script_pin *pin) {
    const struct controller *top = pod_workload(pin->pod);
    return json_build(planner->pool,
                      "{'namespace':%s,'name':%s,'workload':%v,'by':%s,'reason':%s,'release':%s}",
                      pin->pod->namespace->name, pin->pod->name,
                      top ? json_build(planner->pool, "{'kind':%s,'name':%s}", top->kind, top->name) : NULL,
                      cut(planner, pin->by), cut(planner, pin->reason), cut(planner, pin->release));
}

size_t savings_keep(const struct entry *entry, const struct node *node, const char *reason,
                    const struct script_pin *pins, size_t count) {
    struct planner *planner = entry->planner;
    if (planner->input->run)
        return 0;
    size_t before = planner->text_bytes;
    struct value_list rows = {0};
    for (size_t i = 0; i < count; i++)
        LIST_PUSH(&rows, pin_row(planner, &pins[i]));
    LIST_PUSH(&planner->staying, json_build(planner->pool, "{'node':%s,'rule':%s,'reason':%s,'pins':%v}",
                                            node->name, entry->settings.name, cut(planner, reason),
                                            value_list_finish(planner->pool, &rows)));
    return planner->text_bytes - before + (count + 1) * ROW_BYTES;
}

static const struct value *rounded(struct value_pool *pool, double number, double parts) {
    return isnan(number) ? NULL : value_new_number(pool, round(number * parts) / parts);
}

void savings_count(const struct entry *entry) {
    struct planner *planner = entry->planner;
    if (!entry->claims || planner->input->run)
        return;
    size_t nodes = 0;
    double cpu = 0, memory = 0;
    LIST_EACH (node, &planner->cluster->nodes) {
        if (!cordons_hold(planner, entry, *node) || !(*node)->alive)
            continue;
        nodes++;
        cpu += (double)(*node)->allocatable.cpu / 1000;
        memory += (double)(*node)->allocatable.memory;
    }
    double freed = isnan(entry->monthly) ? cpu : entry->monthly, bound = fmax(entry->bound, freed);
    struct value_pool *pool = planner->pool;
    LIST_PUSH(
        &planner->savings,
        json_build(
            pool, "{'rule':%s,'nodes':%z,'cpu':%v,'memory':%f,'monthly':%v,'bound':%v,'percent_of_bound':%v}",
            entry->settings.name, nodes, rounded(pool, cpu, 1000), memory, rounded(pool, entry->monthly, 100),
            rounded(pool, bound, 1000), rounded(pool, bound > 0 ? 100 * freed / bound : 100, 10)));
}
