#include "inspect/query.h"

#include "base/json.h"
#include "base/text.h"
#include "cluster/slim.h"
#include "script/expression.h"
#include "script/isolation.h"

enum {
    MOST_PRINTS = 1000
};

struct census {
    const struct pod *first;
    size_t count;
};

/* The child's state. It writes [SORT, ROW] on each line. */
struct sweep {
    FILE *out;
    const struct pod *pod;
    struct map errors; /* by message, to a tally */
    size_t prints, skipped;
};

struct errand {
    struct value_pool *pool;
    const struct query *query;
    struct query_result *result;
    const struct value *refusal;
};

static char *path_of(const struct pod *pod) {
    return text_format("%s/%s", pod->namespace->name, pod->name);
}

static void write_print(void *context, const char *text) {
    struct sweep *sweep = context;
    if (sweep->prints++ > MOST_PRINTS)
        return;
    char *path = path_of(sweep->pod);
    json_print(sweep->out, "['print',{'pod':%s,'text':%s}]\n", path,
               sweep->prints <= MOST_PRINTS ? text : "(further lines are left out)");
    free(path);
}

static void count_error(struct sweep *sweep, const char *message) {
    void **place = map_place(&sweep->errors, message);
    struct census *tally = *place = *place ? *place : memory_zeroed(1, sizeof *tally);
    tally->first = tally->count++ ? tally->first : sweep->pod;
}

static void write_errors(const struct sweep *sweep) {
    for (size_t i = 0; i < sweep->errors.count; i++) {
        const struct census *tally = sweep->errors.items[i].data;
        char *path = path_of(tally->first);
        json_print(sweep->out, "['error',{'message':%s,'count':%z,'pod':%s}]\n", sweep->errors.items[i].key,
                   tally->count, path);
        free(path);
    }
}

static void write_match(FILE *out, const struct pod *pod, const struct value *value) {
    const struct controller *workload = pod_workload(pod);
    json_print(out, "['match',{'namespace':%s,'name':%s,'node':%s,'value':%v", pod->namespace->name,
               pod->name, pod->node ? pod->node->name : NULL, value);
    if (workload)
        json_print(out, ",'workload':{'kind':%s,'name':%s}", workload->kind, workload->name);
    fputs("}]\n", out);
}

static void try_pods(struct sweep *sweep, struct script_expression *expression, const struct pod_list *pods) {
    bool stopped = false;
    for (size_t i = 0; i < pods->count && !stopped; i++) {
        const struct pod *pod = sweep->pod = pods->items[i];
        if (pod->slimmed)
            continue;
        struct script_result result = script_expression_try(expression, pod);
        if (result.verdict == SCRIPT_SPOKE)
            write_match(sweep->out, pod, result.value);
        else if (result.verdict != SCRIPT_SILENT)
            count_error(sweep, result.message);
        sweep->skipped += result.lacked_node;
        stopped = result.verdict == SCRIPT_OVERRAN;
    }
    write_errors(sweep);
    json_print(sweep->out, "['end',{'skipped':%z,'stopped':%b}]\n", sweep->skipped, stopped);
}

static void work(void *context, struct watchdog *watchdog, FILE *out) {
    const struct query *query = ((const struct errand *)context)->query;
    struct sweep sweep = {.out = out};
    struct cluster *cluster = query->snapshot ? cluster_new(query->snapshot, query->now) : NULL;
    struct script_setting setting = {
        .watchdog = watchdog, .cluster = cluster, .print = write_print, .context = &sweep};
    struct error error = {0};
    struct script_expression *expression =
        script_expression_new(query->expression, query->needs, &setting, &error);
    if (!expression)
        json_print(out, "['refusal',%s]\n", error.message);
    else if (cluster)
        try_pods(&sweep, expression, &cluster->pods);
    if (expression)
        script_expression_free(expression);
    if (cluster)
        cluster_free(cluster);
    map_clear(&sweep.errors, free);
}

static void receive(void *context, const struct value *record) {
    struct errand *errand = context;
    struct query_result *result = errand->result;
    const struct value *sort = value_at(record, 0), *row = value_at(record, 1);
    if (value_is_text(sort, "match")) {
        LIST_PUSH(&result->matches, value_retain(row));
    } else if (value_is_text(sort, "error")) {
        LIST_PUSH(&result->errors, value_retain(row));
    } else if (value_is_text(sort, "print")) {
        LIST_PUSH(&result->prints, value_retain(row));
    } else if (value_is_text(sort, "refusal")) {
        errand->refusal = value_retain(row);
    } else {
        result->skipped = (size_t)value_integer(value_get(row, "skipped"), 0);
        result->stopped = value_is_true(value_get(row, "stopped"));
    }
    value_release(errand->pool, record);
}

static void count_pods(const struct snapshot *snapshot, struct query_result *result) {
    struct value_list pods = snapshot_list(snapshot, "v1/Pod");
    for (size_t i = 0; i < pods.count; i++)
        result->slimmed += slim_is_marked(pods.items[i]);
    result->pods = pods.count - result->slimmed;
    free(pods.items);
}

bool query_run(struct value_pool *pool, const struct query *query, struct query_result *result,
               struct error *error) {
    struct errand errand = {.pool = pool, .query = query, .result = result};
    struct isolation_job job = {.work = work, .receive = receive, .context = &errand};
    struct error failure = {0};
    if (!isolation_run(pool, &job, &failure)) {
        if (!job.hung)
            return error_set(error, ERROR_FAILED, "%s", failure.message);
        LIST_PUSH(&result->errors, json_build(pool, "{'message':%s,'count':1}", failure.message));
        result->stopped = true;
    }
    if (errand.refusal) {
        error_set(error, ERROR_INPUT, "%s", value_text(errand.refusal));
        value_release(pool, errand.refusal);
        return false;
    }
    if (result->stopped)
        value_list_clear(pool, &result->matches);
    if (query->snapshot)
        count_pods(query->snapshot, result);
    return true;
}

void query_clear(struct value_pool *pool, struct query_result *result) {
    value_list_clear(pool, &result->matches);
    value_list_clear(pool, &result->errors);
    value_list_clear(pool, &result->prints);
}
