#include "cli/command.h"

bool flag_is_for(const struct flag *flag, const struct command *command) {
    uint64_t taken = TAKES(HELP) | TAKES(VERSION) | (command ? command->flags : 0);
    return (taken >> (flag - flags)) & 1;
}

static bool has_own_choices(const struct flag *flag, const struct command *command) {
    return flag == &flags[FLAG_OUTPUT] && command && command->output.choices;
}

const char *flag_argument(const struct flag *flag, const struct command *command) {
    return has_own_choices(flag, command) ? command->output.choices : flag->argument;
}

const char *flag_default(const struct flag *flag, const struct command *command) {
    return has_own_choices(flag, command) ? command->output.otherwise : flag->otherwise;
}
