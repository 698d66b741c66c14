/* The results of `test`, in each of its formats. */
#ifndef EBBTIDE_REPORT_SPEC_REPORT_H
#define EBBTIDE_REPORT_SPEC_REPORT_H

#include "base/value.h"
#include "report/printer.h"

struct spec_report {
    struct printer *printer;
    bool all;                /* also list the cases that pass */
    struct value_list cases; /* {name, file, line, status, message}, in the order that they ran */
    size_t passed, failed, pending;
    const struct value *coverage; /* see report/spec_coverage.h; NULL unless it was asked for */
};

struct spec_format {
    const char *name;
    /* After each file, with the position of its first case. It may be NULL. */
    void (*file)(const struct spec_report *report, const char *path, size_t first);
    void (*end)(const struct spec_report *report);
};

/* The name is one of the choices of --output. */
const struct spec_format *spec_format_named(const char *name);

#endif
