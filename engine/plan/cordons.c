#include "plan/cordons.h"

#include "base/json.h"
#include "base/text.h"
#include "plan/planner.h"

void cordons_open(struct planner *planner) {
    planner->cordons.holders = memory_zeroed(planner->cluster->node_map.count, sizeof(const char *));
    LIST_EACH (node, &planner->cluster->nodes)
        planner->cordons.holders[(*node)->index] = (*node)->cordoned_by;
}

void cordons_close(struct planner *planner) {
    free(planner->cordons.items);
    free(planner->cordons.holders);
}

bool cordons_hold(const struct planner *planner, const struct entry *entry, const struct node *node) {
    const char *holder = node ? planner->cordons.holders[node->index] : NULL;
    return holder && (!entry || text_equal(holder, entry->settings.name));
}

static void add(struct planner *planner, struct cordon cordon) {
    const char **holder = &planner->cordons.holders[cordon.node->index];
    cordon.before = *holder;
    cordon.reason = planner_text(planner, "%s", cordon.reason);
    LIST_PUSH(&planner->cordons, cordon);
    *holder = cordon.lifts ? NULL : cordon.rule;
    cluster_close_node(planner->cluster, cordon.node, !cordon.lifts);
}

static const char *why_not_ours(struct planner *planner, const struct entry *entry, const struct node *node) {
    if (!entry->settings.cordons)
        return "a rule that cordons needs an uncordon function, to give nodes back";
    if (!node->object || !node->alive || !scope_has_node(&entry->scope, node))
        return "it is not among the entry's Ready nodes";
    if (node->taken)
        return node->taken;
    if (node->closed)
        return cordons_hold(planner, NULL, node) ? "another entry has cordoned it"
                                                 : "someone else has cordoned it";
    return node->cordoned ? "this plan uncordons it" : NULL;
}

bool cordons_hold_origin(const struct entry *entry, const struct pod *pod) {
    return cordons_hold(entry->planner, entry, pod->node);
}

struct refusal cordons_set(struct planner *planner, const struct entry *entry, struct node *node,
                           const char *reason) {
    if (cordons_hold(planner, entry, node))
        return (struct refusal){0};
    const char *why = why_not_ours(planner, entry, node);
    struct refusal refusal = why ? (struct refusal){"match", why} : restraint_check_cordon(planner, entry);
    if (!refusal.by)
        add(planner, (struct cordon){node, entry->settings.name, reason, .lifts = false});
    return refusal;
}

void cordons_lift(struct planner *planner, struct node *node, const char *reason) {
    add(planner, (struct cordon){node, planner->cordons.holders[node->index], reason, .lifts = true});
}

void cordons_roll_back(struct planner *planner, size_t count) {
    while (planner->cordons.count > count) {
        const struct cordon *last = &planner->cordons.items[--planner->cordons.count];
        planner->cordons.holders[last->node->index] = last->before;
        cluster_close_node(planner->cluster, last->node, last->lifts);
    }
}

/* Only a node's last change counts, and only if it leaves the node other than it was. */
void cordons_write(const struct planner *planner, FILE *out) {
    const struct cordon **last = memory_zeroed(planner->cluster->node_map.count, sizeof(struct cordon *));
    LIST_EACH (cordon, &planner->cordons)
        last[cordon->node->index] = cordon;
    LIST_EACH (node, &planner->cluster->nodes) {
        const struct cordon *cordon = last[(*node)->index];
        if ((*node)->closed != (*node)->cordoned && cordon)
            json_print(out, "[%s,{'node':%s,'rule':%s,'reason':%s}]\n",
                       cordon->lifts ? "uncordons" : "cordons", (*node)->name, cordon->rule, cordon->reason);
    }
    free(last);
}
