/* Room for so many pods in each wave: what a pacing group and a disruption budget have in common. A pod's
 * place is free again in the next wave, since its replacement is Ready by then. */
#ifndef EBBTIDE_PLAN_LANE_H
#define EBBTIDE_PLAN_LANE_H

#include "cluster/cluster.h"

struct planner;

struct lane {
    int64_t room_now;   /* in the first wave */
    int64_t room_later; /* in each other, once the replacements that this run awaits have come */
    int64_t lost; /* the places of pods that do not come back: nothing replaces them, or nothing waits */

    /* While waves are numbered. */
    struct {
        LIST_OF(int64_t);
    } taken; /* by wave, from the first */
    int64_t numbered_lost;
    int first_open;  /* no earlier wave has room */
    int newest_wave; /* of lane_follow(), like the next */
    int64_t newest_taken;
};

bool lane_has_room(const struct lane *lane);
/* `sign` is 1, or -1 to give the place back. */
void lane_spend(struct lane *lane, const struct planner *planner, const struct pod *pod, int sign);

void lane_reset_waves(struct lane *lane);
/* The first wave from `earliest` on that has room for the pod. A NULL lane always has. */
int lane_open_wave(struct lane *lane, const struct pod *pod, int earliest);
void lane_take(struct lane *lane, const struct pod *pod, int wave);
/* The same for later waves that are filled in order, of which there may be too many to remember. */
int lane_next_wave(struct lane *lane, const struct pod *pod, int earliest);
void lane_follow(struct lane *lane, int wave);

#endif
