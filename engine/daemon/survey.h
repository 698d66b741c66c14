/* What is left to do in a drain: a plan of the policy from lua/drain.lua, whose evictions and holds are all
 * the pods that must still go. */
#ifndef EBBTIDE_DAEMON_SURVEY_H
#define EBBTIDE_DAEMON_SURVEY_H

#include "plan/plan.h"

/* A reference to the policy, narrowed to an array of nodes' names. */
const struct value *survey_aim(struct value_pool *pool, const struct value *policy,
                               const struct value *nodes);

/* A plan names only the first thing that holds a pod. This adds a hold for each that would come next, so that
 * one more try can lift them all. */
bool survey_deepen(struct plan_input input, struct plan *plan, struct error *error);

/* Whether it takes someone to lift this hold. */
bool survey_lasts(const struct value *policy, const struct hold *hold);
/* Whether no pod can go, and waiting would not change that. */
bool survey_is_stuck(const struct plan *plan, const struct value *policy, const struct state *state);

/* Such as "3 pods left: 2 to move, 1 held by run-once". The caller frees it. */
char *survey_summary(const struct plan *plan, const struct value *policy);

#endif
