#include "plan/relief.h"

void relief_plan(struct planner *planner) {
    (void)planner;
}
