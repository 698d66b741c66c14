/* The table of commands. A new one is a file under commands/, a name here and a row in commands.c. */
#ifndef EBBTIDE_CLI_COMMANDS_H
#define EBBTIDE_CLI_COMMANDS_H

#include "cli/command.h"

extern const struct command command_plan, command_explain, command_eval, command_diff, command_simulate,
    command_run, command_drain, command_uncordon, command_status, command_history, command_pause,
    command_resume, command_check, command_convert, command_rbac, command_snapshot, command_rules,
    command_profiles, command_new, command_test, command_definitions, command_version, command_help;

/* In the order that help lists them, and ended by NULL. */
extern const struct command *const commands[];

/* Fails with ERROR_INPUT and the nearest name. */
const struct command *command_find(const char *name, struct error *error);

#endif
