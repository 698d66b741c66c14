#include "moves/lookout.h"

#include "base/text.h"
#include "cluster/marks.h"

#include <math.h>

enum {
    RETRY_SECONDS = 10
};

/* The least rest after a look, in seconds and as a multiple of its cost. */
static const struct rest { double seconds, costs; } urgent_rest = {0.5, 3}, idle_rest = {2, 30};

void lookout_survey(struct lookout *lookout, const struct snapshot *snapshot) {
    struct value_list pods = snapshot_peek(snapshot, "v1/Pod");
    lookout->posted = marks_count_cordons(snapshot) > 0;
    lookout->changed = true;
    for (size_t i = 0; i < pods.count && lookout->posted && !lookout->urgent; i++)
        lookout->urgent = marks_is_unschedulable(pods.items[i]);
}

void lookout_hear(struct lookout *lookout, const struct value *object) {
    const char *kind = VALUE_TEXT(object, "kind");
    bool pod = text_equal(kind, "Pod"), node = text_equal(kind, "Node");
    lookout->posted = lookout->posted || (node && marks_cordoned_by(object));
    lookout->changed = lookout->changed || pod || node;
    lookout->urgent = lookout->urgent || (pod && marks_is_unschedulable(object));
}

double lookout_due(const struct lookout *lookout) {
    const struct rest *rest = lookout->urgent ? &urgent_rest : &idle_rest;
    if (!lookout->posted || !lookout->changed)
        return INFINITY;
    return fmax(lookout->looked_at + fmax(rest->seconds, rest->costs * lookout->cost), lookout->not_before);
}

void lookout_begin(struct lookout *lookout, const struct snapshot *snapshot, double now) {
    lookout->posted = marks_count_cordons(snapshot) > 0;
    lookout->changed = lookout->urgent = false;
    lookout->looked_at = now;
}

void lookout_end(struct lookout *lookout, double now, bool failed) {
    lookout->cost = failed ? lookout->cost : now - lookout->looked_at;
    lookout->looked_at = now;
    lookout->changed = lookout->changed || failed;
    lookout->not_before = failed ? now + RETRY_SECONDS : 0;
}
