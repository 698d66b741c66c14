#include "base/embedded.h"
#include "base/text.h"
#include "cli/session.h"
#include "cli/table.h"
#include "policy/load.h"

static const struct group {
    const char *title, *kind;
    bool default_guard;
} groups[] = {
    {"Rules that evict", "evict", false},
    {"Rules that balance", "balance", false},
    {"Guards that are on by default", "protect", true},
    {"Guards to add", "protect", false},
};

static bool is_in_group(const struct value *rule, const struct group *group) {
    return value_is_text(value_get(rule, "kind"), group->kind) &&
           value_is_true(value_get(rule, "default_guard")) == group->default_guard;
}

static void add_group(struct table *table, const struct value *rules, const struct group *group) {
    bool titled = table->stage != TABLE_PRINTING;
    VALUE_EACH (rule, rules) {
        if (!is_in_group(rule, group))
            continue;
        if (!titled)
            printer_heading(table->printer, "%s", group->title);
        titled = true;
        TABLE_ROW(table, {value_get_text(rule, "name"), STYLE_NAME},
                  {value_get_text(rule, "summary"), STYLE_PLAIN});
    }
}

static void print_rules(struct printer *printer, const struct value *rules) {
    for (struct table table = {.printer = printer}; table_pass(&table);)
        for (size_t i = 0; i < COUNT_OF(groups); i++)
            add_group(&table, rules, &groups[i]);
    printer_section(printer);
    printer_line(printer, STYLE_FAINT, "\"ebbtide rules NAME\" shows a rule's parameters.");
}

static char *describe_parameter(const struct value *parameter) {
    char *choices = NULL;
    VALUE_EACH (choice, value_get(parameter, "values"))
        text_add_item(&choices, "%s", value_text_or(choice, ""));
    const char *doc = value_get_text(parameter, "doc");
    char *text = choices ? text_format("%s One of: %s.", doc, choices) : text_copy(doc);
    free(choices);
    return text;
}

static void add_parameter(struct table *table, const struct value *parameter) {
    bool required = value_is_true(value_get(parameter, "required"));
    char *meaning = describe_parameter(parameter);
    TABLE_ROW(table, {value_get_text(parameter, "name"), STYLE_NAME},
              {value_get_text(parameter, "type"), STYLE_PLAIN},
              {value_text_or(value_get(parameter, "default"), required ? "(required)" : "(none)"),
               required ? STYLE_NOTICE : STYLE_PLAIN},
              {meaning, STYLE_PLAIN});
    free(meaning);
}

static void print_rule(struct printer *printer, const struct value *rule) {
    const struct value *parameters = value_get(rule, "params"), *needs = value_get(rule, "needs");
    printer_heading(printer, "%s (%s%s)", value_get_text(rule, "name"), value_get_text(rule, "kind"),
                    value_is_true(value_get(rule, "default_guard")) ? ", on by default" : "");
    printer_block(printer, 2, value_get_text(rule, "summary"));
    printer_heading(printer, value_count(parameters) > 0 ? "Parameters" : "It has no parameters.");
    for (struct table table = {.printer = printer}; value_count(parameters) > 0 && table_pass(&table);) {
        TABLE_HEADINGS(&table, "NAME", "TYPE", "DEFAULT", "MEANING");
        VALUE_EACH (parameter, parameters)
            add_parameter(&table, parameter);
    }
    if (value_count(needs) > 0)
        printer_heading(printer, "Needs");
    VALUE_EACH (need, needs)
        printer_line(printer, STYLE_PLAIN, "  %s%s", value_text_or(need, value_get_text(need, "kind")),
                     value_is_true(value_get(need, "optional")) ? " (optional)" : "");
}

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
        print_rule(session->printer, described);
    else
        print_rules(session->printer, described);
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
    .run = rules,
};
