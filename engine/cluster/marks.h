/* What ebbtide leaves on a pod while it moves it, and on a node that it empties. */
#ifndef EBBTIDE_CLUSTER_MARKS_H
#define EBBTIDE_CLUSTER_MARKS_H

#include "base/value.h"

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

/* The entry that has cordoned the node; NULL if it is open, or the cordon is another's. */
const char *marks_cordoned_by(const struct value *node);

/* Each takes a pod's object. One that is being deleted is neither held nor gated. */
bool marks_is_held(const struct value *pod);
bool marks_is_gated(const struct value *pod);
/* The webhook leaves alone the namespaces that a cluster needs to start, and ebbtide's own pods. */
bool marks_may_gate(const struct value *pod, const char *namespace);

#endif
