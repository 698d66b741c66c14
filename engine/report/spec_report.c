#include "report/spec_report.h"

#include "base/json.h"
#include "base/text.h"
#include "report/report.h"
#include "report/spec_coverage.h"

#include <string.h>

static bool has_status(const struct value *spec_case, const char *status) {
    return value_is_text(value_get(spec_case, "status"), status);
}

static int line_of(const struct value *spec_case) {
    return (int)value_integer(value_get(spec_case, "line"), 0);
}

static void table_case(struct printer *printer, const struct value *spec_case, enum style style,
                       const char *mark) {
    printer_text(printer, style, "  %-8s", mark);
    printer_text(printer, STYLE_PLAIN, "%s", value_get_text(spec_case, "name"));
    if (line_of(spec_case) > 0)
        printer_text(printer, STYLE_FAINT, " (%s:%d)", value_get_text(spec_case, "file"), line_of(spec_case));
    fputc('\n', printer->out);
    printer_block(printer, 10, value_get_text(spec_case, "message"));
}

static void table_file(const struct spec_report *report, const char *path, size_t first) {
    struct printer *printer = report->printer;
    if (first == 0)
        printer_section(printer);
    printer_text(printer, STYLE_HEADING, "%s", path);
    printer_line(printer, STYLE_FAINT, " (%s)", printer_count(report->cases.count - first, "case").text);
    for (size_t i = first; i < report->cases.count; i++) {
        const struct value *spec_case = report->cases.items[i];
        if (has_status(spec_case, "failed"))
            table_case(printer, spec_case, STYLE_BAD, "FAILED");
        else if (has_status(spec_case, "pending"))
            table_case(printer, spec_case, STYLE_NOTICE, "pending");
        else if (report->all)
            table_case(printer, spec_case, STYLE_GOOD, "passed");
    }
    fflush(printer->out);
}

static void table_end(const struct spec_report *report) {
    if (report->coverage)
        spec_coverage_print(report->printer, report->coverage);
    printer_section(report->printer);
    if (report->pending > 0)
        printer_line(report->printer, STYLE_NOTICE, "%zu pending", report->pending);
    printer_line(report->printer, report->failed > 0 ? STYLE_BAD : STYLE_GOOD, "%zu passed, %zu failed",
                 report->passed, report->failed);
}

/* Writes printable text, with each of `special` replaced by the entry at its position. */
static void write_escaped(FILE *out, const char *text, const char *special, const char *const *escapes) {
    char *printable = text_printable(text);
    for (const char *at = printable; *at; at++) {
        const char *found = strchr(special, *at);
        if (found)
            fputs(escapes[found - special], out);
        else
            fputc(*at, out);
    }
    free(printable);
}

static void tap_end(const struct spec_report *report) {
    FILE *out = report->printer->out;
    fprintf(out, "TAP version 13\n1..%zu\n", report->cases.count);
    for (size_t i = 0; i < report->cases.count; i++) {
        const struct value *spec_case = report->cases.items[i];
        fprintf(out, "%sok %zu - ", has_status(spec_case, "failed") ? "not " : "", i + 1);
        write_escaped(out, value_get_text(spec_case, "name"), "\\#", (const char *[]){"\\\\", "\\#"});
        fputs(has_status(spec_case, "pending") ? " # SKIP pending\n" : "\n", out);
        if (has_status(spec_case, "failed"))
            json_print(out, "  ---\n  message: %s\n  file: %s\n  line: %d\n  ...\n",
                       value_get_text(spec_case, "message"), value_get_text(spec_case, "file"),
                       line_of(spec_case));
    }
}

/* XML has no spelling for U+FFFE and U+FFFF, so they become U+FFFD. */
static void write_xml(FILE *out, const char *text, size_t length) {
    char *part = text_format("%.*s", (int)length, text);
    for (char *at = part; (at = strstr(at, "\xEF\xBF")); at += 2)
        if (at[2] == '\xBE' || at[2] == '\xBF')
            at[2] = '\xBD';
    write_escaped(out, part, "&<>\"", (const char *[]){"&amp;", "&lt;", "&gt;", "&quot;"});
    free(part);
}

static void write_attribute(FILE *out, const char *name, const char *text, size_t length) {
    fprintf(out, " %s=\"", name);
    write_xml(out, text, length);
    fputc('"', out);
}

static void junit_detail(FILE *out, const char *element, const char *message) {
    fprintf(out, "      <%s", element);
    write_attribute(out, "message", message, strcspn(message, "\n"));
    fputc('>', out);
    for (size_t length = 0; *message; message += length + (message[length] == '\n')) {
        length = strcspn(message, "\n");
        write_xml(out, message, length);
        fputc('\n', out);
    }
    fprintf(out, "</%s>\n", element);
}

static void junit_case(FILE *out, const struct value *spec_case) {
    const char *name = value_get_text(spec_case, "name"), *file = value_get_text(spec_case, "file");
    fputs("    <testcase", out);
    write_attribute(out, "name", name, strlen(name));
    write_attribute(out, "classname", file, strlen(file));
    write_attribute(out, "file", file, strlen(file));
    fprintf(out, " line=\"%d\">\n", line_of(spec_case));
    if (!has_status(spec_case, "passed"))
        junit_detail(out, has_status(spec_case, "failed") ? "failure" : "skipped",
                     value_get_text(spec_case, "message"));
    fputs("    </testcase>\n", out);
}

static void junit_end(const struct spec_report *report) {
    FILE *out = report->printer->out;
    fprintf(out,
            "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n"
            "  <testsuite name=\"ebbtide\" tests=\"%zu\" failures=\"%zu\" errors=\"0\" skipped=\"%zu\">\n",
            report->cases.count, report->failed, report->pending);
    for (size_t i = 0; i < report->cases.count; i++)
        junit_case(out, report->cases.items[i]);
    fputs("  </testsuite>\n</testsuites>\n", out);
}

static void json_end(const struct spec_report *report) {
    FILE *out = report->printer->out;
    json_print(out, "{'passed':%z,'failed':%z,'pending':%z,'cases':[", report->passed, report->failed,
               report->pending);
    for (size_t i = 0; i < report->cases.count; i++) {
        const struct value *spec_case = report->cases.items[i];
        fputs(i ? ",\n" : "\n", out);
        json_print(out, "{'name':%s,'file':%s,'line':%v,'status':%s,'message':%v}",
                   value_get_text(spec_case, "name"), value_get_text(spec_case, "file"),
                   value_get(spec_case, "line"), value_get_text(spec_case, "status"),
                   value_get(spec_case, "message"));
    }
    json_print(out, "],\n'coverage':");
    spec_coverage_write_json(out, report->coverage);
    fputs("}\n", out);
}

const struct spec_format *spec_format_named(const char *name) {
    static const struct spec_format formats[] = {
        {"table", table_file, table_end},
        {"tap", NULL, tap_end},
        {"junit", NULL, junit_end},
        {"json", NULL, json_end},
    };
    for (size_t i = 1; i < COUNT_OF(formats); i++)
        if (text_equal(formats[i].name, name))
            return &formats[i];
    return &formats[0];
}
