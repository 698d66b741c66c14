/* The command line, checked against the tables of commands and flags.
 *
 * Flags stand anywhere before a `--`, as `--flag value`, `--flag=value`, `-o value` or `-ovalue`. A
 * switch also takes `=true` and `=false`, and `_` stands for `-` in a name. Values are lent from argv. */
#ifndef EBBTIDE_CLI_ARGUMENTS_H
#define EBBTIDE_CLI_ARGUMENTS_H

#include "base/memory.h"
#include "cli/flag.h"

struct argument_list {
    LIST_OF(const char *);
};

struct arguments {
    const struct command *command;         /* NULL if none was named */
    const struct command *implied_command; /* by a flag, if none is named */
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

/* `words` ends with NULL. Fails with ERROR_INPUT. Clear the arguments either way. */
bool arguments_parse(struct arguments *arguments, char *const *words, struct error *error);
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
