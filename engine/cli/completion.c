#include "cli/completion.h"

#include "base/text.h"
#include "cli/commands.h"
#include "policy/load.h"

#include <string.h>

struct completion {
    struct session *session;
    const struct command *command; /* NULL until one is named */
    const struct flag *awaiting;   /* the flag whose value comes next */
    const char *typed;
    size_t operands, offered;
    bool given[FLAG_COUNT];
    bool flags_ended, lost, wants_files;
};

static void offer(struct completion *completion, const char *word, const char *description) {
    if (!text_starts_with(word, completion->typed))
        return;
    fprintf(completion->session->printer->out, "%s%s%s\n", word, *description ? "\t" : "", description);
    completion->offered++;
}

static void offer_commands(struct completion *completion) {
    for (size_t id = 0; commands[id]; id++)
        offer(completion, commands[id]->name, commands[id]->summary);
}

static void offer_flags(struct completion *completion) {
    for (const struct flag *flag = flags; flag < flags + FLAG_COUNT; flag++) {
        char *word = text_format("--%s", flag->name);
        if (flag_is_for(flag, completion->command) && (flag->repeatable || !completion->given[flag - flags]))
            offer(completion, word, flag->help);
        free(word);
    }
}

/* `usage` is what help shows, such as "FILE" or "table|json". */
static void offer_by_usage(struct completion *completion, const char *usage) {
    completion->wants_files = strstr(usage, "FILE") || strstr(usage, "PATH");
    if (!strchr(usage, '|'))
        return;
    char *choices = text_copy(usage);
    for (char *rest = choices; rest;)
        offer(completion, strsep(&rest, "|"), "");
    free(choices);
}

static bool offer_listed(struct completion *completion, const char *module, const char *function,
                         struct error *error) {
    const struct value *listed =
        policy_call_library(completion->session->pool, module, function, NULL, error);
    VALUE_EACH (item, listed)
        offer(completion, value_get_text(item, "name"), value_get_text(item, "summary"));
    return listed != NULL;
}

static bool offer_values(struct completion *completion, const struct flag *flag, struct error *error) {
    if (flag == &flags[FLAG_PROFILE])
        return offer_listed(completion, "profiles", "list", error);
    if (flag == &flags[FLAG_DISABLE])
        return offer_listed(completion, "catalog", "rules", error);
    if (flag == &flags[FLAG_TLS_MIN_VERSION])
        offer_by_usage(completion, "VersionTLS12|VersionTLS13");
    else
        offer_by_usage(completion, flag->argument ? flag_argument(flag, completion->command) : "true|false");
    return true;
}

static bool offer_operands(struct completion *completion, struct error *error) {
    const struct command *command = completion->command;
    if (command == &command_profiles)
        return offer_listed(completion, "profiles", "list", error);
    if (command == &command_rules) {
        completion->wants_files = true;
        return offer_listed(completion, "catalog", "rules", error);
    }
    if (!command || command == &command_help)
        offer_commands(completion);
    else
        offer_by_usage(completion, command == &command_diff ? "FILE" : command->operands);
    return true;
}

/* Of "--name", "--name=value" or "-l". */
static const struct flag *flag_named_by(const char *word) {
    size_t length = strcspn(word, "=");
    for (const struct flag *flag = flags; flag < flags + FLAG_COUNT; flag++)
        if (word[1] == '-' ? length == strlen(flag->name) + 2 && text_starts_with(word + 2, flag->name)
                           : length == 2 && word[1] == flag->letter)
            return flag;
    return NULL;
}

static void read_flag(struct completion *completion, const char *word) {
    const struct flag *flag = flag_named_by(word);
    completion->flags_ended = text_equal(word, "--");
    completion->awaiting = flag && flag->argument && !strchr(word, '=') ? flag : NULL;
    if (flag)
        completion->given[flag - flags] = true;
}

static void read_word(struct completion *completion, const char *word) {
    if (!completion->flags_ended && word[0] == '-' && word[1]) {
        read_flag(completion, word);
    } else if (completion->awaiting) {
        completion->awaiting = NULL;
    } else if (completion->command) {
        completion->operands++;
    } else {
        struct error unknown = {0};
        completion->command = command_find(word, &unknown);
        completion->lost = !completion->command;
    }
}

static bool offer_all(struct completion *completion, struct error *error) {
    const struct command *command = completion->command;
    const char *equals = strchr(completion->typed, '=');
    bool is_flag = !completion->flags_ended && completion->typed[0] == '-';
    if (is_flag && equals) {
        const struct flag *flag = flag_named_by(completion->typed);
        completion->typed = equals + 1;
        return !flag || offer_values(completion, flag, error);
    }
    if (!is_flag && completion->awaiting)
        return offer_values(completion, completion->awaiting, error);
    if (!is_flag && (!command || completion->operands < command->most_operands))
        return offer_operands(completion, error);
    if (!completion->flags_ended)
        offer_flags(completion);
    return true;
}

bool completion_print(struct session *session, char *const *words, struct error *error) {
    struct completion completion = {.session = session};
    for (; words[0] && words[1] && !completion.lost; words++)
        read_word(&completion, *words);
    completion.typed = *words ? *words : "";
    if (!completion.lost && !offer_all(&completion, error))
        return false;
    fputs(completion.wants_files && completion.offered == 0 ? ":0\n" : ":4\n", session->printer->out);
    return true;
}
