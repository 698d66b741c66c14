#include "state/history.h"

#include "base/json.h"
#include "base/map.h"
#include "base/text.h"
#include "base/units.h"
#include "state/past.h"

#include <math.h>
#include <string.h>

enum {
    FORMAT_VERSION = 1,
    TAGS = 99999,
    /* Who takes over a move knows only when it was recorded. */
    SAME_MOVE_SECONDS = MOVE_CLAIM_SECONDS,
};

static const char key[] = "history.jsonl";
static const double last_time = 253402300799; /* that a timestamp can spell */

#define FIELD(member, type) RECORD_FIELD(struct history_row, member, type)

const struct record_field history_row_fields[] = {
    {FIELD(time, RECORD_TIME), .always = true},
    {FIELD(namespace, RECORD_TEXT), .always = true},
    {FIELD(name, RECORD_TEXT), .always = true},
    {FIELD(node, RECORD_TEXT), .always = true},
    {FIELD(workload, RECORD_INNER), .always = true, .fields = move_workload_fields},
    {FIELD(rule, RECORD_TEXT), .always = true},
    {FIELD(reason, RECORD_TEXT), .always = true},
    {FIELD(method, RECORD_TEXT), .always = true},
    {FIELD(outcome, RECORD_TEXT), .always = true},
    {FIELD(replacement, RECORD_TEXT), .always = true},
    {FIELD(landed, RECORD_TEXT), .always = true},
    {FIELD(failure, RECORD_TEXT), .always = true},
    {0},
};

/* A stored row has four numbers, and then these, in a released order. A pod's name takes two places: its
 * siblings share all up to the last dash. */
enum {
    AT_TIME,
    AT_READY_AFTER,
    AT_TAG,
    AT_REPLACEMENT_TAG,
    AT_TEXTS,
};

#define AT(member) .offset = offsetof(struct history_row, member)

static const struct column {
    size_t offset;
    bool optional, of_pod;
} columns[] = {
    {AT(namespace)},
    {AT(name), .of_pod = true},
    {AT(node)},
    {AT(workload.kind), .optional = true},
    {AT(workload.name), .optional = true},
    {AT(rule)},
    {AT(reason)},
    {AT(method)},
    {AT(outcome)},
    {AT(replacement), .optional = true, .of_pod = true},
    {AT(landed), .optional = true},
    {AT(failure), .optional = true},
};

static const char **cell_of(struct history_row *row, const struct column *column) {
    return (const char **)((char *)row + column->offset);
}

int history_tag(const char *uid) {
    return uid ? (int)(past_hash(uid) % TAGS) + 1 : 0;
}

/* An eviction that got no answer counts once its pod is seen to have gone. */
bool history_row_of(const struct move *move, struct history_row *row) {
    bool migrates = move->outcome == OUTCOME_MIGRATING;
    bool went = move->outcome == OUTCOME_FAILED && move->phase != MOVE_REFUSED && move->left;
    *row = (struct history_row){.time = floor(move->sent_at),
                                .namespace = move->namespace,
                                .name = move->name,
                                .node = move->node,
                                .rule = move->rule,
                                .reason = move->reason ? move->reason : "",
                                .method = move->method == METHOD_SURGE ? "surge" : "evict",
                                .outcome = move_outcome_names[migrates ? OUTCOME_MIGRATING : OUTCOME_EVICTED],
                                .workload = move->workload,
                                .replacement = move->landed ? move->replacement : NULL,
                                .landed = move->landed,
                                .ready_at = move->landed ? floor(move->ready_at) : 0,
                                .tag = history_tag(move->uid),
                                .replacement_tag = move->landed ? history_tag(move->replacement_uid) : 0};
    return move->outcome == OUTCOME_EVICTED || migrates || went;
}

static struct history_row *find_eviction(const struct history *history, const struct history_row *news) {
    LIST_EACH (row, history)
        if (row->tag == news->tag && fabs(row->time - news->time) <= SAME_MOVE_SECONDS &&
            text_equal(row->name, news->name) && text_equal(row->namespace, news->namespace))
            return row;
    return NULL;
}

static bool shares_replacement(const struct history_row *row, const struct history_row *other) {
    return row->replacement_tag == other->replacement_tag &&
           text_equal(row->replacement, other->replacement) && text_equal(row->namespace, other->namespace);
}

/* Of siblings that went together, two processes may pair the replacements otherwise. */
static bool learn_readiness(struct history *history, const struct history_row *news) {
    LIST_EACH (row, history) {
        if (!row->ready_at && shares_replacement(row, news)) {
            row->ready_at = fmax(news->ready_at, row->time);
            return true;
        }
    }
    return false;
}

/* The first failure stays, also if the workload recovers. It too follows the replacement. */
static bool learn_failure(struct history *history, struct history_row *row, const struct history_row *news) {
    LIST_EACH (other, history)
        row = news->replacement && shares_replacement(other, news) ? other : row;
    if (row->failure)
        return false;
    row->failure = move_short_reason(history->pool, news->failure);
    return true;
}

bool history_learn(struct history *history, const struct history_row *news) {
    history->pool = history->pool ? history->pool : value_pool_new();
    struct history_row *row = find_eviction(history, news);
    bool changed = !row;
    if (!row) {
        LIST_PUSH(history, *news);
        row = &history->items[history->count - 1];
        row->reason = move_short_reason(history->pool, news->reason);
        row->ready_at = 0;
        row->failure = NULL;
    } else if (news->replacement &&
               (!row->replacement || (news->witnessed && !shares_replacement(row, news)))) {
        row->replacement = news->replacement;
        row->replacement_tag = news->replacement_tag;
        row->landed = news->landed;
        row->ready_at = 0;
        changed = true;
    }
    if (changed)
        record_adopt(history->pool, history_row_fields, row);
    row->witnessed = row->witnessed || news->witnessed;
    row->heard_at = news->heard_at;
    changed = (news->failure && learn_failure(history, row, news)) || changed;
    return (news->ready_at && learn_readiness(history, news)) || changed;
}

static int compare_oldest_first(const void *left_pointer, const void *right_pointer) {
    const struct history_row *left = left_pointer, *right = right_pointer;
    if (left->time != right->time)
        return left->time < right->time ? -1 : 1;
    int order = strcmp(left->namespace, right->namespace);
    order = order ? order : strcmp(left->name, right->name);
    return order ? order : left->tag - right->tag;
}

static void sort(struct history *history) {
    if (history->count > 1)
        qsort(history->items, history->count, sizeof *history->items, compare_oldest_first);
}

/* -1 unless it is a whole number from 0 to `most`. */
static double whole_at(const struct value *line, size_t place, double most) {
    double number = value_number(value_at(line, place), -1);
    return number >= 0 && number <= most && number == floor(number) ? number : -1;
}

static bool read_row(struct history *history, const struct value *line, const struct value_list *texts) {
    struct history_row row = {.time = whole_at(line, AT_TIME, last_time),
                              .tag = (int)whole_at(line, AT_TAG, TAGS),
                              .replacement_tag = (int)whole_at(line, AT_REPLACEMENT_TAG, TAGS)};
    if (value_type(value_at(line, AT_READY_AFTER)) != VALUE_NULL) {
        double ready_after = whole_at(line, AT_READY_AFTER, last_time);
        row.ready_at = ready_after < 0 ? -1 : row.time + ready_after;
    }
    size_t place = AT_TEXTS;
    for (const struct column *column = columns; column < columns + COUNT_OF(columns); column++) {
        double number = whole_at(line, place++, (double)texts->count);
        const char *tail = column->of_pod ? value_text(value_at(line, place++)) : "";
        if (number < (column->optional ? 0 : 1) || !tail)
            return false;
        const char *text = number > 0 ? value_text(texts->items[(size_t)number - 1]) : NULL;
        char *joined = text && *tail ? text_format("%s%s", text, tail) : NULL;
        *cell_of(&row, column) = joined ? value_text(value_new_string(history->pool, joined)) : text;
        free(joined);
    }
    if (row.time <= 0 || row.ready_at < 0 || row.tag < 0 || row.replacement_tag < 0 ||
        !row.workload.kind != !row.workload.name)
        return false;
    LIST_PUSH(history, row);
    return true;
}

static bool read_head(struct history *history, const struct value *line, struct error *error) {
    double version = value_number(value_get(line, "version"), 0);
    if (version > FORMAT_VERSION)
        return error_set(error, ERROR_FAILED, "it is in format %g, and this ebbtide knows only %d", version,
                         FORMAT_VERSION);
    history->since = (double)timestamp_of(value_get(line, "since"), 0);
    return version == FORMAT_VERSION && history->since > 0;
}

/* Returns the number of the first line that cannot be read, or 0. */
static size_t read_lines(struct history *history, const char *text, struct error *error) {
    struct value_list texts = {0};
    size_t number = 0;
    bool sound = true;
    for (size_t length = 0; *text && sound; text += length + (text[length] != '\0')) {
        length = strcspn(text, "\n");
        number++;
        if (strspn(text, " \t\r") >= length)
            continue;
        const struct value *line = json_parse(history->pool, text, length, &(struct error){0});
        if (!history->since)
            sound = read_head(history, line, error);
        else if (value_text(line))
            LIST_PUSH(&texts, value_retain(line));
        else
            sound = value_type(line) == VALUE_ARRAY && read_row(history, line, &texts);
        value_release(history->pool, line);
    }
    free(texts.items);
    return sound ? 0 : number;
}

bool history_read(struct history *history, const struct value *data, const char *namespace,
                  struct error *error) {
    struct error newer = {0};
    *history = (struct history){.pool = value_pool_new()};
    size_t line = read_lines(history, value_get_text(data, key), &newer);
    sort(history);
    if (line == 0)
        return true;
    history_clear(history);
    if (newer.kind != ERROR_NONE)
        return error_set(error, ERROR_FAILED,
                         "the ConfigMap %s/" HISTORY_CONFIG_MAP " is of a newer release: %s; upgrade ebbtide",
                         namespace, newer.message);
    return error_set(error, ERROR_FAILED,
                     "the ConfigMap %s/" HISTORY_CONFIG_MAP " is damaged (%s: line %zu); to start afresh: "
                     "kubectl delete configmap -n %s " HISTORY_CONFIG_MAP,
                     namespace, key, line, namespace);
}

/* A text gets a line of its own before the first row that has it. */
static size_t number_of(FILE *out, struct map *numbers, const char *text, size_t length) {
    char *copy = text_format("%.*s", (int)length, text);
    void **place = map_place(numbers, copy);
    if (!*place) {
        *place = (void *)(uintptr_t)numbers->count;
        json_print(out, "%s\n", copy);
    }
    free(copy);
    return (uintptr_t)*place;
}

static void write_row(FILE *out, struct map *numbers, struct history_row *row) {
    size_t found[COUNT_OF(columns)] = {0};
    const char *tails[COUNT_OF(columns)];
    for (size_t i = 0; i < COUNT_OF(columns); i++) {
        const char *text = *cell_of(row, &columns[i]);
        const char *dash = text && columns[i].of_pod ? strrchr(text, '-') : NULL;
        tails[i] = dash ? dash + 1 : "";
        if (text)
            found[i] = number_of(out, numbers, text, strlen(text) - strlen(tails[i]));
    }
    json_print(out, "[%f,", row->time);
    json_print(out, row->ready_at ? "%f" : "null", row->ready_at - row->time);
    json_print(out, ",%d,%d", row->tag, row->replacement_tag);
    for (size_t i = 0; i < COUNT_OF(columns); i++)
        json_print(out, columns[i].of_pod ? ",%z,%s" : ",%z", found[i], tails[i]);
    fputs("]\n", out);
}

const struct value *history_write(struct history *history, struct value_pool *pool,
                                  const struct value *data) {
    if (history->count == 0)
        return value_retain(data);
    sort(history);
    struct text_writer writer;
    FILE *out = text_writer_open(&writer);
    struct map numbers = {0};
    size_t left = history->count, length = 0;
    for (; left > 0; left--) {
        write_row(out, &numbers, &history->items[left - 1]);
        fflush(out);
        if (writer.length > HISTORY_MOST_BYTES)
            break;
        length = writer.length;
    }
    double oldest = history->items[left - (left == history->count)].time;
    double since = left > 0 || !history->since ? oldest : fmin(history->since, oldest);
    char *rows = text_writer_close(&writer);
    char *text = text_format("{\"version\": %d, \"since\": \"%s\"}\n%.*s", FORMAT_VERSION,
                             timestamp_format((int64_t)since).text, (int)length, rows);
    const struct value *written = value_with(pool, data, key, value_new_string(pool, text));
    map_clear(&numbers, NULL);
    free(rows);
    free(text);
    return written;
}

void history_clear(struct history *history) {
    free(history->items);
    if (history->pool)
        value_pool_free(history->pool);
    *history = (struct history){0};
}
