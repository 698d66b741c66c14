#include "kube/server_clock.h"

#include <math.h>
#include <stdbool.h>

static const double tolerated_seconds = 1.5, trusted_seconds = 60;

/* A slow reply, such as a watch that a proxy held back, gives wide bounds but true ones. A cached reply can
 * only be behind, so a clock is believed to have gone back only once nothing bears out the old reading. */
void server_clock_hear(struct server_clock *clock, double date, double sent_at, double heard_at) {
    struct server_clock heard = {date - heard_at, date + 1 - sent_at, heard_at};
    bool known = clock->confirmed_at > 0, behind = heard.most < clock->least;
    if (known && behind && heard_at - clock->confirmed_at < trusted_seconds)
        return;
    if (known && !behind && heard.least <= clock->most) {
        heard.least = fmax(heard.least, clock->least);
        heard.most = fmin(heard.most, clock->most);
    }
    *clock = heard;
}

/* Between wide bounds it keeps to the early one, which makes no pod older than it is. */
double server_clock_read(const struct server_clock *clock, double monotonic, double local) {
    double earliest = monotonic + clock->least, latest = monotonic + clock->most;
    bool agrees = local >= earliest - tolerated_seconds && local <= latest + tolerated_seconds;
    return clock->confirmed_at == 0 || agrees ? local : earliest + fmin(latest - earliest, 1) / 2;
}
