#include "plan/records.h"

#include "base/json.h"
#include "base/text.h"
#include "cluster/deployments.h"
#include "cluster/digest.h"
#include "plan/baseline.h"
#include "plan/fit.h"
#include "plan/outlook.h"

#include <malloc.h>
#include <math.h>

static const char *const verdict_names[] = {
    [VERDICT_OUT_OF_SCOPE] = "out-of-scope",
    [VERDICT_NO_OPINION] = "no-opinion",
    [VERDICT_PROPOSES] = "proposes",
    [VERDICT_KEEPS] = "keeps",
    [VERDICT_WAIVED] = "waived",
    [VERDICT_FAILED] = "failed",
};

/* What the executor needs, and what the planner reads back once the eviction has been sent. */
static void brief_for_run(struct planner *planner, const struct decision *decision, struct move *move) {
    const struct pod *pod = decision->pod;
    const struct policy_entry *entry = &decision->entry->settings;
    /* Where no controller counts, an unready pod that is gone would no longer be missed. */
    const struct group *home = planner->policy.pacing && pod->controller && !pod->finished
                                   ? planner->pacing.of_pod[pod->index]
                                   : NULL;
    const struct group *group = decision->group || !home || !home->loose ? decision->group : home;
    move->batch = decision->batch;
    move->promised = decision->promised;
    move->helpful = decision->course.helpful;
    move->taints = decision->wave == 1 ? decision->course.taints : NULL;
    move->within = entry->destinations;
    move->avoid = entry->fit == FIT_UNMATCHED ? value_get(entry->match, "node_selector") : NULL;
    move->owners = VALUE_PATH(pod->object, "metadata", "ownerReferences");
    move->version = VALUE_TEXT(pod->object, "metadata", "resourceVersion");
    move->digest = decision->wave == 1 ? planner_text(planner, "%s", digest_of_pod(pod->object).text) : NULL;
    move->replicas =
        pod->controller && pod->controller->object ? (int)fmax((double)pod->controller->replicas, 0) : -1;
    move->patience = planner->policy.timeout;
    move->serving = planner_is_serving(pod);
    move->counted = move->serving && planner->policy.max_waiting;
    move->probe = decision->probe;
    move->alone = decision->course.alone;
    move->blameless = decision->blameless;
    move->renews = planner->input->tells_renewals && decision->wave == 1 &&
                   loops_is_by_age(planner, decision->entry, pod);
    move->finished = pod->finished;
    move->replaced = pod->controller && !pod->finished;
    move->exact = decision->course.exact;
    if (decision->surge.chosen) {
        const struct controller *deployment = deployment_of(pod);
        move->holder = json_build(
            planner->pool, "{'apiVersion':'apps/v1','kind':'Deployment','name':%s,'uid':%s,'controller':%b}",
            deployment->name, VALUE_TEXT(deployment->object, "metadata", "uid"), true);
        move->drops_hash = deployment_pod_spreads(pod, true);
    }
    if (group && !decision->surge.chosen)
        move->group = (struct move_lane){group->name, .down = (int)group->down, .sound = (int)group->sound};
    if (decision->budget && pod->controller)
        move->budget =
            (struct move_lane){decision->budget->name, .room = (int)decision->budget->lane.room_later};
}

static void write_record(FILE *out, const char *list, const struct record_field *fields, const void *record) {
    json_print(out, "[%s,", list);
    record_write(out, fields, record, 0);
    fputs("]\n", out);
}

static void write_move(FILE *out, const char *list, struct planner *planner, const struct decision *decision,
                       struct map *baselines) {
    const struct node *destination = decision->course.destination;
    struct move move = planner_name_move(decision->entry, decision->pod);
    move.reason = decision->reason;
    move.wave = decision->wave;
    move.method = decision->surge.chosen ? METHOD_SURGE : METHOD_EVICT;
    move.cannot_surge = decision->surge.why_not;
    move.destination = destination ? destination->name : NULL;
    move.steered = decision->course.taints || decision->course.exact;
    if (planner->input->run)
        brief_for_run(planner, decision, &move);
    if (planner->input->run && decision->wave == 1)
        move.baseline = baseline_of(planner, decision->pod, baselines);
    write_record(out, list, move_fields, &move);
}

static int compare_by_wave(const void *left_pointer, const void *right_pointer) {
    const struct decision *left = *(const struct decision *const *)left_pointer;
    const struct decision *right = *(const struct decision *const *)right_pointer;
    return left->wave != right->wave ? left->wave - right->wave : (left > right) - (left < right);
}

static void write_moves(FILE *out, const char *list, struct planner *planner,
                        const struct decision_list *decisions) {
    const struct decision **sorted = memory_zeroed(decisions->count, sizeof(struct decision *));
    for (size_t i = 0; i < decisions->count; i++)
        sorted[i] = &decisions->items[i];
    qsort(sorted, decisions->count, sizeof(struct decision *), compare_by_wave);
    struct map baselines = {0};
    for (size_t i = 0; i < decisions->count; i++)
        write_move(out, list, planner, sorted[i], &baselines);
    map_clear(&baselines, free);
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
static void write_hold(FILE *out, const struct planner *planner, const struct refused *held) {
    const struct group *group = planner->policy.pacing ? planner->pacing.of_pod[held->pod->index] : NULL;
    const struct policy_entry *entry = &held->entry->settings;
    struct hold hold = {.namespace = held->pod->namespace->name,
                        .name = held->pod->name,
                        .rule = entry->name,
                        .workload = planner_name_move(held->entry, held->pod).workload,
                        .until = held->until,
                        .lasts = held->lasts,
                        .by = held->refusal.by,
                        .reason = held->refusal.reason};
    if (planner->input->run) {
        hold.uid = held->pod->uid;
        hold.node = pod_node_name(held->pod);
        hold.obstacle = entry->observes ? NULL : held->obstacle;
        hold.limit = held->limit;
        hold.loop = held->loop;
        hold.waits = held->waits || cordons_hold_origin(held->entry, held->pod) ||
                     (!entry->observes && surge_is_under_way(planner, held->pod)) ||
                     (group && group->recovering && !entry->observes && (entry->balances || group->stateful));
    }
    write_record(out, "held", hold_fields, &hold);
}

static char *why_idle(struct entry *entry) {
    if (entry->matched == 0)
        return text_format("it matches no pod: %s",
                           scope_why_empty(&entry->scope, &entry->planner->cluster->pods));
    const char *pods = entry->matched == 1 ? "pod" : "pods";
    if (entry->why_idle)
        return text_format("it matches %zu %s, but %s", entry->matched, pods, entry->why_idle);
    LIST_EACH (pod, &entry->planner->cluster->pods)
        if (entry->settings.balances && !(*pod)->finished && entry_why_stranded(entry, *pod) &&
            !scope_exclusion(&entry->scope, *pod))
            return text_format("it matches %zu %s, and finds nothing to do; as for %s/%s, %s", entry->matched,
                               pods, (*pod)->namespace->name, (*pod)->name, entry_why_stranded(entry, *pod));
    const char *with = VALUE_TEXT(entry->settings.value, "with_text");
    char *settings = with ? text_copy(with) : NULL;
    if (value_count(entry->settings.when) > 0)
        text_add_item(&settings, "the rules under when");
    char *reason = text_format("it matches %zu %s, and finds nothing to do%s%s", entry->matched, pods,
                               settings ? " with " : "", settings ? settings : "");
    free(settings);
    return reason;
}

static void write_idle_entries(FILE *out, const struct planner *planner) {
    bool *proposed = memory_zeroed(planner->entry_count, sizeof *proposed);
    LIST_EACH (held, &planner->held)
        proposed[held->entry - planner->entries] = true;
    LIST_EACH (observed, &planner->observed)
        proposed[observed->entry - planner->entries] = true;
    for (struct entry *entry = planner->entries; entry < planner->entries + planner->entry_count; entry++) {
        if (entry->settings.guard || entry->failure || entry->error_messages.count > 0 ||
            proposed[entry - planner->entries])
            continue;
        char *reason = why_idle(entry);
        json_print(out, "['idle',{'rule':%s,'matched':%z,'reason':%s}]\n", entry->settings.name,
                   entry->matched, reason);
        free(reason);
    }
    free(proposed);
}

static bool focus_surges(const struct planner *planner) {
    LIST_EACH (decision, &planner->accepted)
        if (decision->pod == planner->focus)
            return decision->surge.chosen;
    LIST_EACH (held, &planner->held)
        if (held->pod == planner->focus)
            return held->surges;
    return false;
}

static void write_verdicts(FILE *out, struct planner *planner) {
    bool surges = focus_surges(planner);
    for (const struct entry *entry = planner->entries; entry < planner->entries + planner->entry_count;
         entry++) {
        struct verdict verdict = entry->focus_verdict;
        if (surges && entry->settings.lifted_by_surge && verdict.kind == VERDICT_KEEPS)
            verdict =
                (struct verdict){.kind = VERDICT_WAIVED,
                                 .reason = planner_text(planner, "%s, but it can surge", verdict.reason)};
        json_print(out, "['verdicts',{'rule':%s,'kind':%v,'verdict':%s,'reason':%s}]\n", entry->settings.name,
                   value_get(entry->settings.value, "kind"), verdict_names[verdict.kind], verdict.reason);
    }
}

/* Memory is at its peak when the parent has taken in the long lists, so what those do not need goes first. */
static void make_room(struct planner *planner) {
    for (size_t i = 0; i < planner->entry_count; i++)
        entry_retire(&planner->entries[i]);
    fit_close(planner);
    if (planner->model)
        placement_free(planner->model);
    planner->model = NULL;
    if (!planner->input->watchdog)
        malloc_trim(0);
}

void records_write_plan(struct planner *planner, FILE *out) {
    bool whole = planner->abridgement.extent == PLAN_WHOLE;
    json_print(out, "['extent',%d]\n", (int)planner->abridgement.extent);
    planner->observed.count = whole ? planner->observed.count : 0;
    copy_waves_to_observed(planner);
    if (planner->focus)
        write_verdicts(out, planner);
    for (size_t i = 0; i < planner->entry_count && planner->input->timed; i++)
        json_print(out, "['timings',{'rule':%s,'seconds':%f}]\n", planner->entries[i].settings.name,
                   planner->entries[i].seconds);
    if (planner->accepted.count == 0 && planner->cordons.count == 0 && planner->moves.count == 0 &&
        !planner->focus && !planner->input->only_uncordons)
        write_idle_entries(out, planner);
    cordons_write(planner, out);
    write_rows(out, "savings", &planner->savings);
    write_rows(out, "staying", &planner->staying);
    write_rows(out, "places", &planner->places);
    if (!planner->input->run && !planner->input->only_uncordons)
        outlook_write_nodes(planner, out);
    if (!planner->input->run)
        make_room(planner);
    write_moves(out, "evictions", planner, &planner->accepted);
    write_moves(out, "observed", planner, &planner->observed);
    LIST_EACH (held, &planner->held)
        if (planner->fates[held->pod->index] != POD_PLANNED && (whole || held->loop))
            write_hold(out, planner, held);
    write_rows(out, "errors", &planner->errors);
    write_rows(out, "prints", &planner->prints);
}

void records_write_drop(const struct planner *planner, FILE *out) {
    const struct entry *entry = planner->dropping;
    json_print(out, "['drop',{'entry':%z,'message':%s,'prints':[", (size_t)(entry - planner->entries),
               entry->failure);
    for (size_t i = 0, written = 0; i < planner->prints.count; i++)
        if (value_is_text(value_get(planner->prints.items[i], "rule"), entry->settings.name))
            json_print(out, written++ ? ",%v" : "%v", planner->prints.items[i]);
    fputs("]}]\n", out);
}
