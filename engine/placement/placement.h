/* A model of kube-scheduler's default profile: where pods stand, and which nodes would take another.
 *
 * It borrows the cluster and never changes it. Pods are moved in the model alone, and every move can be
 * undone. Answers are cached by the addresses of interned values, so replicas share them. Nothing fails. */
#ifndef EBBTIDE_PLACEMENT_PLACEMENT_H
#define EBBTIDE_PLACEMENT_PLACEMENT_H

#include "cluster/cluster.h"

struct placement;
struct candidate;

struct placement_settings {
    bool packs;         /* MostAllocated */
    int sample_percent; /* percentageOfNodesToScore; 0 for the default */
};

struct placement *placement_new(struct cluster *cluster, struct placement_settings settings);
void placement_free(struct placement *model);

/* A terminating pod is a ghost: it holds its room, ports and affinities, but has left the spread counts. */
struct placement_spot {
    struct node *node, *ghost;
};

struct placement_spot placement_spot(const struct placement *model, const struct pod *pod);
void placement_put(struct placement *model, const struct pod *pod, struct placement_spot spot);
/* Amends the last placement_put(), which costs half of taking it back and making another. */
void placement_put_instead(struct placement *model, struct placement_spot spot);
size_t placement_mark(const struct placement *model);
/* The same again only once every placement_put() since has been taken back. */
size_t placement_version(const struct placement *model);
/* Takes back every placement_put() since the mark. */
void placement_undo(struct placement *model, size_t mark);

/* Takes in the pod that cluster_add_pod() has just made. Only filters and scores count it, and no candidate
 * or mark outlasts the call. */
void placement_add(struct placement *model, struct pod *pod);
/* The pod stands nowhere from now on, and no node awaits it. */
void placement_drop(struct placement *model, const struct pod *pod);

/* Both leave out ghosts. The list is in no order, and the caller frees its `items`. */
const struct amounts *placement_requested(const struct placement *model, const struct node *node);
struct pod_list placement_pods_on(const struct placement *model, const struct node *node);

/* The pod that would replace this one, or a pod without a node as it is. It stays valid through moves.
 * With `lenient`, a claim or volume that is missing or unbound refuses no node. */
struct candidate *candidate_new(struct placement *model, const struct pod *pod, bool lenient);
/* The same, if it is started while the old pod is held. Stand that as a ghost: spreads then count it as the
 * scheduler will, as they do every held pod. */
struct candidate *candidate_new_beside(struct placement *model, const struct pod *pod, bool lenient);
/* A reference, in the snapshot's pool, to the pod's object with the labels and spec of its replacement. */
const struct value *candidate_replacement(struct placement *model, const struct pod *pod);
void candidate_free(struct candidate *candidate);
/* False if it takes much memory, as when the terms of many other pods match it. */
bool candidate_is_light(const struct candidate *candidate);
/* Why the model cannot tell where it would land, or NULL. */
const char *candidate_unknown(const struct candidate *candidate);
/* Whether the replacement is scheduled while the old pod still terminates. */
bool candidate_meets_old_pod(const struct candidate *candidate);
/* Where the old pod is when the scheduler first sees the replacement. */
struct placement_spot candidate_first_spot(const struct candidate *candidate);
/* The old pod's spot once the replacement has waited for it: none, unless it is held, or is a machine that
 * migrates. */
struct placement_spot candidate_vacated(const struct candidate *candidate);
/* A claim that this node cannot attach, since another pod keeps it on the old pod's node; or NULL. The
 * scheduler ignores that, and the replacement would never start. A NULL node stands for any other. */
const char *candidate_held_claim(const struct placement *model, const struct candidate *candidate,
                                 const struct node *node);

/* Whether its template names a node, so that no scheduler sees it. */
bool candidate_is_pinned(const struct candidate *candidate);
/* False if neither candidate_held_claim() nor candidate_skews() can name anything. */
bool candidate_may_not_start(const struct candidate *candidate);
/* Whether a hard spread counts the old pod, since that is held. */
bool candidate_counts_old_pod(const struct candidate *candidate);
/* The key of a hard spread that lets it onto the node only because the old pod still counts, or NULL. */
const char *candidate_skews(struct placement *model, const struct candidate *candidate,
                            const struct node *node);
/* Whether its required anti-affinity and its hard spreads leave it a domain, were a node to be added there.
 */
bool candidate_has_domain(const struct placement *model, const struct candidate *candidate);

/* The node passes if `plugin` is NULL. */
struct placement_refusal {
    const char *plugin, *reason;
    const char *subject;  /* the taint, resource, key or claim, or NULL */
    int64_t wanted, free; /* of a resource */
    bool lasting;         /* no move of other pods would change it */
};

/* For a replacement, the room that placeholders hold counts as free. */
struct placement_refusal placement_filter(struct placement *model, const struct candidate *candidate,
                                          struct node *node);
/* With every pod left where it stands, as the scheduler first tries. */
struct placement_refusal placement_filter_as_is(struct placement *model, const struct candidate *candidate,
                                                struct node *node);

/* False if a cordon, a taint, a selector or node affinity refuses it. It is quicker than finding why. */
bool placement_may_take(const struct candidate *candidate, const struct node *node);

/* Whether a pod that the scheduler put there would start, and leave its spreads as they should be. */
struct placement_refusal placement_filter_start(struct placement *model, const struct candidate *candidate,
                                                const struct node *node);

/* Refusals, counted by reason. All zeroes is none. */
struct placement_refusals {
    LIST_OF(struct counted_refusal);
};
void placement_refusals_add(struct placement_refusals *refusals, struct placement_refusal refusal);
/* The caller frees both texts. The second leaves the refusals empty. */
char *placement_refusal_text(struct placement_refusal refusal);
char *placement_refusals_text(struct placement_refusals *refusals);

/* The nodes that are alive, and that the pod's selector, node affinity and tolerations allow. Pods that agree
 * in those get the same list. */
const struct node_list *placement_usable(struct placement *model, const struct pod *pod);
bool placement_tolerates(const struct value *tolerations, const char *key, const char *value,
                         const char *effect);
bool placement_matches_node(const struct pod *pod, const struct node *node);
/* The sum of the weights of the pod's preferred node affinity terms that the node matches. */
int64_t placement_preference(const struct pod *pod, const struct node *node);

/* The next three judge a pod's own required terms where it now stands, and ignore ghosts. */
bool placement_affinity_holds(struct placement *model, const struct pod *pod);
/* The pods that match all its affinity terms, wherever they stand; NULL if it has none. */
const struct pod_list *placement_partners(struct placement *model, const struct pod *pod);
/* The pods beside it that its anti-affinity objects to. The caller frees `items`. */
struct pod_list placement_conflicts(struct placement *model, const struct pod *pod);

#endif
