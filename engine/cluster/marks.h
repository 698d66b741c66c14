/* What ebbtide leaves on a pod while it moves it, and on a node that it empties. */
#ifndef EBBTIDE_CLUSTER_MARKS_H
#define EBBTIDE_CLUSTER_MARKS_H

#include "cluster/snapshot.h"

/* A held pod still serves, but its Deployment is its controller, so its ReplicaSet makes another. It has this
 * label with the value "true", and these annotations: a merge patch that puts it back, and whose it is. */
#define MARK_HELD "ebbtide/held"
#define MARK_UNDO "ebbtide/undo"
#define MARK_HOLDER "ebbtide/holder"
/* The scheduling gate behind which a replacement waits to be given its node. */
#define MARK_GATE "ebbtide/steering"
/* Annotations of a node: the entry whose cordon it has, and when such a cordon was last lifted. */
#define MARK_CORDONED_BY "ebbtide/cordoned-by"
#define MARK_UNCORDONED_AT "ebbtide/uncordoned-at"

/* The entry that has cordoned the node; NULL if it is open, taken, or the cordon is another's. That a person
 * has lifted our cordon and set their own shows only in managedFields, which an edit sees and a snapshot
 * lacks. */
const char *marks_cordoned_by(const struct value *node);
/* Whether it has the mark of a cordon that someone has lifted since. */
bool marks_cordon_is_stale(const struct value *node);
/* Who is removing or servicing the node, as a sentence, or NULL. */
const char *marks_node_taken(const struct value *node);
/* How many nodes we hold cordoned. */
size_t marks_count_cordons(const struct snapshot *snapshot);

/* Each takes a pod's object. One that is being deleted is neither held nor gated. */
bool marks_is_held(const struct value *pod);
bool marks_is_gated(const struct value *pod);
/* Whether the scheduler has marked it as one that no node takes. */
bool marks_is_unschedulable(const struct value *pod);
/* The webhook leaves alone the namespaces that a cluster needs to start, and ebbtide's own pods. */
bool marks_may_gate(const struct value *pod, const char *namespace);

#endif
