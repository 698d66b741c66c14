/* A plan, or the report of a run, for a person or a script. Rows are printed straight from the plan. */
#ifndef EBBTIDE_CLI_REPORT_H
#define EBBTIDE_CLI_REPORT_H

#include "cli/session.h"
#include "inspect/query.h"

enum report_kind {
    REPORT_PLAN,
    REPORT_RUN,
    REPORT_DRY_RUN,
};

/* Prints a plan in the format that was asked for. */
void report_print(struct session *session, const struct plan *plan, enum report_kind kind);
void report_log_prints(struct session *session, const struct value_list *prints);
/* Fails with ERROR_FAILED if a rule did. */
bool report_check(const struct plan *plan, struct error *error);

/* Long lists are cut unless `all`. */
void report_table(struct printer *printer, const struct plan *plan, enum report_kind kind, bool all);
void report_table_errors(struct printer *printer, const struct plan *plan, bool all);
/* Draws a plan's `nodes` as bars. */
void report_nodes(struct printer *printer, const struct value_list *nodes, bool all);
/* Prints a plan's `places`. `home` is the pod's node, or "". */
void report_places(struct printer *printer, const struct value_list *places, const char *home, bool all);

void report_json(FILE *out, const struct plan *plan, int64_t now);
/* `plan` holds only what concerns the pod. */
void report_json_explanation(FILE *out, const struct plan *plan, int64_t now, const struct value *pod);
void report_json_query(FILE *out, const struct query_result *result, int64_t now);

/* How many rows have this text under the key. */
size_t report_count(const struct value_list *rows, const char *key, const char *text);

#endif
