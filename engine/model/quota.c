#include "model/quota.h"

#include "base/text.h"
#include "cluster/quotas.h"

void quota_open(struct model *model) {
    stage_fill_shelf(model, &model->quotas, "v1/ResourceQuota");
}

/* A pod that terminates is still charged. */
void quota_follow(struct model *model, const struct value *old, const struct value *new) {
    int sign = (new && !pod_has_finished(new)) - (old && !pod_has_finished(old));
    const struct value *pod = new ? new : old;
    LIST_EACH (shelved, stage_shelved(&model->quotas, pod)) {
        const struct value *quota = sign ? stage_current(model, *shelved) : NULL;
        if (VALUE_PATH(quota, "status", "used"))
            stage_put(model, stage_with(model, quota, "status", "used",
                                        quotas_used_with(model->pool, quota, pod, sign)));
    }
}

char *quota_refusal(const struct model *model, const struct value *pod) {
    LIST_EACH (shelved, stage_shelved(&model->quotas, pod)) {
        const char *limit = quotas_exceeded_by(stage_current(model, *shelved), pod);
        if (limit)
            return text_format("exceeded quota: %s, limited: %s", VALUE_TEXT(*shelved, "metadata", "name"),
                               limit);
    }
    return NULL;
}
