/* The life of `ebbtide drain`: it cordons nodes, and runs cycles until they are empty. */
#ifndef EBBTIDE_DAEMON_DRAIN_H
#define EBBTIDE_DAEMON_DRAIN_H

#include "daemon/daemon.h"

enum drain_news {
    DRAIN_FORESEEN, /* before anything is changed */
    DRAIN_BLOCKED,  /* it ends with these pods left */
    DRAIN_DONE,
};

struct drain_options {
    /* Of these it reads the pool, the log, the server, the readings, the rate, `elects` and `dry_run`. */
    struct daemon_options run;
    const struct value *policy;           /* from lua/drain.lua */
    const struct value *named, *selector; /* as cordon_choose() takes them */
    double timeout;                       /* seconds, or 0 for none */

    /* Is lent the nodes' names, and a plan of the pods that are left, with a hold for each of their blocks.
     */
    void (*tell)(void *context, enum drain_news news, const struct value *nodes, const struct plan *plan);
    void *context;
};

/* Succeeds only if the nodes are empty, or for a dry run if nothing would block for good. It leaves values in
 * the pool, which should end with it. */
bool drain_run(const struct drain_options *options, struct error *error);

#endif
