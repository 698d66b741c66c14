/* Runs Lua code in a child process, which borrows the parent's memory and answers in records. A rule that
 * hangs or crashes then costs that child alone. The caller must have no other thread, but for
 * libcurl's lookups of names, whose locks the child never takes. */
#ifndef EBBTIDE_SCRIPT_ISOLATION_H
#define EBBTIDE_SCRIPT_ISOLATION_H

#include "base/pulse.h"
#include "base/value.h"
#include "script/watchdog.h"

#include <stdio.h>

struct isolation_job {
    /* Writes one JSON value on each line. It must not write to the parent's values. */
    void (*work)(void *context, struct watchdog *watchdog, FILE *out);
    /* Runs in the parent, and takes over the reference. */
    void (*receive)(void *context, const struct value *record);
    void *context;
    struct pulse *pulse; /* beats while the child works, and ends it once cancelled; or NULL */
    /* Set if the work failed while a watch was running: its owner. Otherwise WATCHDOG_NOBODY. */
    int culprit;
    bool hung;
};

/* After a failure, the records received so far are only a part. */
bool isolation_run(struct value_pool *pool, struct isolation_job *job, struct error *error);

/* The same without a process of its own, for a caller that is such a child already. */
bool isolation_run_here(struct value_pool *pool, struct isolation_job *job, struct watchdog *watchdog,
                        struct error *error);

#endif
