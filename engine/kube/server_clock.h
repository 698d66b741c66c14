/* What the Date headers of its replies have shown of a server's clock. All zeroes knows nothing. */
#ifndef EBBTIDE_KUBE_SERVER_CLOCK_H
#define EBBTIDE_KUBE_SERVER_CLOCK_H

struct server_clock {
    double least, most;  /* by which it is ahead of clock_monotonic(), which no setting of ours moves */
    double confirmed_at; /* monotonic; 0 before the first reply */
};

/* `date` was stamped, in whole seconds, between these two moments of clock_monotonic(). */
void server_clock_hear(struct server_clock *clock, double date, double sent_at, double heard_at);

/* The server's time at the moment when our own clocks show these times. */
double server_clock_read(const struct server_clock *clock, double monotonic, double local);

#endif
