#include "moves/node_edit.h"

#include "base/units.h"
#include "cluster/marks.h"

#include <math.h>

enum {
    EDIT_SECONDS = 10,
    MOST_AT_ONCE = 8,
};

struct node_errands {
    struct world *world;
    struct units_text time;
    size_t unanswered;
    const struct node_edit *failed;
};

static bool is_cordoned(const struct value *node) {
    return value_is_true(VALUE_PATH(node, "spec", "unschedulable"));
}

/* Both take over the reference to the node. */
static const struct value *set_cordon(struct value_pool *pool, const struct value *node, bool cordoned) {
    const struct value *flag = cordoned ? value_new_boolean(pool, true) : NULL;
    return value_amend(pool, node, "spec", value_with(pool, value_get(node, "spec"), "unschedulable", flag));
}

static const struct value *annotate(struct value_pool *pool, const struct value *node, const char *key,
                                    const char *text) {
    const struct value *metadata = value_get(node, "metadata"), *old = value_get(metadata, "annotations");
    if (!text && !value_get(old, key))
        return node;
    const struct value *annotations = value_with(pool, old, key, text ? value_new_string(pool, text) : NULL);
    return value_amend(pool, node, "metadata", value_with(pool, metadata, "annotations", annotations));
}

const struct value *node_handed_over(struct value_pool *pool, const struct value *node) {
    return annotate(pool, set_cordon(pool, value_retain(node), true), MARK_CORDONED_BY, NULL);
}

static const struct value *unmarked(const struct node_edit *edit, const struct value *node) {
    struct value_pool *pool = edit->errands->world->snapshot->pool;
    return annotate(pool, annotate(pool, value_retain(node), MARK_CORDONED_BY, NULL), MARK_UNCORDONED_AT,
                    edit->errands->time.text);
}

static const struct value *cordon(struct node_edit *edit, const struct value *node) {
    struct value_pool *pool = edit->errands->world->snapshot->pool;
    edit->obstacle = marks_node_taken(node);
    if (!edit->obstacle && is_cordoned(node) && !marks_cordoned_by(node))
        edit->obstacle = "someone else has cordoned it";
    else if (!edit->obstacle && marks_cordon_is_stale(node))
        edit->obstacle = "someone has just uncordoned it";
    if (edit->obstacle || is_cordoned(node))
        return value_retain(node);
    return annotate(pool, set_cordon(pool, value_retain(node), true), MARK_CORDONED_BY, edit->rule);
}

/* After its own write it is asked about a node that is open and has no mark. */
static const struct value *uncordon(struct node_edit *edit, const struct value *node) {
    if (marks_cordoned_by(node))
        return set_cordon(edit->errands->world->snapshot->pool, unmarked(edit, node), false);
    if (is_cordoned(node))
        edit->obstacle = marks_node_taken(node) ? marks_node_taken(node) : "the cordon is someone else's";
    else if (!edit->changed)
        edit->obstacle = "it is not cordoned any more";
    return marks_cordon_is_stale(node) ? unmarked(edit, node) : value_retain(node);
}

static const struct value *revise(void *context, const struct value *node) {
    struct node_edit *edit = context;
    const struct value *revised = NULL;
    edit->obstacle = node ? NULL : "it is gone";
    if (!node)
        return NULL;
    if (edit->change == NODE_CORDON)
        revised = cordon(edit, node);
    else if (edit->change == NODE_UNCORDON)
        revised = uncordon(edit, node);
    else if (edit->change == NODE_UNMARK)
        revised = marks_cordon_is_stale(node) ? unmarked(edit, node) : value_retain(node);
    else
        revised = node_handed_over(edit->errands->world->snapshot->pool, node);
    edit->changed = edit->changed || (revised != node && !edit->obstacle);
    edit->stays_cordoned = is_cordoned(revised);
    if (!edit->trial)
        return revised;
    value_release(edit->errands->world->snapshot->pool, revised);
    return value_retain(node);
}

static void on_answer(void *context, const struct world_answer *answer) {
    struct node_edit *edit = context;
    edit->answer = *answer;
    edit->errands->unanswered--;
    if (answer->result != WORLD_ACCEPTED && !edit->errands->failed)
        edit->errands->failed = edit;
}

static void await_answers(struct node_errands *errands, size_t tolerated) {
    while (errands->unanswered > tolerated)
        errands->world->wait(errands->world, INFINITY);
}

const struct node_edit *node_edits_send(struct world *world, struct node_edit_list *edits) {
    struct node_errands errands = {world, .time = timestamp_format((int64_t)world->now(world))};
    world->listening = false;
    LIST_EACH (edit, edits) {
        await_answers(&errands, MOST_AT_ONCE - 1);
        edit->answer.result = WORLD_LATE;
        /* One node that cannot be opened is no reason to keep the others shut, unless the server is down. */
        bool opens = edit->change == NODE_UNCORDON || edit->change == NODE_UNMARK;
        if (errands.failed && (!opens || errands.failed->answer.result == WORLD_UNCERTAIN))
            continue;
        edit->errands = &errands;
        errands.unanswered++;
        world->send(world, &(struct world_request){WORLD_EDIT, .kind = "v1/Node", .name = edit->name,
                                                   .not_after = world->now(world) + EDIT_SECONDS,
                                                   .revise = revise, .answered = on_answer, .context = edit});
    }
    await_answers(&errands, 0);
    LIST_EACH (edit, edits)
        edit->errands = NULL;
    return errands.failed;
}

bool node_edit_is_done(const struct node_edit *edit) {
    return edit->answer.result == WORLD_ACCEPTED && !edit->obstacle;
}
