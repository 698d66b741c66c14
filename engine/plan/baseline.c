#include "plan/baseline.h"

#include "base/text.h"
#include "cluster/controllers.h"

#include <math.h>

enum {
    LONGEST_START_SECONDS = 3600, /* a pod that seems to have taken longer has been unready in between */
    LONGEST_DELAY_SECONDS = 24 * 3600,
    USUAL_GRACE_SECONDS = 30,
};

static struct move_baseline survey(struct planner *planner, const struct controller *workload) {
    struct move_baseline baseline = {.patience = planner->policy.timeout};
    double youngest_ready = 0;
    LIST_EACH (each, &workload->pods) {
        const struct pod *pod = *each;
        double created = pod->created_at == INT64_MAX ? 0 : (double)pod->created_at;
        double took = pod_available_at(pod->object, 0) - created;
        baseline.sound += pod_is_available(pod) || text_equal(pod_phase(pod), "Succeeded");
        baseline.newest = fmax(baseline.newest, created);
        if (took <= LONGEST_START_SECONDS && created > youngest_ready) {
            youngest_ready = created;
            baseline.patience = fmax(planner->policy.timeout, 2 * took);
        }
    }
    if (workload->object)
        baseline.type =
            planner_text(planner, "%s/%s", value_get_text(workload->object, "apiVersion"), workload->kind);
    return baseline;
}

struct move_baseline baseline_of(struct planner *planner, const struct pod *pod, struct map *known) {
    const struct controller *workload = pod_workload(pod);
    if (!workload)
        return (struct move_baseline){0};
    struct move_baseline **place = (struct move_baseline **)map_place_address(known, workload);
    if (!*place)
        *(*place = memory_zeroed(1, sizeof **place)) = survey(planner, workload);
    struct move_baseline baseline = **place;
    double grace =
        planner->policy.grace_seconds >= 0
            ? (double)planner->policy.grace_seconds
            : value_number(value_get(pod->spec, "terminationGracePeriodSeconds"), USUAL_GRACE_SECONDS);
    /* A Job backs off after a lost pod, even if it does not wait for that to go. */
    bool at_once = controllers_replace_at_once(pod->controller->kind, pod->controller->object) &&
                   !text_equal(pod->controller->kind, "Job");
    baseline.delay = at_once ? 0 : fmin(grace, LONGEST_DELAY_SECONDS);
    baseline.sound += !pod_is_available(pod);
    baseline.min_ready = pod_min_ready(pod);
    return baseline;
}
