/* Whose history a user asks for: NAMESPACE[/[KIND/]NAME], or as kubectl has it, [KIND/]NAME with -n. */
#ifndef EBBTIDE_CLI_SUBJECT_H
#define EBBTIDE_CLI_SUBJECT_H

#include "state/history.h"

/* What is NULL selects all. */
struct subject {
    const char *namespace, *kind, *name;
};

/* `operand` and `namespace` may be NULL. The history tells a namespace from a kind. Its texts are the
 * arguments' or the pool's. Fails with ERROR_INPUT. */
bool subject_parse(struct subject *subject, struct value_pool *pool, const char *operand,
                   const char *namespace, const struct history *history, struct error *error);
/* A name selects a workload, an evicted pod or a replacement. */
bool subject_selects(const struct subject *subject, const struct history_row *row);
/* What may have been meant by one that selects nothing, or NULL. The caller frees it. */
char *subject_suggest(const struct subject *subject, const struct history *history);

#endif
