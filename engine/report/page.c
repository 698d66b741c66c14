#include "report/page.h"

#include "base/embedded.h"
#include "base/json.h"
#include "base/text.h"
#include "daemon/sha256.h"
#include "report/headline.h"

#include <string.h>

struct page {
    const char *kind;
    const struct value *report;
    struct headline headline;
    char *style, *script;
};

/* The modules become one, in which each sees what it imported. Their imports stand first. */
static const char *after_imports(const char *text) {
    for (const char *import; (import = strstr(text, "\nimport "));)
        text = strchr(import, ';') + 1;
    return text;
}

static char *join_sources(const char *suffix) {
    struct text_writer writer;
    FILE *out = text_writer_open(&writer);
    for (const struct embedded_file *file = embedded_files; file->path; file++)
        if (text_starts_with(file->path, "page/") && text_ends_with(file->path, suffix))
            fputs(after_imports(file->text), out);
    return text_writer_close(&writer);
}

static void write_text(FILE *out, const char *text) {
    char *printable = text_printable(text);
    for (const char *byte = printable; *byte; byte++) {
        if (strchr("<>&\"'", *byte))
            fprintf(out, "&#%d;", *byte);
        else
            fputc(*byte, out);
    }
    free(printable);
}

static void write_permit(FILE *out, const char *directive, const char *source) {
    char *digest = sha256_base64(source);
    if (digest)
        fprintf(out, "%s 'sha256-%s'; ", directive, digest);
    free(digest);
}

static void write_policy(FILE *out, const struct page *page) {
    write_permit(out, "script-src", page->script);
    write_permit(out, "style-src", page->style);
}

static void write_subject(FILE *out, const struct page *page) {
    write_text(out, page->headline.subject);
}

static void write_sentence(FILE *out, const struct page *page) {
    write_text(out, page->headline.sentence);
}

static void write_remarks(FILE *out, const struct page *page) {
    write_text(out, page->headline.remarks);
}

static void write_figures(FILE *out, const struct page *page) {
    LIST_EACH (figure, &page->headline.figures)
        fprintf(out, "<div><dt>%s</dt><dd>%s</dd></div>", figure->label, figure->amount.text);
}

static void write_style(FILE *out, const struct page *page) {
    fprintf(out, "<style>%s</style>", page->style);
}

/* With no "<" in the data, no text can end its element or begin a comment. */
static void write_scripts(FILE *out, const struct page *page) {
    char *json = json_format("{'kind':%s,'report':%v}", page->kind, page->report);
    fputs("<script type=\"application/json\" id=\"data\">", out);
    for (const char *rest = json; *rest;) {
        size_t length = strcspn(rest, "<");
        fwrite(rest, 1, length, out);
        rest += length;
        for (; *rest == '<'; rest++)
            fputs("\\u003c", out);
    }
    fprintf(out, "</script>\n<script type=\"module\">%s</script>", page->script);
    free(json);
}

/* Writes what belongs at this place of the template, and returns how much of the template that was. */
static size_t write_part(FILE *out, const struct page *page, const char *place) {
    static const struct {
        const char *mark;
        void (*write)(FILE *out, const struct page *page);
    } slots[] = {
        {"{{policy}}", write_policy},        {"{{subject}}", write_subject},
        {"{{sentence}}", write_sentence},    {"{{remarks}}", write_remarks},
        {"<!-- figures -->", write_figures}, {"<!-- style -->", write_style},
        {"<!-- scripts -->", write_scripts},
    };
    for (size_t i = 0; i < COUNT_OF(slots); i++) {
        if (text_starts_with(place, slots[i].mark)) {
            slots[i].write(out, page);
            return strlen(slots[i].mark);
        }
    }
    fputc(*place, out);
    return 1;
}

void page_write(FILE *out, const char *kind, const struct value *report) {
    struct page page = {kind, report, headline_of(kind, report), join_sources(".css"), join_sources(".js")};
    for (const char *place = embedded_text("page/page.html"); *place;)
        place += write_part(out, &page, place);
    headline_free(&page.headline);
    free(page.style);
    free(page.script);
}
