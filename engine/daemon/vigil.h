/* Between cycles, while we hold a node cordoned: follows the cluster, and uncordons what is needed again. */
#ifndef EBBTIDE_DAEMON_VIGIL_H
#define EBBTIDE_DAEMON_VIGIL_H

#include "moves/executor.h"
#include "moves/lookout.h"

/* All zeroes at first. It lasts as long as the daemon, so that no new vigil cuts a rest short. */
struct vigil {
    struct lookout lookout;
    double refresh_at; /* not before */
};

/* Returns after so many seconds, on a stop, or once no node is ours. It fails only if the cluster cannot be
 * read. `input` is as executor_relieve() takes it. */
bool vigil_keep(struct vigil *vigil, const struct executor_input *input, double seconds, struct error *error);

#endif
