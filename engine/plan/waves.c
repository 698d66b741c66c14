#include "plan/waves.h"

#include "plan/company.h"

static bool is_serial(const struct decision *decision) {
    return decision->course.serial || decision->course.alone;
}

static void assign(struct decision *decision, int earliest) {
    struct lane *group = pacing_lane(decision);
    struct lane *budget = decision->budget ? &decision->budget->lane : NULL;
    do {
        decision->wave = lane_open_wave(group, decision->pod, earliest);
        earliest = lane_open_wave(budget, decision->pod, decision->wave);
        for (size_t i = 0; i < SURGE_LANES; i++)
            earliest = lane_open_wave(decision->surge.lanes[i], decision->pod, earliest);
    } while (earliest != decision->wave);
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

static bool awaits_lone_move(const struct planner *planner) {
    LIST_EACH (move, &planner->moves)
        if (move->alone && move_is_unsettled(move))
            return true;
    LIST_EACH (move, &planner->inherited)
        if (move->alone && planner_awaits_settling(planner, move))
            return true;
    return false;
}

void waves_assign(struct planner *planner) {
    struct decision *first = planner->accepted.items;
    size_t count = planner->accepted.count;
    int earliest = 1 + awaits_lone_move(planner), last = 0;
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
    for (size_t i = 0; i < count; i++)
        if (!is_serial(&first[i]) && first[i].wave > last)
            last = first[i].wave;
    company_assign(planner, last);
}
