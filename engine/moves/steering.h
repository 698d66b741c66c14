/* Raises, renews and lowers the taints of one move, and removes those that other runs left to expire. It
 * edits one node at a time, in the order given, so that of two runs that meet only one gives way. */
#ifndef EBBTIDE_MOVES_STEERING_H
#define EBBTIDE_MOVES_STEERING_H

#include "base/map.h"
#include "cluster/world.h"

enum {
    STEERING_RAISE_SECONDS = 20 /* the longest that raising goes on */
};

enum steering_stage {
    STEERING_DOWN,
    STEERING_RAISING,
    STEERING_STANDING,
    STEERING_LOWERING,
};

enum steering_news {
    STEERING_QUIET,
    STEERING_RAISED,
    STEERING_PUT_OFF, /* by another run's taints, or by a stop */
    STEERING_FAILED,  /* to raise them; `failure` says why, for this and the next */
    STEERING_STUCK,   /* some could not be lowered, and are left to expire */
};

/* Another run's taint, as the snapshot shows it. */
struct steering_leftover {
    const struct value *node; /* its name */
    int64_t expiry;
};

/* Set the first four, call steering_survey(), and end with steering_clear(). It must not move meanwhile. */
struct steering {
    struct world *world;
    struct log *log;
    const char *token;
    double patience; /* how many seconds to wait for another run's taints */

    enum steering_stage stage;
    enum steering_news news;
    struct error failure;
    struct value_list wanted, nodes; /* the names of those to taint, and of those that may have our taint */
    size_t next;                     /* in one of those */
    const struct value *editing;     /* the name of the node whose edit is unanswered, or NULL */
    enum steering_stage editing_for;
    int64_t rival_expiry; /* that the edit found there, or 0 */
    bool hopeful;         /* lowering again could help */
    double deadline, resume_at, renew_at;

    struct {
        LIST_OF(struct steering_leftover);
    } leftovers;
    struct map swept; /* by "NODE EXPIRY", since the snapshot shows a taint for a while after it has gone */
    bool cannot_sweep;
    double blocked_since; /* 0 unless another run's taints were in the way at the last try */
    bool gave_up;         /* on waiting for them */
    int64_t outlasted;    /* the expiry that the end of the run waits for, or 0 */
};

/* Looks for other runs' taints. Call it again when a node has changed that concerns it. */
void steering_survey(struct steering *steering);
bool steering_is_concerned(const struct steering *steering, const struct value *node);

/* Takes the next step, if any is due, and lowers `wake_at` to when one next is. */
enum steering_news steering_tend(struct steering *steering, double *wake_at);
/* Whether no taint of ours stands, and nothing is left to do. */
bool steering_is_idle(const struct steering *steering);

/* Whether another run's taints are in the way. Once waiting for them is of no use, it sets `gave_up`. */
bool steering_gives_way(struct steering *steering);
/* `nodes` is an array of names. Whatever comes of it, steering_lower() must follow. */
void steering_raise(struct steering *steering, const struct value *nodes);
void steering_lower(struct steering *steering);

/* A run that has just crashed left taints that have yet to expire, whereas one that lives renews or removes
 * them. Tells whether to wait and see which it is. */
bool steering_outlasts(struct steering *steering);

void steering_clear(struct steering *steering);

#endif
