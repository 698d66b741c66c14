/* What the command line says, once cli/parser.h has checked it. */
#ifndef EBBTIDE_CLI_ARGUMENTS_H
#define EBBTIDE_CLI_ARGUMENTS_H

#include "base/memory.h"
#include "cli/command.h"

struct argument_list {
    LIST_OF(const char *);
};

struct arguments {
    const struct command *command; /* NULL if none was named */
    struct {
        const char *host, *port; /* NULL unless given */
        bool like_descheduler;   /* it was started as that is, which serves unless told not to */
    } inherited;
    struct argument_list operands;
    struct argument_list values[FLAG_COUNT];
    struct {
        LIST_OF(char *);
    } notices; /* for the log */
};

void arguments_clear(struct arguments *arguments);

/* "true" or "false" for each of Go's spellings of those; any other text as it is. */
const char *arguments_truth(const char *text);

/* The flag's value, else its default, else NULL. */
const char *arguments_text(const struct arguments *arguments, enum flag_id id);
/* Fails with ERROR_INPUT if the flag's value cannot name a namespace or, if `dotted`, another object. */
bool arguments_check_name(const struct arguments *arguments, enum flag_id id, bool dotted,
                          struct error *error);

/* Whether the flag was given and, if it is a switch, not as `=false`. */
bool arguments_have(const struct arguments *arguments, enum flag_id id);

#endif
