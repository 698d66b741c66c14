#include "plan/course.h"

#include "cluster/marks.h"
#include "plan/loose.h"
#include "plan/node_set.h"

enum {
    /* Where no landing is predicted, the best of this many feasible nodes is reserved. */
    COMPARED_NODES = 100,
    NAMED_NODES = 3,
    FEW_PLACES = 8,
    MOST_KEPT_CANDIDATES = 30000,
};

struct candidate *course_candidate(struct planner *planner, const struct decision *decision) {
    return (decision->surge.chosen ? candidate_new_beside : candidate_new)(
        planner->model, decision->pod, !decision->entry->settings.predicts);
}

struct placement_refusal course_filter(struct planner *planner, const struct candidate *candidate,
                                       struct node *node) {
    struct placement_refusal refusal = placement_filter_as_is(planner->model, candidate, node);
    return refusal.plugin ? refusal : placement_filter_start(planner->model, candidate, node);
}

struct refusal course_refuse_fit(struct planner *planner, const char *lead,
                                 struct placement_refusals *refusals) {
    char *reasons = placement_refusals_text(refusals);
    struct refusal refusal = {"fit",
                              planner_text(planner, "%s: %s", lead, *reasons ? reasons : "there is none")};
    free(reasons);
    return refusal;
}

static const char *why_no_target(const struct search *search) {
    return search->decision->entry->settings.destinations
               ? "there is no other node among the entry's destinations where it would help"
               : "there is no other node where it would help";
}

static struct refusal refuse_for_lack_of_places(struct search *search) {
    const struct entry *entry = search->decision->entry;
    if (entry->settings.balances && !search->fallback)
        return (struct refusal){"landing", search->declined ? search->objection : why_no_target(search)};
    const char *lead = entry->settings.fit == FIT_UNMATCHED
                           ? "no node outside the entry's node selector would take its replacement"
                       : entry->settings.destinations
                           ? "no other node among the entry's destinations would take its replacement"
                           : "no other node would take its replacement";
    if (entry->settings.balances)
        lead = search->cut_short ? "no node where it would help would take it, for example"
                                 : "no node where it would help would take it";
    return course_refuse_fit(search->planner, lead, &search->refusals);
}

/* Without a fit check the pod counts where the rule wants it, or nowhere if the rule has no preference. */
static struct refusal reserve_refused(struct search *search) {
    struct course *course = &search->decision->course;
    if (search->decision->entry->settings.fit != FIT_NONE || !search->fallback)
        return refuse_for_lack_of_places(search);
    course->expected = search->fallback;
    course->spot = (struct placement_spot){search->target->accepts ? search->fallback : NULL,
                                           search->decision->pod->node};
    return (struct refusal){0};
}

static struct placement_refusal filter_for_reserving(const struct search *search, struct node *node) {
    struct placement_refusal refusal = course_filter(search->planner, search->candidate, node);
    if (!refusal.plugin && node->closed && !search->decision->entry->settings.predicts)
        return (struct placement_refusal){"NodeUnschedulable", "is cordoned", .lasting = true};
    return refusal;
}

/* In a large cluster the first few that would help speak for the rest, since each is a call of a rule. */
static void gather_refusals(struct search *search) {
    struct script_target *target = search->target;
    bool large = search->planner->cluster->nodes.count > COMPARED_NODES;
    size_t wanted = search_asks_rules(search) && large ? NAMED_NODES : SIZE_MAX;
    for (size_t i = 0; i < target->count && !search->cut_short; i++) {
        struct node *node = target->node_at(target, i);
        struct placement_refusal refusal =
            search_allows(search, node) ? filter_for_reserving(search, node) : (struct placement_refusal){0};
        if (refusal.plugin && search_wants(search, node)) {
            search->fallback = search->fallback ? search->fallback : node;
            placement_refusals_add(&search->refusals, refusal);
            search->cut_short = --wanted == 0;
        }
    }
}

/* As the scheduler does in a large cluster, it goes on from where it last stopped, past the nodes that have
 * filled. */
static struct node *best_of_places(struct search *search, size_t enough) {
    struct node_list places = {0};
    struct planner *planner = search->planner;
    struct script_target *target = search->target;
    const struct decision *decision = search->decision;
    bool from_first = decision->entry->settings.balances && target->count <= COMPARED_NODES;
    size_t start = from_first ? 0 : planner->next_node, mark = placement_mark(planner->model);
    placement_put(planner->model, decision->pod, candidate_vacated(search->candidate));
    for (size_t i = 0; i < target->count && places.count < enough; i++) {
        size_t position = (start + i) % target->count;
        struct node *node = target->node_at(target, position);
        if (!search_allows(search, node) || !placement_may_take(search->candidate, node) ||
            filter_for_reserving(search, node).plugin || !search_wants(search, node))
            continue;
        LIST_PUSH(&places, node);
        planner->next_node = position;
    }
    if (places.count == 0)
        gather_refusals(search);
    struct node *best = forecast_best_of(planner->model, search->candidate, &places);
    placement_undo(planner->model, mark);
    free(places.items);
    return best;
}

static struct forecast forecast_now(struct placement *model, const struct candidate *candidate) {
    struct forecast forecast = forecast_make(model, candidate);
    if (forecast.count > 0)
        return forecast;
    forecast_clear(&forecast);
    return forecast_preempt(model, candidate);
}

struct forecast course_forecast(struct planner *planner, const struct pod *pod,
                                const struct candidate *candidate) {
    size_t mark = placement_mark(planner->model);
    struct placement_spot first = candidate_first_spot(candidate);
    placement_put(planner->model, pod, first);
    struct forecast forecast = forecast_now(planner->model, candidate);
    /* It then waits until the old pod has gone. */
    if (forecast.count == 0 && first.ghost && !candidate_vacated(candidate).ghost) {
        placement_put(planner->model, pod, (struct placement_spot){0});
        forecast_clear(&forecast);
        forecast = forecast_now(planner->model, candidate);
    }
    placement_undo(planner->model, mark);
    return forecast;
}

/* A placeholder gives way only if no node at all takes the pod, be it one that the search leaves out. */
static struct node *place_of_placeholder(struct search *search) {
    struct placement *model = search->planner->model;
    if (!forecast_may_preempt(model, search->candidate))
        return NULL;
    size_t mark = placement_mark(model);
    placement_put(model, search->decision->pod, candidate_first_spot(search->candidate));
    bool fits = forecast_has_place(model, search->candidate);
    placement_undo(model, mark);
    if (fits)
        return NULL;
    struct forecast forecast = course_forecast(search->planner, search->decision->pod, search->candidate);
    struct node *best = forecast.preempts && search_mark_helpful(search, &forecast)
                            ? landing_judge(model, &forecast).best
                            : NULL;
    forecast_clear(&forecast);
    return best;
}

/* Asks only whether it can land. The old pod keeps its room, since its eviction may yet be refused. */
static struct refusal reserve(struct search *search) {
    struct decision *decision = search->decision;
    struct node *best = best_of_places(search, decision->entry->settings.predicts ? COMPARED_NODES : 1);
    best = best ? best : place_of_placeholder(search);
    if (!best)
        return reserve_refused(search);
    if (!decision->entry->settings.balances)
        search->planner->next_node = best->index;
    decision->course.expected = best;
    decision->course.spot = (struct placement_spot){best, decision->pod->node};
    return (struct refusal){0};
}

static struct refusal explain_lack_of_places(struct search *search) {
    struct placement *model = search->planner->model;
    const struct pod *pod = search->decision->pod;
    size_t mark = placement_mark(model);
    placement_put(model, pod, candidate_first_spot(search->candidate));
    gather_refusals(search);
    placement_undo(model, mark);
    return refuse_for_lack_of_places(search);
}

static bool can_be_gated(const struct search *search) {
    const struct pod *pod = search->decision->pod;
    return marks_may_gate(pod->object, pod->namespace->name) && !candidate_is_pinned(search->candidate) &&
           candidate_vacated(search->candidate).node == NULL;
}

static const char *why_taints_fail(struct search *search, struct landing steered,
                                   const struct forecast *forecast) {
    if (!landing_can_steer(search->candidate))
        return "it tolerates every taint, so it cannot be steered";
    if (steered.taints > LANDING_MOST_TAINTS)
        return planner_text(
            search->planner,
            "steering would have to taint %zu nodes or more, and the most is %d; a spread constraint "
            "or an affinity on the pod would narrow its choice",
            steered.taints, LANDING_MOST_TAINTS);
    if (steered.sample)
        return planner_text(search->planner,
                            "the scheduler looks at only %zu of the %zu nodes that would take it; raise its "
                            "percentageOfNodesToScore, and say so under scheduler",
                            steered.sample, forecast->count);
    return "its own preferences outweigh steering";
}

static const char *what_would_help(struct search *search, struct landing steered,
                                   const struct forecast *forecast) {
    struct planner *planner = search->planner;
    if (forecast->preempts)
        return "it would preempt a placeholder, which steering does not sway";
    if (search->decision->course.needs_webhook)
        return "it needs the webhook of steer: exact, which the API server is not calling";
    bool taints_work = steered.odds >= LANDING_LIKELY;
    const char *by_taints = taints_work ? "set steer: true" : why_taints_fail(search, steered, forecast);
    if (can_be_gated(search))
        return planner_text(planner, "%s%s", by_taints,
                            taints_work ? ", or steer: exact" : "; steer: exact would put it there");
    return planner->policy.steers_exactly
               ? planner_text(planner, "steer: exact leaves this pod alone; %s", by_taints)
               : by_taints;
}

static struct refusal refuse_landing(struct search *search, struct landing alone, const char *mend) {
    bool returns = alone.rival == search->decision->pod->node;
    search->objection = NULL;
    if (!returns && cordons_hold_origin(search->decision->entry, search->decision->pod) &&
        !search_wants(search, alone.rival) && search->objection)
        mend = planner_text(search->planner, "%s; %s", search->objection, mend);
    const char *odds = alone.odds > 0
                           ? planner_text(search->planner, " (%.0f%% likely to land well)", alone.odds * 100)
                           : "";
    return (struct refusal){"landing", planner_text(search->planner, "%s %s %s%s%s; %s",
                                                    alone.odds > 0 ? "might" : "would",
                                                    returns ? "return to" : "land on", alone.rival->name,
                                                    returns ? "" : ", where it does not help", odds, mend)};
}

/* The origin is tainted in any case, since it may score higher by the time that the replacement comes. */
static const struct value *names_of(struct planner *planner, const struct forecast *forecast,
                                    const struct node *origin) {
    struct value_list names = {0};
    if (origin)
        LIST_PUSH(&names, value_new_string(planner->pool, origin->name));
    BITS_EACH (index, forecast->words, (origin ? forecast->steered : forecast->helpful)[at])
        if (forecast->nodes[index] != origin)
            LIST_PUSH(&names, value_new_string(planner->pool, forecast->nodes[index]->name));
    const struct value *array = value_new_array(planner->pool, names.items, names.count);
    free(names.items);
    return array;
}

static struct refusal judge_landing(struct search *search, struct forecast *forecast) {
    struct planner *planner = search->planner;
    struct decision *decision = search->decision;
    struct landing alone = landing_judge(planner->model, forecast), steered = {0};
    struct course *course = &decision->course;
    if (alone.odds >= LANDING_LIKELY) {
        search_decide_all(search, forecast);
        if (loose_settle(search, forecast, alone.best))
            return (struct refusal){0};
    }
    bool gates = planner->policy.steers_exactly && !forecast->preempts && can_be_gated(search);
    course->exact = gates && !(planner->input->run && planner->input->run->webhook_is_dead);
    course->needs_webhook = gates && !course->exact && alone.odds < LANDING_LIKELY;
    if (!gates && alone.odds < (planner->policy.steers ? 1 : LANDING_LIKELY) && !forecast->preempts &&
        landing_can_steer(search->candidate))
        steered = landing_steer(planner->model, forecast, alone.best);
    bool steers = planner->policy.steers && steered.odds >= LANDING_LIKELY && steered.odds > alone.odds;
    if (!steers && !course->exact && alone.odds < LANDING_LIKELY &&
        (decision->entry->settings.balances || course->needs_webhook))
        return refuse_landing(search, alone, what_would_help(search, steered, forecast));
    search_decide_all(search, forecast);
    course->expected = course->spot.node = steers ? steered.best : alone.best;
    /* Loose moves that are planned later may go sooner. */
    if (cordons_hold_origin(decision->entry, decision->pod)) {
        course->spot.ghost = decision->pod->node;
        course->tight = bits_count(forecast->helpful, forecast->words) < FEW_PLACES;
    }
    if (!steers && !course->exact && alone.odds < 0.5)
        decision->course.destination = alone.rival;
    course->taints = steers ? names_of(planner, forecast, decision->pod->node) : NULL;
    course->serial = steers || planner->policy.pacing || decision->surge.chosen;
    course->helps = node_set_of_helpful(planner, forecast);
    course->independent = search->target->independent;
    /* For a move that may have to be predicted again, or that the run sends without further ado. */
    if (value_get(planner->policy.pacing, "last") ||
        (planner->input->run && decision->entry->settings.balances && !course->serial))
        course->helpful = names_of(planner, forecast, NULL);
    return (struct refusal){0};
}

/* The pod only has to fit elsewhere, so the scheduler is free to put it back. Ties count as a move. */
static struct node *likeliest_place(struct search *search) {
    struct planner *planner = search->planner;
    const struct decision *decision = search->decision;
    if (planner->accepted.count >= COURSE_MOST_FORECASTS && decision->pod != planner->focus)
        return decision->course.expected;
    struct forecast forecast = course_forecast(planner, decision->pod, search->candidate);
    struct chance best = {decision->course.expected, .total = -1};
    RANKING_EACH (total, &forecast.ranking, best.total < 0)
        BITS_EACH (index, forecast.words, ranking_set(&forecast.ranking, total)[at])
            if (best.total < 0 || forecast.nodes[index] == decision->course.expected)
                best = forecast_chance(&forecast, index);
    forecast_clear(&forecast);
    return best.node;
}

/* The planner keeps it. */
static struct forecast *forecast_for(const struct search *search) {
    struct planner *planner = search->planner;
    const struct decision *decision = search->decision;
    struct last_forecast *last = &planner->last, wanted = {.pod = decision->pod,
                                                           .version = placement_version(planner->model),
                                                           .closings = planner->cluster->closings,
                                                           .surges = decision->surge.chosen};
    if (last->pod == wanted.pod && last->version == wanted.version && last->closings == wanted.closings &&
        last->surges == wanted.surges) {
        landing_unsteer(&last->forecast);
    } else {
        forecast_clear(&last->forecast);
        wanted.forecast = course_forecast(planner, decision->pod, search->candidate);
        *last = wanted;
    }
    return &last->forecast;
}

static struct refusal predict(struct search *search) {
    if (loose_sketch(search))
        return (struct refusal){0};
    struct forecast *forecast = forecast_for(search);
    return search_mark_helpful(search, forecast) ? judge_landing(search, forecast)
                                                 : explain_lack_of_places(search);
}

/* A rule that has tried a pod twice is likely to try it again, so its entry keeps the candidate. */
static void put_away(const struct decision *decision, struct candidate *candidate) {
    struct map *kept = &decision->entry->candidates;
    if (decision->retried && !decision->surge.chosen && kept->count < MOST_KEPT_CANDIDATES &&
        candidate_is_light(candidate))
        *map_place_address(kept, decision->pod) = candidate;
    else
        candidate_free(candidate);
}

struct refusal course_find(struct planner *planner, struct decision *decision, struct script_target *target) {
    const struct entry *entry = decision->entry;
    struct candidate *kept =
        decision->surge.chosen ? NULL : map_get_address(&entry->candidates, decision->pod);
    struct search search = {planner, decision, target,
                            .candidate = kept ? kept : course_candidate(planner, decision)};
    decision->course.searched = true;
    bool aims = entry->settings.predicts &&
                (entry->settings.balances || planner->policy.steers || planner->policy.steers_exactly);
    const char *unknown = entry->settings.predicts ? candidate_unknown(search.candidate) : NULL;
    struct refusal refusal = {0};
    if (unknown)
        refusal =
            (struct refusal){entry->settings.balances ? "landing" : "fit",
                             planner_text(planner, "where it would land is unknown, since %s", unknown)};
    else
        refusal = aims ? predict(&search) : reserve(&search);
    if (entry->settings.predicts && !refusal.by && !decision->course.destination)
        decision->course.destination = aims ? decision->course.expected : likeliest_place(&search);
    free(search.refusals.items);
    if (!kept)
        put_away(decision, search.candidate);
    return target->failed ? (struct refusal){.by = "landing"} : refusal;
}

static struct node *named_node(struct script_target *target, size_t index) {
    const struct named_target *named = (struct named_target *)target;
    return named->names ? map_get(&named->cluster->node_map, value_text(value_at(named->names, index)))
                        : named->cluster->nodes.items[index];
}

struct named_target course_named_target(const struct planner *planner, const struct value *names) {
    size_t count = names ? value_count(names) : planner->cluster->nodes.count;
    return (struct named_target){{.count = count, .node_at = named_node}, planner->cluster, names};
}
