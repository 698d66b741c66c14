/* Where the scheduler would put a candidate, and how to make it choose otherwise. */
#ifndef EBBTIDE_PLACEMENT_FORECAST_H
#define EBBTIDE_PLACEMENT_FORECAST_H

#include "placement/placement.h"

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
    SCORE_FULL = 100, /* of a plugin, before its weight */
    SCORE_BEST_TOTAL = 1200,
};

extern const char *const score_plugin_names[SCORE_COUNT];

/* A feasible node. */
struct chance {
    struct node *node;
    int16_t scores[SCORE_COUNT], total; /* weighted */
    int soft_taints;
    bool helpful;   /* the caller's to set, */
    bool undecided; /* or else to leave to the forecast's `helps` */
    bool steered;   /* it gets a steering taint */
};

/* The caller clears it. */
struct forecast {
    LIST_OF(struct chance);
    bool preempts; /* the nodes are those of forecast_preempt(), and have no scores */
    /* Asked once about each undecided node that a landing depends on. It must leave the model as it was. */
    bool (*helps)(void *context, struct node *node);
    void *context;
    struct ranking *ranking; /* once a landing has been judged; no chance may then be added or removed */
};

void forecast_clear(struct forecast *forecast);

static inline bool forecast_helps(const struct forecast *forecast, struct chance *chance) {
    if (chance->undecided)
        chance->helpful = forecast->helps(forecast->context, chance->node);
    chance->undecided = false;
    return chance->helpful;
}

/* Filters and scores every node, in the order of their names. */
struct forecast forecast_make(struct placement *model, const struct candidate *candidate);
/* For a candidate that no node takes as it is: the nodes, all as likely, on which the scheduler would make
 * room. There are none if that could cost any pod but a placeholder. */
struct forecast forecast_preempt(struct placement *model, const struct candidate *candidate);
/* False if that is sure to find none. */
bool forecast_may_preempt(const struct placement *model, const struct candidate *candidate);
/* For a pod without a node: the placeholders that give way to it on the first such node. The caller frees
 * `items`. */
struct pod_list forecast_victims(struct placement *model, const struct candidate *candidate);
/* Scores the nodes that the caller has found feasible and listed. */
void forecast_score(struct placement *model, const struct candidate *candidate, struct forecast *forecast);
/* Scores again, after `steered` has changed. */
void forecast_apply_taints(struct forecast *forecast);
/* The same for one chance. No feasible node has more than `most` taints that count. */
void forecast_score_taints(struct chance *chance, int most);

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
 * than LANDING_MOST_TAINTS, `taints` says how many at least, and the odds are 0. */
struct landing landing_steer(struct placement *model, struct forecast *forecast);
void landing_unsteer(struct forecast *forecast);
bool landing_can_steer(const struct candidate *candidate);

#endif
