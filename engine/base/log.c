#include "base/log.h"

#include "base/json.h"
#include "base/text.h"
#include "base/units.h"

#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

static const double TERMINAL_DELAY = 0.5, TERMINAL_INTERVAL = 0.1, PLAIN_INTERVAL = 5;

struct log log_open(FILE *out) {
    return (struct log){.out = out, .terminal = isatty(fileno(out)) && !text_equal(getenv("TERM"), "dumb")};
}

static bool redraws(const struct log *log) {
    return log->terminal && !log->json;
}

static void erase_progress(struct log *log) {
    if (log->progress_shown)
        fputs("\r\033[K", log->out);
    log->progress_shown = false;
}

__attribute__((format(printf, 1, 0))) static char *format_line(const char *format, va_list arguments) {
    char *text = text_format_list(format, arguments), *line = text_printable(text);
    free(text);
    return line;
}

static void write_facts(FILE *out, const struct log_facts *facts) {
    json_print(out, ",'event':%s", facts->event);
    if (facts->fields)
        record_write_members(out, facts->fields, facts->subject, facts->audience);
    for (size_t i = 0; !facts->fields && i < value_count(facts->subject); i++)
        json_print(out, ",%s:%v", value_key_at(facts->subject, i), value_at(facts->subject, i));
}

static void write_json(FILE *out, const char *level, const struct log_facts *facts, const char *message) {
    json_print(out, "{'time':%s,'level':%s,'message':%s", timestamp_format_micro(clock_now()).text,
               level ? level : "info", message);
    if (facts)
        write_facts(out, facts);
    fputs("}\n", out);
}

static void write_text(struct log *log, const char *level, const char *message) {
    char *printable = text_printable(message);
    erase_progress(log);
    if (log->dated)
        fprintf(log->out, "%s ", timestamp_format((int64_t)clock_now()).text);
    fprintf(log->out, "%s%s%s\n", level ? level : "", level ? ": " : "", printable);
    free(printable);
}

/* `level` is NULL for plain information. */
__attribute__((format(printf, 4, 0))) static void write_line(struct log *log, const char *level,
                                                             const struct log_facts *facts,
                                                             const char *format, va_list arguments) {
    if (!log)
        return;
    char *message = text_format_list(format, arguments);
    if (log->json)
        write_json(log->out, level, facts, message);
    else
        write_text(log, level, message);
    fflush(log->out);
    free(message);
}

void log_facts(struct log *log, struct log_facts facts, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    write_line(log, NULL, &facts, format, arguments);
    va_end(arguments);
}

void log_info(struct log *log, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    write_line(log, NULL, NULL, format, arguments);
    va_end(arguments);
}

void log_warning(struct log *log, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    write_line(log, "warning", NULL, format, arguments);
    va_end(arguments);
}

void log_error(struct log *log, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    write_line(log, "error", NULL, format, arguments);
    va_end(arguments);
}

static bool progress_is_due(struct log *log) {
    double now = clock_monotonic();
    if (log->next_progress == 0)
        log->next_progress = now + (redraws(log) ? TERMINAL_DELAY : PLAIN_INTERVAL);
    if (now < log->next_progress)
        return false;
    log->next_progress = now + (redraws(log) ? TERMINAL_INTERVAL : PLAIN_INTERVAL);
    return true;
}

/* A line that wrapped could not be erased, so it is cut to the terminal's width. */
__attribute__((format(printf, 2, 0))) static void redraw(struct log *log, const char *format,
                                                         va_list arguments) {
    struct winsize window = {0};
    ioctl(fileno(log->out), TIOCGWINSZ, &window);
    char *line = format_line(format, arguments);
    size_t length = strnlen(line, window.ws_col > 1 ? window.ws_col - 1U : 79);
    while (!text_character_length(line + length))
        length--;
    erase_progress(log);
    fwrite(line, 1, length, log->out);
    fflush(log->out);
    log->progress_shown = true;
    free(line);
}

void log_progress(struct log *log, const char *format, ...) {
    if (!log || !progress_is_due(log))
        return;
    va_list arguments;
    va_start(arguments, format);
    if (redraws(log))
        redraw(log, format, arguments);
    else
        write_line(log, NULL, NULL, format, arguments);
    va_end(arguments);
}

void log_progress_end(struct log *log) {
    if (!log)
        return;
    erase_progress(log);
    fflush(log->out);
    log->next_progress = 0;
}
