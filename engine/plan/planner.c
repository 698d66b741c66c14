#include "plan/planner.h"

#include "base/text.h"
#include "plan/admission.h"
#include "plan/back_off.h"
#include "plan/balance.h"
#include "plan/fit.h"
#include "plan/order.h"
#include "plan/outlook.h"
#include "plan/records.h"
#include "plan/waves.h"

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

static void mark_tried(struct planner *planner, const struct plan_attempt *attempt) {
    const struct value *eviction = attempt->eviction;
    struct pod *pod =
        cluster_pod(planner->cluster, VALUE_TEXT(eviction, "namespace"), VALUE_TEXT(eviction, "name"));
    if (!pod || !text_equal(pod->uid, VALUE_TEXT(eviction, "uid")))
        return;
    planner->fates[pod->index] = POD_TRIED;
    if (attempt->accepted || attempt->gone)
        pod_mark_terminating(pod);
}

static void open_model(struct planner *planner) {
    const struct value *policy = planner->input->policy;
    bool needed = planner->focus;
    for (size_t i = 0; i < planner->entry_count; i++)
        needed = needed || planner->entries[i].balances || planner->entries[i].fit != FIT_NONE;
    struct placement_settings settings = {
        .packs = value_is_text(VALUE_PATH(policy, "scheduler", "scoring"), "MostAllocated"),
        .sample_percent =
            (int)value_integer(VALUE_PATH(policy, "scheduler", "percentage_of_nodes_to_score"), 0)};
    planner->steers = value_is_true(value_get(policy, "steer"));
    planner->model = needed ? placement_new(planner->cluster, settings) : NULL;
}

static void open_planner(struct planner *planner, const struct value *const *drops) {
    const struct plan_input *input = planner->input;
    planner->pool = value_pool_new();
    planner->cluster = cluster_new(input->snapshot, input->now);
    planner->fates = memory_zeroed(planner->cluster->pods.count, sizeof *planner->fates);
    planner->focus = cluster_pod_at(planner->cluster, input->explain);
    for (size_t i = 0; i < input->history.attempts.count; i++)
        mark_tried(planner, &input->history.attempts.items[i]);
    entries_open(planner, drops);
    limits_open(planner);
    departures_open(planner);
    pacing_open(planner);
    budgets_open(planner);
    back_off_open(planner);
    open_model(planner);
    if (planner->focus)
        outlook_find_places(planner);
}

static void close_planner(struct planner *planner) {
    entries_close(planner);
    fit_close(planner);
    if (planner->model)
        placement_free(planner->model);
    map_clear(&planner->back_offs, NULL);
    free(planner->objectors.items);
    free(planner->ranks);
    free(planner->places.items);
    limits_close(&planner->limits);
    departures_close(&planner->departures);
    pacing_close(&planner->pacing);
    budgets_close(&planner->budgets);
    free(planner->accepted.items);
    free(planner->held.items);
    free(planner->observed.items);
    free(planner->errors.items);
    free(planner->prints.items);
    free(planner->fates);
    cluster_free(planner->cluster);
    value_pool_free(planner->pool);
}

struct proposal {
    struct pod *pod;
    struct verdict verdict;
    int32_t cost;
    bool last;
};

static int compare_proposals(const void *left_pointer, const void *right_pointer) {
    const struct proposal *left = left_pointer, *right = right_pointer;
    if (left->last != right->last)
        return left->last - right->last;
    if (left->verdict.rank != right->verdict.rank)
        return left->verdict.rank > right->verdict.rank ? -1 : 1;
    if (left->cost != right->cost)
        return left->cost < right->cost ? -1 : 1;
    return left->pod->index < right->pod->index ? -1 : 1;
}

static bool is_open_to(const struct planner *planner, const struct entry *entry, const struct pod *pod) {
    enum pod_fate fate = planner->fates[pod->index];
    return fate == POD_UNTOUCHED || (fate == POD_PLANNED && entry->observes);
}

static void run_evict_entry(struct planner *planner, struct entry *entry) {
    struct {
        LIST_OF(struct proposal);
    } proposals = {0};
    for (size_t i = 0; i < planner->cluster->pods.count && !planner->dropping; i++) {
        struct pod *pod = planner->cluster->pods.items[i];
        if (!is_open_to(planner, entry, pod))
            continue;
        struct verdict verdict = entry_judge(entry, pod);
        entry->matched += verdict.kind != VERDICT_OUT_OF_SCOPE;
        if (verdict.kind == VERDICT_PROPOSES)
            LIST_PUSH(&proposals,
                      (struct proposal){pod, verdict, pod_deletion_cost(pod), pacing_is_last(planner, pod)});
    }
    if (proposals.count > 0)
        qsort(proposals.items, proposals.count, sizeof *proposals.items, compare_proposals);
    for (size_t i = 0; i < proposals.count && !planner->dropping; i++)
        admission_propose(planner, entry, proposals.items[i].pod, proposals.items[i].verdict);
    free(proposals.items);
}

/* A balance rule's verdict on a pod is whether it tried to move it. */
static void note_focus(struct planner *planner, struct entry *entry) {
    const struct decision_list *lists[] = {&planner->held, &planner->accepted};
    for (size_t list = 0; list < COUNT_OF(lists); list++)
        for (size_t i = 0; i < lists[list]->count; i++)
            if (lists[list]->items[i].entry == entry && lists[list]->items[i].pod == planner->focus)
                entry->focus_verdict =
                    (struct verdict){.kind = VERDICT_PROPOSES, .reason = lists[list]->items[i].reason};
}

/* An observing entry plans like any other, and then gives everything back. */
static void run_entry(struct planner *planner, struct entry *entry) {
    entry_time(planner, entry);
    struct script_checkpoint before = admission_checkpoint(planner);
    struct fit_checkpoint searches = fit_checkpoint(planner);
    if (entry->balances && entry->predicts)
        fit_settle(planner);
    if (entry->balances)
        balance_run(entry);
    else
        run_evict_entry(planner, entry);
    if (entry->balances && planner->focus)
        note_focus(planner, entry);
    if (!entry->observes)
        return;
    waves_assign(planner);
    for (size_t i = before.decisions; i < planner->accepted.count; i++)
        LIST_PUSH(&planner->observed, planner->accepted.items[i]);
    admission_roll_back(planner, before);
    fit_roll_back(planner, searches);
}

static void run_entries(struct planner *planner, bool balancing) {
    for (struct entry *entry = planner->entries; entry < planner->entries + planner->entry_count; entry++)
        if (!planner->dropping && !entry->guard && !entry->failure && entry->balances == balancing)
            run_entry(planner, entry);
}

void planner_run(const struct plan_input *input, const struct value *const *drops, struct watchdog *watchdog,
                 FILE *out) {
    struct planner planner = {.input = input, .watchdog = watchdog};
    open_planner(&planner, drops);
    for (size_t i = 0; i < planner.entry_count && !planner.dropping; i++)
        entry_prepare(&planner.entries[i]);
    run_entries(&planner, false);
    run_entries(&planner, true);
    if (!planner.dropping)
        order_put_last_pods_last(&planner);
    entry_time(&planner, NULL);
    /* Only now, since a rule that remembers what it was asked would otherwise plan differently. */
    for (size_t i = 0; i < planner.entry_count && planner.focus && !planner.dropping; i++)
        if (planner.entries[i].focus_verdict.kind == VERDICT_UNASKED)
            entry_judge(&planner.entries[i], planner.focus);
    if (planner.dropping) {
        records_write_drop(&planner, out);
    } else {
        waves_assign(&planner);
        records_write_plan(&planner, out);
    }
#ifndef __SANITIZE_ADDRESS__
    /* A process of its own ends here, and its parent is waiting. The sanitized build checks it for leaks. */
    if (!input->watchdog)
        return;
#endif
    close_planner(&planner);
}
