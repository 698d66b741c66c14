/* Plans again and again, each time without the entry that had to be dropped, until a plan stands. */
#include "plan/plan.h"

#include "base/json.h"
#include "base/text.h"
#include "base/units.h"
#include "plan/isolation.h"
#include "plan/planner.h"

#include <stddef.h>

static const struct {
    const char *name;
    size_t offset;
} lists[] = {
    {"evictions", offsetof(struct plan, evictions)}, {"held", offsetof(struct plan, held)},
    {"observed", offsetof(struct plan, observed)},   {"errors", offsetof(struct plan, errors)},
    {"verdicts", offsetof(struct plan, verdicts)},   {"prints", offsetof(struct plan, prints)},
    {"places", offsetof(struct plan, places)},       {"nodes", offsetof(struct plan, nodes)},
    {"timings", offsetof(struct plan, timings)},     {"idle", offsetof(struct plan, idle)},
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
    planner_run(trial->input, trial->drops, watchdog, out);
}

static void drop(struct trial *trial, size_t entry, const struct value *why) {
    if (entry >= trial->entry_count || trial->drops[entry])
        return;
    const struct value *seconds = value_new_number(trial->pool, clock_monotonic() - trial->began_at);
    trial->drops[entry] = value_with(trial->pool, why, "seconds", seconds);
    trial->again = true;
}

static void receive(void *context, const struct value *record) {
    struct trial *trial = context;
    const struct value *name = value_at(record, 0), *row = value_at(record, 1);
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
    plan_clear(trial->pool, trial->plan);
    return false;
}

bool plan_make(struct value_pool *pool, const struct plan_input *input, struct plan *plan,
               struct error *error) {
    struct trial trial = {.pool = pool, .input = input, .plan = plan};
    trial.entry_count = value_count(value_get(input->policy, "entries"));
    trial.drops = memory_zeroed(trial.entry_count, sizeof(const struct value *));
    struct error failure = {0};
    bool made = false;
    do
        made = try_once(&trial, &failure);
    while (trial.again);
    for (size_t i = 0; i < trial.entry_count; i++)
        value_release(pool, trial.drops[i]);
    free(trial.drops);
    return made || error_set(error, ERROR_FAILED, "%s", failure.message);
}

static void keep_rows(struct value_pool *pool, struct value_list *rows, const char *key, const char *text) {
    size_t kept = 0;
    for (size_t i = 0; i < rows->count; i++) {
        if (value_is_text(value_get(rows->items[i], key), text))
            rows->items[kept++] = rows->items[i];
        else
            value_release(pool, rows->items[i]);
    }
    rows->count = kept;
}

void plan_narrow(struct value_pool *pool, struct plan *plan, const struct value *pod) {
    const char *namespace = VALUE_TEXT(pod, "metadata", "namespace"),
               *name = VALUE_TEXT(pod, "metadata", "name");
    struct value_list *decisions[] = {&plan->evictions, &plan->held, &plan->observed};
    for (size_t i = 0; i < COUNT_OF(decisions); i++) {
        keep_rows(pool, decisions[i], "namespace", namespace);
        keep_rows(pool, decisions[i], "name", name);
    }
    char *path = text_format("%s/%s", namespace, name);
    keep_rows(pool, &plan->prints, "pod", path);
    free(path);
}

const struct value *plan_to_value(struct value_pool *pool, const struct plan *plan) {
    struct value_member members[COUNT_OF(lists)];
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        const struct value_list *list = list_at(plan, i);
        for (size_t row = 0; row < list->count; row++)
            value_retain(list->items[row]);
        members[i] = (struct value_member){lists[i].name, value_new_array(pool, list->items, list->count)};
    }
    return value_new_object(pool, members, COUNT_OF(members));
}

void plan_clear(struct value_pool *pool, struct plan *plan) {
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        value_list_clear(pool, list_at(plan, i));
}

void plan_abandon(struct plan *plan) {
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        free(list_at(plan, i)->items);
    *plan = (struct plan){0};
}
