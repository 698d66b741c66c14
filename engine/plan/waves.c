#include "plan/waves.h"

#include "plan/company.h"

static bool is_serial(const struct decision *decision) {
    return decision->course.serial || decision->course.alone;
}

static bool trails(const struct decision *decision) {
    return decision->course.trails && !is_serial(decision);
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
    return decision->group && pacing_is_last(planner, decision->pod) && !is_serial(decision) &&
           !trails(decision);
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

static void **last_wave_of(struct map *waves, const struct move *move) {
    char *key = move_workload_key(move);
    void **place = map_place(waves, key);
    free(key);
    return place;
}

/* By workload, the last wave with a move that has yet to land. */
static struct map waves_under_way(const struct planner *planner) {
    struct map waves = {0};
    LIST_EACH (move, &planner->moves)
        if (move_is_unsettled(move))
            *last_wave_of(&waves, move) = (void *)1;
    LIST_EACH (move, &planner->inherited)
        if (planner_awaits_settling(planner, move))
            *last_wave_of(&waves, move) = (void *)1;
    return waves;
}

static void assign_loose(struct decision *decision, int earliest, struct map *waves) {
    struct move named = planner_name_move(decision->entry, decision->pod);
    void **last = last_wave_of(waves, &named);
    int before = (int)(intptr_t)*last, after = decision->course.takes_turns ? before : 0;
    after = after > decision->course.sketched ? after : decision->course.sketched;
    assign(decision, earliest > after ? earliest : after + 1);
    *last = (void *)(intptr_t)(decision->wave > before ? decision->wave : before);
}

void waves_assign(struct planner *planner) {
    struct decision *first = planner->accepted.items;
    size_t count = planner->accepted.count;
    int earliest = 1 + awaits_lone_move(planner), last = 0;
    struct map by_workload = waves_under_way(planner);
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
        if (goes_last(planner, &first[i]) || is_serial(&first[i]) || trails(&first[i]))
            continue;
        if (first[i].course.loose)
            assign_loose(&first[i], earliest, &by_workload);
        else
            assign(&first[i], earliest);
        if (first[i].group && first[i].wave > first[i].group->others_end)
            first[i].group->others_end = first[i].wave;
    }
    for (size_t i = 0; i < count; i++)
        if (goes_last(planner, &first[i]))
            assign(&first[i], first[i].group->others_end + 1);
    for (size_t i = 0; i < count; i++)
        if (!is_serial(&first[i]) && !trails(&first[i]) && first[i].wave > last)
            last = first[i].wave;
    company_assign(planner, last);
    for (size_t i = 0; i < count; i++)
        last = is_serial(&first[i]) && first[i].wave > last ? first[i].wave : last;
    for (size_t i = 0; i < count; i++)
        if (trails(&first[i]))
            assign_loose(&first[i], last + 1, &by_workload);
    map_clear(&by_workload, NULL);
}
