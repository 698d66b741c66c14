/* What the commands found, as tables for a person or as JSON for a script. Rows are printed straight from the
 * plan. */
#ifndef EBBTIDE_REPORT_REPORT_H
#define EBBTIDE_REPORT_REPORT_H

#include "inspect/comparison.h"
#include "inspect/query.h"
#include "report/printer.h"

enum report_kind {
    REPORT_PLAN,
    REPORT_RUN,
    REPORT_DRY_RUN,
};

/* Fails with ERROR_FAILED if a rule did. */
bool report_check(const struct plan *plan, struct error *error);

/* One of the two plans that `diff` compares. */
struct report_side {
    const char *name, *file;
    const struct value *policy;
    struct plan plan;
};

enum {
    SIDE_OLD,
    SIDE_NEW,
    SIDE_COUNT,
};

/* Long lists are cut unless `all`. */
void report_table(struct printer *printer, const struct plan *plan, enum report_kind kind, bool all);
void report_table_errors(struct printer *printer, const struct plan *plan, bool all);
void report_cordons(struct printer *printer, const struct plan *plan, bool all);
/* Continues a line of totals, as in ", 2 cordons". */
void report_cordon_totals(struct printer *printer, const struct plan *plan);
void report_staying(struct printer *printer, const struct value_list *staying, bool all);
void report_savings(struct printer *printer, const struct value_list *savings);
/* Draws a plan's `nodes` as bars. */
void report_nodes(struct printer *printer, const struct value_list *nodes, bool all);
/* Prints a plan's `places`. `home` is the pod's node, or "". */
void report_places(struct printer *printer, const struct value_list *places, const char *home, bool all);

/* `plan` holds only what concerns the pod. */
void report_explanation(struct printer *printer, const struct plan *plan, const struct value *policy,
                        const struct value *pod, bool all);
void report_query(struct printer *printer, const struct query_result *result);
void report_changes(struct printer *printer, const struct change_list *changes,
                    const struct report_side *sides, bool all);

/* `policy` is from lua/drain.lua, which knows what lifts each block. */
void report_drain_moves(struct printer *printer, const struct move_list *moves, bool all);
void report_drain_blocks(struct printer *printer, const struct hold_list *holds, const struct value *policy,
                         bool all);

struct report_site {
    const char *namespace;
    bool installed;
};

void report_state(struct printer *printer, const struct state *state, struct report_site site, int64_t now,
                  bool all);
const struct value *report_state_value(struct value_pool *pool, const struct state *state,
                                       struct report_site site, int64_t now);

/* What the Lua library tells of a policy's entries, of the built-in rules, of one rule, and of the profiles.
 */
void report_entries(struct printer *printer, const struct value *policy, const char *subject);
void report_rules(struct printer *printer, const struct value *rules);
void report_rule(struct printer *printer, const struct value *rule);
void report_profiles(struct printer *printer, const struct value *profiles);

void report_json(FILE *out, const struct plan *plan, int64_t now);
/* The same for page_write(). */
const struct value *report_plan_value(struct value_pool *pool, const struct plan *plan, int64_t now);
/* `plan` holds only what concerns the pod. */
void report_json_explanation(FILE *out, const struct plan *plan, int64_t now, const struct value *pod,
                             bool gone, const struct value_list *history);
void report_json_query(FILE *out, const struct query_result *result, int64_t now);
void report_json_changes(FILE *out, const struct change_list *changes, const struct report_side *sides,
                         int64_t now);
void report_json_entries(FILE *out, const struct value *policy);

/* Such as "evicted" or "held". */
const char *report_fate(const struct fate *fate);
/* How many rows have this text under the key. */
size_t report_count(const struct value_list *rows, const char *key, const char *text);

#endif
