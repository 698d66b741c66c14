#include "base/json.h"

#include "base/text.h"

#include <math.h>
#include <string.h>

enum {
    ONE_LINE = -1
};

/* How many bytes from here need no escape. */
static size_t plain_length(const char *text) {
    for (size_t length = 0;;) {
        unsigned char byte = (unsigned char)text[length];
        if (byte >= 0x20 && byte < 0x7F && byte != '"' && byte != '\\') {
            length++;
            continue;
        }
        size_t size = byte < 0x80 ? 1 : text_character_length(text + length);
        bool control =
            byte < 0x20 || (byte >= 0x7F && text_steers_the_terminal(text_code_point(text + length)));
        if (size == 0 || control || byte == '"' || byte == '\\')
            return length;
        length += size;
    }
}

static size_t write_escape(FILE *out, const char *text) {
    static const char special[] = "\"\\\n\r\t", letters[] = "\"\\nrt";
    size_t size = text_character_length(text);
    const char *found = strchr(special, *text);
    if (found)
        fprintf(out, "\\%c", letters[found - special]);
    else
        fprintf(out, "\\u%04x", size ? text_code_point(text) : 0xFFFD);
    return size ? size : 1;
}

static void write_string(FILE *out, const char *text) {
    if (!text) {
        fputs_unlocked("null", out);
        return;
    }
    putc_unlocked('"', out);
    while (*text) {
        size_t length = plain_length(text);
        fwrite_unlocked(text, 1, length, out);
        text += length;
        if (*text)
            text += write_escape(out, text);
    }
    putc_unlocked('"', out);
}

static void write_number(FILE *out, double number) {
    char text[32] = "null";
    if (number == floor(number) && fabs(number) < 1e21) {
        if (fabs(number) < 1e18)
            fprintf(out, "%lld", (long long)number);
        else
            fprintf(out, "%.0f", number);
        return;
    }
    for (int digits = 15; isfinite(number) && digits <= 17 && strtod(text, NULL) != number; digits++)
        snprintf(text, sizeof text, "%.*g", digits, number);
    fputs_unlocked(text, out);
}

static void break_line(FILE *out, int indent) {
    if (indent != ONE_LINE)
        fprintf(out, "\n%*s", indent, "");
}

static void write_value(FILE *out, const struct value *value, int indent);

static void write_container(FILE *out, const struct value *value, int indent) {
    bool object = value_type(value) == VALUE_OBJECT;
    int inner = indent == ONE_LINE ? ONE_LINE : indent + 2;
    putc_unlocked(object ? '{' : '[', out);
    for (size_t i = 0; i < value_count(value); i++) {
        if (i > 0)
            putc_unlocked(',', out);
        break_line(out, inner);
        if (object) {
            write_string(out, value_key_at(value, i));
            fputs_unlocked(indent == ONE_LINE ? ":" : ": ", out);
        }
        write_value(out, value_at(value, i), inner);
    }
    if (value_count(value) > 0)
        break_line(out, indent);
    putc_unlocked(object ? '}' : ']', out);
}

static void write_value(FILE *out, const struct value *value, int indent) {
    switch (value_type(value)) {
    case VALUE_NULL:
    case VALUE_STRING:
        write_string(out, value_text(value));
        break;
    case VALUE_BOOLEAN:
        fputs_unlocked(value_is_true(value) ? "true" : "false", out);
        break;
    case VALUE_NUMBER:
        write_number(out, value_number(value, 0));
        break;
    default:
        write_container(out, value, indent);
    }
}

void json_write(FILE *out, const struct value *value) {
    write_value(out, value, ONE_LINE);
}

void json_write_indented(FILE *out, const struct value *value) {
    write_value(out, value, 0);
}

static void print_list(FILE *out, const char *pattern, va_list arguments) {
    for (; *pattern; pattern++) {
        if (*pattern != '%' || !pattern[1]) {
            putc_unlocked(*pattern == '\'' ? '"' : *pattern, out);
            continue;
        }
        switch (*++pattern) {
        case 's':
            write_string(out, va_arg(arguments, const char *));
            break;
        case 'v':
            json_write(out, va_arg(arguments, const struct value *));
            break;
        case 'd':
            fprintf(out, "%d", va_arg(arguments, int));
            break;
        case 'z':
            fprintf(out, "%zu", va_arg(arguments, size_t));
            break;
        case 'f':
            write_number(out, va_arg(arguments, double));
            break;
        case 'b':
            fputs_unlocked(va_arg(arguments, int) ? "true" : "false", out);
            break;
        default:
            putc_unlocked(*pattern, out);
        }
    }
}

static char *format_list(const char *pattern, va_list arguments) {
    struct text_writer writer;
    FILE *out = text_writer_open(&writer);
    print_list(out, pattern, arguments);
    return text_writer_close(&writer);
}

void json_print(FILE *out, const char *pattern, ...) {
    va_list arguments;
    va_start(arguments, pattern);
    print_list(out, pattern, arguments);
    va_end(arguments);
}

char *json_format(const char *pattern, ...) {
    va_list arguments;
    va_start(arguments, pattern);
    char *text = format_list(pattern, arguments);
    va_end(arguments);
    return text;
}

const struct value *json_build(struct value_pool *pool, const char *pattern, ...) {
    va_list arguments;
    va_start(arguments, pattern);
    char *text = format_list(pattern, arguments);
    va_end(arguments);
    struct error error;
    const struct value *value = json_parse(pool, text, strlen(text), &error);
    free(text);
    return value;
}
