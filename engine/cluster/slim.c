#include "cluster/slim.h"

#include "base/json.h"
#include "base/text.h"

static const char mark[] = "ebbtide/slimmed";

static const char *const unattached_volumes[] = {"configMap",   "secret",   "projected",
                                                 "downwardAPI", "emptyDir", "hostPath"};

/* 1 keeps a field whole, and an object keeps those fields of it, or of each of its items. */
const struct value *slim_mask(struct value_pool *pool) {
    const struct value *container =
        json_build(pool, "{'name':1,'resources':1,'restartPolicy':1,"
                         "'ports':{'containerPort':1,'hostPort':1,'hostIP':1,'protocol':1}}");
    const struct value *state =
        json_build(pool, "{'name':1,'resources':1,'allocatedResources':1,'restartCount':1}");
    const struct value *mask = json_build(
        pool,
        "{'apiVersion':1,'kind':1,"
        "'metadata':{'name':1,'namespace':1,'uid':1,'labels':1,'creationTimestamp':1,'deletionTimestamp':1,"
        "'ownerReferences':{'apiVersion':1,'kind':1,'name':1,'uid':1,'controller':1}},"
        "'spec':{'nodeName':1,'priority':1,'priorityClassName':1,'hostNetwork':1,'overhead':1,'resources':1,"
        "'restartPolicy':1,'resourceClaims':1,'affinity':{'podAffinity':1,'podAntiAffinity':1},'volumes':1,"
        "'containers':%v,'initContainers':%v},"
        "'status':{'phase':1,'qosClass':1,'nominatedNodeName':1,'resources':1,'allocatedResources':1,"
        "'conditions':{'type':1,'status':1,'reason':1},'containerStatuses':%v,'initContainerStatuses':%v}}",
        container, container, state, state);
    value_release(pool, container);
    value_release(pool, state);
    return mask;
}

static bool item_matters(const char *list, const struct value *item) {
    const char *type = VALUE_TEXT(item, "type");
    if (text_equal(list, "conditions"))
        return text_equal(type, "Ready") || text_starts_with(type, "PodResize");
    for (size_t i = 0; i < COUNT_OF(unattached_volumes) && text_equal(list, "volumes"); i++)
        if (value_get(item, unattached_volumes[i]))
            return false;
    return true;
}

static const struct value *apply(struct value_pool *pool, const struct value *mask, const char *key,
                                 const struct value *value);

static const struct value *apply_to_items(struct value_pool *pool, const struct value *mask, const char *key,
                                          const struct value *array) {
    struct value_list items = {0};
    VALUE_EACH (item, array) {
        const struct value *kept = item_matters(key, item) ? apply(pool, mask, NULL, item) : NULL;
        if (kept)
            LIST_PUSH(&items, kept);
    }
    return items.count ? value_list_finish(pool, &items) : NULL;
}

static const struct value *apply_to_members(struct value_pool *pool, const struct value *mask,
                                            const struct value *object) {
    struct value_member *members = memory_zeroed(value_count(mask), sizeof *members);
    size_t count = 0;
    for (size_t i = 0; i < value_count(mask); i++) {
        const char *key = value_key_at(mask, i);
        const struct value *kept = apply(pool, value_at(mask, i), key, value_get(object, key));
        if (kept)
            members[count++] = (struct value_member){key, kept};
    }
    const struct value *slim = count ? value_new_object(pool, members, count) : NULL;
    free(members);
    return slim;
}

/* NULL if nothing is left. */
static const struct value *apply(struct value_pool *pool, const struct value *mask, const char *key,
                                 const struct value *value) {
    if (value_type(value) == VALUE_ARRAY)
        return apply_to_items(pool, mask, key, value);
    return value && value_type(mask) == VALUE_OBJECT ? apply_to_members(pool, mask, value)
                                                     : value_retain(value);
}

const struct value *slim_pod(struct value_pool *pool, const struct value *mask, const struct value *pod) {
    return value_amend(pool, apply(pool, mask, NULL, pod), mark, value_new_boolean(pool, true));
}

bool slim_is_marked(const struct value *pod) {
    return value_is_true(value_get(pod, mark));
}
