#include "cli/commands.h"

#include "base/text.h"
#include "cli/help.h"
#include "cli/session.h"

const struct command *const commands[] = {
    &command_plan,        &command_explain,  &command_eval,  &command_diff,
    &command_simulate,    &command_run,      &command_drain, &command_uncordon,
    &command_status,      &command_history,  &command_pause, &command_resume,
    &command_check,       &command_convert,  &command_rbac,  &command_snapshot,
    &command_rules,       &command_profiles, &command_new,   &command_test,
    &command_definitions, &command_version,  &command_help,  NULL};

const struct command *command_find(const char *name, struct error *error) {
    struct text_suggestion suggestion = {.misspelt = name};
    for (size_t i = 0; commands[i]; i++) {
        if (text_equal(commands[i]->name, name))
            return commands[i];
        text_suggest(&suggestion, commands[i]->name);
    }
    if (suggestion.nearest)
        error_set(error, ERROR_INPUT, "there is no command \"%s\"; did you mean \"%s\"?", name,
                  suggestion.nearest);
    else
        error_set(error, ERROR_INPUT, "there is no command \"%s\"; \"ebbtide help\" lists them", name);
    return NULL;
}

/* This command is about the table that it stands in, so it lives here. */
static bool help(struct session *session, struct error *error) {
    const struct argument_list *names = &session->arguments->operands;
    const struct command *command = names->count > 0 ? command_find(names->items[0], error) : NULL;
    if (names->count > 0 && !command)
        return false;
    help_print(session->printer, commands, command);
    return true;
}

const struct command command_help = {
    .name = "help",
    .operands = "[COMMAND]",
    .most_operands = 1,
    .summary = "Show a command's flags, with examples",
    .description = "Without a command it lists them all.",
    .examples = "ebbtide help plan",
    .run = help,
};
