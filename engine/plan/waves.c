#include "plan/waves.h"

static void assign(struct decision *decision, int earliest) {
    struct lane *group = decision->group ? &decision->group->lane : NULL;
    struct lane *budget = decision->budget ? &decision->budget->lane : NULL;
    do {
        decision->wave = lane_open_wave(group, decision->pod, earliest);
        earliest = lane_open_wave(budget, decision->pod, decision->wave);
    } while (earliest != decision->wave);
    /* Nothing joins its wave, and a lane's memory grows with the last wave that it knows. */
    if (decision->course.serial)
        return;
    if (group)
        lane_take(group, decision->pod, decision->wave);
    if (budget)
        lane_take(budget, decision->pod, decision->wave);
}

static bool goes_last(const struct planner *planner, const struct decision *decision) {
    return decision->group && pacing_is_last(planner, decision->pod) && !decision->course.serial;
}

static bool has_unsettled_move(const struct planner *planner) {
    for (size_t i = 0; i < planner->moves.count; i++)
        if (move_is_unsettled(&planner->moves.items[i]))
            return true;
    return false;
}

/* A prediction holds only once every earlier replacement has its node, and its old pod has gone. */
static void assign_serial_moves(struct planner *planner) {
    struct decision *first = planner->accepted.items;
    int last = has_unsettled_move(planner);
    for (size_t i = 0; i < planner->accepted.count; i++)
        if (!first[i].course.serial && first[i].wave > last)
            last = first[i].wave;
    for (size_t i = 0; i < planner->accepted.count; i++) {
        if (first[i].course.serial) {
            bool waits = last == 0 && first[i].group && first[i].group->recovering &&
                         pacing_is_last(planner, first[i].pod);
            assign(&first[i], last + 1 + waits);
            last = first[i].wave;
        }
    }
}

void waves_assign(struct planner *planner) {
    struct decision *first = planner->accepted.items;
    size_t count = planner->accepted.count;
    for (size_t i = 0; i < count; i++) {
        if (first[i].group) {
            lane_reset_waves(&first[i].group->lane);
            first[i].group->others_end = first[i].group->recovering;
        }
        if (first[i].budget)
            lane_reset_waves(&first[i].budget->lane);
    }
    for (size_t i = 0; i < count; i++) {
        if (goes_last(planner, &first[i]) || first[i].course.serial)
            continue;
        assign(&first[i], 1);
        if (first[i].group && first[i].wave > first[i].group->others_end)
            first[i].group->others_end = first[i].wave;
    }
    for (size_t i = 0; i < count; i++)
        if (goes_last(planner, &first[i]))
            assign(&first[i], first[i].group->others_end + 1);
    assign_serial_moves(planner);
}
