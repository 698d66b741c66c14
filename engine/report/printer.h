/* Text for a person. Whatever is printed here has passed text_printable(), so no caller escapes
 * anything. Write errors are left in the stream, for main() to find. */
#ifndef EBBTIDE_REPORT_PRINTER_H
#define EBBTIDE_REPORT_PRINTER_H

#include <locale.h>
#include <stdbool.h>
#include <stdio.h>

enum style {
    STYLE_PLAIN,
    STYLE_HEADING,
    STYLE_FAINT,
    STYLE_NAME,
    STYLE_GOOD,
    STYLE_NOTICE,
    STYLE_BAD,
};

struct printer {
    FILE *out;
    bool coloured;
    bool section_printed;
    locale_t unicode; /* for widths alone: the process stays in "C", so that rules do not vary by machine */
};

/* It is coloured on a terminal, unless NO_COLOR is set or TERM is "dumb". */
struct printer printer_open(FILE *out);
void printer_close(struct printer *printer);

void printer_text(struct printer *printer, enum style style, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
/* The same, and ends the line. */
void printer_line(struct printer *printer, enum style style, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
/* Keeps the text's line breaks, and indents each line. */
void printer_block(struct printer *printer, int indent, const char *text);
/* Sets what follows apart from any earlier section. */
void printer_section(struct printer *printer);
/* A section that begins with a title. */
void printer_heading(struct printer *printer, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* How many of a terminal's columns the text takes when printed. */
size_t printer_width(const struct printer *printer, const char *text);

/* For a return by value: `printer_count(1200, "pod").text` is "1200 pods". */
struct printer_count {
    char text[64];
};
struct printer_count printer_count(size_t count, const char *noun);

#endif
