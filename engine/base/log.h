/* Messages and progress for the person who runs the program. Each message is one line, whatever text
 * went into it. A NULL log discards everything. */
#ifndef EBBTIDE_BASE_LOG_H
#define EBBTIDE_BASE_LOG_H

#include "base/record.h"
#include "base/value.h"

#include <stdbool.h>
#include <stdio.h>

struct log {
    FILE *out;
    bool json;  /* each line is an object with `time`, `level` and `message` */
    bool dated; /* each line of text starts with the time */
    bool terminal, progress_shown;
    double next_progress;
};

struct log log_open(FILE *out);

void log_info(struct log *log, const char *format, ...) __attribute__((format(printf, 2, 3)));
void log_warning(struct log *log, const char *format, ...) __attribute__((format(printf, 2, 3)));
void log_error(struct log *log, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* What a line is about: a record with its `fields`, or without them an object. */
struct log_facts {
    const char *event;
    const struct record_field *fields;
    const void *subject;
    unsigned audience;
};

/* As log_info(). A line of JSON also gets the event, and the members of the subject. */
void log_facts(struct log *log, struct log_facts facts, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Cheap to call often, and silent while the work is short. A terminal gets one line that is redrawn;
 * anything else gets a line every few seconds. */
void log_progress(struct log *log, const char *format, ...) __attribute__((format(printf, 2, 3)));
void log_progress_end(struct log *log);

#endif
