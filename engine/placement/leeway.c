/* Each move leaves its conditions on the nodes, so a new one is checked against all the others in one pass
 * over those. A move has one haven: a helpful node that is sure to have room, and to beat every other node
 * that does not help. Its lead is shared out as the sway that the haven and each rival can bear. */
#include "placement/leeway.h"

#include "base/text.h"
#include "placement/model.h"

#include <math.h>

enum {
    ROUNDING = 2,      /* of the two scores for resources */
    FULL_SCORE = 200,  /* of a plugin that ranks the feasible nodes against each other */
    CLOSE_RIVALS = 50, /* within so many points of the best helpful node, they are tainted too */
};

struct stake {
    struct amounts extra; /* what may be here beyond what the model shows */
    struct amounts spare; /* what must fit on top of that, if `kept` */
    double sway, most_sway;
    bool kept, limited;
    bool may_empty; /* it may hold less than the model shows */
    bool sealed;    /* a move relies on its being too full */
    bool doubtful;  /* a move may or may not end here */
    bool attaches;  /* volumes may come or go */
    bool tainted, wanted;
};

struct leeway {
    struct placement *model;
    struct stake *stakes; /* by node */
    size_t taints;
    bool staked;
};

struct bid {
    struct leeway *leeway;
    const struct leeway_move *move;
    const struct candidate *candidate;
    struct amounts requests, scored;
    struct chance haven;
    size_t helpful, rivals;
    bool ranked; /* its lead lasts only while the same nodes are feasible */
    double haven_sway;
    struct node_list full;
};

struct leeway *leeway_new(struct placement *model) {
    struct leeway *leeway = memory_zeroed(1, sizeof *leeway);
    leeway->model = model;
    leeway->stakes = memory_zeroed(model->cluster->node_map.count, sizeof *leeway->stakes);
    return leeway;
}

void leeway_clear(struct leeway *leeway) {
    for (size_t i = 0; i < leeway->model->cluster->node_map.count && leeway->staked; i++) {
        amounts_clear(&leeway->stakes[i].extra);
        amounts_clear(&leeway->stakes[i].spare);
        leeway->stakes[i] = (struct stake){0};
    }
    leeway->taints = 0;
    leeway->staked = false;
}

void leeway_free(struct leeway *leeway) {
    leeway_clear(leeway);
    free(leeway->stakes);
    free(leeway);
}

bool leeway_taints(const struct leeway *leeway, const struct node *node) {
    return leeway->stakes[node->index].tainted;
}

static struct stake *stake_of(const struct bid *bid, const struct node *node) {
    return &bid->leeway->stakes[node->index];
}

/* The most that the pod changes the node's two scores for resources, together. */
static double sway_of(const struct amounts *scored, const struct node *node) {
    const struct amounts *has = &node->allocatable;
    return 100 * fmax(has->cpu > 0 ? (double)scored->cpu / (double)has->cpu : 0,
                      has->memory > 0 ? (double)scored->memory / (double)has->memory : 0);
}

static double blurred(double sway) {
    return sway > 0 ? sway + ROUNDING : 0;
}

static bool exceeds(const struct placement *model, int64_t used, int64_t allocatable) {
    return used > allocatable && (allocatable > 0 || model->cluster->snapshot->live);
}

/* Whether the bidder fits even if all that may come here has come, and nothing has left. */
static bool has_room(const struct bid *bid, const struct node *node, const struct amounts *spare) {
    const struct placement *model = bid->leeway->model;
    const struct node_state *state = &model->nodes[node->index];
    const struct amounts *has = &node->allocatable;
    struct amounts sum = {0};
    amounts_add(&sum, &state->held, 1);
    amounts_add(&sum, &stake_of(bid, node)->extra, 1);
    amounts_add(&sum, &bid->requests, 1);
    if (spare)
        amounts_add(&sum, spare, 1);
    LIST_EACH (nominated, &state->nominated)
        if (*nominated != bid->candidate->pod)
            amounts_add(&sum, &(*nominated)->requests, 1);
    bool fits = !exceeds(model, sum.cpu, has->cpu) && !exceeds(model, sum.memory, has->memory) &&
                !exceeds(model, sum.pods, has->pods);
    for (size_t i = 0; i < sum.other_count && fits; i++)
        fits = sum.others[i].count <= amounts_get(has, sum.others[i].name);
    amounts_clear(&sum);
    return fits;
}

static bool bears(const struct bid *bid, const struct node *node) {
    const struct stake *stake = stake_of(bid, node);
    return (!stake->limited || blurred(stake->sway + sway_of(&bid->scored, node)) < stake->most_sway) &&
           (bid->move->independent || !stake->doubtful) &&
           !(stake->attaches && bid->candidate->footprint->attachments.count > 0);
}

/* Where the scheduler scores only a sample, no lead is sure. */
static bool is_left_to_chance(const struct leeway *leeway, const struct leeway_move *move) {
    if (move->exact || !landing_sample(leeway->model, move->forecast))
        return false;
    return bits_count(move->forecast->helpful, move->forecast->words) < move->forecast->count;
}

static bool spares_the_others(struct bid *bid) {
    const struct node *origin = bid->candidate->pod->node;
    if (origin && (stake_of(bid, origin)->sealed || !bears(bid, origin)))
        return false;
    FORECAST_EACH (chance, bid->move->forecast) {
        const struct stake *stake = stake_of(bid, chance.node);
        bid->helpful += chance.helpful;
        bid->rivals += !chance.helpful && !bid->move->exact;
        if (chance.helpful &&
            (!bears(bid, chance.node) || (stake->kept && !has_room(bid, chance.node, &stake->spare))))
            return false;
    }
    return true;
}

/* A taint lowers only rivals of the moves before, unless the node has others, which weaken every taint. */
static bool join_taints(struct bid *bid) {
    struct forecast *forecast = bid->move->forecast;
    const struct node *origin = bid->candidate->pod->node;
    size_t taints = bid->leeway->taints + !stake_of(bid, origin)->tainted;
    int best = 0;
    FORECAST_EACH (chance, forecast)
        best = chance.helpful && chance.total > best ? chance.total : best;
    FORECAST_EACH (chance, forecast) {
        const struct stake *stake = stake_of(bid, chance.node);
        bool close = !chance.helpful && chance.total + CLOSE_RIVALS >= best && !stake->wanted;
        bool steered = chance.steered || close || stake->tainted;
        bits_put(forecast->steered, chance.node->index, steered);
        if (!steered || stake->tainted)
            continue;
        if (stake->wanted || (bits_has(forecast->soft->nodes, chance.node->index) && bid->leeway->taints > 0))
            return false;
        taints += chance.node != origin;
    }
    forecast_apply_taints(forecast);
    return taints <= LANDING_MOST_TAINTS && !stake_of(bid, origin)->wanted;
}

static void find_haven(struct bid *bid) {
    double best = -INFINITY;
    FORECAST_EACH (chance, bid->move->forecast) {
        double least = chance.total - blurred(stake_of(bid, chance.node)->sway);
        if (chance.helpful && least > best && has_room(bid, chance.node, NULL)) {
            bid->haven = chance;
            best = least;
        }
    }
}

/* Three scores are relative, so a node that fills up changes them for the rest; but not their order. */
static int lead_over(const struct bid *bid, struct chance rival) {
    static const enum score_plugin relative[] = {SCORE_NODE_AFFINITY, SCORE_SPREAD, SCORE_POD_AFFINITY};
    int lead = bid->haven.total - rival.total;
    for (size_t i = 0; i < COUNT_OF(relative) && !bid->ranked; i++) {
        int gap = forecast_score(bid->move->forecast, bid->haven.node, relative[i]) -
                  forecast_score(bid->move->forecast, rival.node, relative[i]);
        lead -= gap < 0 ? FULL_SCORE + gap : gap;
    }
    return lead;
}

static bool has_lead(struct bid *bid) {
    double own = blurred(stake_of(bid, bid->haven.node)->sway), spare = INFINITY;
    FORECAST_EACH (chance, bid->move->forecast) {
        if (bid->ranked && !has_room(bid, chance.node, NULL))
            return false;
        if (!chance.helpful)
            spare = fmin(spare, lead_over(bid, chance) - own - blurred(stake_of(bid, chance.node)->sway));
    }
    bid->haven_sway = own + spare / 2;
    return spare > 0;
}

/* The nodes that refuse it only for lack of room were never judged, so they must stay full. */
static bool find_full_nodes(struct bid *bid) {
    struct placement *model = bid->leeway->model;
    const struct forecast *forecast = bid->move->forecast;
    struct candidate weightless = *bid->candidate;
    weightless.requests = (struct amounts){0};
    LIST_EACH (each, &model->cluster->nodes) {
        struct node *node = *each;
        if (forecast_has(forecast, node))
            continue;
        const char *plugin = placement_filter_as_is(model, &weightless, node).plugin;
        if (plugin && !text_equal(plugin, "NodeResourcesFit"))
            continue;
        if (stake_of(bid, node)->may_empty)
            return false;
        LIST_PUSH(&bid->full, node);
    }
    return true;
}

static bool is_sure(struct bid *bid) {
    find_haven(bid);
    if (!bid->haven.node || bid->move->exact)
        return bid->haven.node != NULL;
    if (!find_full_nodes(bid))
        return false;
    if (bid->rivals == 0)
        return true;
    if (has_lead(bid))
        return true;
    bid->ranked = true;
    return has_lead(bid);
}

static void limit_sway(const struct bid *bid, struct chance chance, double most) {
    struct stake *stake = stake_of(bid, chance.node);
    if (chance.helpful || chance.node == bid->candidate->pod->node)
        most += sway_of(&bid->scored, chance.node);
    stake->most_sway = stake->limited ? fmin(stake->most_sway, most) : most;
    stake->limited = true;
}

static void taint(struct leeway *leeway, const struct node *node) {
    leeway->taints += !leeway->stakes[node->index].tainted;
    leeway->stakes[node->index].tainted = true;
}

static void stake_arrival(const struct bid *bid, const struct node *node) {
    struct stake *stake = stake_of(bid, node);
    if (node == bid->move->expected)
        stake->may_empty = true;
    else
        amounts_add(&stake->extra, &bid->requests, 1);
    stake->sway += sway_of(&bid->scored, node);
    stake->doubtful |= bid->helpful > 1 || !bid->move->expected;
    stake->attaches |= bid->candidate->footprint->attachments.count > 0;
    stake->wanted |= bid->move->steered;
}

static void stake_all(const struct bid *bid) {
    const struct pod *pod = bid->candidate->pod;
    bid->leeway->staked = true;
    FORECAST_EACH (chance, bid->move->forecast) {
        struct stake *stake = stake_of(bid, chance.node);
        stake->kept |= chance.node == bid->haven.node || bid->ranked;
        if (bid->rivals > 0 && chance.node == bid->haven.node)
            limit_sway(bid, chance, bid->haven_sway);
        if (bid->rivals > 0 && !chance.helpful)
            limit_sway(bid, chance, lead_over(bid, chance) - bid->haven_sway);
        if (chance.helpful)
            stake_arrival(bid, chance.node);
        else if (bid->ranked)
            amounts_raise(&stake->spare, &bid->requests);
        if (chance.steered)
            taint(bid->leeway, chance.node);
    }
    LIST_EACH (node, &bid->full)
        stake_of(bid, *node)->sealed = true;
    if (bid->move->steered)
        taint(bid->leeway, pod->node);
    if (pod->node)
        leeway_add_departure(bid->leeway, pod);
}

void leeway_add_departure(struct leeway *leeway, const struct pod *pod) {
    struct stake *stake = &leeway->stakes[pod->node->index];
    struct amounts scored = model_scored_requests(pod->spec, value_get(pod->object, "status"));
    leeway->staked = true;
    amounts_add(&stake->extra, &pod->requests, 1);
    stake->sway += sway_of(&scored, pod->node);
    stake->attaches |= footprint_of(leeway->model, pod)->attachments.count > 0;
    amounts_clear(&scored);
}

bool leeway_add(struct leeway *leeway, const struct leeway_move *move) {
    if (move->forecast->preempts || is_left_to_chance(leeway, move))
        return false;
    const struct pod *pod = move->candidate->pod;
    struct bid bid = {leeway, move, move->candidate, .scored = model_scored_requests(pod->spec, NULL)};
    amounts_add(&bid.requests, &move->candidate->requests, 1);
    bid.requests.pods = 1;
    amounts_raise(&bid.scored, &bid.requests);
    bool fits = spares_the_others(&bid) && (!move->steered || join_taints(&bid)) && is_sure(&bid);
    if (fits)
        stake_all(&bid);
    amounts_clear(&bid.requests);
    amounts_clear(&bid.scored);
    free(bid.full.items);
    return fits;
}

static void add_pulls(const struct pull_list *pulls, struct leeway_ties *ties) {
    LIST_EACH (pull, pulls)
        LIST_PUSH(ties, pull->tally);
}

/* The model itself stands for all host ports and disks. */
static void add_footprint(struct placement *model, const struct pod *pod, struct leeway_ties *ties) {
    const struct footprint *footprint = footprint_of(model, pod);
    if (footprint->ports.count + footprint->disks.count > 0)
        LIST_PUSH(ties, model);
}

void leeway_ties(struct placement *model, const struct candidate *candidate, bool scored,
                 struct leeway_ties *ties) {
    struct spread_list defaults = {0};
    struct lingerer_list lingerers = {0};
    struct pull_list preferences = scored ? affinity_preferences(model, candidate) : (struct pull_list){0};
    if (scored && candidate->spreads.count == 0)
        spread_add_defaults(model, candidate, &defaults, &lingerers);
    LIST_EACH (spread, &defaults)
        LIST_PUSH(ties, (*spread)->tally);
    LIST_EACH (spread, &candidate->spreads)
        LIST_PUSH(ties, (*spread)->tally);
    add_pulls(&preferences, ties);
    add_pulls(&candidate->attracting, ties);
    add_pulls(&candidate->repelling, ties);
    add_pulls(&candidate->repelled_by, ties);
    add_footprint(model, candidate->pod, ties);
    LIST_EACH (user, &candidate->exclusive_users)
        LIST_PUSH(ties, *user);
    LIST_EACH (holder, &candidate->holders)
        LIST_PUSH(ties, holder->pod);
    free(defaults.items);
    free(lingerers.items);
    free(preferences.items);
}

void leeway_effects(struct placement *model, const struct pod *pod, struct leeway_ties *effects) {
    const struct membership *all = model->memberships.items;
    for (uint32_t at = all ? model->pods[pod->index].memberships : 0; at; at = all[at - 1].next)
        LIST_PUSH(effects, all[at - 1].tally);
    add_footprint(model, pod, effects);
    LIST_PUSH(effects, pod);
}
