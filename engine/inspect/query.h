/* Tries a Lua expression on every pod. No policy takes part, so no guard hides a pod.
 *
 * Like planning, it works in a child process, and the caller must have no other thread. */
#ifndef EBBTIDE_INSPECT_QUERY_H
#define EBBTIDE_INSPECT_QUERY_H

#include "cluster/snapshot.h"

struct query {
    const char *expression;
    const struct value *needs;       /* the kinds that it may read */
    const struct snapshot *snapshot; /* NULL only checks the syntax */
    int64_t now;
};

/* Lists of objects, which the result owns. */
struct query_result {
    /* {namespace, name, node or null, value}, by namespace and name. Empty if it was `stopped`. */
    struct value_list matches;
    /* {message, count, pod}: each message once, with the first "NAMESPACE/POD" that raised it, if known. */
    struct value_list errors;
    /* {pod, text} */
    struct value_list prints;
    size_t pods;
    size_t skipped; /* unscheduled pods whose node it looked into */
    size_t slimmed; /* not tried, and not among `pods`, since they lack fields that the real ones have */
    bool stopped;   /* it overran its time or memory; the last error says how */
};

/* Fails with ERROR_INPUT on a syntax error. What the expression raises is no failure: it shows in `errors`.
 * Clear the result either way. */
bool query_run(struct value_pool *pool, const struct query *query, struct query_result *result,
               struct error *error);
void query_clear(struct value_pool *pool, struct query_result *result);

#endif
