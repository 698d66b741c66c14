#include "plan/planner.h"

#include "base/text.h"

#include <stdarg.h>
#include <string.h>

enum {
    LONGEST_TEXT = 1200
};

const char *planner_text(struct planner *planner, const char *format, ...) {
    char text[LONGEST_TEXT];
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    if (length >= LONGEST_TEXT) {
        size_t end = LONGEST_TEXT - sizeof "...";
        while (end > 0 && (text[end] & 0xC0) == 0x80)
            end--;
        memcpy(text + end, "...", sizeof "...");
    }
    size_t known = value_pool_size(planner->pool);
    const struct value *kept = value_new_string(planner->pool, text);
    planner->text_bytes += value_pool_size(planner->pool) > known ? strlen(text) + 1 : 0;
    return value_text(kept);
}

bool planner_is_new(const struct planner *planner, const struct pod *pod) {
    const struct map *known = planner->input->run ? planner->input->run->known_pods : NULL;
    return known && !map_get(known, pod->uid);
}

bool planner_awaits(const struct planner *planner, const struct move *inherited) {
    return move_awaited_until(inherited, planner->policy.timeout) > (double)planner->input->now;
}

bool planner_awaits_settling(const struct planner *planner, const struct move *inherited) {
    return planner_awaits(planner, inherited) && (inherited->phase != MOVE_PLACED || !inherited->left);
}

struct move planner_name_move(const struct entry *entry, const struct pod *pod) {
    const struct controller *workload = pod_workload(pod);
    return (struct move){.namespace = pod->namespace->name,
                         .name = pod->name,
                         .uid = pod->uid,
                         .node = pod_node_name(pod),
                         .rule = entry->settings.name,
                         .workload = workload ? (struct move_workload){workload->kind, workload->name}
                                              : (struct move_workload){0}};
}

bool planner_is_serving(const struct pod *pod) {
    if (!pod->controller || pod->finished || !pod_is_available(pod))
        return false;
    /* A pod that runs to its end, such as a pipeline's step, is made again only by these. */
    return text_equal(value_text_or(value_get(pod->spec, "restartPolicy"), "Always"), "Always") ||
           text_equal(pod->controller->kind, "Job") ||
           text_equal(pod->controller->kind, "VirtualMachineInstance");
}

struct pod *planner_pod_of(const struct planner *planner, const struct move *move) {
    struct pod *pod = cluster_pod(planner->cluster, move->namespace, move->name);
    return pod && strcmp(pod->uid, move->uid) == 0 ? pod : NULL;
}

struct entry *planner_entry_of(const struct planner *planner, const struct move *move) {
    for (struct entry *entry = planner->entries; entry < planner->entries + planner->entry_count; entry++)
        if (strcmp(entry->settings.name, move->rule) == 0)
            return entry;
    return NULL;
}
