#include "plan/pass.h"

#include "base/text.h"
#include "cluster/marks.h"
#include "plan/admission.h"
#include "plan/balance.h"
#include "plan/fit.h"
#include "plan/order.h"
#include "plan/outlook.h"
#include "plan/promises.h"
#include "plan/records.h"
#include "plan/relief.h"
#include "plan/rivalry.h"
#include "plan/savings.h"
#include "plan/waves.h"

static void mark_tried(struct planner *planner, const struct move *move) {
    struct pod *pod = planner_pod_of(planner, move);
    if (!pod)
        return;
    planner->fates[pod->index] = POD_TRIED;
    if (move_is_spent(move) || move->outcome == OUTCOME_GONE || move->outcome == OUTCOME_REPLACED)
        pod_mark_terminating(pod);
}

/* The snapshot may not show yet what another run is doing. */
static void inherit(struct planner *planner) {
    struct map own = {0};
    LIST_EACH (move, &planner->moves)
        if (move_is_spent(move))
            *map_place(&own, move->uid) = move;
    LIST_EACH (move, &planner->state->moves) {
        if (map_get(&own, move->uid) || !(move_is_under_way(move) || move->phase == MOVE_OVERDUE))
            continue;
        LIST_PUSH(&planner->inherited, *move);
        struct pod *pod = move_is_under_way(move) ? planner_pod_of(planner, move) : NULL;
        if (pod && !pod->terminating)
            *map_place_address(&planner->departures.inherited, pod) = pod;
    }
    map_clear(&own, NULL);
}

static void assume_node(struct planner *planner, struct pod *pod, const char *name) {
    struct node *node = name ? map_get(&planner->cluster->node_map, name) : NULL;
    if (pod && node && !pod->node && !pod->finished && !pod->terminating)
        pod_assume_node(pod, node);
}

static const char *nomination_of(const struct pod *pod) {
    return VALUE_TEXT(pod->object, "status", "nominatedNodeName");
}

/* Once its gate is lifted, only the move tells our nomination from the scheduler's. */
static void assume_steered(struct planner *planner, const struct move_list *moves) {
    LIST_EACH (move, moves) {
        const struct namespace *home = map_get(&planner->cluster->namespace_map, move->namespace);
        if (!move->exact || !move_is_under_way(move) || move->phase == MOVE_PLACED || !home)
            continue;
        struct move waiting = *move;
        waiting.nominated = false;
        struct pod *found = NULL;
        LIST_EACH (each, &home->pods) {
            const char *nominated = (*each)->node ? NULL : nomination_of(*each);
            bool ours = nominated ? text_equal(nominated, move->destination)
                                  : !found && !(*each)->node && marks_is_gated((*each)->object);
            if (ours && move_expects(&waiting, (*each)->object, home->name))
                found = *each;
        }
        assume_node(planner, found, move->destination);
    }
}

/* A replacement that is being steered counts where it is going. */
static void assume_nodes(struct planner *planner) {
    assume_steered(planner, &planner->moves);
    assume_steered(planner, &planner->inherited);
    LIST_EACH (pod, &planner->cluster->pods)
        if (!(*pod)->node && marks_is_gated((*pod)->object))
            assume_node(planner, *pod, nomination_of(*pod));
}

static void open_model(struct planner *planner) {
    bool needed = planner->focus || planner->policy.surges;
    for (size_t i = 0; i < planner->entry_count; i++)
        needed =
            needed || planner->entries[i].settings.balances || planner->entries[i].settings.fit != FIT_NONE;
    LIST_EACH (node, &planner->cluster->nodes)
        needed = needed || (*node)->cordoned_by;
    planner->model = needed ? placement_new(planner->cluster, planner->policy.scheduler) : NULL;
}

static void open_planner(struct planner *planner, const struct value *const *drops) {
    static const struct state no_state;
    const struct plan_input *input = planner->input;
    planner->pool = value_pool_new();
    planner->cluster = cluster_new(input->snapshot, input->now);
    planner->fates = memory_zeroed(planner->cluster->pods.count, sizeof *planner->fates);
    planner->focus = cluster_pod_at(planner->cluster, input->explain);
    planner->policy = policy_read(input->policy);
    planner->moves = input->run ? *input->run->moves : (struct move_list){0};
    for (size_t i = 0; i < planner->moves.count; i++)
        mark_tried(planner, &planner->moves.items[i]);
    planner->state = input->state ? input->state : &no_state;
    inherit(planner);
    assume_nodes(planner);
    entries_open(planner, drops);
    admission_open(planner);
    abridgement_open(planner);
    cordons_open(planner);
    open_model(planner);
    if (planner->focus)
        outlook_find_places(planner);
}

static void close_planner(struct planner *planner) {
    for (size_t i = 0; i < planner->entry_count; i++)
        entry_retire(&planner->entries[i]);
    for (size_t i = 0; i < planner->entry_count; i++)
        balance_close(&planner->entries[i]);
    entries_close(planner);
    admission_close(planner);
    cordons_close(planner);
    if (planner->model)
        placement_free(planner->model);
    free(planner->objectors.items);
    free(planner->inherited.items);
    map_clear(&planner->serial_workloads, NULL);
    forecast_clear(&planner->last.forecast);
    free(planner->ranks);
    free(planner->places.items);
    free(planner->staying.items);
    free(planner->savings.items);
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
    return fate == POD_UNTOUCHED || (fate == POD_PLANNED && entry->settings.observes);
}

static void run_evict_entry(struct planner *planner, struct entry *entry) {
    struct {
        LIST_OF(struct proposal);
    } proposals = {0};
    for (size_t i = 0; i < planner->cluster->pods.count && !planner->dropping; i++) {
        struct pod *pod = planner->cluster->pods.items[i];
        pod_list_prefetch(&planner->cluster->pods, i);
        if (!is_open_to(planner, entry, pod))
            continue;
        struct verdict verdict = entry_judge(entry, pod);
        entry->matched += verdict.kind != VERDICT_OUT_OF_SCOPE;
        if (verdict.kind == VERDICT_PROPOSES)
            LIST_PUSH(&proposals,
                      (struct proposal){pod, verdict, pod_deletion_cost(pod), pacing_is_last(planner, pod)});
    }
    for (size_t i = 0; i < proposals.count && !planner->dropping; i++)
        loops_notice(planner, entry, proposals.items[i].pod);
    if (proposals.count > 0)
        qsort(proposals.items, proposals.count, sizeof *proposals.items, compare_proposals);
    struct pod_list pods = {0};
    LIST_EACH (proposal, &proposals)
        LIST_PUSH(&pods, proposal->pod);
    for (size_t i = 0; i < proposals.count && !planner->dropping && !abridgement_skips(planner, entry); i++) {
        pod_list_prefetch(&pods, i);
        admission_propose(planner, entry, proposals.items[i].pod, proposals.items[i].verdict);
    }
    free(pods.items);
    free(proposals.items);
}

/* A balance rule's verdict on a pod is whether it tried to move it. */
static void note_focus(struct planner *planner, struct entry *entry) {
    LIST_EACH (held, &planner->held)
        if (held->entry == entry && held->pod == planner->focus)
            entry->focus_verdict = (struct verdict){.kind = VERDICT_PROPOSES, .reason = held->reason};
    LIST_EACH (made, &planner->accepted)
        if (made->entry == entry && made->pod == planner->focus)
            entry->focus_verdict = (struct verdict){.kind = VERDICT_PROPOSES, .reason = made->reason};
}

/* An observing entry plans like any other, and then gives everything back. */
static void run_entry(struct planner *planner, struct entry *entry) {
    if (abridgement_skips(planner, entry))
        return;
    entry_time(planner, entry);
    struct checkpoint before = admission_checkpoint(planner);
    struct fit_checkpoint searches = fit_checkpoint(planner);
    if (entry->settings.balances && entry->settings.predicts)
        fit_settle(planner);
    if (entry->settings.balances)
        balance_run(entry);
    else
        run_evict_entry(planner, entry);
    if (entry->settings.balances && planner->focus)
        note_focus(planner, entry);
    savings_count(entry);
    if (!entry->settings.observes)
        return;
    waves_assign(planner);
    for (size_t i = before.decisions; i < planner->accepted.count; i++) {
        struct decision *decision = &planner->accepted.items[i];
        value_release(planner->pool, decision->course.helps);
        decision->course.helps = NULL;
        LIST_PUSH(&planner->observed, *decision);
    }
    admission_roll_back(planner, before);
    fit_roll_back(planner, searches);
    map_clear(&entry->holds, NULL);
}

static void run_entries(struct planner *planner, bool balancing) {
    for (struct entry *entry = planner->entries; entry < planner->entries + planner->entry_count; entry++)
        if (!planner->dropping && !entry->settings.guard && !entry->failure &&
            entry->settings.balances == balancing)
            run_entry(planner, entry);
}

static void give_nodes_back(struct planner *planner) {
    relief_plan(planner);
    for (struct entry *entry = planner->entries; entry < planner->entries + planner->entry_count; entry++) {
        if (planner->dropping || entry->failure || entry->settings.observes || !balance_holds_nodes(entry))
            continue;
        LIST_EACH (node, &planner->cluster->nodes)
            if (cordons_hold(planner, entry, *node) && !scope_has_node(&entry->scope, *node))
                cordons_lift(planner, *node, "its entry no longer matches it");
        entry_time(planner, entry);
        balance_uncordon(entry);
    }
}

static void propose(struct planner *planner) {
    if (planner->input->run && !planner->dropping)
        promises_keep(planner);
    run_entries(planner, false);
    run_entries(planner, true);
    if (!planner->dropping)
        order_put_last_pods_last(planner);
}

void pass_run(const struct plan_input *input, const struct value *const *drops, struct watchdog *watchdog,
              FILE *out) {
    struct planner planner = {.input = input, .watchdog = watchdog};
    open_planner(&planner, drops);
    for (size_t i = 0; i < planner.entry_count && !planner.dropping; i++)
        if (!input->only_uncordons || planner.entries[i].settings.cordons)
            entry_prepare(&planner.entries[i]);
    give_nodes_back(&planner);
    if (!input->only_uncordons)
        propose(&planner);
    entry_time(&planner, NULL);
    /* Only now, since a rule that remembers what it was asked would otherwise plan differently. */
    for (size_t i = 0; i < planner.entry_count && planner.focus && !planner.dropping; i++)
        if (planner.entries[i].focus_verdict.kind == VERDICT_UNASKED)
            entry_judge(&planner.entries[i], planner.focus);
    if (planner.dropping) {
        records_write_drop(&planner, out);
    } else {
        rivalry_find(&planner);
        waves_assign(&planner);
        abridgement_settle(&planner);
        records_write_plan(&planner, out);
    }
#ifndef __SANITIZE_ADDRESS__
    /* A process of its own ends here, and its parent is waiting. The sanitized build checks it for leaks. */
    if (!input->watchdog)
        return;
#endif
    close_planner(&planner);
}
