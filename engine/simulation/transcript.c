#include "simulation/transcript.h"

#include "base/json.h"
#include "base/text.h"
#include "base/units.h"
#include "cluster/controllers.h"

enum {
    /* A pod, its replacement and that one's: once could be a mend, and twice a change of the cluster. */
    REPEATS_OF_A_LOOP = 3
};

static const char *kept(struct transcript *transcript, const char *text) {
    return text ? value_text(value_new_string(transcript->pool, text)) : NULL;
}

static void **place_of(struct map *map, const char *namespace, const char *kind, const char *name) {
    char *key =
        move_workload_key(&(struct move){.namespace = namespace, .name = "", .workload = {kind, name}});
    void **place = map_place(map, key);
    free(key);
    return place;
}

static struct transcript_workload *workload_named(struct transcript *transcript, const char *namespace,
                                                  struct move_workload name) {
    return name.kind ? *place_of(&transcript->by_owner, namespace, name.kind, name.name) : NULL;
}

/* A held pod's controller is its Deployment, so every controller of the chain leads to the workload. */
static void add_controller(struct transcript *transcript, const struct controller *controller) {
    const struct controller *top = controller->top ? controller->top : controller;
    void **place = place_of(&transcript->workloads, top->namespace, top->kind, top->name);
    if (!*place) {
        struct transcript_workload *workload = *place = memory_zeroed(1, sizeof *workload);
        workload->namespace = kept(transcript, top->namespace);
        workload->name = (struct move_workload){kept(transcript, top->kind), kept(transcript, top->name)};
    }
    *place_of(&transcript->by_owner, controller->namespace, controller->kind, controller->name) = *place;
}

static struct transcript_workload *served_by(struct transcript *transcript, const struct value *pod) {
    if (!pod || !object_is_ready(pod) || pod_has_finished(pod) ||
        VALUE_PATH(pod, "metadata", "deletionTimestamp"))
        return NULL;
    const struct value *owner = controllers_reference(pod);
    return workload_named(transcript, object_namespace(pod),
                          (struct move_workload){VALUE_TEXT(owner, "kind"), value_get_text(owner, "name")});
}

void transcript_open(struct transcript *transcript, struct value_pool *pool, const struct value *policy,
                     const struct cluster *cluster) {
    *transcript = (struct transcript){.pool = pool, .policy = policy};
    LIST_EACH (item, &cluster->controller_map)
        add_controller(transcript, item->data);
    LIST_EACH (pod, &cluster->pods) {
        struct transcript_workload *workload = served_by(transcript, (*pod)->object);
        if (workload)
            workload->fewest_ready = workload->first_ready = ++workload->ready;
    }
}

static void free_workload(void *data) {
    free(((struct transcript_workload *)data)->rules.items);
    free(data);
}

static void free_holds(struct transcript_holds *holds) {
    free(holds->items);
    if (holds->pool)
        value_pool_free(holds->pool);
}

void transcript_close(struct transcript *transcript) {
    free(transcript->rows.items);
    free_holds(&transcript->holds);
    free(transcript->happenings.items);
    free(transcript->errors.items);
    map_clear(&transcript->workloads, free_workload);
    map_clear(&transcript->by_owner, NULL);
    map_clear(&transcript->successions, free);
    map_clear(&transcript->forebears, NULL);
    map_clear(&transcript->messages, NULL);
}

static void on_change(void *context, const struct value *old, const struct value *new) {
    struct transcript_workload *gains = served_by(context, new), *loses = served_by(context, old);
    if (gains)
        gains->ready++;
    if (loses && --loses->ready < loses->fewest_ready)
        loses->fewest_ready = loses->ready;
}

static struct succession *succession_of(struct transcript *transcript, const char *uid) {
    void **place = map_place(&transcript->successions, uid);
    return *place = *place ? *place : memory_zeroed(1, sizeof(struct succession));
}

static void on_replacing(void *context, const char *old_uid, const struct value *pod) {
    struct transcript *transcript = context;
    struct succession *succession = succession_of(transcript, old_uid);
    *map_place(&transcript->forebears, VALUE_TEXT(pod, "metadata", "uid")) = succession;
    succession->landed = kept(transcript, VALUE_TEXT(pod, "spec", "nodeName"));
    succession->ready_at = object_is_ready(pod) ? transcript->world->now(transcript->world) : 0;
}

void transcript_hook(struct transcript *transcript, struct model_settings *settings) {
    settings->changed = on_change;
    settings->replacing = on_replacing;
    settings->context = transcript;
}

void transcript_note(struct transcript *transcript, const char *what, const char *detail) {
    int64_t now = (int64_t)transcript->world->now(transcript->world);
    LIST_PUSH(&transcript->happenings, json_build(transcript->pool, "{'time':%s,'what':%s,'detail':%s}",
                                                  timestamp_format(now).text, what, detail));
}

bool transcript_row_is_eviction(const struct transcript_row *row) {
    return row->move.outcome == OUTCOME_EVICTED || row->move.outcome == OUTCOME_MIGRATING;
}

static void blame(struct transcript *transcript, struct transcript_workload *workload, const char *rule) {
    const struct value *name = value_new_string(transcript->pool, rule);
    LIST_EACH (known, &workload->rules)
        if (*known == name)
            return;
    LIST_PUSH(&workload->rules, name);
}

static bool balances(const struct transcript *transcript, const char *rule) {
    return policy_read_entry(value_find(policy_read(transcript->policy).entries, "name", rule)).balances;
}

static void count_eviction(struct transcript *transcript, const struct move *move,
                           struct succession *succession) {
    struct transcript_workload *workload = workload_named(transcript, move->namespace, move->workload);
    const struct succession *before = map_get(&transcript->forebears, move->uid);
    if (!workload)
        return;
    workload->evictions++;
    workload->renews = workload->renews || (move->renews && before);
    if (move->renews || move->blameless) {
        transcript->last_stir = transcript->run;
        return;
    }
    /* A balance rule that tidies up after others has new cause each time. */
    bool repeats = before && before->evicted_at >= transcript->what_if_at &&
                   (before->run + 1 >= transcript->run || before->run > transcript->last_stir ||
                    !balances(transcript, move->rule));
    succession->evicted_at = transcript->world->now(transcript->world);
    succession->run = transcript->run;
    succession->repeats = 1 + (repeats ? before->repeats : 0);
    workload->loops = workload->loops || succession->repeats >= REPEATS_OF_A_LOOP;
    blame(transcript, workload, move->rule);
}

/* A surge that is undone has had a replacement, but that is not the one that a later try gets. */
static void on_move(void *context, enum executor_news news, const struct move *move, const char *remark) {
    struct transcript *transcript = context;
    (void)remark;
    if (news != NEWS_OUTCOME || move->outcome == OUTCOME_GONE || move->outcome == OUTCOME_REPLACED)
        return;
    struct transcript_row row = {
        {.namespace = move->namespace,
         .name = move->name,
         .node = move->node,
         .workload = move->workload,
         .rule = move->rule,
         .reason = move->reason,
         .method = move->method,
         .outcome = move->outcome,
         .detail = move->detail,
         .sent_at = move->sent_at ? move->sent_at : transcript->world->now(transcript->world)},
        .run = transcript->run};
    record_adopt(transcript->pool, move_fields, &row.move);
    if (transcript_row_is_eviction(&row)) {
        row.succession = succession_of(transcript, move->uid);
        count_eviction(transcript, move, succession_of(transcript, move->uid));
    }
    LIST_PUSH(&transcript->rows, row);
}

/* The planner's own guard against loops has stopped these, which would else have gone on. */
static void on_plan(void *context, const struct plan *plan) {
    struct transcript *transcript = context;
    LIST_EACH (hold, &plan->held) {
        struct transcript_workload *workload =
            hold->loop ? workload_named(transcript, hold->namespace, hold->workload) : NULL;
        if (!workload)
            continue;
        workload->loops = true;
        VALUE_EACH (rule, hold->loop)
            blame(transcript, workload, value_text_or(rule, ""));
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
        transcript_note(context, "breaker-opened", why);
    if (review->closed)
        transcript_note(context, "breaker-closed", "replacements start again");
    free(why);
}

static void on_cordon(void *context, const struct value *row, bool lifts) {
    struct transcript *transcript = context;
    const char *what = lifts ? "uncordoned" : "cordoned";
    if (!value_is_text(value_get(row, "outcome"), what))
        return;
    char *detail = text_format("%s, by %s: %s", value_get_text(row, "node"), value_get_text(row, "rule"),
                               value_get_text(row, "reason"));
    transcript_note(transcript, what, detail);
    transcript->last_cordon = transcript->run;
    transcript->cordoned_at = transcript->world->now(transcript->world);
    free(detail);
}

struct executor_audience transcript_audience(struct transcript *transcript) {
    return (struct executor_audience){.planned = on_plan,
                                      .moved = on_move,
                                      .reviewed = on_review,
                                      .cordoned = on_cordon,
                                      .context = transcript};
}

static void follow_holds(struct transcript *transcript, const struct hold_list *held, double began_at) {
    struct transcript_holds next = {.pool = value_pool_new()};
    struct map before = {0};
    LIST_EACH (earlier, &transcript->holds)
        *map_place(&before, earlier->hold.uid) = earlier;
    LIST_EACH (hold, held) {
        const struct transcript_hold *earlier = map_get(&before, hold->uid);
        LIST_PUSH(&next, (struct transcript_hold){*hold, earlier ? earlier->since : began_at});
        record_adopt(next.pool, hold_fields, &next.items[next.count - 1].hold);
    }
    map_clear(&before, NULL);
    free_holds(&transcript->holds);
    transcript->holds = next;
}

void transcript_end_run(struct transcript *transcript, const struct plan *report, double began_at) {
    transcript->run_began_at = began_at;
    follow_holds(transcript, &report->held, began_at);
    LIST_EACH (error, &report->errors) {
        const struct value *row = json_build(transcript->pool, "{'rule':%v,'message':%v}",
                                             value_get(*error, "rule"), value_get(*error, "message"));
        void **seen = map_place_address(&transcript->messages, row);
        if (!*seen)
            LIST_PUSH(&transcript->errors, row);
        *seen = transcript;
    }
}
