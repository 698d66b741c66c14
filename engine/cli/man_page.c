#include "cli/man_page.h"

#include "base/memory.h"
#include "cli/commands.h"

#include <stdlib.h>
#include <time.h>

static const char opening[] =
    ".nh\n"
    ".ad l\n"
    ".SH NAME\n"
    "ebbtide \\- evict Kubernetes pods safely, by rules written in Lua\n"
    ".SH SYNOPSIS\n"
    "\\fBebbtide\\fR \\fICOMMAND\\fR [\\fIFLAGS\\fR]\n"
    ".br\n"
    "\\fBkubectl ebbtide\\fR \\fICOMMAND\\fR [\\fIFLAGS\\fR]\n"
    ".SH DESCRIPTION\n"
    "A policy names the rules that decide which pods should go and which must stay.\n"
    "Start with \\fBebbtide plan\\fR, which changes nothing.\n"
    "Results go to standard output, and logs to standard error.\n";

static const char closing[] =
    ".SH ENVIRONMENT\n"
    ".TP\n.B KUBECONFIG\nThe kubeconfig files, in place of \\fI\\(ti/.kube/config\\fR.\n"
    ".TP\n.BR HTTPS_PROXY \", \" HTTP_PROXY \", \" NO_PROXY\nThe proxy, and the hosts that need none.\n"
    ".TP\n.B NO_COLOR\nTurns colours off.\n"
    ".TP\n.B TZDIR\nThe time zones, in place of \\fI/usr/share/zoneinfo\\fR.\n"
    ".SH EXIT STATUS\n"
    ".TP\n.B 0\nDone.\n"
    ".TP\n.B 1\nThe work failed.\n"
    ".TP\n.B 2\nBad usage, policy or input file.\n"
    ".SH SEE ALSO\n"
    ".BR kubectl (1)\n"
    ".PP\n"
    "The manual starts at \\fIshare/doc/ebbtide/README.md\\fR, under \\fI/usr\\fR or \\fI/usr/local\\fR.\n";

/* roff would take these for requests, or set them as typographic marks that no shell accepts. */
static const char *escape_of(char character) {
    static const char *const escapes[][2] = {{"\\", "\\e"},  {"-", "\\-"},   {"'", "\\(aq"}, {"`", "\\(ga"},
                                             {"~", "\\(ti"}, {"^", "\\(ha"}, {"\"", "\\(dq"}};
    for (size_t i = 0; i < COUNT_OF(escapes); i++)
        if (escapes[i][0][0] == character)
            return escapes[i][1];
    return NULL;
}

/* `before` and `after` are roff already. */
static void put(FILE *out, const char *before, const char *text, const char *after) {
    fputs(before, out);
    for (const char *at = text; *at; at++) {
        if (*at == '.' && (at == text || at[-1] == '\n'))
            fputs("\\&", out);
        const char *escape = escape_of(*at);
        if (escape)
            fputs(escape, out);
        else
            fputc(*at, out);
    }
    fputs(after, out);
}

static void print_title(FILE *out) {
    const char *fixed = getenv("SOURCE_DATE_EPOCH");
    time_t moment = fixed && *fixed ? (time_t)strtoll(fixed, NULL, 10) : time(NULL);
    struct tm day = {0};
    char date[32] = "";
    if (!gmtime_r(&moment, &day) || !strftime(date, sizeof date, "%Y-%m-%d", &day))
        date[0] = '\0';
    fprintf(out, ".TH EBBTIDE 1 \"%s\" \"ebbtide %s\" \"User Commands\"\n", date, EBBTIDE_BUILD_VERSION);
}

static void print_flag(FILE *out, const struct flag *flag, const struct command *command) {
    fputs(".TP\n", out);
    if (flag->letter)
        fprintf(out, "\\fB\\-%c\\fR, ", flag->letter);
    put(out, "\\fB\\-\\-", flag->name, "\\fR");
    if (flag->argument)
        put(out, " \\fI", flag_argument(flag, command), "\\fR");
    put(out, "\n", flag->help, flag->repeatable ? " (repeatable)" : "");
    if (flag->otherwise)
        put(out, " (default: ", flag_default(flag, command), ")");
    fputs(".\n", out);
}

/* The flags that every command takes are told once. */
static void print_command(FILE *out, const struct command *command) {
    put(out, ".SS ebbtide ", command->name, "");
    if (command->operands)
        put(out, " ", command->operands, "");
    put(out, "\n", command->summary, ".\n");
    put(out, "", command->description, "\n");
    for (const struct flag *flag = flags; flag < flags + FLAG_COUNT; flag++)
        if (flag_is_for(flag, command) && !flag_is_for(flag, NULL))
            print_flag(out, flag, command);
    put(out, ".PP\nExamples:\n.RS 2\n.EX\n", command->examples, "\n.EE\n.RE\n");
}

void man_page_print(FILE *out) {
    print_title(out);
    fputs(opening, out);
    fputs(".SH OPTIONS\nEvery command takes these, beside its own.\n", out);
    for (const struct flag *flag = flags; flag < flags + FLAG_COUNT; flag++)
        if (flag_is_for(flag, NULL))
            print_flag(out, flag, NULL);
    fputs(".SH COMMANDS\n", out);
    for (size_t id = 0; commands[id]; id++)
        print_command(out, commands[id]);
    fputs(closing, out);
}
