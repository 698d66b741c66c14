/* JSON to values and back. A text is held whole, so hand over one object at a time and never a whole list:
 * see base/stream.h. `\u0000` is read as U+FFFD, because strings are C strings throughout, and so is half a
 * surrogate pair. */
#ifndef EBBTIDE_BASE_JSON_H
#define EBBTIDE_BASE_JSON_H

#include "base/error.h"
#include "base/value.h"

#include <stdio.h>

/* Fails with ERROR_INPUT and a message that says what is wrong, but not in which file. */
const struct value *json_parse(struct value_pool *pool, const char *text, size_t length, struct error *error);
/* The same, and on failure `fault` is the offset of the byte where the text went wrong. */
const struct value *json_parse_locating(struct value_pool *pool, const char *text, size_t length,
                                        size_t *fault, struct error *error);

/* These write valid JSON whatever the strings hold, with control characters escaped and invalid UTF-8
 * replaced. Whole numbers have no decimals. NULL is written as null. Callers check ferror(). */
void json_write(FILE *out, const struct value *value);
void json_write_indented(FILE *out, const struct value *value);

/* Writes the pattern with each ' as ", and with these replaced by the next argument as JSON:
 * %s const char *, %v const struct value *, %d int, %z size_t, %f double, %b bool. */
void json_print(FILE *out, const char *pattern, ...);
/* The same as a string that the caller frees, and as a value. */
char *json_format(const char *pattern, ...);
const struct value *json_build(struct value_pool *pool, const char *pattern, ...);

#endif
