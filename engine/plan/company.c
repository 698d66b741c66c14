/* The moves are replayed in the order in which they were predicted. They join one company for as long as its
 * leeway takes them, and the next company begins after its last wave. Within a company, only ties and lanes
 * put a move off. The moves that are under way are the first company's first members. */
#include "plan/company.h"

#include "base/text.h"
#include "placement/leeway.h"
#include "plan/course.h"
#include "plan/node_set.h"

enum wave_kind {
    WAVE_EMPTY,
    WAVE_PLAIN,
    WAVE_TAINTED,
};

struct member {
    struct decision *decision; /* or else */
    const struct move *move;
    struct pod *pod; /* for a move, the old pod or a replacement that waits; or NULL */
    struct candidate *candidate;
    struct leeway_ties ties, effects;
};

/* The last waves with a move that depends on something, and with one that changes it. */
struct tie {
    int needed, changed;
};

struct company {
    LIST_OF(struct member);
    struct planner *planner;
    struct leeway *leeway;
    struct map ties;
    struct {
        LIST_OF(enum wave_kind);
    } waves;
    const struct member *tail; /* from here on, all are of one workload */
    int first, last;
    bool inherits; /* it has moves that are under way */
    bool blind;    /* the rules did not see one of their replacements */
};

static int later(int wave, int other) {
    return wave > other ? wave : other;
}

static bool is_exact(const struct member *member) {
    return member->move ? member->move->exact : member->decision->course.exact;
}

static bool is_unplaced(const struct move *move) {
    return move->phase < MOVE_PLACED && move->replaced;
}

static struct pod *find_waiting(const struct planner *planner, const struct move *move) {
    const struct namespace *home = map_get(&planner->cluster->namespace_map, move->namespace);
    for (size_t i = 0; home && i < home->pods.count; i++) {
        struct pod *pod = home->pods.items[i];
        if (!pod->node && !pod->finished && pod->controller &&
            text_equal(pod_workload(pod)->name, move->workload.name))
            return pod;
    }
    return NULL;
}

static void enlist_move(struct company *company, const struct move *move) {
    struct pod *pod = planner_pod_of(company->planner, move);
    if (!pod && is_unplaced(move))
        pod = find_waiting(company->planner, move);
    LIST_PUSH(company, (struct member){.move = move, .pod = pod});
}

static void enlist(struct company *company, bool under_way) {
    struct planner *planner = company->planner;
    LIST_EACH (move, &planner->moves)
        if (under_way && move_is_unsettled(move))
            enlist_move(company, move);
    LIST_EACH (move, &planner->inherited)
        if (under_way && planner_awaits_settling(planner, move))
            enlist_move(company, move);
    company->inherits = company->count > 0;
    LIST_EACH (decision, &planner->accepted)
        if (decision->course.serial || decision->course.alone)
            LIST_PUSH(company, (struct member){decision, .pod = decision->pod});
}

static const char *workload_of(struct planner *planner, const struct member *member) {
    struct move named =
        member->decision ? planner_name_move(member->decision->entry, member->pod) : *member->move;
    char *key = move_workload_key(&named);
    const char *interned = planner_text(planner, "%s", key);
    free(key);
    return interned;
}

/* A pod's effects are known only once every tie has been asked for. */
static void find_ties(struct company *company) {
    struct planner *planner = company->planner;
    LIST_EACH (member, company) {
        if (!member->pod || (member->move && !is_unplaced(member->move)))
            continue;
        bool surges = member->move ? member->move->method == METHOD_SURGE && member->pod->held
                                   : member->decision->surge.chosen;
        member->candidate =
            (surges ? candidate_new_beside : candidate_new)(planner->model, member->pod, false);
        leeway_ties(planner->model, member->candidate, !is_exact(member), &member->ties);
    }
    const char *previous = NULL;
    LIST_EACH (member, company) {
        const struct group *group = member->decision ? member->decision->group : NULL;
        const char *workload = workload_of(planner, member);
        company->tail = workload == previous ? company->tail : member;
        previous = workload;
        LIST_PUSH(&member->ties, workload);
        LIST_PUSH(&member->effects, workload);
        if (group && value_get(planner->policy.pacing, "last"))
            LIST_PUSH(pacing_is_last(planner, member->pod) ? &member->ties : &member->effects, group);
        if (member->pod)
            leeway_effects(planner->model, member->pod, &member->effects);
    }
}

static struct tie *tie_at(struct company *company, const void *address) {
    void **place = map_place_address(&company->ties, address);
    return *place = *place ? *place : memory_zeroed(1, sizeof(struct tie));
}

static enum wave_kind *kind_of(struct company *company, int wave) {
    while (company->waves.count <= (size_t)wave)
        LIST_PUSH(&company->waves, WAVE_EMPTY);
    return &company->waves.items[wave];
}

static void take_wave(struct company *company, const struct member *member, int wave) {
    LIST_EACH (address, &member->ties)
        tie_at(company, *address)->needed = later(tie_at(company, *address)->needed, wave);
    LIST_EACH (address, &member->effects)
        tie_at(company, *address)->changed = later(tie_at(company, *address)->changed, wave);
    company->last = later(company->last, wave);
}

/* What a rule makes of a pod that is missing is unknown, and a batch may count on the room that it needs. */
static bool needs_full_view(const struct decision *decision) {
    return !decision->promised && (!decision->course.independent || decision->batch);
}

static int earliest_wave(struct company *company, const struct member *member) {
    const struct decision *decision = member->decision;
    bool waits =
        (company->blind && needs_full_view(decision)) ||
        (decision->group && decision->group->recovering && pacing_is_last(company->planner, member->pod));
    int wave = later(company->first, 1 + waits);
    LIST_EACH (address, &member->ties)
        wave = later(wave, tie_at(company, *address)->changed + 1);
    LIST_EACH (address, &member->effects)
        wave = later(wave, tie_at(company, *address)->needed + 1);
    return wave;
}

static void assign(struct company *company, const struct member *member) {
    struct decision *decision = member->decision;
    struct lane *lanes[] = {pacing_lane(decision), decision->budget ? &decision->budget->lane : NULL,
                            decision->surge.lanes[0], decision->surge.lanes[1]};
    enum wave_kind kind = decision->course.taints ? WAVE_TAINTED : WAVE_PLAIN;
    int wave = earliest_wave(company, member);
    do {
        decision->wave = wave;
        for (size_t i = 0; i < COUNT_OF(lanes); i++)
            wave = lane_next_wave(lanes[i], member->pod, wave);
        wave += *kind_of(company, wave) != WAVE_EMPTY && *kind_of(company, wave) != kind;
    } while (wave != decision->wave);
    *kind_of(company, wave) = kind;
    for (size_t i = 0; i < COUNT_OF(lanes); i++)
        lane_follow(lanes[i], wave);
    take_wave(company, member, wave);
}

static void mark_named(const struct cluster *cluster, const struct value *names,
                       const struct forecast *forecast, uint64_t *set) {
    VALUE_EACH (name, names) {
        const struct node *node = map_get(&cluster->node_map, value_text(name));
        if (node && forecast_has(forecast, node))
            bits_put(set, node->index, true);
    }
}

/* The state keeps only the destination of another run's move. */
static void mark_move(const struct planner *planner, const struct move *move, struct forecast *forecast) {
    bool own = move >= planner->moves.items && move < planner->moves.items + planner->moves.count;
    bool aimed = move->exact || (move->destination && !own);
    if (!aimed && move->helpful) {
        mark_named(planner->cluster, move->helpful, forecast, forecast->helpful);
        return;
    }
    FORECAST_EACH (chance, forecast)
        bits_put(forecast->helpful, chance.node->index,
                 aimed ? text_equal(chance.node->name, move->destination)
                       : !move->destination || !text_equal(chance.node->name, move->node));
}

static void mark_course(const struct cluster *cluster, const struct course *course,
                        struct forecast *forecast) {
    if (forecast->count == 0)
        return;
    if (course->exact)
        bits_put(forecast->helpful, course->expected->index, true);
    else
        node_set_read(course->helps, forecast->helpful);
    for (size_t at = 0; at < forecast->words; at++)
        forecast->helpful[at] &= forecast->feasible[at];
    mark_named(cluster, course->taints, forecast, forecast->steered);
}

static bool join(struct company *company, const struct member *member) {
    struct planner *planner = company->planner;
    const struct course *course = member->decision ? &member->decision->course : NULL;
    if (!member->candidate || (course ? !course->helps : member->move->alone))
        return false;
    struct forecast forecast = course_forecast(planner, member->pod, member->candidate);
    if (course)
        mark_course(planner->cluster, course, &forecast);
    else
        mark_move(planner, member->move, &forecast);
    bool joins = leeway_add(
        company->leeway,
        &(struct leeway_move){member->candidate, &forecast, course ? course->expected : NULL,
                              is_exact(member), .steered = course && course->taints,
                              .independent = !course || course->independent || member->decision->promised});
    forecast_clear(&forecast);
    return joins;
}

static bool is_steered_first(const struct member *member) {
    return member->decision && member->decision->wave == 1 && member->decision->course.taints;
}

/* A move that has the first wave to itself keeps the fewer taints that it was predicted with. */
static void share_taints(struct company *company) {
    size_t sharers = 0;
    LIST_EACH (member, company)
        sharers += is_steered_first(member);
    if (sharers + company->inherits < 2)
        return;
    struct value_list names = {0};
    LIST_EACH (node, &company->planner->cluster->nodes)
        if (leeway_taints(company->leeway, *node))
            LIST_PUSH(&names, value_new_string(company->planner->pool, (*node)->name));
    const struct value *taints = value_list_finish(company->planner->pool, &names);
    LIST_EACH (member, company)
        if (is_steered_first(member))
            member->decision->course.taints = taints;
}

static void disband(struct company *company) {
    if (company->first == 1)
        share_taints(company);
    if (company->leeway)
        leeway_clear(company->leeway);
    company->first = company->last + 1;
}

static void admit_moves_under_way(struct company *company) {
    struct placement *model = company->planner->model;
    bool all = company->leeway != NULL;
    for (int unplaced = 0; unplaced <= 1; unplaced++) {
        LIST_EACH (member, company) {
            if (!member->move || is_unplaced(member->move) != unplaced)
                continue;
            take_wave(company, member, 1);
            all = all && !member->move->alone && (!unplaced || join(company, member));
            company->blind |= unplaced;
            if (!company->leeway || !member->pod || !member->pod->node)
                continue;
            if (!unplaced)
                leeway_add_departure(company->leeway, member->pod);
            placement_put(model, member->pod, (struct placement_spot){0});
        }
    }
    *kind_of(company, 1) = company->blind ? WAVE_PLAIN : WAVE_EMPTY;
    if (company->inherits && !all)
        disband(company);
}

static void admit(struct company *company, const struct member *member) {
    /* It and all that follow begin waves of their own in any case, so their forecasts can be spared. */
    if (company->tail && member >= company->tail && company->last > 0 &&
        earliest_wave(company, member) > company->last) {
        assign(company, member);
        return;
    }
    bool joins = join(company, member);
    if (!joins && company->last >= company->first) {
        disband(company);
        joins = join(company, member);
    }
    assign(company, member);
    if (!joins)
        disband(company);
    if (company->leeway)
        placement_put(company->planner->model, member->pod,
                      (struct placement_spot){.node = member->decision->course.spot.node});
}

/* The replay has a model of its own, in which only the evictions of the earlier waves are done. */
static void open_replay(struct company *company) {
    struct planner *planner = company->planner;
    struct placement *model = placement_new(planner->cluster, planner->policy.scheduler);
    LIST_EACH (decision, &planner->accepted)
        if (!decision->course.serial && !decision->course.alone)
            placement_put(
                model, decision->pod,
                (struct placement_spot){.node = placement_spot(planner->model, decision->pod).node});
    planner->model = model;
    company->leeway = leeway_new(model);
    find_ties(company);
}

/* The run judges the landings of wave 1, and keeps the rest of the batches that begin there. */
static void name_helpful_nodes(struct company *company) {
    struct planner *planner = company->planner;
    bool *begins = memory_zeroed((size_t)planner->batches + 1, sizeof *begins);
    LIST_EACH (member, company)
        if (member->decision && member->decision->wave == 1 && !member->decision->promised)
            begins[member->decision->batch] = member->decision->batch > 0;
    LIST_EACH (member, company) {
        struct decision *decision = member->decision;
        if (decision && decision->course.helps && !decision->course.helpful &&
            decision->entry->settings.balances &&
            (decision->wave == 1 || decision->promised || begins[decision->batch]))
            decision->course.helpful = node_set_names(planner, decision->course.helps);
    }
    free(begins);
}

void company_assign(struct planner *planner, int taken) {
    struct company company = {.planner = planner, .first = taken + 1, .last = taken};
    struct placement *planned = planner->model;
    enlist(&company, taken == 0);
    if (company.count > 1 && planner->serial_moves > 0)
        open_replay(&company);
    admit_moves_under_way(&company);
    LIST_EACH (member, &company)
        if (member->decision)
            admit(&company, member);
    disband(&company);
    if (planner->input->run)
        name_helpful_nodes(&company);
    LIST_EACH (member, &company) {
        candidate_free(member->candidate);
        free(member->ties.items);
        free(member->effects.items);
    }
    if (company.leeway) {
        leeway_free(company.leeway);
        placement_free(planner->model);
    }
    planner->model = planned;
    map_clear(&company.ties, free);
    free(company.waves.items);
    free(company.items);
}
