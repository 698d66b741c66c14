/* The most evictions in one run: in all, from one node and from one namespace, for the policy and for each
 * entry. What earlier waves evicted is spent. */
#ifndef EBBTIDE_PLAN_LIMITS_H
#define EBBTIDE_PLAN_LIMITS_H

#include "base/map.h"

#include <stdbool.h>

struct planner;
struct decision;
struct entry;

/* One for each entry, and the last for the policy. */
struct limits {
    struct limit_account *accounts;
    size_t count;
};

/* After departures_open(), since a background eviction spends the policy's limits. */
void limits_open(struct planner *planner);
void limits_close(struct planner *planner);

/* Whether the total of the entry, or with NULL of the policy, allows no more. */
bool limits_are_spent(const struct planner *planner, const struct entry *entry);
struct refusal limits_check(struct planner *planner, struct decision *decision);
void limits_spend(struct planner *planner, const struct decision *decision, int sign);

#endif
