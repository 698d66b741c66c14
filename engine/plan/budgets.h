/* Predicts what the API server answers to an eviction, from the status of PodDisruptionBudgets. */
#ifndef EBBTIDE_PLAN_BUDGETS_H
#define EBBTIDE_PLAN_BUDGETS_H

#include "plan/lane.h"

struct decision;

struct budget {
    const char *name;
    const struct value *object;
    struct lane lane;
    const char *overdue; /* a pod of this run whose replacement is no longer waited for */
};

struct budgets {
    struct map by_object;
};

void budgets_open(struct planner *planner);
void budgets_close(struct planner *planner);
void budgets_spend(struct planner *planner, const struct decision *decision, int sign);

/* Sets the decision's `budget` if the eviction would spend one. */
struct refusal budgets_check(struct planner *planner, struct decision *decision);

#endif
