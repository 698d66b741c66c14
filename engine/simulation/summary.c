#include "simulation/summary.h"

#include "base/json.h"
#include "base/text.h"
#include "base/units.h"
#include "simulation/what_if.h"

#include <math.h>
#include <string.h>

enum {
    DAY = 24 * 3600
};

struct summary {
    struct value_pool *pool;
    const struct transcript *transcript;
    const struct simulation_input *input;
};

static bool is_shown(const struct summary *summary, const char *namespace) {
    return !summary->input->namespace || text_equal(namespace, summary->input->namespace);
}

static bool counts(const struct summary *summary, const struct transcript_row *row) {
    return transcript_row_is_eviction(row) && is_shown(summary, row->move.namespace);
}

static const struct value *workload_value(struct value_pool *pool, struct move_workload workload) {
    return workload.kind ? json_build(pool, "{'kind':%s,'name':%s}", workload.kind, workload.name) : NULL;
}

static const struct value *row_value(struct value_pool *pool, const struct transcript_row *row) {
    const struct move *move = &row->move;
    const struct succession *next = row->succession;
    const struct value *value = json_build(
        pool,
        "{'time':%s,'run':%d,'namespace':%s,'name':%s,'node':%s,'workload':%v,'rule':%s,'reason':%s,'method':"
        "%s,"
        "'outcome':%s,'landed':%s,'ready_after':%v,'failure':%s}",
        timestamp_format((int64_t)move->sent_at).text, row->run, move->namespace, move->name, move->node,
        workload_value(pool, move->workload), move->rule, move->reason,
        move->method == METHOD_SURGE ? "surge" : "evict", move_outcome_names[move->outcome],
        next ? next->landed : NULL,
        next && next->ready_at ? value_new_number(pool, round(next->ready_at - move->sent_at)) : NULL,
        next ? next->failure : NULL);
    return next
               ? value
               : value_amend(pool, value, "detail", value_new_string(pool, move->detail ? move->detail : ""));
}

static const struct value *rows_value(const struct summary *summary, bool evictions) {
    struct value_list rows = {0};
    LIST_EACH (row, &summary->transcript->rows)
        if (transcript_row_is_eviction(row) == evictions && is_shown(summary, row->move.namespace))
            LIST_PUSH(&rows, row_value(summary->pool, row));
    return value_list_finish(summary->pool, &rows);
}

static int compare_counts(const void *left_pointer, const void *right_pointer) {
    const struct map_item *left = left_pointer, *right = right_pointer;
    int64_t more = *(const int64_t *)right->data - *(const int64_t *)left->data;
    return more ? (more > 0) - (more < 0) : strcmp(left->key, right->key);
}

/* It clears the map. */
static const struct value *most_first(struct value_pool *pool, struct map *tally, const char *key) {
    struct value_list rows = {0};
    if (tally->count > 1)
        qsort(tally->items, tally->count, sizeof *tally->items, compare_counts);
    LIST_EACH (item, tally)
        LIST_PUSH(&rows,
                  json_build(pool, "{%s:%s,'evictions':%f}", key, item->key, (double)*(int64_t *)item->data));
    map_clear(tally, free);
    return value_list_finish(pool, &rows);
}

/* Of the rows from `*next` on that are earlier than `end`. */
static const struct value *tally_until(const struct summary *summary, size_t *next, double end) {
    struct map rules = {0}, namespaces = {0};
    size_t total = 0;
    for (;
         *next < summary->transcript->rows.count && summary->transcript->rows.items[*next].move.sent_at < end;
         ++*next) {
        const struct transcript_row *row = &summary->transcript->rows.items[*next];
        if (!counts(summary, row))
            continue;
        total++;
        ++*map_counter(&rules, row->move.rule);
        ++*map_counter(&namespaces, row->move.namespace);
    }
    return json_build(summary->pool, "{'evictions':%z,'rules':%v,'namespaces':%v}", total,
                      most_first(summary->pool, &rules, "rule"),
                      most_first(summary->pool, &namespaces, "namespace"));
}

/* What the last run does after the end counts for the last day. */
static const struct value *days_value(const struct summary *summary) {
    struct value_list days = {0};
    int64_t count = (int64_t)ceil(summary->input->period / DAY);
    for (size_t next = 0; (int64_t)days.count < count;) {
        int64_t from = summary->input->question.now + ((int64_t)days.count * DAY);
        const struct value *day =
            tally_until(summary, &next, (int64_t)days.count + 1 < count ? (double)(from + DAY) : INFINITY);
        day = value_amend(summary->pool, day, "from",
                          value_new_string(summary->pool, timestamp_format(from).text));
        LIST_PUSH(&days, day);
    }
    return value_list_finish(summary->pool, &days);
}

static int compare_workloads(const void *left_pointer, const void *right_pointer) {
    const struct map_item *left = left_pointer, *right = right_pointer;
    int more = ((const struct transcript_workload *)right->data)->evictions -
               ((const struct transcript_workload *)left->data)->evictions;
    return more ? more : strcmp(left->key, right->key);
}

static const struct value *workloads_value(const struct summary *summary, const struct value **loops) {
    struct value_list rows = {0}, looping = {0};
    struct {
        LIST_OF(struct map_item);
    } sorted = {0};
    LIST_EACH (item, &summary->transcript->workloads)
        if (is_shown(summary, ((const struct transcript_workload *)item->data)->namespace))
            LIST_PUSH(&sorted, *item);
    if (sorted.count > 1)
        qsort(sorted.items, sorted.count, sizeof *sorted.items, compare_workloads);
    LIST_EACH (item, &sorted) {
        const struct transcript_workload *each = item->data;
        if (each->evictions > 0 || summary->input->every_workload)
            LIST_PUSH(
                &rows,
                json_build(summary->pool,
                           "{'namespace':%s,'kind':%s,'name':%s,'evictions':%d,'ready':%d,'fewest_ready':%d}",
                           each->namespace, each->name.kind, each->name.name, each->evictions,
                           each->first_ready, each->fewest_ready));
        if (!each->loops)
            continue;
        struct value_list rules = {0};
        LIST_EACH (rule, &each->rules)
            LIST_PUSH(&rules, value_retain(*rule));
        LIST_PUSH(&looping, json_build(summary->pool, "{'namespace':%s,'workload':%v,'rules':%v}",
                                       each->namespace, workload_value(summary->pool, each->name),
                                       value_list_finish(summary->pool, &rules)));
    }
    free(sorted.items);
    *loops = value_list_finish(summary->pool, &looping);
    return value_list_finish(summary->pool, &rows);
}

/* Pods go on ageing, a replacement may yet start, and these holds only put work off. A quiet run then says
 * nothing of the next. */
static bool has_work_left(const struct summary *summary) {
    static const char *const delays[] = {"limits", "pause", "breaker", "back-off"};
    LIST_EACH (item, &summary->transcript->workloads) {
        const struct transcript_workload *workload = item->data;
        bool is_short = workload->evictions > 0 && workload->ready < workload->first_ready;
        if ((workload->renews || is_short) && is_shown(summary, workload->namespace))
            return true;
    }
    LIST_EACH (held, &summary->transcript->holds)
        for (size_t i = 0; i < COUNT_OF(delays); i++)
            if (text_equal(held->hold.by, delays[i]) && (held->hold.until > 0 || i > 0) &&
                is_shown(summary, held->hold.namespace))
                return true;
    return false;
}

static const struct value *settled_value(const struct summary *summary, const struct value *loops) {
    const struct transcript *transcript = summary->transcript;
    int run = summary->input->namespace ? 0 : transcript->last_cordon;
    double time = run > 0 ? transcript->cordoned_at : (double)summary->input->question.now;
    LIST_EACH (row, &transcript->rows) {
        run = is_shown(summary, row->move.namespace) && row->run > run ? row->run : run;
        time = is_shown(summary, row->move.namespace) ? fmax(time, row->move.sent_at) : time;
    }
    if (transcript->failed || transcript->errors.count > 0 || run == transcript->run ||
        transcript->what_if_at > transcript->run_began_at || value_count(loops) > 0 || has_work_left(summary))
        return NULL;
    return json_build(summary->pool, "{'run':%d,'time':%s}", run, timestamp_format((int64_t)time).text);
}

static const struct value *held_value(const struct summary *summary) {
    struct value_list rows = {0};
    LIST_EACH (held, &summary->transcript->holds) {
        const struct hold *hold = &held->hold;
        if (is_shown(summary, hold->namespace))
            LIST_PUSH(&rows,
                      json_build(
                          summary->pool,
                          "{'namespace':%s,'name':%s,'workload':%v,'rule':%s,'by':%s,'reason':%s,'since':%s}",
                          hold->namespace, hold->name, workload_value(summary->pool, hold->workload),
                          hold->rule, hold->by, hold->reason, timestamp_format((int64_t)held->since).text));
    }
    return value_list_finish(summary->pool, &rows);
}

/* A node that is not Ready serves nothing, so it counts as gone. */
static const struct value *load_value(struct value_pool *pool, const struct node *node) {
    return node && node->object && node->alive ? node_load(pool, node, node->cordoned) : NULL;
}

static const struct value *nodes_value(struct value_pool *pool, const struct cluster *first,
                                       const struct cluster *last) {
    struct value_list rows = {0};
    LIST_EACH (each, &last->nodes) {
        const struct node *node = *each;
        LIST_PUSH(
            &rows,
            json_build(
                pool,
                "{'name':%s,'zone':%s,'allocatable':{'cpu':%f,'memory':%f,'pods':%f},'before':%v,'after':%v}",
                node->name, what_if_zone_of(node->object), (double)node->allocatable.cpu / 1000,
                (double)node->allocatable.memory, (double)node->allocatable.pods,
                load_value(pool, map_get(&first->node_map, node->name)), load_value(pool, node)));
    }
    return value_list_finish(pool, &rows);
}

static size_t count_pending(const struct summary *summary, const struct cluster *cluster) {
    size_t count = 0;
    LIST_EACH (pod, &cluster->pods)
        count += !(*pod)->node && !(*pod)->finished && !(*pod)->terminating &&
                 is_shown(summary, (*pod)->namespace->name);
    return count;
}

static const struct value *array_of(struct value_pool *pool, const struct value_list *list) {
    LIST_EACH (item, list)
        value_retain(*item);
    return value_new_array(pool, list->items, list->count);
}

static int compare_rows(const void *left_pointer, const void *right_pointer) {
    const struct move *left = &((const struct transcript_row *)left_pointer)->move,
                      *right = &((const struct transcript_row *)right_pointer)->move;
    if (left->sent_at != right->sent_at)
        return left->sent_at < right->sent_at ? -1 : 1;
    int order = strcmp(left->namespace, right->namespace);
    return order ? order : strcmp(left->name, right->name);
}

const struct value *summary_make(struct transcript *transcript, const struct simulation_input *input,
                                 const struct cluster *first, const struct cluster *last) {
    struct summary summary = {transcript->pool, transcript, input};
    struct value_pool *pool = transcript->pool;
    if (transcript->rows.count > 1)
        qsort(transcript->rows.items, transcript->rows.count, sizeof *transcript->rows.items, compare_rows);
    const struct value *loops = NULL, *workloads = workloads_value(&summary, &loops);
    const struct value *totals = tally_until(&summary, &(size_t){0}, INFINITY),
                       *settled = settled_value(&summary, loops);
    struct value_member members[] = {
        {"now", value_new_string(pool, timestamp_format(input->question.now).text)},
        {"until",
         value_new_string(pool, timestamp_format(input->question.now + (int64_t)input->period).text)},
        {"interval", value_new_number(pool, input->interval)},
        {"seed", value_new_number(pool, (double)input->seed)},
        {"runs", value_new_number(pool, transcript->run)},
        {"evictions", rows_value(&summary, true)},
        {"setbacks", rows_value(&summary, false)},
        {"days", days_value(&summary)},
        {"rules", value_retain(value_get(totals, "rules"))},
        {"namespaces", value_retain(value_get(totals, "namespaces"))},
        {"workloads", workloads},
        {"loops", loops},
        {"settled", settled ? settled : value_new_null(pool)},
        {"held", held_value(&summary)},
        {"happenings", array_of(pool, &transcript->happenings)},
        {"nodes", nodes_value(pool, first, last)},
        {"pending", json_build(pool, "{'before':%z,'after':%z}", count_pending(&summary, first),
                               count_pending(&summary, last))},
        {"errors", array_of(pool, &transcript->errors)},
    };
    return value_amend(pool, value_new_object(pool, members, COUNT_OF(members)), "namespace",
                       input->namespace ? value_new_string(pool, input->namespace) : NULL);
}
