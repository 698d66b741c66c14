/* Tells the operator which replacements a run is waiting for, and for how long. */
#ifndef EBBTIDE_OBSERVE_WAITING_H
#define EBBTIDE_OBSERVE_WAITING_H

#include "moves/ledger.h"

/* Starts as all zeroes, and lasts for a run. */
struct waiting {
    size_t moves; /* how many the ledger had at the last line */
    double next_line;
};

/* Logs when a wait begins, and then now and again. Returns when the next line is due. */
double waiting_log(struct waiting *waiting, const struct ledger *ledger, struct log *log, double now);

#endif
