/* An entry's `match`. Where the snapshot lacks a namespace or node whose labels would decide, a guard
 * covers the pod and any other entry does not. */
#ifndef EBBTIDE_POLICY_SCOPE_H
#define EBBTIDE_POLICY_SCOPE_H

#include "policy/policy.h"

/* Set `entry`. It remembers the last namespace that it was tried on, since pods come by namespace. */
struct scope {
    const struct policy_entry *entry;
    const struct namespace *namespace;
    bool has_namespace;
};

bool scope_has_node(const struct scope *scope, const struct node *node);
/* By the pod's namespace and labels, wherever it stands. */
bool scope_has_labels(struct scope *scope, const struct pod *pod);
/* Why the entry does not judge the pod, or NULL if it does. */
const char *scope_exclusion(struct scope *scope, const struct pod *pod);
/* For an entry that matches none of the pods: the key that is to blame. */
const char *scope_why_empty(struct scope *scope, const struct pod_list *pods);

#endif
