#include "simulation/chronicle.h"

#include "base/json.h"
#include "base/text.h"
#include "base/units.h"
#include "cluster/controllers.h"

enum {
    /* A pod, its replacement and that one's: once could be a mend, and twice a change of the cluster. */
    REPEATS_OF_A_LOOP = 3
};

static const char *kept(struct chronicle *chronicle, const char *text) {
    return text ? value_text(value_new_string(chronicle->pool, text)) : NULL;
}

static void **place_of(struct map *map, const char *namespace, const char *kind, const char *name) {
    char *key =
        move_workload_key(&(struct move){.namespace = namespace, .name = "", .workload = {kind, name}});
    void **place = map_place(map, key);
    free(key);
    return place;
}

static struct chronicle_workload *workload_named(struct chronicle *chronicle, const char *namespace,
                                                 struct move_workload name) {
    return name.kind ? *place_of(&chronicle->by_owner, namespace, name.kind, name.name) : NULL;
}

/* A held pod's controller is its Deployment, so every controller of the chain leads to the workload. */
static void add_controller(struct chronicle *chronicle, const struct controller *controller) {
    const struct controller *top = controller->top ? controller->top : controller;
    void **place = place_of(&chronicle->workloads, top->namespace, top->kind, top->name);
    if (!*place) {
        struct chronicle_workload *workload = *place = memory_zeroed(1, sizeof *workload);
        workload->namespace = kept(chronicle, top->namespace);
        workload->name = (struct move_workload){kept(chronicle, top->kind), kept(chronicle, top->name)};
    }
    *place_of(&chronicle->by_owner, controller->namespace, controller->kind, controller->name) = *place;
}

static struct chronicle_workload *served_by(struct chronicle *chronicle, const struct value *pod) {
    if (!pod || !object_is_ready(pod) || pod_has_finished(pod) ||
        VALUE_PATH(pod, "metadata", "deletionTimestamp"))
        return NULL;
    const struct value *owner = controllers_reference(pod);
    return workload_named(chronicle, object_namespace(pod),
                          (struct move_workload){VALUE_TEXT(owner, "kind"), value_get_text(owner, "name")});
}

void chronicle_open(struct chronicle *chronicle, struct value_pool *pool, const struct value *policy,
                    const struct cluster *cluster) {
    *chronicle = (struct chronicle){.pool = pool, .policy = policy};
    LIST_EACH (item, &cluster->controller_map)
        add_controller(chronicle, item->data);
    LIST_EACH (pod, &cluster->pods) {
        struct chronicle_workload *workload = served_by(chronicle, (*pod)->object);
        if (workload)
            workload->fewest_ready = workload->first_ready = ++workload->ready;
    }
}

static void free_workload(void *data) {
    free(((struct chronicle_workload *)data)->rules.items);
    free(data);
}

static void free_holds(struct chronicle_holds *holds) {
    free(holds->items);
    if (holds->pool)
        value_pool_free(holds->pool);
}

void chronicle_close(struct chronicle *chronicle) {
    free(chronicle->rows.items);
    free_holds(&chronicle->holds);
    free(chronicle->happenings.items);
    free(chronicle->errors.items);
    map_clear(&chronicle->workloads, free_workload);
    map_clear(&chronicle->by_owner, NULL);
    map_clear(&chronicle->successions, free);
    map_clear(&chronicle->forebears, NULL);
    map_clear(&chronicle->messages, NULL);
}

static void on_change(void *context, const struct value *old, const struct value *new) {
    struct chronicle_workload *gains = served_by(context, new), *loses = served_by(context, old);
    if (gains)
        gains->ready++;
    if (loses && --loses->ready < loses->fewest_ready)
        loses->fewest_ready = loses->ready;
}

static struct succession *succession_of(struct chronicle *chronicle, const char *uid) {
    void **place = map_place(&chronicle->successions, uid);
    return *place = *place ? *place : memory_zeroed(1, sizeof(struct succession));
}

static void on_replacing(void *context, const char *old_uid, const struct value *pod) {
    struct chronicle *chronicle = context;
    struct succession *succession = succession_of(chronicle, old_uid);
    *map_place(&chronicle->forebears, VALUE_TEXT(pod, "metadata", "uid")) = succession;
    succession->landed = kept(chronicle, VALUE_TEXT(pod, "spec", "nodeName"));
    succession->ready_at = object_is_ready(pod) ? chronicle->world->now(chronicle->world) : 0;
}

void chronicle_hook(struct chronicle *chronicle, struct model_settings *settings) {
    settings->changed = on_change;
    settings->replacing = on_replacing;
    settings->context = chronicle;
}

void chronicle_note(struct chronicle *chronicle, const char *what, const char *detail) {
    int64_t now = (int64_t)chronicle->world->now(chronicle->world);
    LIST_PUSH(&chronicle->happenings, json_build(chronicle->pool, "{'time':%s,'what':%s,'detail':%s}",
                                                 timestamp_format(now).text, what, detail));
}

bool chronicle_row_is_eviction(const struct chronicle_row *row) {
    return row->move.outcome == OUTCOME_EVICTED || row->move.outcome == OUTCOME_MIGRATING;
}

static void blame(struct chronicle *chronicle, struct chronicle_workload *workload, const char *rule) {
    const struct value *name = value_new_string(chronicle->pool, rule);
    LIST_EACH (known, &workload->rules)
        if (*known == name)
            return;
    LIST_PUSH(&workload->rules, name);
}

static bool balances(const struct chronicle *chronicle, const char *rule) {
    return policy_read_entry(value_find(policy_read(chronicle->policy).entries, "name", rule)).balances;
}

static void count_eviction(struct chronicle *chronicle, const struct move *move,
                           struct succession *succession) {
    struct chronicle_workload *workload = workload_named(chronicle, move->namespace, move->workload);
    const struct succession *before = map_get(&chronicle->forebears, move->uid);
    if (!workload)
        return;
    workload->evictions++;
    workload->renews = workload->renews || (move->renews && before);
    if (move->renews || move->blameless) {
        chronicle->last_stir = chronicle->run;
        return;
    }
    /* A balance rule that tidies up after others has new cause each time. */
    bool repeats = before && before->evicted_at >= chronicle->what_if_at &&
                   (before->run + 1 >= chronicle->run || before->run > chronicle->last_stir ||
                    !balances(chronicle, move->rule));
    succession->evicted_at = chronicle->world->now(chronicle->world);
    succession->run = chronicle->run;
    succession->repeats = 1 + (repeats ? before->repeats : 0);
    workload->loops = workload->loops || succession->repeats >= REPEATS_OF_A_LOOP;
    blame(chronicle, workload, move->rule);
}

/* A surge that is undone has had a replacement, but that is not the one that a later try gets. */
static void on_move(void *context, enum executor_news news, const struct move *move, const char *remark) {
    struct chronicle *chronicle = context;
    (void)remark;
    if (news != NEWS_OUTCOME || move->outcome == OUTCOME_GONE || move->outcome == OUTCOME_REPLACED)
        return;
    struct chronicle_row row = {
        {.namespace = move->namespace,
         .name = move->name,
         .node = move->node,
         .workload = move->workload,
         .rule = move->rule,
         .reason = move->reason,
         .method = move->method,
         .outcome = move->outcome,
         .detail = move->detail,
         .sent_at = move->sent_at ? move->sent_at : chronicle->world->now(chronicle->world)},
        .run = chronicle->run};
    record_adopt(chronicle->pool, move_fields, &row.move);
    if (chronicle_row_is_eviction(&row)) {
        row.succession = succession_of(chronicle, move->uid);
        count_eviction(chronicle, move, succession_of(chronicle, move->uid));
    }
    LIST_PUSH(&chronicle->rows, row);
}

/* The planner's own guard against loops has stopped these, which would else have gone on. */
static void on_plan(void *context, const struct plan *plan) {
    struct chronicle *chronicle = context;
    LIST_EACH (hold, &plan->held) {
        struct chronicle_workload *workload =
            hold->loop ? workload_named(chronicle, hold->namespace, hold->workload) : NULL;
        if (!workload)
            continue;
        workload->loops = true;
        VALUE_EACH (rule, hold->loop)
            blame(chronicle, workload, value_text_or(rule, ""));
    }
}

static void on_review(void *context, const struct state *state, const struct review *review) {
    char *why = text_format("%zu workloads in a row got no replacement, so no serving pod goes",
                            value_count(state->breaker.failed));
    LIST_EACH (move, &review->overdue) {
        struct succession *succession = succession_of(context, move->uid);
        if (move->phase == MOVE_OVERDUE && !succession->failure)
            succession->failure = kept(context, move->detail);
    }
    if (review->opened)
        chronicle_note(context, "breaker-opened", why);
    if (review->closed)
        chronicle_note(context, "breaker-closed", "replacements start again");
    free(why);
}

static void on_cordon(void *context, const struct value *row, bool lifts) {
    struct chronicle *chronicle = context;
    const char *what = lifts ? "uncordoned" : "cordoned";
    if (!value_is_text(value_get(row, "outcome"), what))
        return;
    char *detail = text_format("%s, by %s: %s", value_get_text(row, "node"), value_get_text(row, "rule"),
                               value_get_text(row, "reason"));
    chronicle_note(chronicle, what, detail);
    chronicle->last_cordon = chronicle->run;
    chronicle->cordoned_at = chronicle->world->now(chronicle->world);
    free(detail);
}

struct executor_audience chronicle_audience(struct chronicle *chronicle) {
    return (struct executor_audience){.planned = on_plan,
                                      .moved = on_move,
                                      .reviewed = on_review,
                                      .cordoned = on_cordon,
                                      .context = chronicle};
}

static void follow_holds(struct chronicle *chronicle, const struct hold_list *held, double began_at) {
    struct chronicle_holds next = {.pool = value_pool_new()};
    struct map before = {0};
    LIST_EACH (earlier, &chronicle->holds)
        *map_place(&before, earlier->hold.uid) = earlier;
    LIST_EACH (hold, held) {
        const struct chronicle_hold *earlier = map_get(&before, hold->uid);
        LIST_PUSH(&next, (struct chronicle_hold){*hold, earlier ? earlier->since : began_at});
        record_adopt(next.pool, hold_fields, &next.items[next.count - 1].hold);
    }
    map_clear(&before, NULL);
    free_holds(&chronicle->holds);
    chronicle->holds = next;
}

void chronicle_end_run(struct chronicle *chronicle, const struct plan *report, double began_at) {
    chronicle->run_began_at = began_at;
    follow_holds(chronicle, &report->held, began_at);
    LIST_EACH (error, &report->errors) {
        const struct value *row = json_build(chronicle->pool, "{'rule':%v,'message':%v}",
                                             value_get(*error, "rule"), value_get(*error, "message"));
        void **seen = map_place_address(&chronicle->messages, row);
        if (!*seen)
            LIST_PUSH(&chronicle->errors, row);
        *seen = chronicle;
    }
}
