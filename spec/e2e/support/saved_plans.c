/* Linked with --wrap=plan_make, this makes the program plan on what `ebbtide snapshot` would save. */
#include "cluster/redaction.h"
#include "plan/plan.h"

__typeof__(plan_make) real_plan_make __asm__("__real_plan_make");
__typeof__(plan_make) saved_plan_make __asm__("__wrap_plan_make");

bool saved_plan_make(const struct plan_input *input, struct plan *plan, struct error *error) {
    struct snapshot *saved = redaction_apply(input->snapshot, NULL, NULL);
    struct plan_input changed = *input;
    changed.snapshot = saved;
    bool made = real_plan_make(&changed, plan, error);
    snapshot_free(saved);
    return made;
}
