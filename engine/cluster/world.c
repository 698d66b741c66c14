#include "cluster/world.h"

#include <math.h>

void world_drain(struct world *world) {
    while (world->unanswered > 0)
        world->wait(world, INFINITY);
}
