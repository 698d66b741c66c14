#include "plan/waves.h"

static bool is_serial(const struct decision *decision) {
    return decision->course.serial || decision->course.alone;
}

static void assign(struct decision *decision, int earliest) {
    struct lane *group = decision->group ? &decision->group->lane : NULL;
    struct lane *budget = decision->budget ? &decision->budget->lane : NULL;
    do {
        decision->wave = lane_open_wave(group, decision->pod, earliest);
        earliest = lane_open_wave(budget, decision->pod, decision->wave);
        for (size_t i = 0; i < SURGE_LANES; i++)
            earliest = lane_open_wave(decision->surge.lanes[i], decision->pod, earliest);
    } while (earliest != decision->wave);
    /* Nothing joins its wave, and a lane's memory grows with the last wave that it knows. */
    if (is_serial(decision))
        return;
    if (group)
        lane_take(group, decision->pod, decision->wave);
    if (budget)
        lane_take(budget, decision->pod, decision->wave);
    for (size_t i = 0; i < SURGE_LANES; i++)
        if (decision->surge.lanes[i])
            lane_take(decision->surge.lanes[i], decision->pod, decision->wave);
}

static bool goes_last(const struct planner *planner, const struct decision *decision) {
    return decision->group && pacing_is_last(planner, decision->pod) && !is_serial(decision);
}

static bool has_unsettled_move(const struct planner *planner, bool alone) {
    LIST_EACH (move, &planner->moves)
        if (move_is_unsettled(move) && (move->alone || !alone))
            return true;
    LIST_EACH (move, &planner->inherited)
        if (planner_awaits(planner, move) && (move->phase != MOVE_PLACED || !move->left) &&
            (move->alone || !alone))
            return true;
    return false;
}

/* A prediction holds only once every earlier replacement has its node, and its old pod has gone. */
static void assign_serial_moves(struct planner *planner) {
    struct decision *first = planner->accepted.items;
    int last = has_unsettled_move(planner, false);
    for (size_t i = 0; i < planner->accepted.count; i++)
        if (!is_serial(&first[i]) && first[i].wave > last)
            last = first[i].wave;
    for (size_t i = 0; i < planner->accepted.count; i++) {
        if (is_serial(&first[i])) {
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
    int earliest = 1 + has_unsettled_move(planner, true);
    surge_reset_waves(planner);
    for (size_t i = 0; i < count; i++) {
        if (first[i].group) {
            lane_reset_waves(&first[i].group->lane);
            first[i].group->others_end = first[i].group->recovering || earliest > 1;
        }
        if (first[i].budget)
            lane_reset_waves(&first[i].budget->lane);
    }
    for (size_t i = 0; i < count; i++) {
        if (goes_last(planner, &first[i]) || is_serial(&first[i]))
            continue;
        assign(&first[i], earliest);
        if (first[i].group && first[i].wave > first[i].group->others_end)
            first[i].group->others_end = first[i].wave;
    }
    for (size_t i = 0; i < count; i++)
        if (goes_last(planner, &first[i]))
            assign(&first[i], first[i].group->others_end + 1);
    assign_serial_moves(planner);
}
