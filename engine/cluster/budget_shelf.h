/* Which of a namespace's PodDisruptionBudgets select a pod. Ask through cluster_budgets(). */
#ifndef EBBTIDE_CLUSTER_BUDGET_SHELF_H
#define EBBTIDE_CLUSTER_BUDGET_SHELF_H

#include "base/value.h"

#define BUDGET_KIND "policy/v1/PodDisruptionBudget"

/* The first two by name, or NULL. The API server refuses to evict a pod that has a second. */
struct budget_selection {
    const struct value *first, *second;
};

/* It borrows the list, which is sorted by name. */
struct budget_shelf *budget_shelf_new(const struct value_list *budgets);
/* It accepts NULL. */
void budget_shelf_free(struct budget_shelf *shelf);

/* The labels must outlive the shelf. */
struct budget_selection budget_shelf_select(struct budget_shelf *shelf, const struct value *labels);

#endif
