#include "plan/lane.h"

#include "plan/planner.h"

bool lane_has_room(const struct lane *lane) {
    return lane->room_later > lane->lost;
}

void lane_spend(struct lane *lane, const struct planner *planner, const struct pod *pod, int sign) {
    if (!pod->controller || !planner->policy.pacing)
        lane->lost += sign;
}

void lane_reset_waves(struct lane *lane) {
    lane->taken.count = 0;
    lane->numbered_lost = 0;
    lane->first_open = 1;
    lane->newest_wave = 0;
}

static bool is_full(const struct lane *lane, int wave) {
    int64_t taken = (size_t)wave <= lane->taken.count ? lane->taken.items[wave - 1] : 0;
    taken += wave == lane->newest_wave ? lane->newest_taken : 0;
    int64_t room = (wave == 1 ? lane->room_now : lane->room_later) - lane->numbered_lost;
    /* An empty later wave always takes a pod, so that the search ends. */
    return taken >= room && (wave == 1 || taken > 0);
}

int lane_open_wave(struct lane *lane, const struct pod *pod, int earliest) {
    if (!lane)
        return earliest;
    while (is_full(lane, lane->first_open))
        lane->first_open++;
    int wave = earliest > lane->first_open ? earliest : lane->first_open;
    /* A place that is lost for good must not be one that a later wave counts on. */
    if (!pod->controller && (size_t)wave < lane->taken.count)
        wave = (int)lane->taken.count;
    while (is_full(lane, wave))
        wave++;
    return wave;
}

void lane_take(struct lane *lane, const struct pod *pod, int wave) {
    while (lane->taken.count < (size_t)wave)
        LIST_PUSH(&lane->taken, 0);
    if (pod->controller)
        lane->taken.items[wave - 1]++;
    else
        lane->numbered_lost++;
}

int lane_next_wave(struct lane *lane, const struct pod *pod, int earliest) {
    return lane_open_wave(lane, pod, lane && lane->newest_wave > earliest ? lane->newest_wave : earliest);
}

void lane_follow(struct lane *lane, int wave) {
    if (!lane)
        return;
    lane->newest_taken = wave == lane->newest_wave ? lane->newest_taken + 1 : 1;
    lane->newest_wave = wave;
}
