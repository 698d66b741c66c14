#include "plan/search.h"

#include "cluster/selector.h"

static inline bool allows(const struct search *search, const struct node *node) {
    const struct decision *decision = search->decision;
    return node != decision->pod->node && node->object && !search->target->failed &&
           !(node->closed && cordons_hold(search->planner, NULL, node)) &&
           !(node->taken && decision->entry->settings.cordons) &&
           (!decision->entry->settings.destinations ||
            selector_matches(decision->entry->settings.destinations, node->labels));
}

bool search_allows(const struct search *search, const struct node *node) {
    return node && allows(search, node);
}

bool search_asks_rules(const struct search *search) {
    return search->target->accepts || entry_meets_vetoes(search->decision->entry);
}

/* Whether the rules must see the pod standing on each node that they are asked about. */
static bool shows_pod(const struct search *search) {
    return (search->target->accepts && !search->target->foresees) ||
           entry_meets_vetoes(search->decision->entry);
}

static bool ask_rules(struct search *search, struct node *node, bool shown) {
    struct planner *planner = search->planner;
    const struct decision *decision = search->decision;
    const char *why = NULL;
    planner->supposing++;
    bool helps = !search->target->accepts || search->target->accepts(search->target, node, &why);
    if (helps)
        why = shown ? entry_veto(decision->entry, decision->pod, node) : NULL;
    bool accepted = helps && !why;
    planner->supposing--;
    search->declined = search->declined || !accepted;
    if (!accepted && why && (!search->objection || (helps && !search->vetoed)))
        search->objection = planner_text(planner, "%s", why);
    search->vetoed = search->vetoed || (helps && !accepted);
    return accepted;
}

bool search_wants(struct search *search, struct node *node) {
    struct placement *model = search->planner->model;
    if (!shows_pod(search))
        return ask_rules(search, node, false);
    size_t mark = placement_mark(model);
    placement_put(model, search->decision->pod, (struct placement_spot){.node = node});
    bool wanted = ask_rules(search, node, true);
    placement_undo(model, mark);
    return wanted;
}

static inline bool may_help(const struct search *search, const struct node *node) {
    const uint8_t *members = search->target->members;
    return (!members || members[node->index]) && node->alive && allows(search, node) &&
           !(search->picky && placement_filter_start(search->planner->model, search->candidate, node).plugin);
}

static bool helps(void *search, struct node *node) {
    return may_help(search, node) && search_wants(search, node);
}

/* The caller frees it. */
static uint64_t *list_nodes(const struct search *search) {
    struct script_target *target = search->target;
    uint64_t *listed = memory_zeroed(bits_words(search->planner->cluster->node_map.count), sizeof *listed);
    if (target->mark)
        target->mark(target, listed);
    for (size_t i = 0; i < target->count && !target->mark; i++) {
        const struct node *node = target->node_at(target, i);
        if (node)
            bits_put(listed, node->index, true);
    }
    return listed;
}

bool search_mark_helpful(struct search *search, struct forecast *forecast) {
    uint64_t *listed = search->target->members ? NULL : list_nodes(search);
    for (size_t at = 0; at < forecast->words; at++) {
        forecast->helpful[at] = 0;
        forecast->undecided[at] = forecast->feasible[at] & (listed ? listed[at] : UINT64_MAX);
    }
    free(listed);
    search->picky = candidate_may_not_start(search->candidate);
    forecast->helps = helps;
    forecast->context = search;
    BITS_EACH (index, forecast->words, forecast->undecided[at])
        if (forecast_helps(forecast, index))
            return true;
    return false;
}

void search_decide_all(struct search *search, struct forecast *forecast) {
    struct placement *model = search->planner->model;
    bool asks = search_asks_rules(search), shown = shows_pod(search);
    size_t mark = placement_mark(model);
    placement_put(model, search->decision->pod, placement_spot(model, search->decision->pod));
    BITS_EACH (index, forecast->words, forecast->undecided[at]) {
        struct node *node = forecast->nodes[index];
        bits_put(forecast->undecided, index, false);
        if (!may_help(search, node))
            continue;
        if (shown)
            placement_put_instead(model, (struct placement_spot){.node = node});
        bits_put(forecast->helpful, index, !asks || ask_rules(search, node, shown));
    }
    placement_undo(model, mark);
}
