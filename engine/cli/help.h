/* Help, written from the tables of commands and flags. */
#ifndef EBBTIDE_CLI_HELP_H
#define EBBTIDE_CLI_HELP_H

#include "cli/command.h"
#include "report/printer.h"

/* For one command, or for the program if that is NULL. `commands` ends with NULL. */
void help_print(struct printer *printer, const struct command *const *commands,
                const struct command *command);

#endif
