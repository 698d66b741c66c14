/* The nodes that we hold cordoned, as `status` shows them. */
#ifndef EBBTIDE_REPORT_RESERVES_H
#define EBBTIDE_REPORT_RESERVES_H

#include "cluster/snapshot.h"
#include "report/printer.h"

/* An array of {node, rule}, or null if the nodes were not read. */
const struct value *report_reserves_value(const struct snapshot *snapshot);
void report_reserves(struct printer *printer, const struct value *rows, bool all);

#endif
