/* Rules, profiles and a policy's entries. */
#include "base/text.h"
#include "report/report.h"
#include "report/table.h"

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

void report_rules(struct printer *printer, const struct value *rules) {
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
    const char *meaning = table_take(table, describe_parameter(parameter));
    TABLE_ROW(table, {value_get_text(parameter, "name"), STYLE_NAME},
              {value_get_text(parameter, "type"), STYLE_PLAIN},
              {value_text_or(value_get(parameter, "default"), required ? "(required)" : "(none)"),
               required ? STYLE_NOTICE : STYLE_PLAIN},
              {meaning, STYLE_PLAIN});
}

void report_rule(struct printer *printer, const struct value *rule) {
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

void report_profiles(struct printer *printer, const struct value *profiles) {
    printer_heading(printer, "Profiles");
    for (struct table table = {.printer = printer}; table_pass(&table);)
        VALUE_EACH (profile, profiles)
            TABLE_ROW(&table, {value_get_text(profile, "name"), STYLE_NAME},
                      {value_get_text(profile, "summary"), STYLE_PLAIN});
    printer_section(printer);
    printer_line(printer, STYLE_FAINT,
                 "\"ebbtide profiles NAME\" prints one, and \"ebbtide plan --profile NAME\" tries it.");
}

void report_entries(struct printer *printer, const struct value *policy, const char *subject) {
    const struct value *entries = value_get(policy, "entries");
    printer_heading(printer, "Entries");
    for (struct table table = {.printer = printer}; table_pass(&table);) {
        TABLE_HEADINGS(&table, "NAME", "KIND", "RULE");
        VALUE_EACH (entry, entries) {
            bool built_in = value_is_true(VALUE_PATH(entry, "source", "builtin"));
            TABLE_ROW(
                &table, {value_get_text(entry, "name"), STYLE_NAME},
                {value_get_text(entry, "kind"), STYLE_PLAIN},
                {built_in ? value_get_text(entry, "use") : VALUE_TEXT(entry, "source", "file"), STYLE_PLAIN},
                {value_is_true(value_get(entry, "observe")) ? "observe" : NULL, STYLE_NOTICE});
        }
    }
    size_t guards = 0;
    VALUE_EACH (entry, entries)
        guards += value_is_text(value_get(entry, "kind"), "protect");
    printer_section(printer);
    printer_line(printer, STYLE_GOOD, "%s is valid: %s and %s.%s", subject,
                 printer_count(value_count(entries) - guards, "rule").text,
                 printer_count(guards, "guard").text,
                 value_is_true(value_get(policy, "dry_run")) ? " Every run is a dry run." : "");
}
