/* What a user has happen to the cluster during a simulation. */
#ifndef EBBTIDE_SIMULATION_WHAT_IF_H
#define EBBTIDE_SIMULATION_WHAT_IF_H

#include "model/model.h"

struct what_if {
    const struct what_if_kind *kind;
    char *subject; /* the node or zone, or NULL */
    double after;  /* seconds from the start */
};

struct what_if_list {
    LIST_OF(struct what_if);
};

/* From "KIND[=NAME][@DURATION]". Fails with ERROR_INPUT, also for a node or zone that will not be there.
 * Either way, end with what_if_clear(). */
bool what_if_read(struct what_if_list *list, const struct value *texts, const struct snapshot *snapshot,
                  double period, struct error *error);
void what_if_clear(struct what_if_list *list);

/* Returns what happened, as a sentence that the caller frees. */
char *what_if_apply(const struct what_if *what_if, struct model *model);

/* NULL if the node has none. */
const char *what_if_zone_of(const struct value *node);

#endif
