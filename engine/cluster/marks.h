/* What ebbtide leaves on a pod while it moves it. */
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

/* Each takes a pod's object. One that is being deleted is neither held nor gated. */
bool marks_is_held(const struct value *pod);
bool marks_is_gated(const struct value *pod);
/* The webhook leaves alone the namespaces that a cluster needs to start, and ebbtide's own pods. */
bool marks_may_gate(const struct value *pod, const char *namespace);

#endif
