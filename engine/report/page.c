#include "report/page.h"

#include "base/json.h"

/* With no "<" in it, no text can end the element or begin a comment. */
static void write_data(FILE *out, const char *kind, const struct value *report) {
    char *json = json_format("{'kind':%s,'report':%v}", kind, report);
    for (const char *byte = json; *byte; byte++) {
        if (*byte == '<')
            fputs("\\u003c", out);
        else
            fputc(*byte, out);
    }
    free(json);
}

void page_write(FILE *out, const char *kind, const struct value *report) {
    fputs("<!doctype html>\n<meta charset=\"utf-8\">\n<script type=\"application/json\" id=\"data\">", out);
    write_data(out, kind, report);
    fputs("</script>\n", out);
}
