/* Keeps a compiled policy in step with its files.
 *
 * Files are compared by their content, so a swapped link counts and a touch does not. A change is loaded
 * once it has stood for a moment, since half a policy may be a valid one without its guards. */
#ifndef EBBTIDE_DAEMON_RELOAD_H
#define EBBTIDE_DAEMON_RELOAD_H

#include "base/error.h"
#include "base/log.h"
#include "base/pulse.h"
#include "base/value.h"

/* Set the first six, and end with reload_clear(). */
struct reload {
    struct value_pool *pool;
    struct log *log;
    struct pulse *pulse;
    const struct value *request; /* as policy/load.h takes it */
    bool follows;                /* else the first policy stays */
    bool lacks_webhook;          /* so a policy that would use it does not load */

    const struct value *policy; /* the last that was good */
    struct error fault;         /* why the files do not load; ERROR_NONE while they do */
    uint64_t loaded, seen;      /* digests of the files, at the last load and the last look */
    bool at_rest;               /* the last two looks found the same */
    double next_look, next_retry;
};

enum reload_result {
    RELOAD_NOTHING,
    RELOAD_LOADED,
    RELOAD_FAILED,
};

/* Loads the first policy, and logs its warnings. */
bool reload_open(struct reload *reload, struct error *error);
void reload_clear(struct reload *reload);

/* Looks at the files if that is due, and returns the seconds until it next is. */
double reload_look(struct reload *reload);

/* Whether the files differed at the last look from what was last loaded, or tried. */
bool reload_is_pending(const struct reload *reload);

/* Loads a change that has come to rest, or tries broken files again, and logs what is new. */
enum reload_result reload_apply(struct reload *reload);

#endif
