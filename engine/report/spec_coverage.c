#include "report/spec_coverage.h"

#include "base/json.h"
#include "base/text.h"
#include "report/table.h"

#include <errno.h>
#include <string.h>

struct tally {
    size_t lines, covered;
};

static bool ran(const struct value *line) {
    return value_integer(value_get(line, "count"), 0) > 0;
}

static int number_of(const struct value *line) {
    return (int)value_integer(value_get(line, "line"), 0);
}

static struct tally tally_file(struct tally tally, const struct value *file) {
    VALUE_EACH (line, value_get(file, "lines")) {
        tally.lines++;
        tally.covered += ran(line);
    }
    return tally;
}

static struct tally tally_all(const struct value *coverage) {
    struct tally tally = {0};
    VALUE_EACH (file, coverage)
        tally = tally_file(tally, file);
    return tally;
}

static double percent_of(struct tally tally) {
    size_t tenths = tally.lines ? tally.covered * 1000 / tally.lines : 0;
    return (double)tenths / 10;
}

double spec_coverage_percent(const struct value *coverage) {
    return percent_of(tally_all(coverage));
}

/* Such as "7, 12-15". The caller frees it. */
static char *missed_lines(const struct value *lines) {
    struct text_writer writer;
    FILE *out = text_writer_open(&writer);
    for (size_t i = 0, runs = 0; i < value_count(lines); i++) {
        if (ran(value_at(lines, i)))
            continue;
        if (i == 0 || ran(value_at(lines, i - 1)))
            fprintf(out, runs++ ? ", %d" : "%d", number_of(value_at(lines, i)));
        else if (i + 1 == value_count(lines) || ran(value_at(lines, i + 1)))
            fprintf(out, "-%d", number_of(value_at(lines, i)));
    }
    return text_writer_close(&writer);
}

static void print_row(struct table *table, const char *name, struct tally tally, const struct value *lines) {
    TABLE_ROW(table, {name, STYLE_NAME},
              {TABLE_TEXT(table, "%zu of %zu", tally.covered, tally.lines), STYLE_PLAIN},
              {TABLE_TEXT(table, "%.1f%%", percent_of(tally)),
               tally.covered == tally.lines ? STYLE_GOOD : STYLE_NOTICE},
              {table_take(table, missed_lines(lines)), STYLE_PLAIN});
}

void spec_coverage_print(struct printer *printer, const struct value *coverage) {
    printer_section(printer);
    for (struct table table = {.printer = printer}; table_pass(&table);) {
        TABLE_HEADINGS(&table, "FILE", "LINES", "COVERED", "NOT RUN");
        VALUE_EACH (file, coverage)
            print_row(&table, value_get_text(file, "file"), tally_file((struct tally){0}, file),
                      value_get(file, "lines"));
        print_row(&table, "in all", tally_all(coverage), NULL);
    }
}

static void write_json_file(FILE *out, const struct value *file) {
    struct tally tally = tally_file((struct tally){0}, file);
    size_t written = 0;
    json_print(out, "{'file':%s,'lines':%z,'covered':%z,'missed':[", value_get_text(file, "file"),
               tally.lines, tally.covered);
    VALUE_EACH (line, value_get(file, "lines"))
        if (!ran(line))
            fprintf(out, written++ ? ",%d" : "%d", number_of(line));
    fputs("]}", out);
}

void spec_coverage_write_json(FILE *out, const struct value *coverage) {
    if (!coverage) {
        json_write(out, NULL);
        return;
    }
    json_print(out, "{'percent':%f,'files':[", spec_coverage_percent(coverage));
    for (size_t i = 0; i < value_count(coverage); i++) {
        fputs(i ? ",\n" : "\n", out);
        write_json_file(out, value_at(coverage, i));
    }
    fputs("]}", out);
}

static void write_lcov_file(FILE *out, const struct value *file) {
    struct tally tally = tally_file((struct tally){0}, file);
    char *name = text_printable(value_get_text(file, "file"));
    fprintf(out, "SF:%s\n", name);
    free(name);
    VALUE_EACH (line, value_get(file, "lines"))
        fprintf(out, "DA:%d,%.0f\n", number_of(line), value_number(value_get(line, "count"), 0));
    fprintf(out, "LF:%zu\nLH:%zu\nend_of_record\n", tally.lines, tally.covered);
}

bool spec_coverage_save_lcov(const char *path, const struct value *coverage, struct error *error) {
    FILE *out = fopen(path, "we");
    if (!out)
        return error_set(error, ERROR_INPUT, "%s: %s", path, strerror(errno));
    VALUE_EACH (file, coverage)
        write_lcov_file(out, file);
    bool failed = ferror(out);
    return (fclose(out) == 0 && !failed) || error_set(error, ERROR_FAILED, "%s: %s", path, strerror(errno));
}
