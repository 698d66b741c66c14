/* Plans again and again, each time without the entry that had to be dropped, until a plan stands. */
#include "plan/plan.h"

#include "base/json.h"
#include "base/text.h"
#include "base/units.h"
#include "plan/pass.h"
#include "script/isolation.h"

#include <stddef.h>

static const struct {
    const char *name;
    size_t offset;
} lists[] = {
    {"errors", offsetof(struct plan, errors)},       {"verdicts", offsetof(struct plan, verdicts)},
    {"prints", offsetof(struct plan, prints)},       {"places", offsetof(struct plan, places)},
    {"nodes", offsetof(struct plan, nodes)},         {"timings", offsetof(struct plan, timings)},
    {"idle", offsetof(struct plan, idle)},           {"cordons", offsetof(struct plan, cordons)},
    {"uncordons", offsetof(struct plan, uncordons)}, {"savings", offsetof(struct plan, savings)},
    {"staying", offsetof(struct plan, staying)},
};

struct trial {
    struct value_pool *pool;
    const struct plan_input *input;
    struct plan *plan;
    const struct value **drops; /* by entry: {message, prints, seconds}, or NULL */
    size_t entry_count;
    double began_at;
    bool again;
};

static struct value_list *list_at(const struct plan *plan, size_t index) {
    return (struct value_list *)((char *)plan + lists[index].offset);
}

static void work(void *context, struct watchdog *watchdog, FILE *out) {
    const struct trial *trial = context;
    pass_run(trial->input, trial->drops, watchdog, out);
}

static void drop(struct trial *trial, size_t entry, const struct value *why) {
    if (entry >= trial->entry_count || trial->drops[entry])
        return;
    const struct value *seconds = value_new_number(trial->pool, clock_monotonic() - trial->began_at);
    trial->drops[entry] = value_with(trial->pool, why, "seconds", seconds);
    trial->again = true;
}

static void receive_move(struct value_pool *pool, struct move_list *moves, const struct value *row) {
    LIST_PUSH(moves, (struct move){0});
    record_read(pool, move_fields, row, &moves->items[moves->count - 1]);
}

static void receive(void *context, const struct value *record) {
    struct trial *trial = context;
    const struct value *name = value_at(record, 0), *row = value_at(record, 1);
    struct plan *plan = trial->plan;
    if (value_is_text(name, "evictions") || value_is_text(name, "observed"))
        receive_move(trial->pool, value_is_text(name, "observed") ? &plan->observed : &plan->evictions, row);
    if (value_is_text(name, "held")) {
        LIST_PUSH(&plan->held, (struct hold){0});
        record_read(trial->pool, hold_fields, row, &plan->held.items[plan->held.count - 1]);
    }
    if (value_is_text(name, "extent"))
        plan->extent = (enum plan_extent)value_integer(row, PLAN_WHOLE);
    if (value_is_text(name, "drop"))
        drop(trial, (size_t)value_integer(value_get(row, "entry"), 0), row);
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        if (value_is_text(name, lists[i].name))
            LIST_PUSH(list_at(trial->plan, i), value_retain(row));
    value_release(trial->pool, record);
}

static void drop_culprit(struct trial *trial, const struct isolation_job *job, const struct error *error) {
    const struct value *entry = value_at(value_get(trial->input->policy, "entries"), (size_t)job->culprit);
    char *message = job->hung ? text_copy(error->message)
                              : text_format("%s: %s", VALUE_TEXT(entry, "source", "file"), error->message);
    const struct value *why = json_build(trial->pool, "{'message':%s}", message);
    drop(trial, (size_t)job->culprit, why);
    value_release(trial->pool, why);
    free(message);
}

static void free_lists(struct plan *plan) {
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        free(list_at(plan, i)->items);
    free(plan->evictions.items);
    free(plan->observed.items);
    free(plan->held.items);
    *plan = (struct plan){.pool = plan->pool};
}

void plan_free(struct plan *plan) {
    free_lists(plan);
    if (plan->pool)
        value_pool_free(plan->pool);
    plan->pool = NULL;
}

static bool try_once(struct trial *trial, struct error *error) {
    struct isolation_job job = {
        .work = work, .receive = receive, .context = trial, .pulse = trial->input->pulse};
    struct watchdog *watchdog = trial->input->watchdog;
    trial->again = false;
    trial->began_at = clock_monotonic();
    bool done = watchdog ? isolation_run_here(trial->pool, &job, watchdog, error)
                         : isolation_run(trial->pool, &job, error);
    if (!done && job.culprit != WATCHDOG_NOBODY)
        drop_culprit(trial, &job, error);
    if (done && !trial->again)
        return true;
    free_lists(trial->plan);
    return false;
}

/* The rows get a pool of their own. In the snapshot's, each page that one's arrival touched would be copied,
 * since the child still shares it. */
bool plan_make(const struct plan_input *input, struct plan *plan, struct error *error) {
    *plan = (struct plan){.pool = value_pool_new()};
    struct trial trial = {.pool = plan->pool, .input = input, .plan = plan};
    trial.entry_count = value_count(policy_read(input->policy).entries);
    trial.drops = memory_zeroed(trial.entry_count, sizeof(const struct value *));
    struct error failure = {0};
    bool made = false;
    do
        made = try_once(&trial, &failure);
    while (trial.again);
    free(trial.drops);
    if (!made)
        plan_free(plan);
    return made || error_set(error, ERROR_FAILED, "%s", failure.message);
}

void plan_narrow(struct plan *plan, const struct value *pod) {
    const char *namespace = VALUE_TEXT(pod, "metadata", "namespace"),
               *name = VALUE_TEXT(pod, "metadata", "name");
    char *path = text_format("%s/%s", namespace, name);
    LIST_KEEP(&plan->evictions, text_equal(item->namespace, namespace) && text_equal(item->name, name));
    LIST_KEEP(&plan->observed, text_equal(item->namespace, namespace) && text_equal(item->name, name));
    LIST_KEEP(&plan->held, text_equal(item->namespace, namespace) && text_equal(item->name, name));
    LIST_KEEP(&plan->prints, value_is_text(value_get(*item, "pod"), path));
    free(path);
}

/* Without `fields` the items are values. */
static const struct value *array_of(struct value_pool *pool, const struct record_field *fields,
                                    const void *items, size_t count, size_t size) {
    struct value_list rows = {0};
    for (const char *item = items; rows.count < count; item += size) {
        const struct value *row = fields ? record_value(pool, fields, item, SHOWN_IN_REPORTS)
                                         : value_copy(pool, *(const struct value *const *)item);
        LIST_PUSH(&rows, row);
    }
    const struct value *array = value_new_array(pool, rows.items, rows.count);
    free(rows.items);
    return array;
}

const struct value *plan_to_value(struct value_pool *pool, const struct plan *plan) {
    struct value_member members[3 + COUNT_OF(lists)] = {
        {"evictions",
         array_of(pool, move_fields, plan->evictions.items, plan->evictions.count, sizeof(struct move))},
        {"observed",
         array_of(pool, move_fields, plan->observed.items, plan->observed.count, sizeof(struct move))},
        {"held", array_of(pool, hold_fields, plan->held.items, plan->held.count, sizeof(struct hold))}};
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        const struct value_list *list = list_at(plan, i);
        members[3 + i] = (struct value_member){
            lists[i].name, array_of(pool, NULL, list->items, list->count, sizeof(const struct value *))};
    }
    return value_new_object(pool, members, COUNT_OF(members));
}
