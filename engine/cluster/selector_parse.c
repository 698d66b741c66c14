#include "cluster/selector.h"

#include "base/text.h"

#include <string.h>

#define SPACES " \t\r\n"
#define SIGNS "=!<>(),"

struct parser {
    struct value_pool *pool;
    const char *at;
    const char *expected; /* set at the first fault */
};

static const struct {
    const char *spelling, *relation;
    bool takes_set;
} relations[] = {
    {"==", "In", false}, {"=", "In", false}, {"!=", "NotIn", false},   {">", "Gt", false},
    {"<", "Lt", false},  {"in", "In", true}, {"notin", "NotIn", true},
};

static size_t next_word_length(struct parser *parser) {
    parser->at += strspn(parser->at, SPACES);
    return strcspn(parser->at, SPACES SIGNS);
}

static bool take(struct parser *parser, const char *token) {
    size_t word_length = next_word_length(parser);
    if (parser->expected || !text_starts_with(parser->at, token) || word_length > strlen(token))
        return false;
    parser->at += strlen(token);
    return true;
}

static void expect(struct parser *parser, bool found, const char *expected) {
    if (!found && !parser->expected)
        parser->expected = expected;
}

static const struct value *take_word(struct parser *parser) {
    size_t length = parser->expected ? 0 : next_word_length(parser);
    char *text = memory_check(strndup(parser->at, length));
    const struct value *word = value_new_string(parser->pool, text);
    free(text);
    parser->at += length;
    return word;
}

static const struct value *take_values(struct parser *parser, bool set) {
    struct value_list values = {0};
    expect(parser, !set || take(parser, "("), "(");
    do
        LIST_PUSH(&values, take_word(parser));
    while (set && take(parser, ","));
    expect(parser, !set || take(parser, ")"), "a comma or )");
    return value_list_finish(parser->pool, &values);
}

static const struct value *take_requirement(struct parser *parser) {
    bool negated = take(parser, "!");
    expect(parser, next_word_length(parser) > 0, "a label's key");
    struct value_member members[] = {{"key", take_word(parser)}, {"operator", NULL}, {"values", NULL}};
    const char *relation = negated ? "DoesNotExist" : "Exists";
    for (size_t i = 0; !negated && !members[2].value && i < COUNT_OF(relations); i++) {
        if (take(parser, relations[i].spelling)) {
            relation = relations[i].relation;
            members[2].value = take_values(parser, relations[i].takes_set);
        }
    }
    members[1].value = value_new_string(parser->pool, relation);
    return value_new_object(parser->pool, members, members[2].value ? 3 : 2);
}

static const struct value *take_selector(struct parser *parser) {
    struct value_list requirements = {0};
    if (!parser->at[strspn(parser->at, SPACES)])
        return value_new_object(parser->pool, NULL, 0);
    do
        LIST_PUSH(&requirements, take_requirement(parser));
    while (take(parser, ","));
    expect(parser, !*parser->at, "an operator or a comma");
    const struct value *array = value_list_finish(parser->pool, &requirements);
    return value_with(parser->pool, NULL, "matchExpressions", array);
}

const struct value *selector_parse(struct value_pool *pool, const char *text, struct error *error) {
    struct parser parser = {.pool = pool, .at = text};
    const struct value *selector = take_selector(&parser);
    if (parser.expected)
        error_set(error, ERROR_INPUT, "expected %s %s%.30s%s; write it like \"tier!=db,zone in (a, b)\"",
                  parser.expected, *parser.at ? "at \"" : "at the end", parser.at, *parser.at ? "\"" : "");
    else if (selector_check(selector, error))
        return selector;
    value_release(pool, selector);
    error_prefix(error, "selector \"%.200s\": ", text);
    return NULL;
}
