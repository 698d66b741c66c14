/* Rows about nodes, gathered so that a table says each thing once. */
#ifndef EBBTIDE_REPORT_GROUPS_H
#define EBBTIDE_REPORT_GROUPS_H

#include "base/value.h"

struct groups {
    struct value_list *items;
    size_t count;
};

/* The rows that agree in `reason` and in the text under `key`, the largest group first. They are lent. */
struct groups groups_by_reason(const struct value_list *rows, const char *key);
void groups_free(struct groups *groups);

/* The `node` of the first few rows, or of all. The caller frees the text. */
char *groups_name_nodes(const struct value_list *group, bool all);

#endif
