/* Which moves may be under way together.
 *
 * A leeway gathers moves so that each lands on a helpful node wherever among theirs the others land, and in
 * whichever order. It weighs room and scores. The caller keeps in order the moves that leeway_ties() says are
 * tied, and shows each move in the model as landed before it offers the next. */
#ifndef EBBTIDE_PLACEMENT_LEEWAY_H
#define EBBTIDE_PLACEMENT_LEEWAY_H

#include "placement/forecast.h"

struct leeway;

struct leeway_move {
    const struct candidate *candidate;
    struct forecast *forecast;   /* with `helpful` set, and `steered` where it needs a taint */
    const struct node *expected; /* where the model will show it; NULL if nowhere */
    bool exact;                  /* it is nominated for its one helpful node */
    bool steered;
    bool independent; /* what helps it does not depend on where the others land */
};

struct leeway *leeway_new(struct placement *model);
void leeway_free(struct leeway *leeway);
/* Forgets every move. */
void leeway_clear(struct leeway *leeway);

/* Adds the move, or returns false and stays as it was. Either way it may change the forecast. */
bool leeway_add(struct leeway *leeway, const struct leeway_move *move);
/* For a pod that the model no longer shows on its node, but that may be there for a while yet. */
void leeway_add_departure(struct leeway *leeway, const struct pod *pod);
/* Whether the node is among the taints that serve all the steered moves. */
bool leeway_taints(const struct leeway *leeway, const struct node *node);

/* Addresses that stand for what pods share, such as the count of a spread. The caller frees `items`. */
struct leeway_ties {
    LIST_OF(const void *);
};

/* Adds what the candidate's landing depends on. Without `scored`, only what its filters do. */
void leeway_ties(struct placement *model, const struct candidate *candidate, bool scored,
                 struct leeway_ties *ties);
/* Adds what the pod's move changes, of all that leeway_ties() has given so far. */
void leeway_effects(struct placement *model, const struct pod *pod, struct leeway_ties *effects);

#endif
