/* An entry's `match`. Where the snapshot lacks a namespace or node whose labels would decide, a guard
 * covers the pod and any other entry does not. */
#ifndef EBBTIDE_PLAN_SCOPE_H
#define EBBTIDE_PLAN_SCOPE_H

#include "plan/entry.h"

bool scope_has_node(const struct entry *entry, const struct node *node);
/* By the pod's namespace and labels, wherever it stands. */
bool scope_has_labels(struct entry *entry, const struct pod *pod);
/* Why the entry does not judge the pod, or NULL if it does. */
const char *scope_exclusion(struct entry *entry, const struct pod *pod);
/* For an entry that matches no pod: the key that is to blame. */
const char *scope_why_empty(struct entry *entry);

#endif
