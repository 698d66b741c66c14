#include "base/embedded.h"
#include "base/text.h"
#include "cli/session.h"
#include "policy/load.h"

static bool refuse_rule(const struct value *rules, const char *name, struct error *error) {
    struct text_suggestion suggestion = {.misspelt = name};
    VALUE_EACH (rule, rules)
        text_suggest(&suggestion, value_get_text(rule, "name"));
    if (suggestion.nearest)
        return error_set(error, ERROR_INPUT, "there is no built-in rule \"%s\"; did you mean \"%s\"?", name,
                         suggestion.nearest);
    return error_set(error, ERROR_INPUT, "there is no built-in rule \"%s\"; \"ebbtide rules\" lists them",
                     name);
}

static const struct value *describe(struct session *session, const char *name, struct error *error) {
    if (text_ends_with(name, ".lua"))
        return policy_call_library(session->pool, "catalog", "file", value_new_string(session->pool, name),
                                   error);
    const struct value *catalog = policy_call_library(session->pool, "catalog", "rules", NULL, error);
    if (!catalog || !name)
        return catalog;
    const struct value *rule = value_find(catalog, "name", name);
    if (!rule)
        refuse_rule(catalog, name, error);
    return rule;
}

static bool print_source(struct session *session, const char *name, struct error *error) {
    if (!name || text_ends_with(name, ".lua"))
        return error_set(error, ERROR_INPUT,
                         "--source needs the name of a built-in rule; \"ebbtide rules\" lists them");
    if (session_wants_json(session))
        return error_set(error, ERROR_INPUT, "--source prints Lua; leave out -o json");
    if (!describe(session, name, error))
        return false;
    char *ending = text_format("/%s.lua", name);
    for (const struct embedded_file *file = embedded_files; file->path; file++)
        if (text_starts_with(file->path, "rules/") && text_ends_with(file->path, ending))
            fputs(file->text, session->printer->out);
    free(ending);
    return true;
}

static bool rules(struct session *session, struct error *error) {
    const struct argument_list *names = &session->arguments->operands;
    const char *name = names->count > 0 ? names->items[0] : NULL;
    if (arguments_have(session->arguments, FLAG_SOURCE))
        return print_source(session, name, error);
    const struct value *described = describe(session, name, error);
    if (!described)
        return false;
    if (session_wants_json(session))
        session_print_json(session, described);
    else if (name)
        report_rule(session->printer, described);
    else
        report_rules(session->printer, described);
    return true;
}

const struct command command_rules = {
    .name = "rules",
    .operands = "[NAME]",
    .most_operands = 1,
    .summary = "List the built-in rules, or show one's parameters",
    .description = "A policy names a rule with `use`, and sets its parameters with `with`.\n"
                   "A NAME that ends in .lua is the file of a rule of your own.",
    .examples = "ebbtide rules\n"
                "ebbtide rules pod-lifetime --source > mine.lua\n"
                "ebbtide rules ./mine.lua\n"
                "ebbtide rules -o json",
    .flags = TAKES(SOURCE) | TAKES(OUTPUT),
    .run = rules,
};
