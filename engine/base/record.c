#include "base/record.h"

#include "base/json.h"
#include "base/text.h"
#include "base/units.h"

#include <string.h>

#define MEMBER(type) (*(type *)((char *)record + field->offset))

static bool is_set(const struct record_field *field, const void *record) {
    switch (field->type) {
    case RECORD_TEXT:
    case RECORD_VALUE:
        return MEMBER(const void *) != NULL;
    case RECORD_NUMBER:
    case RECORD_TIME:
        return MEMBER(double) != 0;
    case RECORD_FLAG:
        return MEMBER(bool);
    case RECORD_INNER:
        for (const struct record_field *inner = field->fields; inner->key; inner++)
            if (is_set(inner, &MEMBER(char)))
                return true;
        return false;
    default:
        return MEMBER(int) != 0;
    }
}

struct spacing {
    const char *comma, *colon;
};

static void write_object(FILE *out, const struct record_field *fields, const void *record, unsigned audience,
                         struct spacing spacing);

static void write_member(FILE *out, const struct record_field *field, const void *record,
                         struct spacing spacing) {
    switch (field->type) {
    case RECORD_TEXT:
        json_print(out, "%s", MEMBER(const char *));
        break;
    case RECORD_VALUE:
        json_write(out, MEMBER(const struct value *));
        break;
    case RECORD_INTEGER:
        json_print(out, "%d", MEMBER(int));
        break;
    case RECORD_NUMBER:
        json_print(out, "%f", MEMBER(double));
        break;
    case RECORD_TIME:
        json_print(out, "%s", is_set(field, record) ? timestamp_format((int64_t)MEMBER(double)).text : NULL);
        break;
    case RECORD_FLAG:
    case RECORD_ANSWER:
        json_print(out, "%b", field->type == RECORD_FLAG ? MEMBER(bool) : MEMBER(int) > 0);
        break;
    case RECORD_CHOICE:
        json_print(out, "%s", field->names[MEMBER(int)]);
        break;
    case RECORD_INNER:
        if (is_set(field, record))
            write_object(out, field->fields, &MEMBER(char), 0, spacing);
        else
            json_write(out, NULL);
    }
}

static void write_members(FILE *out, const struct record_field *fields, const void *record, unsigned audience,
                          struct spacing spacing, const char *before) {
    for (const struct record_field *field = fields; field->key; field++) {
        if ((field->audiences & audience) != audience || !(field->always || is_set(field, record)))
            continue;
        fputs_unlocked(before, out);
        json_print(out, "%s", field->key);
        fputs_unlocked(spacing.colon, out);
        write_member(out, field, record, spacing);
        before = spacing.comma;
    }
}

static void write_object(FILE *out, const struct record_field *fields, const void *record, unsigned audience,
                         struct spacing spacing) {
    fputc('{', out);
    write_members(out, fields, record, audience, spacing, "");
    fputc('}', out);
}

void record_write(FILE *out, const struct record_field *fields, const void *record, unsigned audience) {
    write_object(out, fields, record, audience, (struct spacing){", ", ": "});
}

void record_write_members(FILE *out, const struct record_field *fields, const void *record,
                          unsigned audience) {
    write_members(out, fields, record, audience, (struct spacing){",", ":"}, ",");
}

const struct value *record_value(struct value_pool *pool, const struct record_field *fields,
                                 const void *record, unsigned audience) {
    struct text_writer writer;
    record_write(text_writer_open(&writer), fields, record, audience);
    char *text = text_writer_close(&writer);
    const struct value *object = json_parse(pool, text, writer.length, &(struct error){0});
    free(text);
    return object;
}

static int choice_of(const struct record_field *field, const struct value *given) {
    for (int i = 1; field->names[i]; i++)
        if (value_is_text(given, field->names[i]))
            return i;
    return 0;
}

static bool read_member(struct value_pool *pool, const struct record_field *field, const struct value *given,
                        void *record) {
    switch (field->type) {
    case RECORD_TEXT:
        MEMBER(const char *) = value_text(given) ? value_text(value_copy(pool, given)) : NULL;
        return value_text(given) != NULL;
    case RECORD_VALUE:
        MEMBER(const struct value *) = given ? value_copy(pool, given) : NULL;
        return true;
    case RECORD_INTEGER:
        MEMBER(int) = (int32_t)value_integer(given, 0);
        return value_type(given) == VALUE_NUMBER;
    case RECORD_NUMBER:
        MEMBER(double) = value_number(given, 0);
        return value_type(given) == VALUE_NUMBER;
    case RECORD_TIME:
        return (MEMBER(double) = (double)timestamp_of(given, 0)) > 0;
    case RECORD_FLAG:
        MEMBER(bool) = value_is_true(given);
        return value_type(given) == VALUE_BOOLEAN;
    case RECORD_ANSWER:
        MEMBER(int) = given ? 2 * value_is_true(given) - 1 : 0;
        return value_type(given) == VALUE_BOOLEAN;
    case RECORD_CHOICE:
        return (MEMBER(int) = choice_of(field, given)) != 0;
    default:
        return !record_read(pool, field->fields, given, &MEMBER(char));
    }
}

const char *record_read(struct value_pool *pool, const struct record_field *fields,
                        const struct value *object, void *record) {
    const char *wrong = NULL;
    for (const struct record_field *field = fields; field->key; field++) {
        const struct value *given = value_get(object, field->key);
        bool needed = given || (field->always && field->type != RECORD_INNER);
        if (!read_member(pool, field, given, record) && needed && !wrong)
            wrong = field->key;
    }
    return wrong;
}

void record_adopt(struct value_pool *pool, const struct record_field *fields, void *record) {
    for (const struct record_field *field = fields; field->key; field++) {
        if (field->type == RECORD_TEXT && is_set(field, record))
            MEMBER(const char *) = value_text(value_new_string(pool, MEMBER(const char *)));
        else if (field->type == RECORD_VALUE && is_set(field, record))
            MEMBER(const struct value *) = value_copy(pool, MEMBER(const struct value *));
        else if (field->type == RECORD_INNER)
            record_adopt(pool, field->fields, &MEMBER(char));
    }
}
