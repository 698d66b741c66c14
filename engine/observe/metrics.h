/* Numbers with labels, written in Prometheus's text format. Any text may be a label's value.
 *
 * A family holds a bounded number of series. When it is full, those that have not changed for a day make
 * room, and else the labels of a new one read "other". */
#ifndef EBBTIDE_OBSERVE_METRICS_H
#define EBBTIDE_OBSERVE_METRICS_H

#include "base/map.h"

#include <stdio.h>

enum {
    METRIC_LABELS = 5,
    METRIC_SERIES_LIMIT = 2000,
};

enum metric_type {
    METRIC_COUNTER,
    METRIC_GAUGE,
    METRIC_HISTOGRAM,
};

struct metric_family {
    const char *name, *help;
    enum metric_type type;
    const char *labels[METRIC_LABELS];
    size_t lasting_labels; /* how many of the first keep their values when the family is full */
    size_t buckets;        /* of a histogram: how many of the usual bounds it has, from 0.01 to 500 */
    double first_bound;    /* if above 0, its bounds double from this one instead */
    const char *twin;      /* a second name to serve it under, or NULL */
};

/* Set `family`, and end with metric_clear(). */
struct metric {
    const struct metric_family *family;
    struct map series;
    double oldest_change; /* no series last changed before this */
};

/* The values of a family's labels, in its order. */
struct metric_labels {
    const char *values[METRIC_LABELS];
};

/* Adds to a counter or a gauge, or observes in a histogram. `now` is of clock_monotonic(). */
void metric_add(struct metric *metric, struct metric_labels labels, double amount, double now);

/* Has the series appear, at 0. */
void metric_start(struct metric *metric, struct metric_labels labels, double now);

/* Forgets every series. */
void metric_clear(struct metric *metric);

/* Writes nothing of a family without series. */
void metric_write(const struct metric *metric, FILE *out);

#endif
