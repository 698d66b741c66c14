/* How many of some pods stand in each domain of a topology. The model keeps every tally up to date as pods
 * move, and owns it. */
#ifndef EBBTIDE_PLACEMENT_TALLY_H
#define EBBTIDE_PLACEMENT_TALLY_H

#include "placement/placement.h"

enum {
    TALLY_GHOST_SHIFT = 32
};

struct topology {
    const char *key;
    uint32_t *domains; /* by node: from 1, or 0 without the label */
    uint32_t domain_count;
    struct node_list *nodes; /* by domain */
    uint64_t *sets;          /* the same as sets of so many words, if there are few domains; or NULL and 0 */
    size_t words;
};

/* How many domains hold `count` pods. */
struct tally_level {
    int64_t count, domains;
};

/* The halves of each request are summed apart, so that no sum overflows. */
struct tally_sum {
    int64_t high, low;
};

struct tally {
    const struct topology *topology;
    const uint8_t *eligible; /* by node; pods elsewhere do not count. NULL for all. */
    struct pod_list pods;
    /* By domain: how many stand, and in the upper half how many ghosts. They are in `dense` if that takes
     * little room. Else they are the pointers of `sparse`, and `touched` has a bit for each domain's last six
     * bits. */
    uint64_t *dense, touched;
    struct map sparse;
    int64_t standing, ghosts;
    int64_t occupied_domains; /* only a spread's tally, which has `eligible`, keeps this and the next */
    struct {
        LIST_OF(struct tally_level);
    } levels; /* ascending, without ghosts or empty domains */

    /* A weighted tally has only sums. Its parts keep them: one for all its pods that request the same. */
    struct tally_sum *sums; /* by domain */
    int scale;              /* how many of the sums' units make a core or a byte */
    struct tally *whole;    /* of a part, like the next */
    int64_t request;
};

/* A NULL key makes each node a domain. */
const struct topology *topology_of(struct placement *model, const char *key);

/* Takes the domain's nodes out of a set of the cluster's. The domain 0 has those without the label. */
void topology_remove(const struct topology *topology, size_t domain, uint64_t *nodes);

/* Takes over `pods`. */
struct tally *tally_new(struct placement *model, struct pod_list pods, const struct topology *topology,
                        const uint8_t *eligible);

void tally_add(struct placement *model, struct tally *tally, struct pod *pod);

/* Sums what the pods request of the resource. Takes over `pods`. */
struct tally *tally_new_weighted(struct placement *model, struct pod_list pods,
                                 const struct topology *topology, const char *resource);

/* In the node's domain, or 0 if it has none. Only the first is for a weighted tally. */
double tally_weight(const struct tally *tally, const struct node *node);

/* These are asked for many nodes in a forecast. */
static inline uint64_t tally_counts(const struct tally *tally, size_t domain) {
    if (tally->dense)
        return tally->dense[domain];
    return tally->touched >> domain % 64 & 1 ? (uintptr_t)map_get_address(&tally->sparse, (void *)domain) : 0;
}

static inline int64_t tally_standing_in(const struct tally *tally, size_t domain) {
    return (uint32_t)tally_counts(tally, domain);
}

/* With the ghosts. */
static inline int64_t tally_all_in(const struct tally *tally, size_t domain) {
    uint64_t counts = tally_counts(tally, domain);
    return (int64_t)((uint32_t)counts + (counts >> TALLY_GHOST_SHIFT));
}

static inline int64_t tally_standing(const struct tally *tally, const struct node *node) {
    return tally_standing_in(tally, tally->topology->domains[node->index]);
}

static inline int64_t tally_with_ghosts(const struct tally *tally, const struct node *node) {
    return tally_all_in(tally, tally->topology->domains[node->index]);
}

/* The next domain that has a pod or a ghost, or 0 after the last. `*position` starts at 0. */
size_t tally_next_domain(const struct tally *tally, size_t *position);

#define TALLY_EACH(domain, tally)                                                                            \
    for (size_t position = 0, domain = 0; ((domain) = tally_next_domain(tally, &position));)

/* What a tally would count if one pod stood elsewhere, without putting it there. Not for a weighted tally. */
struct tally_trial {
    const struct placement *model;
    const struct tally *tally;
    const struct pod *pod;
    int64_t times; /* that the tally has the pod */
};

struct tally_trial tally_trial_of(const struct placement *model, const struct tally *tally,
                                  const struct pod *pod);
/* As tally_standing(), with the pod standing on the node. */
int64_t tally_trial_count(const struct tally_trial *trial, const struct node *node);

/* For the model. `sign` is 1 or -1. */
void tally_change(struct tally *tally, const struct node *node, bool ghost, int sign);
void tally_free(struct tally *tally);
void topology_free(void *data);

#endif
