#include "plan/loops.h"

#include "base/text.h"
#include "base/units.h"
#include "cluster/marks.h"
#include "plan/planner.h"

enum {
    HOUR = 3600,
    DAY = 24 * HOUR,
    /* The state tells when the last run last wrote, and not when it began. */
    RUN_SECONDS = HOUR / 2,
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

static int64_t last_arrival(const struct cluster *cluster) {
    int64_t last = 0;
    LIST_EACH (node, &cluster->nodes) {
        const struct value *object = (*node)->object;
        const struct value *times[] = {VALUE_PATH(object, "metadata", "creationTimestamp"),
                                       VALUE_PATH(object, "metadata", "annotations", MARK_UNCORDONED_AT),
                                       value_get(object_ready_condition(object), "lastTransitionTime")};
        for (size_t i = 0; i < COUNT_OF(times) && (*node)->alive && !(*node)->cordoned; i++) {
            int64_t time = timestamp_of(times[i], 0);
            last = time > last && time <= cluster->now ? time : last;
        }
    }
    return last;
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
    if (planner->loops.pasts.count > 0)
        planner->loops.node_came_at = last_arrival(planner->cluster);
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

/* Of the last hour or the last run, however far apart runs are. */
static bool is_recent(const struct planner *planner, const struct past_row *row) {
    double last_run = planner->state->run_before ? planner->state->run_before : planner->state->last_run;
    return (int64_t)row->time + HOUR >= planner->input->now ||
           (last_run > 0 && (double)row->time + RUN_SECONDS >= last_run);
}

/* A node that has come since gives a balance entry new cause, unless its move led nowhere. */
static bool is_outdated(const struct planner *planner, const struct entry *entry,
                        const struct past_row *row) {
    return entry->settings.balances && row->landed != row->node &&
           planner->loops.node_came_at > (int64_t)row->time + PAST_LAG_SECONDS;
}

/* The entry's own move of which the pod may be the replacement; or NULL. */
static const struct past_row *find_forerunner(const struct planner *planner, const struct entry *entry,
                                              const struct rows *rows, const struct pod *pod,
                                              const struct past_row *own) {
    LIST_EACH (row, rows)
        if ((*row)->rule == own->rule && is_recent(planner, *row) && created_at(pod) >= (*row)->time &&
            created_at(pod) <= (int64_t)(*row)->time + HOUR &&
            (!(*row)->landed || (*row)->landed == own->node) && !is_outdated(planner, entry, *row))
            return *row;
    return NULL;
}

static const struct entry *entry_of(const struct planner *planner, uint32_t rule) {
    for (size_t i = 0; i < planner->entry_count; i++)
        if (past_hash(planner->entries[i].settings.name) == rule)
            return &planner->entries[i];
    return NULL;
}

/* A balance entry may tidy up after each renewal. Two others that undo each other are at odds, whatever ages
 * they wait for. */
static bool is_rival(const struct planner *planner, const struct past_row *row, uint32_t own) {
    const struct entry *other = row->rule == own ? NULL : entry_of(planner, row->rule);
    return other && !other->settings.balances;
}

static const struct value *names_of(struct planner *planner, const struct entry *entry, uint32_t rule) {
    struct value_list names = {0};
    const struct entry *other = entry_of(planner, rule);
    LIST_PUSH(&names, value_new_string(planner->pool, entry->settings.name));
    if (past_hash(entry->settings.name) != rule)
        LIST_PUSH(&names, value_new_string(planner->pool,
                                           other ? other->settings.name : "an entry of another policy"));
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

bool loops_notice(struct planner *planner, struct entry *entry, const struct pod *pod) {
    if (planner->loops.pasts.count == 0 || entry->settings.observes || !pod->controller || pod->finished ||
        pod->terminating)
        return false;
    const struct rows *rows = rows_of(planner, entry, pod);
    if (rows->count == 0 || planner_is_new(planner, pod))
        return false;
    struct move move = planner_name_move(entry, pod);
    struct past_row own = past_row_of(&move);
    if (place_of(planner, &move, false))
        return false;
    const struct past_row *undoing = find_undoing(rows, pod, &own);
    bool chased = undoing && is_rival(planner, undoing, own.rule);
    const struct past_row *row = chased ? NULL : find_forerunner(planner, entry, rows, pod, &own);
    row = row ? row : undoing;
    if (!row || is_drained(pod) || (!chased && loops_is_by_age(planner, entry, pod)))
        return false;
    const struct value *rules = names_of(planner, entry, row->rule);
    know(planner, move, (struct loop){rules, end_of(planner, &move, rules), true});
    planner->loops.found = true;
    return true;
}

/* Asking a rule twice is only worth it where the move could be taken for the undoing of a balance entry's. */
static bool is_renewal(struct planner *planner, const struct decision *decision) {
    const struct rows *rows = rows_of(planner, decision->entry, decision->pod);
    uint32_t own = past_hash(decision->entry->settings.name);
    LIST_EACH (row, rows)
        if ((*row)->rule != own && !is_rival(planner, *row, own))
            return loops_is_by_age(planner, decision->entry, decision->pod);
    return false;
}

struct refusal loops_check(struct planner *planner, struct decision *decision) {
    const struct pod *pod = decision->pod;
    struct move move = planner_name_move(decision->entry, pod);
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
