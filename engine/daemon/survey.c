#include "daemon/survey.h"

#include "base/text.h"

static bool block_is(const struct value *policy, const struct hold *hold, const char *trait) {
    return value_is_true(VALUE_PATH(policy, "blocks", hold->by, trait));
}

/* `revise` gives a reference to an evicting entry as it should be. */
static const struct value *with_entries(struct value_pool *pool, const struct value *policy,
                                        const struct value *(*revise)(struct value_pool *,
                                                                      const struct value *, const void *),
                                        const void *context) {
    struct value_list entries = {0};
    VALUE_EACH (entry, value_get(policy, "entries"))
        LIST_PUSH(&entries,
                  policy_read_entry(entry).guard ? value_retain(entry) : revise(pool, entry, context));
    return value_with(pool, policy, "entries", value_list_finish(pool, &entries));
}

static const struct value *aim(struct value_pool *pool, const struct value *entry, const void *nodes) {
    return value_with(pool, entry, "params",
                      value_with(pool, value_get(entry, "params"), "nodes", value_retain(nodes)));
}

const struct value *survey_aim(struct value_pool *pool, const struct value *policy,
                               const struct value *nodes) {
    return with_entries(pool, policy, aim, nodes);
}

static const struct value *lift(struct value_pool *pool, const struct value *entry, const void *lifted) {
    struct value_list guards = {0};
    VALUE_EACH (name, value_get(entry, "guards"))
        if (!map_get(lifted, value_text(name)))
            LIST_PUSH(&guards, value_retain(name));
    return value_with(pool, entry, "guards", value_list_finish(pool, &guards));
}

/* `last` has what was last found to hold each pod. */
static void **last_of(struct map *last, const struct hold *hold) {
    char *path = text_format("%s/%s", hold->namespace, hold->name);
    void **place = map_place(last, path);
    free(path);
    return place;
}

static void add_holds(struct plan *plan, const struct plan *deeper, struct map *last) {
    LIST_EACH (found, &deeper->held) {
        void **by = last_of(last, found);
        if (!*by || text_equal(*by, found->by))
            continue;
        struct hold hold = *found;
        record_adopt(plan->pool, hold_fields, &hold);
        LIST_PUSH(&plan->held, hold);
        *by = (void *)hold.by;
    }
}

bool survey_deepen(struct plan_input input, struct plan *plan, struct error *error) {
    struct value_pool *pool = input.snapshot->pool;
    const struct value *policy = input.policy;
    struct map lifted = {0}, last = {0};
    LIST_EACH (hold, &plan->held)
        *last_of(&last, hold) = block_is(policy, hold, "leaving") ? NULL : (void *)hold->by;
    bool done = true;
    for (size_t known = 0; done; known = lifted.count) {
        LIST_EACH (hold, &plan->held)
            if (value_find(value_get(policy, "entries"), "name", hold->by) &&
                !block_is(policy, hold, "leaving"))
                *map_place(&lifted, hold->by) = plan;
        if (lifted.count == known)
            break;
        struct plan deeper = {0};
        input.policy = with_entries(pool, policy, lift, &lifted);
        done = plan_make(&input, &deeper, error);
        add_holds(plan, &deeper, &last);
        plan_free(&deeper);
        value_release(pool, input.policy);
    }
    map_clear(&lifted, NULL);
    map_clear(&last, NULL);
    return done;
}

bool survey_lasts(const struct value *policy, const struct hold *hold) {
    return block_is(policy, hold, "lasts");
}

bool survey_is_stuck(const struct plan *plan, const struct value *policy, const struct state *state) {
    LIST_EACH (hold, &plan->held)
        if (!survey_lasts(policy, hold))
            return false;
    LIST_EACH (move, &state->moves)
        if (move_is_under_way(move))
            return false;
    return plan->evictions.count == 0;
}

char *survey_summary(const struct plan *plan, const struct value *policy) {
    struct map counts = {0};
    char *parts = NULL;
    size_t stopping = 0, left = plan->evictions.count + plan->held.count;
    LIST_EACH (hold, &plan->held) {
        if (block_is(policy, hold, "leaving"))
            stopping++;
        else
            ++*map_counter(&counts, hold->by);
    }
    if (plan->evictions.count > 0)
        text_add_item(&parts, "%zu to move", plan->evictions.count);
    if (stopping > 0)
        text_add_item(&parts, "%zu stopping", stopping);
    LIST_EACH (count, &counts)
        text_add_item(&parts, "%lld held by %s", (long long)*(int64_t *)count->data, count->key);
    char *summary =
        text_format("%zu pod%s left%s%s", left, left == 1 ? "" : "s", parts ? ": " : "", parts ? parts : "");
    free(parts);
    map_clear(&counts, free);
    return summary;
}
