/* A plan's `nodes`, completed from the snapshot that it was made of. */
#ifndef EBBTIDE_REPORT_LAYOUT_H
#define EBBTIDE_REPORT_LAYOUT_H

#include "plan/plan.h"

/* A plan that forecasts no landing has no `nodes`. This gives it them: as they are, and without the pods that
 * it evicts. */
void layout_supply(struct plan *plan, const struct snapshot *snapshot, int64_t now);
/* Gives each node that has one its `zone`. */
void layout_add_zones(struct plan *plan, const struct snapshot *snapshot);

#endif
