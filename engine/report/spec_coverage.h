/* Shows line coverage. A `coverage` is [{file, lines: [{line, count}]}], from lua/spec/coverage.lua. */
#ifndef EBBTIDE_REPORT_SPEC_COVERAGE_H
#define EBBTIDE_REPORT_SPEC_COVERAGE_H

#include "base/error.h"
#include "base/value.h"
#include "report/printer.h"

/* Rounded down to a tenth, so that 100 means every line. It is 0 if there are no lines. */
double spec_coverage_percent(const struct value *coverage);

void spec_coverage_print(struct printer *printer, const struct value *coverage);
/* NULL is written as null. */
void spec_coverage_write_json(FILE *out, const struct value *coverage);
bool spec_coverage_save_lcov(const char *path, const struct value *coverage, struct error *error);

#endif
