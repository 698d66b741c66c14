/* Cuts a snapshot down to one pod, and proves the cut by planning it.
 *
 * A rule may read anything, so no list of related objects is right for every policy. The cut is widened
 * until the pod has the verdicts and the fate that it has in the whole, with limits set aside. */
#ifndef EBBTIDE_INSPECT_FIXTURE_H
#define EBBTIDE_INSPECT_FIXTURE_H

#include "base/log.h"
#include "plan/plan.h"

/* `whole` explains a pod that its snapshot has. With `any_policy` the cut must serve other policies too,
 * which may pace by any label. The caller frees the result. Logs what a user would not expect of it. */
struct snapshot *fixture_cut(const struct plan_input *whole, bool any_policy, struct log *log,
                             struct error *error);

#endif
