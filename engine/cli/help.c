#include "cli/help.h"

#include "base/text.h"
#include "report/table.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

/* What the user typed before the word "ebbtide". */
static const char *launcher(void) {
    return text_equal(program_invocation_short_name, "kubectl-ebbtide") ? "kubectl " : "";
}

static char *usage_of(const struct command *command) {
    return command->operands ? text_format("%s %s", command->name, command->operands)
                             : text_copy(command->name);
}

static void add_flag(struct table *table, const struct flag *flag, const struct command *command) {
    const char letter[] = {'-', flag->letter, ',', '\0'};
    const char *usage =
        TABLE_TEXT(table, "%-3s --%s%s%s", flag->letter ? letter : "", flag->name, flag->argument ? " " : "",
                   flag->argument ? flag_argument(flag, command) : "");
    const char *help = table_take(
        table, flag->otherwise ? text_format("%s (default: %s)", flag->help, flag_default(flag, command))
                               : text_format("%s%s", flag->help, flag->repeatable ? " (repeatable)" : ""));
    TABLE_ROW(table, {usage, STYLE_NAME}, {help, STYLE_PLAIN});
}

/* Without a command, the flags that all take. */
static void print_flags(struct printer *printer, const struct command *command) {
    printer_heading(printer, "Flags");
    for (struct table table = {.printer = printer}; table_pass(&table);)
        for (size_t id = 0; id < FLAG_COUNT; id++)
            if (flag_is_for(&flags[id], command))
                add_flag(&table, &flags[id], command);
}

static void print_examples(struct printer *printer, const struct command *command) {
    printer_heading(printer, "Examples");
    char *examples = text_copy(command->examples);
    for (char *rest = examples; rest;) {
        const char *line = strsep(&rest, "\n");
        printer_line(printer, STYLE_PLAIN, "  %s%s", text_starts_with(line, "ebbtide ") ? launcher() : "",
                     line);
    }
    free(examples);
}

static void print_command(struct printer *printer, const struct command *command) {
    char *usage = usage_of(command);
    printer_heading(printer, "Usage: %sebbtide %s [FLAGS]", launcher(), usage);
    free(usage);
    printer_section(printer);
    printer_line(printer, STYLE_PLAIN, "%s.", command->summary);
    printer_block(printer, 0, command->description);
    print_flags(printer, command);
    print_examples(printer, command);
}

static void print_program(struct printer *printer, const struct command *const *commands) {
    printer_heading(printer, "Usage: %sebbtide COMMAND [FLAGS]", launcher());
    printer_section(printer);
    printer_line(printer, STYLE_PLAIN, "Evicts Kubernetes pods safely, by rules written in Lua.");
    printer_heading(printer, "Commands");
    for (struct table table = {.printer = printer}; table_pass(&table);) {
        for (size_t id = 0; commands[id]; id++)
            TABLE_ROW(&table, {table_take(&table, usage_of(commands[id])), STYLE_NAME},
                      {commands[id]->summary, STYLE_PLAIN});
    }
    print_flags(printer, NULL);
    printer_section(printer);
    printer_line(printer, STYLE_PLAIN, "Start with \"%sebbtide plan\", which changes nothing.", launcher());
    printer_line(printer, STYLE_PLAIN,
                 "Exit status: 0 done; 1 the work failed; 2 bad usage, policy or input file.");
}

void help_print(struct printer *printer, const struct command *const *commands,
                const struct command *command) {
    if (command)
        print_command(printer, command);
    else
        print_program(printer, commands);
}
