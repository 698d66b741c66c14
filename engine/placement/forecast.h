/* Where the scheduler would put a candidate, and how to make it choose otherwise. */
#ifndef EBBTIDE_PLACEMENT_FORECAST_H
#define EBBTIDE_PLACEMENT_FORECAST_H

#include "placement/placement.h"
#include "placement/ranking.h"

enum score_plugin {
    SCORE_TAINTS,
    SCORE_NODE_AFFINITY,
    SCORE_SPREAD,
    SCORE_POD_AFFINITY,
    SCORE_FIT,
    SCORE_BALANCE,
    SCORE_IMAGES,
    SCORE_COUNT,
};

enum {
    SCORE_FULL = 100,                 /* of a plugin, before its weight */
    SCORE_UNTAINTED = 3 * SCORE_FULL, /* with its weight */
};

extern const char *const score_plugin_names[SCORE_COUNT];

/* All zeroes is one without a feasible node. The caller clears it. */
struct forecast {
    size_t count;              /* of the feasible nodes */
    struct node *const *nodes; /* the cluster's */
    size_t words;
    /* Sets of nodes, in one block. The caller sets `helpful`, or leaves a node `undecided` for `helps`. A
     * node that is `steered` gets a steering taint, and one that is `lowered` has been scored with one. */
    uint64_t *feasible, *helpful, *undecided, *steered, *lowered;
    struct ranking ranking;       /* of the feasible nodes */
    int16_t *awards[SCORE_COUNT]; /* by node: what a plugin has added to its size's total; or NULL */
    const struct soft_taints *soft;
    struct size *size;
    bool preempts; /* the nodes are those of forecast_preempt(), and have no scores */
    /* Asked once about each undecided node that a landing depends on. It must leave the model as it was. */
    bool (*helps)(void *context, struct node *node);
    void *context;
    struct stride *strides[2]; /* sample.c makes them */
};

void forecast_clear(struct forecast *forecast);

/* A feasible node. */
struct chance {
    struct node *node;
    int total;
    bool helpful, steered;
};

static inline bool forecast_has(const struct forecast *forecast, const struct node *node) {
    return node->object && forecast->count > 0 && bits_has(forecast->feasible, node->index);
}

static inline struct chance forecast_chance(const struct forecast *forecast, size_t index) {
    return (struct chance){forecast->nodes[index], forecast->ranking.totals[index],
                           bits_has(forecast->helpful, index), bits_has(forecast->steered, index)};
}

/* The first from this index of a node on, or one without a node. */
static inline struct chance forecast_next(const struct forecast *forecast, size_t index) {
    for (size_t at = index / BITS_PER_WORD; at < forecast->words; at++, index = 0) {
        uint64_t word = forecast->feasible[at] & UINT64_MAX << index % BITS_PER_WORD;
        if (word)
            return forecast_chance(forecast, bits_least(at, word));
    }
    return (struct chance){0};
}

/* Runs the next statement with each chance, in the order of their names. */
#define FORECAST_EACH(chance, forecast)                                                                      \
    for (struct chance chance = forecast_next(forecast, 0); (chance).node;                                   \
         (chance) = forecast_next(forecast, (chance).node->index + 1))

/* Of a feasible node, by its index. */
static inline bool forecast_helps(const struct forecast *forecast, size_t index) {
    if (bits_has(forecast->undecided, index)) {
        bits_put(forecast->undecided, index, false);
        bits_put(forecast->helpful, index, forecast->helps(forecast->context, forecast->nodes[index]));
    }
    return bits_has(forecast->helpful, index);
}

/* Weighted. The two for resources need `size`, which may be gone once the model makes another forecast. */
int forecast_score(const struct forecast *forecast, const struct node *node, enum score_plugin plugin);

/* Filters and scores every node. */
struct forecast forecast_make(struct placement *model, const struct candidate *candidate);
/* Whether that would find any node feasible. */
bool forecast_has_place(struct placement *model, const struct candidate *candidate);
/* For a candidate that no node takes as it is: the nodes, all as likely, on which the scheduler would make
 * room. There are none if that could cost any pod but a placeholder. */
struct forecast forecast_preempt(struct placement *model, const struct candidate *candidate);
/* False if that is sure to find none. */
bool forecast_may_preempt(const struct placement *model, const struct candidate *candidate);
/* For a pod without a node: the placeholders that give way to it on the first such node. The caller frees
 * `items`. */
struct pod_list forecast_victims(struct placement *model, const struct candidate *candidate);
/* Before a landing is judged. The relative scores of the other nodes stay. */
void forecast_exclude(struct forecast *forecast, const struct node *node);
/* Scores again, after `steered` has changed or a node was excluded. */
void forecast_apply_taints(struct forecast *forecast);

/* The first with the best score, among nodes that the caller has found feasible. NULL if there are none. */
struct node *forecast_best_of(struct placement *model, const struct candidate *candidate,
                              const struct node_list *nodes);
/* The best node that is alive, for a pod that stands nowhere in the model. NULL if none, or if unknown. */
struct node *forecast_best_place(struct placement *model, const struct pod *pod, bool lenient);

enum {
    LANDING_MOST_TAINTS = 100
};

/* A move lands well if it is at least this likely to end on a helpful node. */
#define LANDING_LIKELY 0.9

struct landing {
    double odds;               /* of a helpful node */
    struct node *best, *rival; /* the best helpful node, and the best other one; NULL if there is none */
    size_t sample;             /* as landing_sample() says */
    size_t taints;
};

struct landing landing_judge(struct placement *model, struct forecast *forecast);
/* How many nodes the scheduler scores, or 0 if all. */
size_t landing_sample(const struct placement *model, const struct forecast *forecast);
/* Sets `steered` on the unhelpful nodes that would win or tie, and judges the result. If that would take more
 * than LANDING_MOST_TAINTS, `taints` says how many at least, and the odds are 0. `best` is that of the
 * landing without them, and not NULL. */
struct landing landing_steer(struct placement *model, struct forecast *forecast, const struct node *best);
void landing_unsteer(struct forecast *forecast);
bool landing_can_steer(const struct candidate *candidate);

#endif
