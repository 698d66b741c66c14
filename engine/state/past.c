#include "state/past.h"

#include "base/text.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <xxhash.h>

/* A line has these members in hexadecimal, without spaces. */
static const size_t widths[] = {8, 10, 6, 6, 6, 6, 1};

static uint64_t hash_of(const char *name, int bits) {
    uint64_t hash = XXH3_64bits(name, strlen(name)) >> (64 - bits);
    return hash ? hash : 1;
}

uint32_t past_hash(const char *name) {
    return (uint32_t)hash_of(name, 24);
}

struct past_row past_row_of(const struct move *move) {
    char *workload = move_workload_key(move);
    struct past_row row = {.workload = hash_of(workload, 40),
                           .time = (uint32_t)fmax(move_replaced_since(move), 0),
                           .namespace = past_hash(move->namespace),
                           .node = past_hash(move->node),
                           .rule = past_hash(move->rule),
                           .blameless = move->blameless || !move->replaced};
    free(workload);
    return row;
}

static struct past_row *find(const struct past *past, const struct move *move, uint32_t landed) {
    struct past_row own = past_row_of(move);
    for (size_t i = past->count; i-- > 0;) {
        struct past_row *row = &past->items[i];
        if (row->time == own.time && row->workload == own.workload && row->node == own.node &&
            row->landed == landed)
            return row;
    }
    return NULL;
}

void past_note_landing(struct past *past, const struct move *move) {
    struct past_row *row = find(past, move, 0);
    if (row)
        row->landed = past_hash(move->landed);
}

void past_forget(struct past *past, const struct move *move) {
    const struct past_row *row = find(past, move, move->landed ? past_hash(move->landed) : 0);
    LIST_KEEP(past, item != row);
}

void past_prune(struct past *past, double oldest) {
    LIST_KEEP(past, item->time + PAST_LAG_SECONDS >= oldest);
    size_t excess = past->count > PAST_MOST_ROWS ? past->count - PAST_MOST_ROWS : 0;
    for (size_t i = 0; i < excess; i++)
        past->forgotten_until = fmax(past->forgotten_until, past->items[i].time);
    LIST_KEEP(past, item >= past->items + excess);
}

bool past_parse(struct past *past, const char *text, size_t *line) {
    for (*line = 1; *(text += strspn(text, "\r\n ")); ++*line) {
        uint64_t members[COUNT_OF(widths)];
        for (size_t i = 0; i < COUNT_OF(widths); text += widths[i++]) {
            char digits[16];
            snprintf(digits, sizeof digits, "%.*s", (int)widths[i], text);
            if (strspn(digits, "0123456789abcdef") != widths[i])
                return false;
            members[i] = strtoull(digits, NULL, 16);
        }
        text += strspn(text, " \t");
        if (*text && !strchr("\r\n", *text))
            return false;
        LIST_PUSH(past, (struct past_row){members[1], (uint32_t)members[0], (uint32_t)members[2],
                                          (uint32_t)members[3], (uint32_t)members[4], (uint32_t)members[5],
                                          members[6] != 0});
    }
    return true;
}

char *past_format(const struct past *past) {
    struct text_writer writer;
    FILE *out = text_writer_open(&writer);
    LIST_EACH (row, past)
        fprintf(out, "%08x%010" PRIx64 "%06x%06x%06x%06x%d\n", row->time, row->workload, row->namespace,
                row->node, row->rule, row->landed, row->blameless);
    return text_writer_close(&writer);
}

const struct record_field window_fields[] = {
    {RECORD_FIELD(struct window, rule, RECORD_TEXT)},
    {RECORD_FIELD(struct window, per, RECORD_TEXT)},
    {RECORD_FIELD(struct window, max, RECORD_INTEGER), .always = true},
    {RECORD_FIELD(struct window, within, RECORD_NUMBER), .always = true},
    {0},
};

uint64_t window_subject(const struct window *window, const struct past_row *row) {
    if (window->rule && past_hash(window->rule) != row->rule)
        return 0;
    if (!window->per)
        return 1;
    if (text_equal(window->per, "workload"))
        return row->workload;
    return text_equal(window->per, "node") ? row->node : row->namespace;
}

double window_release(const struct window *window, double time) {
    return time + PAST_LAG_SECONDS + window->within;
}
