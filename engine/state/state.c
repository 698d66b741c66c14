#include "state/state.h"

#include "base/json.h"
#include "base/text.h"

#include <math.h>
#include <string.h>

/* A ConfigMap holds 1 MiB. The past takes up to 473 KiB. */
enum {
    FORMAT_VERSION = 2,
    MOST_BACK_OFF_BYTES = 290 << 10,
    MOST_MOVE_BYTES = 230 << 10,
    MOST_OVERDUE_BYTES = MOST_MOVE_BYTES / 2,
    MOVE_BYTES = 900, /* without its names */
    ESCAPE_BYTES = 6,
    DAY = 24 * 3600,
};

static const char main_key[] = "state.json", past_key[] = "evictions";
static const char first_key[] = "back-off.json"; /* version 1, which had only back-offs */

static const struct record_field pause_fields[] = {
    {RECORD_FIELD(struct pause, since, RECORD_TIME), .always = true},
    {RECORD_FIELD(struct pause, until, RECORD_TIME)},
    {RECORD_FIELD(struct pause, by, RECORD_TEXT)},
    {RECORD_FIELD(struct pause, reason, RECORD_TEXT)},
    {0},
};

static const struct record_field state_fields[] = {
    {RECORD_FIELD(struct state, stamp, RECORD_TEXT)},
    {RECORD_FIELD(struct state, last_run, RECORD_TIME)},
    {RECORD_FIELD(struct state, pause, RECORD_INNER), .fields = pause_fields},
    {RECORD_FIELD(struct state, remembers, RECORD_NUMBER)},
    {RECORD_FIELD(struct state, windows, RECORD_VALUE)},
    {"forgotten_until", RECORD_TIME, .offset = offsetof(struct state, past.forgotten_until)},
    {0},
};

static bool damaged(struct error *error, const char *key, const char *what, size_t number) {
    if (number > 0)
        return error_set(error, ERROR_INPUT, "%s: %s %zu", key, what, number);
    return error_set(error, ERROR_INPUT, "%s: %s", key, what);
}

static bool open_document(struct state *state, const struct value *data, const char *key, int version,
                          const struct value **document, struct error *error) {
    const char *text = VALUE_TEXT(data, key);
    struct error fault = {0};
    if (!text)
        return true;
    if (!(*document = json_parse(state->pool, text, strlen(text), &fault)))
        return damaged(error, key, fault.message, 0);
    double found = value_number(value_get(*document, "version"), 0);
    if (found > version)
        return error_set(error, ERROR_FAILED, "its %s is in format %g, and this ebbtide knows only %d", key,
                         found, version);
    return found == version || damaged(error, key, "no \"version\"", 0);
}

static bool read_back_offs(struct state *state, const char *key, const struct value *rows,
                           struct error *error) {
    struct back_off_list known = {.count = state->back_offs.count};
    if (value_type(rows) != VALUE_ARRAY)
        return damaged(error, key, "no list of back-offs", 0);
    for (size_t i = 0; i < value_count(rows); i++) {
        struct back_off record;
        if (record_read(state->pool, back_off_fields, value_at(rows, i), &record) || record.misses < 1)
            return damaged(error, key, "back-off", i + 1);
        known.items = state->back_offs.items;
        struct back_off *twin = back_off_find(&known, &record);
        if (!twin)
            LIST_PUSH(&state->back_offs, record);
        else if (twin->until < record.until)
            *twin = record;
    }
    return true;
}

static bool read_main(struct state *state, const struct value *document, struct error *error) {
    const struct value *moves = value_get(document, "moves"), *breaker = value_get(document, "breaker");
    const char *wrong = record_read(state->pool, state_fields, document, state);
    if (wrong || value_type(moves) != VALUE_ARRAY)
        return error_set(error, ERROR_INPUT, "%s: \"%s\" is not valid", main_key, wrong ? wrong : "moves");
    if (value_type(breaker) != VALUE_OBJECT ||
        record_read(state->pool, breaker_fields, breaker, &state->breaker))
        return damaged(error, main_key, "\"breaker\" is not valid", 0);
    for (size_t i = 0; i < value_count(moves); i++) {
        struct move move = {0};
        if (record_read(state->pool, move_fields, value_at(moves, i), &move) || !move.phase ||
            !move.sent_at ||
            ((move.replaced || move.serving || move.phase > MOVE_RECORDED) && !move.workload.kind))
            return damaged(error, main_key, "move", i + 1);
        move.patience = move.baseline.patience + move.baseline.min_ready;
        LIST_PUSH(&state->moves, move);
    }
    return read_back_offs(state, main_key, value_get(document, "back_offs"), error);
}

/* Both keys are there if the first release has run again since the migration. */
static bool read_data(struct state *state, const struct value *data, struct error *error) {
    const struct value *document = NULL, *first = NULL;
    size_t line = 0;
    return open_document(state, data, main_key, FORMAT_VERSION, &document, error) &&
           open_document(state, data, first_key, 1, &first, error) &&
           (!document || read_main(state, document, error)) &&
           (!first || read_back_offs(state, first_key, value_get(first, "workloads"), error)) &&
           (past_parse(&state->past, value_get_text(data, past_key), &line) ||
            damaged(error, past_key, "line", line));
}

bool state_read(struct state *state, const struct value *data, const char *namespace, struct error *error) {
    struct error fault = {0};
    *state = (struct state){.pool = value_pool_new()};
    if (read_data(state, data, &fault))
        return true;
    state_clear(state);
    state->pool = value_pool_new();
    if (fault.kind == ERROR_FAILED)
        return error_set(error, ERROR_FAILED,
                         "the ConfigMap %s/" STATE_CONFIG_MAP " is of a newer release: %s; upgrade ebbtide",
                         namespace, fault.message);
    return error_set(error, ERROR_FAILED,
                     "the ConfigMap %s/" STATE_CONFIG_MAP
                     " is damaged (%s); to start afresh, without its pause and "
                     "its counts: kubectl delete configmap -n %s " STATE_CONFIG_MAP,
                     namespace, fault.message, namespace);
}

static size_t weight_of(const struct move *move) {
    const char *texts[] = {move->namespace, move->name, move->name,   move->name,       move->node,
                           move->node,      move->rule, move->detail, move->group.name, move->workload.name};
    size_t bytes = MOVE_BYTES;
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        bytes += texts[i] ? strlen(texts[i]) : 0;
    for (const char *letter = move->reason; letter && *letter; letter++)
        bytes += *letter >= ' ' && *letter <= '~' && !strchr("\"\\", *letter) ? 1 : ESCAPE_BYTES;
    return bytes;
}

/* With MOVE_PLANNED, of all. */
static size_t weight_in(const struct state *state, enum move_phase phase) {
    size_t bytes = 0;
    LIST_EACH (move, &state->moves)
        bytes += !phase || move->phase == phase ? weight_of(move) : 0;
    return bytes;
}

bool state_has_room(const struct state *state) {
    return weight_in(state, MOVE_PLANNED) - weight_in(state, MOVE_READY) < MOST_MOVE_BYTES;
}

static void drop_oldest(struct state *state, enum move_phase phase, size_t bytes, size_t most) {
    LIST_EACH (move, &state->moves) {
        if (move->phase == phase && !move->claim && bytes > most) {
            bytes -= weight_of(move);
            move->phase = MOVE_DONE;
        }
    }
}

static void prune(struct state *state, double now) {
    LIST_KEEP(&state->moves, item->phase != MOVE_DONE && item->phase != MOVE_REFUSED);
    drop_oldest(state, MOVE_OVERDUE, weight_in(state, MOVE_OVERDUE), MOST_OVERDUE_BYTES);
    drop_oldest(state, MOVE_READY, weight_in(state, MOVE_PLANNED), MOST_MOVE_BYTES);
    LIST_KEEP(&state->moves, item->phase != MOVE_DONE);
    back_off_prune(&state->back_offs, now);
    past_prune(&state->past, now - fmax(state->remembers, DAY));
    if (!state_is_paused(state, now))
        state->pause = (struct pause){0};
}

static char *format_main(const struct state *state) {
    struct text_writer writer;
    FILE *out = text_writer_open(&writer);
    json_print(out, "{'version': %d", FORMAT_VERSION);
    const struct value *head = record_value(state->pool, state_fields, state, 0);
    for (size_t i = 0; i < value_count(head); i++)
        json_print(out, ",\n%s: %v", value_key_at(head, i), value_at(head, i));
    fputs(",\n\"breaker\": ", out);
    record_write(out, breaker_fields, &state->breaker, 0);
    fputs(",\n\"moves\": [", out);
    LIST_EACH (move, &state->moves) {
        fputs(move > state->moves.items ? ",\n" : "\n", out);
        record_write(out, move_fields, move, KEPT_IN_STATE);
    }
    fputs("],\n\"back_offs\": [", out);
    fflush(out);
    size_t most = writer.length + MOST_BACK_OFF_BYTES;
    for (size_t i = 0; i < state->back_offs.count && writer.length < most; i++) {
        json_print(out, i > 0 ? ",\n%v" : "\n%v",
                   record_value(state->pool, back_off_fields, &state->back_offs.items[i], 0));
        fflush(out);
    }
    fputs("]}\n", out);
    return text_writer_close(&writer);
}

const struct value *state_write(struct state *state, struct value_pool *pool, const struct value *data,
                                double now) {
    prune(state, now);
    char *text = format_main(state), *past = past_format(&state->past);
    struct value_member members[] = {{first_key, NULL},
                                     {past_key, *past ? value_new_string(pool, past) : NULL},
                                     {main_key, value_new_string(pool, text)}};
    free(past);
    free(text);
    return value_with_all(pool, data, members, COUNT_OF(members));
}

void state_clear(struct state *state) {
    free(state->moves.items);
    free(state->back_offs.items);
    free(state->past.items);
    if (state->pool)
        value_pool_free(state->pool);
    *state = (struct state){0};
}

bool state_is_paused(const struct state *state, double now) {
    return state->pause.since && (!state->pause.until || now < state->pause.until);
}

struct move *state_overdue(const struct state *state, const struct move *move) {
    LIST_EACH (record, &state->moves)
        if (record->phase == MOVE_OVERDUE && move_shares_workload(record, move))
            return record;
    return NULL;
}

void state_lift_back_offs(struct state *state) {
    state->back_offs.count = 0;
    LIST_EACH (row, &state->past)
        row->blameless = true;
}
