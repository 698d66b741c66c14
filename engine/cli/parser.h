/* The command line, checked against the tables of commands and flags.
 *
 * Flags stand anywhere before a `--`, as `--flag value`, `--flag=value`, `-o value` or `-ovalue`. A
 * switch also takes `=true` and `=false`, and `_` stands for `-` in a name. Values are lent from argv. */
#ifndef EBBTIDE_CLI_PARSER_H
#define EBBTIDE_CLI_PARSER_H

#include "cli/arguments.h"

/* `words` ends with NULL. Fails with ERROR_INPUT. Clear the arguments either way. */
bool parser_read(struct arguments *arguments, char *const *words, struct error *error);

#endif
