#include "plan/promises.h"

#include "plan/admission.h"
#include "plan/course.h"

/* A pod that has gone by itself needs no move. */
static bool keep(struct planner *planner, const struct move *move) {
    struct pod *pod = planner_pod_of(planner, move);
    struct entry *entry = planner_entry_of(planner, move);
    if (!pod || pod->terminating || pod->finished)
        return true;
    if (!entry || entry->failure || planner->fates[pod->index] != POD_UNTOUCHED ||
        scope_exclusion(&entry->scope, pod))
        return false;
    struct named_target target = course_named_target(planner, move->helpful);
    struct decision decision = {.pod = pod,
                                .entry = entry,
                                .reason = move->reason,
                                .target = &target.public,
                                .batch = move->batch,
                                .promised = true};
    decision.refusal = admission_check(planner, &decision, ADMISSION_PLACE);
    if (!decision.refusal.by)
        admission_record(planner, &decision);
    return !decision.refusal.by;
}

void promises_keep(struct planner *planner) {
    const struct move_list *promised = planner->input->run->promised;
    for (size_t first = 0, end = 0; first < promised->count; first = end) {
        struct checkpoint before = admission_checkpoint(planner);
        bool whole = true;
        for (; end < promised->count && promised->items[end].batch == promised->items[first].batch; end++)
            whole = whole && keep(planner, &promised->items[end]);
        if (!whole)
            admission_roll_back(planner, before);
    }
}
