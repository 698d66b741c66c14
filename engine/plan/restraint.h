/* What holds pods whatever the policy says of them: the pause, and the breaker. Slow start only delays a
 * move, so the executor sees to that. */
#ifndef EBBTIDE_PLAN_RESTRAINT_H
#define EBBTIDE_PLAN_RESTRAINT_H

#include <stdbool.h>

struct planner;
struct decision;
struct entry;
struct node;

struct restraint {
    int room;                      /* in the breaker; while that is open, what this plan leaves of it */
    int probe_batch;               /* whose other moves follow if the probe succeeds */
    const struct node *probe_node; /* the same, for a node that is being emptied */
    bool hopeful;                  /* a run would wait for a replacement that makes room */
};

void restraint_open(struct planner *planner);
struct refusal restraint_check(struct planner *planner, struct decision *decision);
/* An open breaker allows it once a probe is due, or a policy with no other work could never close that. */
struct refusal restraint_check_cordon(struct planner *planner, const struct entry *entry);
void restraint_spend(struct planner *planner, const struct decision *decision, int sign);

#endif
