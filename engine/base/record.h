/* A struct as a JSON object and back, by a table of its fields. A record borrows its texts and values from a
 * pool. */
#ifndef EBBTIDE_BASE_RECORD_H
#define EBBTIDE_BASE_RECORD_H

#include "base/value.h"

#include <stddef.h>
#include <stdio.h>

enum record_type {
    RECORD_TEXT,    /* const char * */
    RECORD_VALUE,   /* const struct value * */
    RECORD_INTEGER, /* int */
    RECORD_NUMBER,  /* double */
    RECORD_TIME,    /* double: seconds since 1970, written as a timestamp without its decimals */
    RECORD_FLAG,    /* bool */
    RECORD_ANSWER,  /* int: 1 for true, -1 for false */
    RECORD_CHOICE,  /* an enum, written as one of `names` */
    RECORD_INNER,   /* a struct, by its own `fields` */
};

/* A table ends with a NULL key. A field that is all zeroes is left out, unless it is there `always`. */
struct record_field {
    const char *key;
    enum record_type type;
    size_t offset;
    unsigned audiences; /* bits of the table's own choosing: who is shown the field */
    bool always;
    const char *const *names; /* by number, ended by a NULL after the first */
    const struct record_field *fields;
};

#define RECORD_FIELD(record, member, field_type)                                                             \
    .key = #member, .type = (field_type), .offset = offsetof(record, member)

/* Both give the fields that have every bit of `audience`, so with 0 all. The first keeps the table's order.
 */
void record_write(FILE *out, const struct record_field *fields, const void *record, unsigned audience);
const struct value *record_value(struct value_pool *pool, const struct record_field *fields,
                                 const void *record, unsigned audience);
/* As record_write(), to go on with an object that is open: each field after a comma, and without spaces. */
void record_write_members(FILE *out, const struct record_field *fields, const void *record,
                          unsigned audience);

/* Sets every field, from an object of any pool. Returns the key of the first that has a wrong type, or that
 * should be there `always` and is not; or NULL. */
const char *record_read(struct value_pool *pool, const struct record_field *fields,
                        const struct value *object, void *record);
/* Has the record borrow from this pool. */
void record_adopt(struct value_pool *pool, const struct record_field *fields, void *record);

#endif
