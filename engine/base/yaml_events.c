#include "base/yaml_events.h"

#include "base/stream.h"
#include "base/text.h"

#include <errno.h>

static const char not_text[] = "save the file as UTF-8 text, or unpack it if it is an archive";

static const struct {
    const char *problem, *mend;
} mends[] = {
    {"*cannot start any token",
     "indent with spaces, not tabs, remove any ``` line, and quote text that starts with @, % or `"},
    {"*tab character*", "indent with spaces, not tabs"},
    {"mapping values are not allowed*", "check the indentation, and quote text that holds \": \""},
    {"*alphabetic or numeric*", "quote text that starts with * or &"},
    {"*expected whitespace or line break", "quote text that starts with !"},
    {"*Unicode character escape*", "write the character itself"},
    {"*escape*", "write the character itself, and put text that holds a backslash in single quotes"},
    {"*hexdecimal*", "put text that holds a backslash in single quotes"},
    {"*end of stream", "close the quote, or get the file again if it is cut short"},
    {"*<document start>", "put --- between documents"},
    {"*UTF-*", not_text},
    {"*control characters*", not_text},
    {"*surrogate*", not_text},
    {"*", "check the indentation, quotes and brackets"},
};

/* libyaml gathers a scalar whole before it reports it, so only its input can bound the size. */
static int read_input(void *context, unsigned char *buffer, size_t size, size_t *length) {
    struct yaml_events *events = context;
    *length = fread(buffer, 1, size, events->in);
    events->bytes_since_event += *length;
    return !ferror(events->in) && events->bytes_since_event <= STREAM_OBJECT_LIMIT;
}

void yaml_events_open(struct yaml_events *events, const char *name, FILE *in) {
    *events = (struct yaml_events){.name = name, .in = in};
    memory_check(yaml_parser_initialize(&events->parser) ? events : NULL);
    yaml_parser_set_input(&events->parser, read_input, events);
}

void yaml_events_close(struct yaml_events *events) {
    yaml_event_delete(&events->current);
    yaml_parser_delete(&events->parser);
}

/* Decoding runs ahead of scanning, and its faults have no line of their own. */
static size_t fault_line(const yaml_parser_t *parser) {
    if (parser->error != YAML_READER_ERROR)
        return parser->problem_mark.line + 1;
    size_t line = parser->mark.line + 1;
    for (const yaml_char_t *at = parser->buffer.pointer; at < parser->buffer.last; at++)
        line += *at == '\n';
    return line;
}

static void describe_syntax(const yaml_parser_t *parser, struct error *error) {
    const char *problem = parser->problem;
    size_t i = 0;
    while (i + 1 < COUNT_OF(mends) && !text_glob(mends[i].problem, problem))
        i++;
    if (parser->context && parser->context_mark.line != parser->problem_mark.line)
        error_set(error, ERROR_INPUT, "invalid YAML: %s %s that starts on line %zu; %s", problem,
                  parser->context, parser->context_mark.line + 1, mends[i].mend);
    else
        error_set(error, ERROR_INPUT, "invalid YAML: %s; %s", problem, mends[i].mend);
}

bool yaml_events_next(struct yaml_events *events, struct error *error) {
    yaml_event_delete(&events->current);
    events->bytes_since_event = 0;
    if (yaml_parser_parse(&events->parser, &events->current))
        return true;
    /* A few of libyaml's allocations fail without naming any error. */
    memory_check(events->parser.error == YAML_MEMORY_ERROR ? NULL : (void *)events->parser.problem);
    if (ferror(events->in))
        error_set(error, ERROR_INPUT, "cannot read on: %s", strerror(errno));
    else if (events->bytes_since_event > STREAM_OBJECT_LIMIT)
        error_set(error, ERROR_INPUT, "a value is over the limit of %d MiB; is a quote missing?",
                  STREAM_OBJECT_LIMIT >> 20);
    else
        describe_syntax(&events->parser, error);
    return error_prefix(error, "%s:%zu: ", events->name, fault_line(&events->parser));
}
