/* The state that the parts of the model share. Private to engine/placement. */
#ifndef EBBTIDE_PLACEMENT_MODEL_H
#define EBBTIDE_PLACEMENT_MODEL_H

#include "base/bits.h"
#include "placement/spread.h"

/* Of one pod, as `counts_itself` has a bit for each. The API server allows two for each key. */
enum {
    MOST_SPREADS = 64
};

struct resident {
    const struct pod *pod;
    bool ghost;
};

struct share {
    int64_t cpu, memory;
};

/* All that a node's room and its scores for resources depend on. */
struct load {
    struct share held, scored;
    int64_t pods;
};

struct node_state {
    struct {
        LIST_OF(struct resident);
    } residents;
    struct amounts standing, held; /* `held` includes ghosts */
    struct pod_list nominated;
    int expendable; /* how many standing pods have a negative priority */
    bool weighed;   /* `scored` is known */
    bool touched;   /* the load may differ from `judged` */
    struct amounts scored;
    struct load judged; /* by the sizes */
};

struct pod_state {
    struct placement_spot spot;
    uint32_t memberships; /* the position, from 1, of the first */
    uint32_t weight;      /* the position, from 1, among the weights; or 0 if it is not known yet */
    struct footprint *footprint;
};

struct membership {
    struct tally *tally;
    uint32_t next;
};

struct change {
    const struct pod *pod;
    struct placement_spot before;
    size_t serial;
};

struct image {
    int64_t bytes;
    struct node_list nodes;
};

/* A term, read for one pod. */
struct term {
    const struct value *selector, *namespaces, *namespace_selector;
    const struct namespace *home; /* the only namespace, or NULL if the term names others */
    const char *key;
};

/* A tally, and what a pod that is added must match to join it: the term, and all of the owner's `together`.
 */
struct intake {
    struct tally *tally;
    struct term term;
    const struct value *together;
    const struct pod *owner;
};

struct placement {
    struct cluster *cluster;
    struct placement_settings settings;
    struct value_pool *pool; /* for selectors and texts that the model makes */
    struct node_state *nodes;
    struct pod_state *pods;
    size_t pod_capacity;
    size_t puts;    /* so far, also those that were taken back */
    int expendable; /* on all nodes */
    struct pod_list held;
    struct {
        LIST_OF(struct change);
    } journal;
    struct {
        LIST_OF(struct tally *);
    } tallies;
    struct {
        LIST_OF(struct membership);
    } memberships;
    struct {
        LIST_OF(struct intake);
    } intakes;
    struct {
        LIST_OF(uint32_t);
    } touched; /* the indexes of such nodes */
    /* A ring with a place for each node, of the indexes of those whose load has changed. */
    uint32_t *changed;
    size_t changes; /* so far */
    struct {
        LIST_OF(struct size);
    } sizes;
    size_t sizes_made;
    uint64_t *awaiting; /* the nodes for which a pod has been nominated */

    /* Caches, each filled on first use. */
    struct map topologies, tallies_by_key, grounds, spreads, node_classes, label_indexes;
    struct map placed_terms, placed_terms_by_label, term_homes, images, attachments, merged_rules,
        preferences;
    bool terms_indexed, images_indexed, attachments_indexed;
    /* By node, its step in an order in which the scheduler may visit them. The second is NULL if the same. */
    uint32_t *walks[2];
    struct {
        LIST_OF(struct share);
    } weights; /* what pods count for in scores */
};

/* The fields of a spec that choose nodes. */
struct node_terms {
    const struct value *selector, *required, *tolerations;
};

struct soft_taint {
    uint32_t index;
    int count;
};

/* The nodes with PreferNoSchedule taints that a class does not tolerate, also as a set. */
struct soft_taints {
    LIST_OF(struct soft_taint);
    uint64_t *nodes;
};

/* A tally, with what each of its pods adds to a node's score. */
struct pull {
    const struct tally *tally;
    int64_t weight;
};

struct pull_list {
    LIST_OF(struct pull);
};

/* Another pod on the old pod's node, which keeps a claim's volume attached there. */
struct holder {
    const struct pod *pod;
    const char *claim;
};

/* A ghost that one of a candidate's spreads still counts, since it is only held. */
struct lingerer {
    const struct spread *spread;
    const struct pod *pod;
};

struct lingerer_list {
    LIST_OF(struct lingerer);
};

struct candidate {
    const struct pod *pod;
    struct pod successor; /* the pod, with the labels that its replacement will have */
    const struct value *affinity, *constraints;
    struct node_terms terms;
    struct node_class *class;
    struct amounts requests;
    struct share scored; /* what it counts for in scores, once it has `been_weighed` */
    bool been_weighed;
    const char *unknown, *pinned_node;
    bool lenient, meets_old_pod, migrates, may_preempt;
    bool beside;      /* the old pod is held */
    bool foreign;     /* another scheduler places it, which may know nothing of spread and affinity */
    bool has_devices; /* DRA may provide one of its extended resources */

    struct spread_list spreads;
    uint64_t counts_itself; /* a bit for each spread */
    struct lingerer_list lingerers;
    struct pull_list attracting, repelling, repelled_by;
    bool attracts_itself;

    struct placement_refusal everywhere;
    const struct footprint *footprint;
    struct {
        LIST_OF(struct claim);
    } claims;
    struct pod_list exclusive_users;
    const char *exclusive_claim;
    struct {
        LIST_OF(struct holder);
    } holders;
};

/* model.c */
/* Stands each pod where the cluster has it. */
void model_open(struct placement *model);
void model_add(struct placement *model, struct pod *pod);
void model_close(struct placement *model);
/* The place in a cache for a key made of addresses and short texts. */
void **model_cached(struct map *cache, const char *format, ...) __attribute__((format(printf, 2, 3)));
void *model_find(const struct map *cache, const char *format, ...) __attribute__((format(printf, 2, 3)));
/* A text that lasts as long as the model. */
const char *model_text(struct placement *model, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
/* Finds the node's `scored`: the CPU and memory that its pods count for in scores. */
void model_weigh(struct placement *model, const struct node *node);
/* With the scheduler's stand-ins for the requests that a container omits. */
struct amounts model_scored_requests(const struct value *spec, const struct value *status);

/* template.c: what a replacement takes from its owner's template, and what it keeps of the old pod. */
/* NULL if it is unknown, or if the pod has no node and so is judged as it is. */
const struct value *template_of(const struct pod *pod);
const struct value *template_field(const struct pod *pod, const struct value *template, const char *key);
const struct value *template_labels(struct placement *model, const struct pod *pod,
                                    const struct value *template);
const struct value *template_tolerations(struct placement *model, const struct pod *pod,
                                         const struct value *template);

/* candidate.c */
/* Whether a node that does not list this extended resource may still provide it, through DRA. */
bool candidate_has_device(struct placement *model, const struct candidate *candidate, const char *resource);

/* intricacy.c */
/* The limit that a pod's spec is over, or NULL. Of such a pod's terms, only those count that keep others
 * away. */
const char *intricacy_of_spec(const struct value *spec);
struct placement_refusal intricacy_refusal(const struct candidate *candidate, const struct value *spec);

/* filter.c */
/* Whether the node has the CPU, the memory and a place for one more pod. */
bool filter_has_room(const struct placement *model, struct share requests, const struct node *node);

/* nodes.c */
struct node_terms nodes_terms(const struct value *spec);
struct node_class *nodes_class(struct placement *model, struct node_terms terms);
void nodes_free_class(void *data);
/* The set of those that nodes_filter() lets pass. */
const uint64_t *nodes_allowed(struct placement *model, const struct candidate *candidate);
struct placement_refusal nodes_filter(const struct candidate *candidate, const struct node *node);
/* What the kubelet asks of a pod that no scheduler has seen. */
struct placement_refusal nodes_admit(const struct candidate *candidate, const struct node *node);
bool nodes_match(struct node_terms terms, const struct node *node);
bool nodes_match_any_term(const struct value *node_selector, const struct node *node);
int64_t nodes_preference(const struct value *affinity, const struct node *node);
/* The first taint that keeps pods off and is not tolerated, or NULL. */
const struct value *nodes_repelling_taint(const struct value *tolerations, const struct node *node);
const struct soft_taints *nodes_soft_taints(const struct placement *model, struct node_class *class);

/* terms.c */
/* From a pod affinity term or a spread constraint of this pod. */
struct term term_read(const struct value *given, const struct pod *owner);
/* An affinity or spread constraints, with `matchLabelKeys` and `mismatchLabelKeys` merged into the selectors.
 * What was merged before stays, unless `anew`. */
const struct value *term_merge_keys(struct placement *model, const struct value *rules,
                                    const struct value *labels, bool anew);
bool term_matches(const struct term *term, const struct pod *pod);
/* The caller frees `items`. */
struct pod_list term_pods(struct placement *model, const struct term *term);
/* Walks the requirements, and is false past the last. `value` is set for one that a single label meets. */
bool term_anchor(const struct term *term, size_t index, const char **key, const char **value);
void term_index_pod(struct placement *model, struct pod *pod);
void term_free_index(void *index);

/* spread.c */
void spread_prepare(struct placement *model, struct candidate *candidate);
/* The constraints that the scheduler gives a pod that has none. */
void spread_add_defaults(struct placement *model, const struct candidate *candidate, struct spread_list *list,
                         struct lingerer_list *lingerers);
/* The pods that the scheduler counts in the node's domain. */
int64_t spread_count(const struct placement *model, const struct spread *spread,
                     const struct lingerer_list *lingerers, const struct node *node);
struct placement_refusal spread_filter(const struct placement *model, const struct candidate *candidate,
                                       const struct node *node);
/* Takes the nodes that spread_filter() refuses out of the set. */
void spread_narrow(const struct placement *model, const struct candidate *candidate, uint64_t *nodes);
void spread_free_ground(void *data);

/* affinity.c */
void affinity_prepare(struct placement *model, struct candidate *candidate);
struct placement_refusal affinity_filter(const struct candidate *candidate, const struct node *node);
/* Takes the nodes that affinity_filter() refuses out of the set. */
void affinity_narrow(const struct placement *model, const struct candidate *candidate, uint64_t *nodes);
/* Whether the candidate has no required terms, and no placed pod's term keeps it from any domain. */
bool affinity_is_idle(const struct candidate *candidate);
/* The caller frees `items`. */
struct pull_list affinity_preferences(struct placement *model, const struct candidate *candidate);
/* Has a pod that is added join the tallies whose terms it matches, and those of its own terms. */
void affinity_add(struct placement *model, struct pod *pod);
void affinity_close(struct placement *model);

/* footprint.c: what a pod holds on its node beside resources. */
struct attachment {
    const char *driver, *handle;
};
struct footprint {
    struct value_list ports, disks;
    struct {
        LIST_OF(struct attachment);
    } attachments;
};
const struct footprint *footprint_of(struct placement *model, const struct pod *pod);
struct placement_refusal footprint_filter_clashes(struct placement *model, const struct candidate *candidate,
                                                  const struct node *node);
struct placement_refusal footprint_filter_limits(struct placement *model, const struct candidate *candidate,
                                                 const struct node *node);
void footprint_close(struct placement *model);

/* volumes.c */
struct claim {
    const char *name, *description; /* the second names the volume too, and only a candidate has it */
    const struct value *object, *volume, *class; /* a bound one has `volume`, and another `class` */
};
void volumes_prepare(struct placement *model, struct candidate *candidate);
struct placement_refusal volumes_filter(struct placement *model, const struct candidate *candidate,
                                        const struct node *node);
/* The claim behind a pod's volume, or an ephemeral one's template. Any member may be NULL. */
struct claim volumes_claim(struct placement *model, const struct pod *pod, const struct value *volume);

#endif
