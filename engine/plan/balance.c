#include "plan/balance.h"

#include "base/text.h"
#include "plan/admission.h"
#include "plan/savings.h"

enum {
    COST_BITS = 26 /* what is left of a Lua integer */
};

struct balance {
    struct script_plan public; /* first, so that the callbacks find the rest */
    struct entry *entry;
    uint8_t *has_pod, *has_node, *searched;
    bool uncordons; /* that function of the rule is running */
    struct setback {
        const struct pod *pod;
        const char *reason;
    } setback;             /* the last move, if it was refused */
    const char *last_hold; /* kept once, since the pods that a rule gives up together share a reason */
};

struct ranked {
    uint64_t rank;
    struct pod *pod;
};

/* In order and within COST_BITS, so only costs beyond sixteen million can come out equal. */
static uint64_t squeezed(int64_t cost) {
    int64_t size = llabs(cost), exact = 1 << (COST_BITS - 2);
    size = size < exact ? size : exact + ((size - exact) >> 7);
    return (uint64_t)(2 * exact + (cost < 0 ? -size : size));
}

/* The higher, the more an eviction costs. It is never 0. */
static uint64_t rank_of(const struct planner *planner, const struct pod *pod) {
    const char *quality = pod_quality_of_service(pod);
    uint64_t rank = 2 + pacing_is_last(planner, pod);
    rank = rank << 32 | (uint64_t)((int64_t)pod->priority - INT32_MIN);
    rank = rank << 2 | (text_equal(quality, "Guaranteed") ? 2 : text_equal(quality, "Burstable"));
    rank = rank << 1 | (VALUE_PATH(pod->object, "metadata", "annotations",
                                   "descheduler.alpha.kubernetes.io/prefer-no-eviction") != NULL);
    return rank << COST_BITS | squeezed(pod_deletion_cost(pod));
}

static int compare_ranked(const void *left_pointer, const void *right_pointer) {
    const struct ranked *left = left_pointer, *right = right_pointer;
    if (left->rank != right->rank)
        return left->rank < right->rank ? -1 : 1;
    return (left->pod->index > right->pod->index) - (left->pod->index < right->pod->index);
}

static void sort_pods(struct planner *planner, struct pod_list *pods, bool descending) {
    struct ranked *ranked = memory_zeroed(pods->count, sizeof *ranked);
    if (!planner->ranks)
        planner->ranks = memory_zeroed(planner->cluster->pods.count, sizeof *planner->ranks);
    for (size_t i = 0; i < pods->count; i++) {
        uint64_t *rank = &planner->ranks[pods->items[i]->index];
        *rank = *rank ? *rank : rank_of(planner, pods->items[i]);
        ranked[i] = (struct ranked){descending ? ~*rank : *rank, pods->items[i]};
    }
    qsort(ranked, pods->count, sizeof *ranked, compare_ranked);
    for (size_t i = 0; i < pods->count; i++)
        pods->items[i] = ranked[i].pod;
    free(ranked);
}

static struct entry *entry_of(struct script_plan *plan) {
    return ((struct balance *)plan)->entry;
}

static void sort(struct script_plan *plan, struct pod_list *pods) {
    sort_pods(entry_of(plan)->planner, pods, false);
}

static uint64_t cost(struct script_plan *plan, const struct pod *pod) {
    const struct planner *planner = entry_of(plan)->planner;
    return planner->ranks[pod->index] ? planner->ranks[pod->index] : rank_of(planner, pod);
}

/* Such a pod is not the rule's to ask about, so its refusal is not reported. */
static const char *why_out_of_reach(struct script_plan *plan, const struct pod *pod) {
    struct entry *entry = entry_of(plan);
    if (((struct balance *)plan)->uncordons)
        return "only balance moves pods";
    if (entry->planner->fates[pod->index] == POD_TRIED && !pod->terminating)
        return "this run has already tried to evict it";
    if (entry->planner->fates[pod->index] != POD_UNTOUCHED)
        return "it is evicted already";
    if (!((struct balance *)plan)->has_pod[pod->index] || pod->slimmed) {
        const char *stranded = entry_why_stranded(entry, pod);
        return stranded ? stranded : "the entry does not match it";
    }
    if (value_count(entry->settings.when) > 0 && entry_judge_conditions(entry, pod).kind != VERDICT_PROPOSES)
        return "the rules under when do not propose it";
    return entry->planner->dropping ? "a rule has failed" : NULL;
}

static struct script_ruling can_move(struct script_plan *plan, struct pod *pod) {
    struct decision decision = {.pod = pod, .entry = entry_of(plan)};
    const char *why = why_out_of_reach(plan, pod);
    struct refusal refusal = why ? (struct refusal){"match", why}
                                 : admission_check(decision.entry->planner, &decision, ADMISSION_LEAVE);
    return (struct script_ruling){.by = refusal.by, .reason = refusal.reason};
}

static bool is_guarded(struct script_plan *plan, struct pod *pod) {
    struct decision decision = {.pod = pod, .entry = entry_of(plan)};
    return admission_check(decision.entry->planner, &decision, ADMISSION_GUARDS).by != NULL;
}

static struct script_ruling rule_on_move(struct script_plan *plan, struct pod *pod, const char *reason,
                                         struct script_target *target) {
    struct decision decision = {.pod = pod, .entry = entry_of(plan)};
    struct planner *planner = decision.entry->planner;
    const char *why = why_out_of_reach(plan, pod);
    if (why)
        return (struct script_ruling){.by = "match", .reason = why};
    decision.target = target;
    /* A cordon outlasts the run, and so binds the node's moves better than a batch would. */
    decision.batch = cordons_hold_origin(decision.entry, pod) ? 0 : planner->batch;
    uint8_t *searched = &((struct balance *)plan)->searched[pod->index];
    decision.retried = *searched;
    decision.refusal = admission_check(planner, &decision, ADMISSION_PLACE);
    decision.retried = false; /* order.c may search again, after the rule has returned */
    size_t nodes = decision.course.searched && !*searched ? planner->cluster->nodes.count : 0;
    *searched |= decision.course.searched;
    if (!decision.refusal.by && loops_notice(planner, decision.entry, pod)) {
        decision.course = (struct course){0};
        decision.refusal = loops_check(planner, &decision);
    }
    if (decision.refusal.by && !decision.refusal.reason)
        return (struct script_ruling){decision.refusal.by, "it would help on no other node", NULL, nodes, 0};
    decision.reason = planner_text(
        planner, "%s", reason && *reason ? reason : VALUE_TEXT(decision.entry->settings.value, "summary"));
    admission_record(planner, &decision);
    return (struct script_ruling){decision.refusal.by, decision.refusal.reason, decision.course.expected,
                                  nodes, 0};
}

static struct script_ruling move(struct script_plan *plan, struct pod *pod, const char *reason,
                                 struct script_target *target) {
    const struct planner *planner = entry_of(plan)->planner;
    size_t before = planner->text_bytes;
    struct script_ruling ruling = rule_on_move(plan, pod, reason, target);
    ruling.bytes_kept = ruling.nodes_searched ? 0 : planner->text_bytes - before;
    ((struct balance *)plan)->setback = (struct setback){ruling.by ? pod : NULL, ruling.reason};
    return ruling;
}

static const char proposer[] = "proposer";

static size_t hold(struct script_plan *plan, struct pod *pod, const char *why) {
    struct balance *balance = (struct balance *)plan;
    struct planner *planner = balance->entry->planner;
    size_t before = planner->text_bytes;
    if (why_out_of_reach(plan, pod))
        return 0;
    if (!text_equal(balance->last_hold, why))
        balance->last_hold = planner_text(planner, "%s", why);
    admission_record(planner,
                     &(struct decision){.pod = pod,
                                        .entry = balance->entry,
                                        .reason = VALUE_TEXT(balance->entry->settings.value, "summary"),
                                        .refusal = {proposer, balance->last_hold}});
    return planner->text_bytes - before;
}

static const char *why_taken_back(const struct balance *balance, const struct script_attempt *attempt) {
    struct planner *planner = balance->entry->planner;
    const struct pod *pod = balance->setback.pod;
    if (attempt->why)
        return planner_text(planner, "%s", attempt->why);
    if (!pod)
        return "the rule took the move back";
    return planner_text(planner, "it moves only together with %s/%s, which stays: %s", pod->namespace->name,
                        pod->name, balance->setback.reason);
}

static void hold_since(struct planner *planner, struct checkpoint checkpoint, const char *why) {
    for (size_t i = checkpoint.decisions; i < planner->accepted.count; i++) {
        const struct decision *made = &planner->accepted.items[i];
        admission_record(planner, &(struct decision){.pod = made->pod,
                                                     .entry = made->entry,
                                                     .reason = made->reason,
                                                     .refusal = {proposer, why}});
    }
}

/* The moves of the outermost attempt are one batch. */
static size_t attempt(struct script_plan *plan, struct script_attempt *attempt) {
    struct planner *planner = entry_of(plan)->planner;
    struct checkpoint before = admission_checkpoint(planner);
    int outer = planner->batch;
    planner->batch = outer ? outer : ++planner->batches;
    bool kept = attempt->action(attempt);
    planner->batch = outer;
    if (kept)
        return 0;
    size_t bytes = planner->text_bytes;
    if (!attempt->quiet && planner->accepted.count > before.decisions)
        hold_since(planner, before, why_taken_back((struct balance *)plan, attempt));
    admission_roll_back(planner, before);
    return planner->text_bytes - bytes;
}

static struct script_ruling cordon(struct script_plan *plan, struct node *node, const char *reason) {
    struct planner *planner = entry_of(plan)->planner;
    size_t before = planner->text_bytes;
    struct refusal refusal = ((struct balance *)plan)->uncordons
                                 ? (struct refusal){"match", "only balance cordons nodes"}
                                 : cordons_set(planner, entry_of(plan), node, reason);
    return (struct script_ruling){refusal.by, refusal.reason, .bytes_kept = planner->text_bytes - before};
}

static struct script_ruling uncordon(struct script_plan *plan, struct node *node, const char *reason) {
    struct planner *planner = entry_of(plan)->planner;
    size_t before = planner->text_bytes;
    if (node->closed && !cordons_hold(planner, entry_of(plan), node))
        return (struct script_ruling){.by = "match", .reason = "the entry has not cordoned it"};
    if (node->closed)
        cordons_lift(planner, node, reason);
    return (struct script_ruling){.bytes_kept = planner->text_bytes - before};
}

static bool holds(struct script_plan *plan, const struct node *node) {
    return cordons_hold(entry_of(plan)->planner, entry_of(plan), node);
}

static size_t keep(struct script_plan *plan, const struct node *node, const char *reason,
                   const struct script_pin *pins, size_t count) {
    return savings_keep(entry_of(plan), node, reason, pins, count);
}

static void claim(struct script_plan *plan, double bound, double monthly) {
    struct entry *entry = entry_of(plan);
    entry->claims = true;
    entry->bound = bound;
    entry->monthly = monthly;
}

static void list_pod(struct balance *balance, struct pod *pod) {
    const struct planner *planner = balance->entry->planner;
    if (pod->finished || pod->terminating)
        return;
    if (planner_is_new(planner, pod))
        LIST_PUSH(&balance->public.arrived, pod);
    const struct node *node = placement_spot(planner->model, pod).node;
    bool stands = pod->node && node && balance->has_node[node->index];
    if (!(stands || !pod->node) || !scope_has_labels(&balance->entry->scope, pod))
        return;
    balance->has_pod[pod->index] = stands;
    LIST_PUSH(stands ? &balance->public.pods : &balance->public.pending, pod);
}

static void list_origins(struct balance *balance) {
    const struct planner *planner = balance->entry->planner;
    const struct plan_run *run = planner->input->run;
    struct map listed = {0};
    for (size_t i = 0; run && run->shown && i < run->shown->count; i++) {
        const struct move *move = &run->shown->items[i];
        struct node *node = map_get(&planner->cluster->node_map, move->node);
        if (!node || !node->object || !text_equal(move->rule, balance->entry->settings.name) ||
            map_get_address(&listed, node))
            continue;
        *map_place_address(&listed, node) = node;
        LIST_PUSH(&balance->public.origins, node);
    }
    VALUE_EACH (name, planner->input->origins) {
        struct node *node = map_get(&planner->cluster->node_map, value_text_or(name, ""));
        if (node && node->object)
            LIST_PUSH(&balance->public.origins, node);
    }
    map_clear(&listed, NULL);
}

static bool is_settled(const struct planner *planner) {
    LIST_EACH (move, &planner->moves)
        if (move_is_awaited(move) || move_holds(move))
            return false;
    LIST_EACH (move, &planner->inherited)
        if (move_is_under_way(move))
            return false;
    /* A dead run's pod is held until it is put back, which can be after its move has left the state. */
    LIST_EACH (pod, &planner->surges.leaving)
        if ((*pod)->held)
            return false;
    return true;
}

static void open_balance(struct entry *entry) {
    struct planner *planner = entry->planner;
    const struct cluster *cluster = planner->cluster;
    struct balance *balance = entry->balance = memory_zeroed(1, sizeof *balance);
    balance->entry = entry;
    balance->has_pod = memory_zeroed(cluster->pods.count, sizeof *balance->has_pod);
    balance->searched = memory_zeroed(cluster->pods.count, sizeof *balance->searched);
    balance->has_node = memory_zeroed(cluster->node_map.count, sizeof *balance->has_node);
    balance->public = (struct script_plan){.model = planner->model,
                                           .scope = {balance->has_pod, balance->has_node},
                                           .lenient = !entry->settings.predicts,
                                           .settled = is_settled(planner),
                                           .supposing = &planner->supposing,
                                           .can_move = can_move,
                                           .is_guarded = is_guarded,
                                           .move = move,
                                           .attempt = attempt,
                                           .hold = hold,
                                           .cordon = cordon,
                                           .uncordon = uncordon,
                                           .holds = holds,
                                           .keep = keep,
                                           .claim = claim,
                                           .cost = cost,
                                           .sort = sort};
    for (size_t i = 0; i < cluster->nodes.count; i++) {
        struct node *node = cluster->nodes.items[i];
        if ((balance->has_node[i] = node->alive && scope_has_node(&entry->scope, node)))
            LIST_PUSH(&balance->public.nodes, node);
    }
    list_origins(balance);
}

static void free_candidate(void *candidate) {
    candidate_free(candidate);
}

static void call_rule(struct entry *entry, bool uncordons) {
    struct planner *planner = entry->planner;
    if (!entry->balance)
        open_balance(entry);
    struct balance *balance = entry->balance;
    balance->public.pods.count = balance->public.pending.count = balance->public.arrived.count = 0;
    LIST_EACH (pod, &planner->cluster->pods)
        list_pod(balance, *pod);
    sort_pods(planner, &balance->public.pods, false);
    sort_pods(planner, &balance->public.pending, true);
    entry->matched = balance->public.pods.count + balance->public.pending.count;
    balance->uncordons = uncordons;
    entry->passed_guards = memory_zeroed(planner->cluster->pods.count, sizeof *entry->passed_guards);
    entry_balance(entry, &balance->public, uncordons);
    free(entry->passed_guards);
    entry->passed_guards = NULL;
    map_clear(&entry->candidates, free_candidate);
}

bool balance_holds_nodes(const struct entry *entry) {
    LIST_EACH (node, &entry->planner->cluster->nodes)
        if (entry->settings.cordons && cordons_hold(entry->planner, entry, *node))
            return true;
    return false;
}

void balance_uncordon(struct entry *entry) {
    call_rule(entry, true);
}

void balance_run(struct entry *entry) {
    struct planner *planner = entry->planner;
    call_rule(entry, false);
    if (entry->settings.predicts && !entry->settings.observes &&
        script_rule_has_vetoes(entry->rules.items[0]))
        LIST_PUSH(&planner->objectors, entry);
    else
        entry_retire(entry);
}

void balance_close(struct entry *entry) {
    struct balance *balance = entry->balance;
    if (!balance)
        return;
    free(balance->public.pods.items);
    free(balance->public.pending.items);
    free(balance->public.arrived.items);
    free(balance->public.nodes.items);
    free(balance->public.origins.items);
    free(balance->has_pod);
    free(balance->has_node);
    free(balance->searched);
    free(balance);
}

bool balance_matches(const struct planner *planner, const struct pod *pod) {
    for (struct entry *entry = planner->entries; entry < planner->entries + planner->entry_count; entry++)
        if (entry->balance &&
            (pod->node ? entry->balance->has_pod[pod->index] : scope_has_labels(&entry->scope, pod)))
            return true;
    return false;
}
