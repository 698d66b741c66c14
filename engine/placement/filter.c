/* The scheduler's filters as a whole, and their words. */
#include "base/text.h"
#include "placement/model.h"

#include <stdio.h>

enum {
    MOST_REASONS = 6
};

struct counted_refusal {
    struct placement_refusal refusal;
    size_t nodes;
};

static bool lacks(const char *name, int64_t wanted, int64_t allocatable, int64_t held,
                  struct placement_refusal *refusal) {
    int64_t room = allocatable > held ? allocatable - held : 0;
    if (wanted > room)
        *refusal = (struct placement_refusal){
            "NodeResourcesFit", "has insufficient", name, wanted, room, .lasting = wanted > allocatable};
    return wanted > room;
}

/* A hand-written node that states no amount of a basic resource is taken to have enough. */
static bool lacks_room(const struct placement *model, struct share wanted, const struct node *node,
                       struct placement_refusal *refusal) {
    const struct amounts *has = &node->allocatable, *held = &model->nodes[node->index].held;
    bool live = model->cluster->snapshot->live;
    return ((live || has->pods > 0) && lacks("pods", 1, has->pods, held->pods, refusal)) ||
           ((live || has->cpu > 0) && lacks("cpu", wanted.cpu, has->cpu, held->cpu, refusal)) ||
           ((live || has->memory > 0) && lacks("memory", wanted.memory, has->memory, held->memory, refusal));
}

bool filter_has_room(const struct placement *model, struct share requests, const struct node *node) {
    struct placement_refusal refusal;
    return !lacks_room(model, requests, node, &refusal);
}

static bool lacks_resources(struct placement *model, const struct candidate *candidate,
                            const struct node *node, struct placement_refusal *refusal) {
    const struct amounts *wanted = &candidate->requests, *has = &node->allocatable;
    const struct amounts *held = &model->nodes[node->index].held;
    bool lacking = lacks_room(model, (struct share){wanted->cpu, wanted->memory}, node, refusal);
    for (size_t i = 0; i < wanted->other_count && !lacking; i++) {
        const char *name = wanted->others[i].name;
        /* No device is counted, so only the one that the old pod gives back is known to be there. */
        if (candidate->has_devices && node == candidate->pod->node && amounts_get(has, name) == 0 &&
            candidate_has_device(model, candidate, name))
            continue;
        lacking =
            lacks(name, wanted->others[i].count, amounts_get(has, name), amounts_get(held, name), refusal);
    }
    return lacking;
}

static bool is_refusal(struct placement_refusal found, struct placement_refusal *refusal) {
    if (found.plugin)
        *refusal = found;
    return found.plugin != NULL;
}

/* Those whose refusals last come first. Most pods give most filters nothing to do, on any of many nodes. */
static bool refuses(struct placement *model, const struct candidate *candidate, const struct node *node,
                    struct placement_refusal *refusal) {
    const struct footprint *footprint = candidate->footprint;
    bool claims =
        candidate->everywhere.plugin || candidate->claims.count + candidate->exclusive_users.count > 0;
    bool pulls = candidate->attracting.count + candidate->repelling.count + candidate->repelled_by.count > 0;
    return is_refusal(nodes_filter(candidate, node), refusal) ||
           (claims && is_refusal(volumes_filter(model, candidate, node), refusal)) ||
           lacks_resources(model, candidate, node, refusal) ||
           (footprint->ports.count + footprint->disks.count > 0 &&
            is_refusal(footprint_filter_clashes(model, candidate, node), refusal)) ||
           (footprint->attachments.count > 0 &&
            is_refusal(footprint_filter_limits(model, candidate, node), refusal)) ||
           (candidate->spreads.count > 0 && is_refusal(spread_filter(model, candidate, node), refusal)) ||
           (pulls && is_refusal(affinity_filter(candidate, node), refusal));
}

/* No scheduler sees a pod that names its node. The kubelet admits it despite a cordon or a NoSchedule taint.
 */
static struct placement_refusal filter_pinned(struct placement *model, const struct candidate *candidate,
                                              const struct node *node) {
    if (!text_equal(candidate->pinned_node, node->name))
        return (struct placement_refusal){"NodeName", "is not the node that the pod's template names,",
                                          candidate->pinned_node, .lasting = true};
    struct placement_refusal refusal = nodes_admit(candidate, node);
    if (refusal.plugin || lacks_resources(model, candidate, node, &refusal))
        return refusal;
    return footprint_filter_clashes(model, candidate, node);
}

struct placement_refusal placement_filter_as_is(struct placement *model, const struct candidate *candidate,
                                                struct node *node) {
    if (candidate->pinned_node)
        return filter_pinned(model, candidate, node);
    if (candidate->migrates && node == candidate->pod->node)
        return (struct placement_refusal){"InterPodAffinity", "is the one that the machine migrates from",
                                          .lasting = true};
    struct placement_refusal refusal = {0};
    const struct pod_list *nominated = &model->nodes[node->index].nominated;
    if (refuses(model, candidate, node, &refusal) || nominated->count == 0)
        return refusal;
    /* The scheduler drops this filter if it has nothing to check, before it adds the nominated pods. */
    struct candidate contested = *candidate;
    if (affinity_is_idle(candidate))
        contested.repelled_by.count = 0;
    size_t mark = placement_mark(model);
    for (size_t i = 0; i < nominated->count; i++) {
        const struct pod *rival = nominated->items[i];
        if (rival != candidate->pod && rival->priority >= candidate->pod->priority &&
            !placement_spot(model, rival).node)
            placement_put(model, rival, (struct placement_spot){.node = node});
    }
    refuses(model, &contested, node, &refusal);
    placement_undo(model, mark);
    return refusal;
}

struct placement_refusal placement_filter_start(struct placement *model, const struct candidate *candidate,
                                                const struct node *node) {
    if (!node->alive)
        return (struct placement_refusal){"kubelet", "is not Ready", .lasting = true};
    const char *claim = candidate_held_claim(model, candidate, node);
    if (claim)
        return (struct placement_refusal){
            "kubelet", "cannot attach, while another pod holds it, the ReadWriteOnce claim",
            .subject = claim};
    const char *key = candidate_skews(model, candidate, node);
    if (key)
        return (struct placement_refusal){
            "PodTopologySpread", "would break, once the old pod has gone, the topology spread constraint on",
            .subject = key};
    return (struct placement_refusal){0};
}

static void write_amount(FILE *out, const char *resource, int64_t count) {
    if (text_equal(resource, "cpu"))
        fprintf(out, "%.10g", (double)count / 1000);
    else if (count >= 1 << 20)
        fprintf(out, count >= 1 << 30 ? "%.4gGi" : "%.4gMi",
                (double)count / (count >= 1 << 30 ? 1 << 30 : 1 << 20));
    else
        fprintf(out, "%lld", (long long)count);
}

static void write_refusal(FILE *out, struct placement_refusal refusal, size_t nodes) {
    fprintf(out, refusal.subject ? "%s %s" : "%s", refusal.reason, refusal.subject);
    if (refusal.wanted == 0)
        return;
    fputs(" (", out);
    write_amount(out, refusal.subject, refusal.wanted);
    fputs(nodes > 1 ? " wanted, at most " : " wanted, ", out);
    write_amount(out, refusal.subject, refusal.free);
    fputs(" free)", out);
}

char *placement_refusal_text(struct placement_refusal refusal) {
    struct text_writer writer;
    FILE *out = text_writer_open(&writer);
    write_refusal(out, refusal, 1);
    return text_writer_close(&writer);
}

void placement_refusals_add(struct placement_refusals *refusals, struct placement_refusal refusal) {
    for (size_t i = 0; i < refusals->count; i++) {
        struct placement_refusal *known = &refusals->items[i].refusal;
        if (known->reason == refusal.reason && text_equal(known->subject, refusal.subject)) {
            known->free = refusal.free > known->free ? refusal.free : known->free;
            refusals->items[i].nodes++;
            return;
        }
    }
    LIST_PUSH(refusals, (struct counted_refusal){refusal, 1});
}

char *placement_refusals_text(struct placement_refusals *refusals) {
    struct text_writer writer;
    FILE *out = text_writer_open(&writer);
    for (size_t i = 0; i < refusals->count && i < MOST_REASONS; i++) {
        size_t nodes = refusals->items[i].nodes;
        fprintf(out, nodes == 1 ? "%s%zu node " : "%seach of %zu nodes ", i ? "; " : "", nodes);
        write_refusal(out, refusals->items[i].refusal, nodes);
    }
    if (refusals->count > MOST_REASONS)
        fprintf(out, "; and %zu more reasons", refusals->count - MOST_REASONS);
    free(refusals->items);
    *refusals = (struct placement_refusals){0};
    return text_writer_close(&writer);
}
