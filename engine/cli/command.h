/* What a command is. Each describes itself in its file under commands/, and parsing, help, completion and the
 * man page read that. */
#ifndef EBBTIDE_CLI_COMMAND_H
#define EBBTIDE_CLI_COMMAND_H

#include "base/error.h"
#include "cli/flag.h"

#include <stddef.h>
#include <stdint.h>

struct session;

_Static_assert(FLAG_COUNT <= 64, "a command's flags are the bits of one word");
#define TAKES(flag) (UINT64_C(1) << FLAG_##flag)
#define FLAGS_OF_POLICY (TAKES(POLICY) | TAKES(PROFILE) | TAKES(DISABLE))
#define FLAGS_OF_SERVER (TAKES(KUBECONFIG) | TAKES(CONTEXT))
#define FLAGS_OF_READINGS (TAKES(STATE_NAMESPACE) | TAKES(PROMETHEUS_URL))

struct command {
    const char *name;
    const char *operands; /* as the usage line shows them, or NULL */
    size_t fewest_operands, most_operands;
    const char *summary;     /* one line */
    const char *description; /* lines, already wrapped */
    const char *examples;    /* one on each line */
    uint64_t flags;          /* besides --help and --version */
    /* Its choices for --output and their default, if they are not the flag's own. */
    struct {
        const char *choices, *otherwise;
    } output;
    /* Why it does not take a flag that one would expect it to. */
    struct {
        enum flag_id flag;
        const char *reason;
    } refusals[2];
    bool (*run)(struct session *session, struct error *error);
};

/* In these the command may be NULL, for none. That takes only the flags that all take. */
bool flag_is_for(const struct flag *flag, const struct command *command);
/* The flag's `argument` and its `otherwise`, for that command. */
const char *flag_argument(const struct flag *flag, const struct command *command);
const char *flag_default(const struct flag *flag, const struct command *command);

#endif
