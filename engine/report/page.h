/* A report as one HTML file that needs no network. Its sources are in page/. */
#ifndef EBBTIDE_REPORT_PAGE_H
#define EBBTIDE_REPORT_PAGE_H

#include "base/value.h"

#include <stdio.h>

/* `kind` is "plan", "simulate" or "history", and `report` is that command's JSON. It may also have texts that
 * say how it was narrowed: `namespace`, `only` (a pod or workload) and `within` (a duration). The same report
 * gives the same bytes. */
void page_write(FILE *out, const char *kind, const struct value *report);

#endif
