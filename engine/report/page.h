/* A report as one HTML file that needs no network. Its sources are in page/. */
#ifndef EBBTIDE_REPORT_PAGE_H
#define EBBTIDE_REPORT_PAGE_H

#include "base/value.h"

#include <stdio.h>

/* `kind` is "plan", "simulate" or "history", and `report` is that command's JSON. If it has the text
 * `namespace`, the page says that it was narrowed to that. The same report gives the same bytes. */
void page_write(FILE *out, const char *kind, const struct value *report);

#endif
