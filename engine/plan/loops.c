#include "plan/loops.h"

#include "base/text.h"
#include "base/units.h"
#include "plan/planner.h"

enum {
    HOUR = 3600,
    DAY = 24 * HOUR,
};

struct rows {
    LIST_OF(const struct past_row *);
};

struct loop {
    const struct value *rules;
    double until;
    bool found; /* by this plan */
};

static void **place_of(struct planner *planner, const struct move *move, bool adds) {
    if (!adds && planner->loops.known.count == 0)
        return NULL;
    char *workload = move_workload_key(move), *key = text_format("%s %s", workload, move->rule);
    void **place = adds || map_get(&planner->loops.known, key) ? map_place(&planner->loops.known, key) : NULL;
    free(key);
    free(workload);
    return place;
}

static void know(struct planner *planner, struct move move, struct loop loop) {
    VALUE_EACH (rule, loop.rules) {
        move.rule = value_text_or(rule, "");
        void **place = place_of(planner, &move, true);
        *place = *place ? *place : memory_zeroed(1, sizeof loop);
        *(struct loop *)*place = loop;
    }
}

void loops_open(struct planner *planner) {
    int64_t now = planner->input->now;
    if (planner->policy.on_demand)
        return;
    LIST_EACH (record, cluster_list(planner->cluster, SNAPSHOT_BACK_OFF_KIND, NULL)) {
        const struct value *workload = value_get(*record, "workload");
        struct loop loop = {value_get(*record, "rules"),
                            .until = (double)timestamp_of(value_get(*record, "until"), 0)};
        struct move move = {.namespace = value_get_text(value_get(*record, "metadata"), "namespace"),
                            .workload = {value_get_text(workload, "kind"), value_get_text(workload, "name")}};
        if (loop.until > (double)now)
            know(planner, move, loop);
    }
    LIST_EACH (row, &planner->state->past) {
        if (row->blameless || (int64_t)row->time + DAY < now)
            continue;
        struct rows **rows =
            (struct rows **)map_place_address(&planner->loops.pasts, (const void *)(uintptr_t)row->workload);
        *rows = *rows ? *rows : memory_zeroed(1, sizeof **rows);
        LIST_PUSH(*rows, row);
    }
}

static void free_rows(void *rows) {
    free(((struct rows *)rows)->items);
    free(rows);
}

void loops_close(struct planner *planner) {
    map_clear(&planner->loops.pasts, free_rows);
    map_clear(&planner->loops.known, free);
    map_clear(&planner->loops.rows, NULL);
}

/* The scheduler would not have put the pod there, so the node has changed since. */
static bool is_drained(const struct pod *pod) {
    const struct node *node = pod->node;
    const struct value *tolerations = value_get(pod->spec, "tolerations");
    if (!node || !node->object)
        return false;
    VALUE_EACH (taint, node->taints)
        if (!value_is_text(value_get(taint, "effect"), "PreferNoSchedule") &&
            !placement_tolerates(tolerations, value_get_text(taint, "key"), value_get_text(taint, "value"),
                                 value_get_text(taint, "effect")))
            return true;
    return (node->closed &&
            !placement_tolerates(tolerations, "node.kubernetes.io/unschedulable", "", "NoSchedule")) ||
           !placement_matches_node(pod, node);
}

static int64_t created_at(const struct pod *pod) {
    return object_created_at(pod->object);
}

bool loops_is_by_age(struct planner *planner, struct entry *entry, const struct pod *pod) {
    int64_t created = created_at(pod),
            started = timestamp_of(VALUE_PATH(pod->object, "status", "startTime"), created);
    return !entry->settings.balances &&
           entry_judge_at(entry, pod, started < created ? started : created).kind != VERDICT_PROPOSES &&
           !planner->dropping;
}

static const struct rows *rows_of(struct planner *planner, const struct entry *entry, const struct pod *pod) {
    static const struct rows none;
    const void *workload = pod->controller ? (const void *)pod_workload(pod) : pod;
    const struct rows **place = (const struct rows **)map_place_address(&planner->loops.rows, workload);
    if (!*place) {
        struct move move = planner_name_move(entry, pod);
        *place = map_get_address(&planner->loops.pasts, (const void *)(uintptr_t)past_row_of(&move).workload);
        *place = *place ? *place : &none;
    }
    return *place;
}

/* The move that undid one of this entry's, and after which it wants the same again; or NULL. */
static const struct past_row *find_undoing(const struct rows *rows, const struct pod *pod,
                                           const struct past_row *own) {
    LIST_EACH (back, rows) {
        /* One entry may take any of the pods that are alike, but two only chase the one that they moved. */
        if ((*back)->rule != own->rule && created_at(pod) < (*back)->time)
            continue;
        for (const struct past_row **first = rows->items; (*back)->landed == own->node && first < back;
             first++)
            if ((*first)->rule == own->rule && (*first)->landed == (*back)->node &&
                (*first)->landed != (*first)->node && (*back)->landed != (*back)->node &&
                ((*back)->rule != own->rule || (*first)->node == own->node))
                return *back;
    }
    return NULL;
}

static const struct past_row *find_loop(const struct planner *planner, const struct rows *rows,
                                        const struct pod *pod, const struct past_row *own) {
    LIST_EACH (row, rows)
        if ((*row)->rule == own->rule && (int64_t)(*row)->time + HOUR >= planner->input->now &&
            created_at(pod) >= (*row)->time && (!(*row)->landed || (*row)->landed == own->node))
            return *row;
    return find_undoing(rows, pod, own);
}

static const struct value *names_of(struct planner *planner, const struct entry *entry, uint32_t other) {
    struct value_list names = {0};
    const char *name = "an entry of another policy";
    for (size_t i = 0; i < planner->entry_count; i++)
        name =
            past_hash(planner->entries[i].settings.name) == other ? planner->entries[i].settings.name : name;
    LIST_PUSH(&names, value_new_string(planner->pool, entry->settings.name));
    if (past_hash(entry->settings.name) != other)
        LIST_PUSH(&names, value_new_string(planner->pool, name));
    return value_list_finish(planner->pool, &names);
}

/* The back-off that the run will write. */
static double end_of(struct planner *planner, const struct move *move, const struct value *rules) {
    struct back_off_news news = {
        {move->namespace, move->workload.kind, move->workload.name, move->node, .rules = rules},
        .time = (double)planner->input->now};
    const struct back_off *earlier = back_off_find(&planner->state->back_offs, &news.subject);
    struct back_off_list list = {0};
    if (earlier)
        LIST_PUSH(&list, *earlier);
    back_off_apply(&list, planner->pool, &news);
    double until = list.items[0].until;
    free(list.items);
    return until;
}

void loops_notice(struct planner *planner, struct entry *entry, const struct pod *pod) {
    if (planner->loops.pasts.count == 0 || entry->settings.observes || !pod->controller || pod->finished ||
        pod->terminating)
        return;
    const struct rows *rows = rows_of(planner, entry, pod);
    if (rows->count == 0 || planner_is_new(planner, pod))
        return;
    struct move move = planner_name_move(entry, pod);
    struct past_row own = past_row_of(&move);
    const struct past_row *row = place_of(planner, &move, false) ? NULL : find_loop(planner, rows, pod, &own);
    if (!row || is_drained(pod) || loops_is_by_age(planner, entry, pod))
        return;
    const struct value *rules = names_of(planner, entry, row->rule);
    know(planner, move, (struct loop){rules, end_of(planner, &move, rules), true});
    planner->loops.found = true;
}

/* Asking a rule twice is only worth it where the move could be taken for the undoing of another's. */
static bool is_renewal(struct planner *planner, const struct decision *decision) {
    const struct rows *rows = rows_of(planner, decision->entry, decision->pod);
    uint32_t own = past_hash(decision->entry->settings.name);
    LIST_EACH (row, rows)
        if ((*row)->rule != own)
            return loops_is_by_age(planner, decision->entry, decision->pod);
    return false;
}

struct refusal loops_check(struct planner *planner, struct decision *decision) {
    const struct pod *pod = decision->pod;
    struct move move = planner_name_move(decision->entry, pod);
    if (decision->entry->settings.balances)
        loops_notice(planner, decision->entry, pod);
    void **place = pod->finished ? NULL : place_of(planner, &move, false);
    decision->blameless = (place || planner->input->run) && is_drained(pod);
    if (!place || decision->blameless) {
        decision->blameless =
            decision->blameless || (planner->loops.pasts.count > 0 && is_renewal(planner, decision));
        return (struct refusal){0};
    }
    const struct loop *loop = *place;
    const char *first = value_text_or(value_at(loop->rules, 0), ""),
               *second = value_text(value_at(loop->rules, 1));
    decision->until = loop->until;
    decision->loop = loop->found ? loop->rules : NULL;
    return (struct refusal){
        "back-off",
        planner_text(planner, "%s; it is left alone for another %s",
                     second ? planner_text(planner, "%s and %s move %s %s back and forth", first, second,
                                           move.workload.kind, move.workload.name)
                            : planner_text(planner,
                                           "%s evicted a pod of %s %s and wants its replacement gone too",
                                           first, move.workload.kind, move.workload.name),
                     duration_format(loop->until - (double)planner->input->now).text)};
}
