/* A snapshot that can be handed to others: only what config/snapshot/fields.yaml lists. A secret can stand in
 * any text, so text that is not known to be harmless is left out. */
#ifndef EBBTIDE_CLUSTER_REDACTION_H
#define EBBTIDE_CLUSTER_REDACTION_H

#include "cluster/snapshot.h"

/* A new snapshot in the same pool. `keep` is an array of patterns for more fields, each matched against the
 * end of a path such as "Pod.spec.containers.args". They do not apply to Secrets. One that matches nothing is
 * logged. */
struct snapshot *redaction_apply(const struct snapshot *whole, const struct value *keep, struct log *log);

#endif
