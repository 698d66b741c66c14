#include "report/printer.h"

#include "base/text.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <wchar.h>

static const char *const style_codes[] = {
    [STYLE_HEADING] = "1", [STYLE_FAINT] = "2",   [STYLE_NAME] = "36",
    [STYLE_GOOD] = "32",   [STYLE_NOTICE] = "33", [STYLE_BAD] = "31",
};

struct printer printer_open(FILE *out) {
    const char *no_colour = getenv("NO_COLOR");
    bool declined = (no_colour && *no_colour) || text_equal(getenv("TERM"), "dumb");
    return (struct printer){.out = out,
                            .coloured = isatty(fileno(out)) && !declined,
                            .unicode = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL)};
}

void printer_close(struct printer *printer) {
    if (printer->unicode)
        freelocale(printer->unicode);
}

__attribute__((format(printf, 3, 0))) static void print_styled(struct printer *printer, enum style style,
                                                               const char *format, va_list arguments) {
    char *text = text_format_list(format, arguments), *printable = text_printable(text);
    if (printer->coloured && style != STYLE_PLAIN && *printable)
        fprintf(printer->out, "\033[%sm%s\033[0m", style_codes[style], printable);
    else
        fputs(printable, printer->out);
    free(printable);
    free(text);
}

void printer_text(struct printer *printer, enum style style, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    print_styled(printer, style, format, arguments);
    va_end(arguments);
}

void printer_line(struct printer *printer, enum style style, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    print_styled(printer, style, format, arguments);
    va_end(arguments);
    fputc('\n', printer->out);
}

void printer_block(struct printer *printer, int indent, const char *text) {
    while (*text) {
        int length = (int)strcspn(text, "\n");
        printer_line(printer, STYLE_PLAIN, "%*s%.*s", length > 0 ? indent : 0, "", length, text);
        text += length + (text[length] == '\n');
    }
}

void printer_section(struct printer *printer) {
    if (printer->section_printed)
        fputc('\n', printer->out);
    printer->section_printed = true;
}

void printer_heading(struct printer *printer, const char *format, ...) {
    printer_section(printer);
    va_list arguments;
    va_start(arguments, format);
    print_styled(printer, STYLE_HEADING, format, arguments);
    va_end(arguments);
    fputc('\n', printer->out);
}

size_t printer_width(const struct printer *printer, const char *text) {
    char *printable = text_printable(text);
    locale_t previous = uselocale(printer->unicode);
    size_t width = 0;
    for (const char *rest = printable; *rest; rest += text_character_length(rest)) {
        wchar_t character = L'?';
        mbrtowc(&character, rest, text_character_length(rest), &(mbstate_t){0});
        int columns = wcwidth(character);
        width += columns < 0 ? 1 : (size_t)columns;
    }
    uselocale(previous);
    free(printable);
    return width;
}

struct printer_count printer_count(size_t count, const char *noun) {
    struct printer_count counted;
    snprintf(counted.text, sizeof counted.text, "%zu %s%s", count, noun, count == 1 ? "" : "s");
    return counted;
}
