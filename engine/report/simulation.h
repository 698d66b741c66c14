/* The result of a simulation, and the contrast of two, as tables. Long lists are cut unless `all`. */
#ifndef EBBTIDE_REPORT_SIMULATION_H
#define EBBTIDE_REPORT_SIMULATION_H

#include "base/value.h"
#include "report/printer.h"

void report_simulation(struct printer *printer, const struct value *result, bool all);
/* `files` names the old policy and the new. */
void report_contrast(struct printer *printer, const struct value *contrast, const char *const *files,
                     bool all);

#endif
