#include "cli/parser.h"

#include "base/text.h"
#include "cli/commands.h"
#include "cli/inherited.h"

#include <ctype.h>
#include <string.h>

static bool looks_like_flag(const char *word) {
    return word[0] == '-' && word[1] != '\0';
}

static bool looks_like_value(const char *word) {
    return word && (!looks_like_flag(word) || isdigit((unsigned char)word[1]));
}

/* Of "--name" or "--name=value", and else empty. The caller frees it. */
static char *long_name_of(const char *word) {
    char *name = text_format("%.*s", word[1] == '-' ? (int)strcspn(word + 2, "=") : 0, word + 2);
    for (char *underscore = strchr(name, '_'); underscore; underscore = strchr(underscore, '_'))
        *underscore = '-';
    return name;
}

/* Such as -now, which is not -n with the value "ow". */
static bool lacks_a_dash(const char *word, size_t length) {
    for (const struct flag *flag = flags; flag < flags + FLAG_COUNT; flag++)
        if (strlen(flag->name) == length - 1 && text_starts_with(word + 1, flag->name))
            return true;
    return false;
}

/* `attached` is set to a value within the same word. */
static const struct flag *find_flag(const char *word, const char *name, const char **attached) {
    size_t length = strcspn(word, "=");
    *attached = word[length] ? word + length + 1 : NULL;
    for (const struct flag *flag = flags; flag < flags + FLAG_COUNT; flag++) {
        if (text_equal(name, flag->name))
            return flag;
        if (word[1] != flag->letter || (length > 2 && (!flag->argument || lacks_a_dash(word, length))))
            continue;
        if (length > 2)
            *attached = word + 2;
        return flag;
    }
    return NULL;
}

static const char *advice_for_drain(const char *typed) {
    static const struct {
        const char *name, *advice;
    } habits[] = {
        {"--force", "to evict pods that have no controller, give --disable ownerless"},
        {"--delete-emptydir-data", "to evict pods with local data, give --disable local-storage"},
        {"--ignore-daemonsets", "DaemonSets' pods stay without it"},
        {"--grace-period", "set grace_period in a policy"},
        {"--disable-eviction", "pods go only through the Eviction API, so that budgets hold"},
    };
    for (size_t i = 0; i < COUNT_OF(habits); i++)
        if (text_equal(typed, habits[i].name))
            return habits[i].advice;
    return NULL;
}

/* kubectl's flags for narrowing, whose work the policy does here. */
static const char *advice_for(const struct command *command, const char *typed, bool resembles_ours) {
    static const struct {
        const char *letter, *name, *advice;
    } habits[] = {
        {"-n", "--namespace", "to act on only some namespaces, set match.namespaces on the policy's entries"},
        {"-l", "--selector", "to narrow a plan, set match.selector on the policy's entries"},
        {"-A", "--all-namespaces", "every namespace is read without it"},
    };
    bool takes_namespace = command && flag_is_for(&flags[FLAG_NAMESPACE], command);
    for (size_t i = 0; i < COUNT_OF(habits); i++) {
        if (takes_namespace && text_equal(habits[i].letter, "-n"))
            continue;
        bool attached = !resembles_ours && text_starts_with(typed, habits[i].letter);
        if (attached || text_equal(typed, habits[i].letter) || text_starts_with(typed, habits[i].name))
            return command == &command_explain ? "name the pod as NAMESPACE/POD" : habits[i].advice;
    }
    return NULL;
}

static bool refuse_unknown_flag(const struct command *command, const char *word, struct error *error) {
    /* A key in PEM form starts with dashes too, and must not be quoted. */
    char *typed = text_format("%.*s", (int)strcspn(word, "= \n"), word);
    struct text_suggestion suggestion = {.misspelt = typed + strspn(typed, "-")};
    for (const struct flag *flag = flags; flag < flags + FLAG_COUNT; flag++)
        if (!command || flag_is_for(flag, command))
            text_suggest(&suggestion, flag->name);
    const char *advice = command == &command_drain ? advice_for_drain(typed)
                                                   : advice_for(command, typed, suggestion.nearest != NULL);
    if (advice)
        error_set(error, ERROR_INPUT, "there is no flag %s; %s", typed, advice);
    else if (suggestion.nearest)
        error_set(error, ERROR_INPUT, "there is no flag %s; did you mean --%s?", typed, suggestion.nearest);
    else
        error_set(error, ERROR_INPUT, "there is no flag %s; \"ebbtide help %s\" lists them", typed,
                  command ? command->name : "COMMAND");
    free(typed);
    return false;
}

static bool is_choice(const char *choices, const char *value) {
    for (size_t length = 0; *choices; choices += length + (choices[length] == '|')) {
        length = strcspn(choices, "|");
        if (length == strlen(value) && text_starts_with(choices, value))
            return true;
    }
    return false;
}

static bool check_value(const struct flag *flag, const struct command *command, const char *value,
                        struct error *error) {
    const char *expected = flag->argument ? flag_argument(flag, command) : "true|false";
    if (!*value)
        return error_set(error, ERROR_INPUT, "--%s needs a value: --%s=%s", flag->name, flag->name, expected);
    if (strchr(expected, '|') && !is_choice(expected, value))
        return error_set(error, ERROR_INPUT, "--%s takes %s, not \"%s\"", flag->name, expected, value);
    return true;
}

static bool check_values(const struct arguments *arguments, struct error *error) {
    for (const struct flag *flag = flags; flag < flags + FLAG_COUNT; flag++) {
        const struct argument_list *values = &arguments->values[flag - flags];
        for (size_t i = 0; i < values->count; i++)
            if (!check_value(flag, arguments->command, values->items[i], error))
                return false;
        if (values->count > 1 && !flag->repeatable)
            return error_set(error, ERROR_INPUT, "--%s is given twice; give it once", flag->name);
    }
    return true;
}

static bool is_truth(const char *word) {
    return word && (strcasecmp(word, "true") == 0 || strcasecmp(word, "false") == 0);
}

/* Moves `words` on if the value is the next word. That word is never a flag: with an empty $CONTEXT,
 * `--context $CONTEXT --dry-run` must not lose its dry run. */
static bool add_flag(struct arguments *arguments, char *const **words, struct error *error) {
    const char *word = (*words)[0], *next = (*words)[1], *value = NULL;
    char *name = long_name_of(word);
    const struct flag *flag = find_flag(word, name, &value);
    const struct inherited_flag *inherited = inherited_find(name);
    free(name);
    bool narrows_pods = (flag == &flags[FLAG_SELECTOR] || flag == &flags[FLAG_NAMESPACE]) &&
                        arguments->command && !flag_is_for(flag, arguments->command);
    if ((!flag && !inherited) || narrows_pods)
        return refuse_unknown_flag(arguments->command, word, error);
    bool is_switch = flag ? !flag->argument : inherited->is_switch;
    if (is_switch && !value && is_truth(next))
        return error_set(error, ERROR_INPUT, "%s is a switch, whose value needs \"=\"; write %s=%s", word,
                         word, next);
    if (is_switch)
        value = value ? arguments_truth(value) : "true";
    if (!value)
        value = looks_like_value(next) ? *++*words : "";
    if (!flag)
        return inherited_apply(inherited, value, arguments, error);
    LIST_PUSH(&arguments->values[flag - flags], value);
    return true;
}

static bool add_operand(struct arguments *arguments, const char *word, struct error *error) {
    if (arguments->command)
        LIST_PUSH(&arguments->operands, word);
    else
        arguments->command = command_find(word, error);
    return arguments->command != NULL;
}

static bool check_flags(const struct arguments *arguments, struct error *error) {
    const struct command *command = arguments->command;
    for (const struct flag *flag = flags; flag < flags + FLAG_COUNT; flag++) {
        if (arguments->values[flag - flags].count == 0 || flag_is_for(flag, command))
            continue;
        for (size_t i = 0; i < COUNT_OF(command->refusals); i++)
            if (command->refusals[i].reason && command->refusals[i].flag == flag - flags)
                return error_set(error, ERROR_INPUT, "%s does not take --%s: %s", command->name, flag->name,
                                 command->refusals[i].reason);
        return error_set(error, ERROR_INPUT, "%s does not take --%s; \"ebbtide help %s\" lists its flags",
                         command->name, flag->name, command->name);
    }
    return true;
}

static bool check_operands(const struct arguments *arguments, struct error *error) {
    const struct command *command = arguments->command;
    if (arguments->operands.count < command->fewest_operands)
        return error_set(error, ERROR_INPUT, "%s needs %s", command->name, command->operands);
    if (arguments->operands.count <= command->most_operands)
        return true;
    const char *extra = arguments->operands.items[command->most_operands];
    if (command->operands)
        return error_set(error, ERROR_INPUT, "\"%s\" is one argument too many for \"ebbtide %s %s\"", extra,
                         command->name, command->operands);
    bool is_policy = text_glob("*.y*ml", extra) && flag_is_for(&flags[FLAG_POLICY], command);
    return error_set(error, ERROR_INPUT, "%s takes only flags, not \"%s\"%s", command->name, extra,
                     is_policy ? "; put --policy before a policy" : "");
}

/* A switch that is set to false was not forgotten. */
static void note_idle_flags(struct arguments *arguments) {
    for (const struct flag *flag = flags; flag < flags + FLAG_COUNT; flag++)
        if (flag->needs && arguments->values[flag - flags].count > 0 &&
            arguments->values[flag->needs - flags].count == 0)
            LIST_PUSH(&arguments->notices,
                      text_format("--%s has no effect without --%s", flag->name, flag->needs->name));
}

bool parser_read(struct arguments *arguments, char *const *words, struct error *error) {
    for (bool flags_ended = false; *words; words++) {
        if (flags_ended || !looks_like_flag(*words)) {
            if (!add_operand(arguments, *words, error))
                return false;
        } else if (text_equal(*words, "--")) {
            flags_ended = true;
        } else if (!add_flag(arguments, &words, error)) {
            return false;
        }
    }
    /* The descheduler has no commands, so the flag that it cannot do without is what asks for a run. */
    if (!arguments->command && arguments->inherited.like_descheduler)
        arguments->command = &command_run;
    if (!arguments->command || arguments_have(arguments, FLAG_HELP) ||
        arguments_have(arguments, FLAG_VERSION))
        return check_values(arguments, error);
    note_idle_flags(arguments);
    return check_flags(arguments, error) && check_values(arguments, error) &&
           check_operands(arguments, error);
}
