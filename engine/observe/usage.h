/* What this process takes of its machine. */
#ifndef EBBTIDE_OBSERVE_USAGE_H
#define EBBTIDE_OBSERVE_USAGE_H

/* Without /proc the last two are 0. */
struct usage {
    double processor_seconds; /* with that of the children that have ended */
    double resident_bytes, open_files;
};

struct usage usage_now(void);

#endif
