#include "moves/taints.h"

#include "base/json.h"
#include "base/text.h"
#include "cluster/cluster.h"

#include <string.h>

static const char effect[] = "PreferNoSchedule";

/* The API server allows a node one taint of a key and effect. */
static const struct value *find_taint(const struct value *node) {
    VALUE_EACH (taint, VALUE_PATH(node, "spec", "taints"))
        if (value_is_text(value_get(taint, "key"), CLUSTER_STEERING_KEY) &&
            value_is_text(value_get(taint, "effect"), effect))
            return taint;
    return NULL;
}

struct taint_sighting taints_look(const struct value *node, const char *token, double now) {
    const struct value *taint = find_taint(node);
    const char *text = value_get_text(taint, "value");
    size_t digits = strspn(text, "0123456789");
    int64_t expiry = digits <= 10 && (!text[digits] || text[digits] == '.') ? strtoll(text, NULL, 10) : 0;
    if (!taint)
        return (struct taint_sighting){TAINT_ABSENT, 0};
    if (text_ends_with(text, token))
        return (struct taint_sighting){TAINT_OURS, expiry};
    return (struct taint_sighting){(double)expiry > now ? TAINT_RIVAL : TAINT_EXPIRED, expiry};
}

/* `new`, whose reference is taken over, gets the place of the old taint. It may be NULL. */
static const struct value *exchange(struct value_pool *pool, const struct value *node,
                                    const struct value *new) {
    const struct value *old = find_taint(node);
    struct value_list kept = {0};
    VALUE_EACH (taint, VALUE_PATH(node, "spec", "taints"))
        if (taint != old || new)
            LIST_PUSH(&kept, taint == old ? new : value_retain(taint));
    if (new && !old)
        LIST_PUSH(&kept, new);
    const struct value *taints = kept.count > 0 ? value_new_array(pool, kept.items, kept.count) : NULL;
    free(kept.items);
    return value_with(pool, node, "spec", value_with(pool, value_get(node, "spec"), "taints", taints));
}

const struct value *taints_put(struct value_pool *pool, const struct value *node, const char *token,
                               double now) {
    char *value = text_format("%lld.%s", (long long)now + TAINT_LIFE_SECONDS, token);
    const struct value *taint =
        json_build(pool, "{'key':%s,'value':%s,'effect':%s}", CLUSTER_STEERING_KEY, value, effect);
    free(value);
    return exchange(pool, node, taint);
}

const struct value *taints_remove(struct value_pool *pool, const struct value *node) {
    return exchange(pool, node, NULL);
}
