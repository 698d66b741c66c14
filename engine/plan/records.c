#include "plan/records.h"

#include "base/json.h"
#include "base/text.h"
#include "plan/outlook.h"
#include "plan/scope.h"

static const char *const verdict_names[] = {
    [VERDICT_OUT_OF_SCOPE] = "out-of-scope",
    [VERDICT_NO_OPINION] = "no-opinion",
    [VERDICT_PROPOSES] = "proposes",
    [VERDICT_KEEPS] = "keeps",
    [VERDICT_WAIVED] = "waived",
    [VERDICT_FAILED] = "failed",
};

/* Without `helpful`, every node helps that `within` selects, but the origin and those that `avoid` does. */
static void write_move(FILE *out, const struct decision *decision) {
    const struct controller *workload = pod_workload(decision->pod);
    const struct entry *entry = decision->entry;
    json_print(
        out, ",'move':{'helpful':%v,'avoid':%v,'within':%v,'steer':%v,'workload':{'kind':%s,'name':%s}}",
        decision->move.helpful, entry->fit == FIT_UNMATCHED ? value_get(entry->match, "node_selector") : NULL,
        entry->destinations, decision->move.taints, workload ? workload->kind : NULL,
        workload ? workload->name : NULL);
}

/* What the executor needs, and what the planner reads back once it has sent the eviction. */
static void write_private(FILE *out, const struct decision *decision) {
    const struct group *group = decision->group;
    const struct budget *budget = decision->pod->controller ? decision->budget : NULL;
    json_print(out, ",'private':{'finished':%b,'owners':%v", decision->pod->finished,
               VALUE_PATH(decision->pod->object, "metadata", "ownerReferences"));
    if (group)
        json_print(out, ",'group':{'name':%s,'down':%f,'sound':%f,'replaced':%b}", group->name,
                   (double)group->down, (double)group->sound, decision->pod->controller != NULL);
    if (budget)
        json_print(out, ",'budget':{'name':%s,'room':%f}", budget->name, (double)budget->lane.room_later);
    if (decision->move.destination && decision->wave == 1)
        write_move(out, decision);
    fputc('}', out);
}

static void write_eviction(FILE *out, const char *list, const struct decision *decision, bool with_private) {
    const struct pod *pod = decision->pod;
    json_print(out, "[%s,{'namespace':%s,'name':%s,'uid':%s,'node':%s,'wave':%d,'rule':%s,'reason':%s", list,
               pod->namespace->name, pod->name, pod->uid, pod_node_name(pod), decision->wave,
               decision->entry->name, decision->reason);
    if (decision->move.destination)
        json_print(out, ",'destination':%s", decision->move.destination->name);
    if (decision->move.taints)
        json_print(out, ",'steered':true");
    if (with_private)
        write_private(out, decision);
    fputs("}]\n", out);
}

static int compare_by_wave(const void *left_pointer, const void *right_pointer) {
    const struct decision *left = *(const struct decision *const *)left_pointer;
    const struct decision *right = *(const struct decision *const *)right_pointer;
    return left->wave != right->wave ? left->wave - right->wave : (left > right) - (left < right);
}

static void write_evictions(FILE *out, const char *list, const struct decision_list *decisions, bool in_run) {
    const struct decision **sorted = memory_zeroed(decisions->count, sizeof(struct decision *));
    for (size_t i = 0; i < decisions->count; i++)
        sorted[i] = &decisions->items[i];
    qsort(sorted, decisions->count, sizeof(struct decision *), compare_by_wave);
    for (size_t i = 0; i < decisions->count; i++)
        write_eviction(out, list, sorted[i], in_run);
    free(sorted);
}

/* An observed pod that another entry evicts has that entry's wave. */
static void copy_waves_to_observed(const struct planner *planner) {
    struct map accepted = {0};
    for (size_t i = 0; i < planner->accepted.count && planner->observed.count > 0; i++)
        *map_place_address(&accepted, planner->accepted.items[i].pod) = &planner->accepted.items[i];
    for (size_t i = 0; i < planner->observed.count; i++) {
        struct decision *observed = &planner->observed.items[i];
        if (observed->wave == 0)
            observed->wave = ((const struct decision *)map_get_address(&accepted, observed->pod))->wave;
    }
    map_clear(&accepted, NULL);
}

static void write_rows(FILE *out, const char *list, const struct value_list *rows) {
    for (size_t i = 0; i < rows->count; i++)
        json_print(out, "[%s,%v]\n", list, rows->items[i]);
}

/* A move that is held while its group recovers from this run may yet be made. So may any eviction from a
 * StatefulSet, whose pods a guard can keep until the lower ones are back. */
static void write_hold(FILE *out, const struct planner *planner, const struct decision *held) {
    const struct group *group = planner->pacing.settings ? planner->pacing.of_pod[held->pod->index] : NULL;
    json_print(out, "['held',{'namespace':%s,'name':%s,'rule':%s,'by':%s,'reason':%s",
               held->pod->namespace->name, held->pod->name, held->entry->name, held->refusal.by,
               held->refusal.reason);
    if (planner->input->history.known_pods)
        json_print(out, ",'uid':%s,'node':%s", held->pod->uid, pod_node_name(held->pod));
    if (group && group->recovering && !held->entry->observes && (held->entry->balances || group->stateful))
        json_print(out, ",'private':{'waits':true}");
    fputs("}]\n", out);
}

static char *why_idle(struct entry *entry) {
    if (entry->matched == 0)
        return text_format("it matches no pod: %s", scope_why_empty(entry));
    const char *pods = entry->matched == 1 ? "pod" : "pods";
    if (entry->why_idle)
        return text_format("it matches %zu %s, but %s", entry->matched, pods, entry->why_idle);
    const struct value *with = value_get(entry->settings, "with");
    char *settings = NULL;
    for (size_t i = 0; i < value_count(with); i++) {
        const struct value *given = value_at(with, i);
        char *shown = value_text(given) ? text_copy(value_text(given)) : json_format("%v", given);
        text_add_item(&settings, "%s: %s", value_key_at(with, i), shown);
        free(shown);
    }
    if (entry->when_count > 0)
        text_add_item(&settings, "the rules under when");
    char *reason = text_format("it matches %zu %s, and finds nothing to do%s%s", entry->matched, pods,
                               settings ? " with " : "", settings ? settings : "");
    free(settings);
    return reason;
}

static void write_idle_entries(FILE *out, const struct planner *planner) {
    bool *proposed = memory_zeroed(planner->entry_count, sizeof *proposed);
    const struct decision_list *lists[] = {&planner->held, &planner->observed};
    for (size_t list = 0; list < COUNT_OF(lists); list++)
        for (size_t i = 0; i < lists[list]->count; i++)
            proposed[lists[list]->items[i].entry - planner->entries] = true;
    for (struct entry *entry = planner->entries; entry < planner->entries + planner->entry_count; entry++) {
        if (entry->guard || entry->failure || entry->error_messages.count > 0 ||
            proposed[entry - planner->entries])
            continue;
        char *reason = why_idle(entry);
        json_print(out, "['idle',{'rule':%s,'matched':%z,'reason':%s}]\n", entry->name, entry->matched,
                   reason);
        free(reason);
    }
    free(proposed);
}

void records_write_plan(const struct planner *planner, FILE *out) {
    copy_waves_to_observed(planner);
    write_evictions(out, "evictions", &planner->accepted, planner->input->history.known_pods != NULL);
    write_evictions(out, "observed", &planner->observed, false);
    for (size_t i = 0; i < planner->held.count; i++) {
        const struct decision *held = &planner->held.items[i];
        if (planner->fates[held->pod->index] != POD_PLANNED)
            write_hold(out, planner, held);
    }
    for (size_t i = 0; i < planner->entry_count && planner->focus; i++) {
        const struct entry *entry = &planner->entries[i];
        json_print(out, "['verdicts',{'rule':%s,'kind':%v,'verdict':%s,'reason':%s}]\n", entry->name,
                   value_get(entry->settings, "kind"), verdict_names[entry->focus_verdict.kind],
                   entry->focus_verdict.reason);
    }
    for (size_t i = 0; i < planner->entry_count && planner->input->timed; i++)
        json_print(out, "['timings',{'rule':%s,'seconds':%f}]\n", planner->entries[i].name,
                   planner->entries[i].seconds);
    if (planner->accepted.count == 0 && planner->input->history.attempts.count == 0 && !planner->focus)
        write_idle_entries(out, planner);
    write_rows(out, "places", &planner->places);
    if (!planner->input->history.known_pods)
        outlook_write_nodes(planner, out);
    write_rows(out, "errors", &planner->errors);
    write_rows(out, "prints", &planner->prints);
}

void records_write_drop(const struct planner *planner, FILE *out) {
    const struct entry *entry = planner->dropping;
    json_print(out, "['drop',{'entry':%z,'message':%s,'prints':[", (size_t)(entry - planner->entries),
               entry->failure);
    for (size_t i = 0, written = 0; i < planner->prints.count; i++)
        if (value_is_text(value_get(planner->prints.items[i], "rule"), entry->name))
            json_print(out, written++ ? ",%v" : "%v", planner->prints.items[i]);
    fputs("]}]\n", out);
}
