/* Carries out the cordons and uncordons of plans, and waits for the answers. It needs no state, and nothing
 * that holds evictions holds it. */
#ifndef EBBTIDE_MOVES_CORDONER_H
#define EBBTIDE_MOVES_CORDONER_H

#include "cluster/world.h"
#include "plan/plan.h"

/* Set the first four. It lasts for one run, or one look between runs. */
struct cordoner {
    struct world *world;
    struct log *log;
    /* May be NULL. It hears of each row of the report. `lifts` tells an uncordon from a cordon. */
    void (*tell)(void *context, const struct value *row, bool lifts);
    void *context;

    struct value_pool *pool;
    struct value_list cordons, uncordons; /* rows of plans, with `outcome` and perhaps `detail` */
    struct map edits;                     /* by node: how many it has been sent */
    bool warned, untidy;
};

enum cordoner_result {
    CORDONER_AS_PLANNED, /* there was nothing to do, so the plan's moves may go */
    CORDONER_CHANGED,    /* the plan is outdated */
    CORDONER_STUCK,      /* the plan asks again for what has been done or undone, and the next would too */
    CORDONER_FAILED,
};

/* Removes our mark from the nodes that someone else has uncordoned, and tells whether there were any. A
 * failure is only logged. */
bool cordoner_tidy(struct cordoner *cordoner);

/* The uncordons, and then the cordons. If one of those fails, the others are lifted again. No node is
 * cordoned that has been edited before, so asking again after each change comes to an end. */
enum cordoner_result cordoner_carry_out(struct cordoner *cordoner, const struct plan *plan,
                                        struct error *error);

/* Plans nothing but uncordons on the world's snapshot as it is, and carries them out. */
enum cordoner_result cordoner_relieve(struct cordoner *cordoner, struct plan_input question,
                                      struct error *error);

/* Reports the plan's cordons and uncordons with the outcome "dry-run". */
void cordoner_rehearse(struct cordoner *cordoner, const struct plan *plan);

/* Puts all that it has done in the place of the report's own rows, unless that is NULL. */
void cordoner_close(struct cordoner *cordoner, struct plan *report);

/* Whether a node that we hold cordoned still has a pod that is not tied to it, nor on its way out. */
bool cordoner_has_work_left(const struct snapshot *snapshot);

#endif
