#include "daemon/vigil.h"

#include <math.h>

enum {
    REFRESH_REST = 4 /* in times what the last refresh took */
};

static void look(struct vigil *vigil, const struct executor_input *input) {
    struct world *world = input->world;
    struct error error = {0};
    lookout_begin(&vigil->lookout, world->snapshot, world->now(world));
    bool done = executor_relieve(input, NULL, &error);
    lookout_end(&vigil->lookout, world->now(world), !done);
    if (!done && !pulse_is_cancelled(input->question.pulse))
        log_error(input->log, "%s", error.message);
}

/* Where a watch is broken or forbidden, this lists the kind. */
static bool refresh(struct vigil *vigil, struct world *world, struct error *error) {
    double began_at = world->now(world);
    bool fresh = world->refresh(world, error);
    vigil->refresh_at = world->now(world) + REFRESH_REST * (world->now(world) - began_at);
    return fresh;
}

bool vigil_keep(struct vigil *vigil, const struct executor_input *input, double seconds,
                struct error *error) {
    struct world *world = input->world;
    double until = world->now(world) + seconds;
    lookout_survey(&vigil->lookout, world->snapshot);
    while (vigil->lookout.posted && !world->stopped && world->now(world) < until) {
        world->listening = true;
        double due = fmin(lookout_due(&vigil->lookout), world->blind ? vigil->refresh_at : INFINITY);
        world->wait(world, fmin(until, due));
        if (world->blind && world->now(world) >= vigil->refresh_at && !refresh(vigil, world, error))
            return false;
        LIST_EACH (object, &world->changes)
            lookout_hear(&vigil->lookout, *object);
        value_list_clear(world->snapshot->pool, &world->changes);
        if (!world->stopped && world->now(world) >= lookout_due(&vigil->lookout))
            look(vigil, input);
    }
    return true;
}
