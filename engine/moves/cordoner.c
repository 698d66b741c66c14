#include "moves/cordoner.h"

#include "base/json.h"
#include "base/text.h"
#include "cluster/cluster.h"
#include "cluster/marks.h"
#include "moves/node_edit.h"

enum {
    MOST_EDITS = 3 /* of one node: it is cordoned, uncordoned, and found to be another's */
};

static struct value_pool *pool_of(struct cordoner *cordoner) {
    cordoner->pool = cordoner->pool ? cordoner->pool : value_pool_new();
    return cordoner->pool;
}

static const char *keep(struct cordoner *cordoner, const char *text) {
    return value_text(value_new_string(pool_of(cordoner), text));
}

static int64_t edits_of(const struct cordoner *cordoner, const char *node) {
    const int64_t *count = map_get(&cordoner->edits, node);
    return count ? *count : 0;
}

static struct node_edit edit_of(enum node_change change, const struct value *row) {
    return (struct node_edit){change, value_get_text(row, "node"), value_get_text(row, "rule"),
                              .reason = value_get_text(row, "reason")};
}

static void note(struct cordoner *cordoner, const struct node_edit *edit, const char *outcome,
                 const char *detail) {
    bool lifts = edit->change == NODE_UNCORDON;
    const struct value *row =
        json_build(pool_of(cordoner), "{'node':%s,'rule':%s,'reason':%s,'outcome':%s,'detail':%s}",
                   edit->name, edit->rule, edit->reason, outcome, detail);
    struct value_list *rows = lifts ? &cordoner->uncordons : &cordoner->cordons;
    LIST_PUSH(rows, row);
    if (cordoner->tell)
        cordoner->tell(cordoner->context, row, lifts);
}

static void note_answer(struct cordoner *cordoner, const struct node_edit *edit) {
    if (edit->answer.result == WORLD_LATE)
        note(cordoner, edit, "not-tried", NULL);
    else if (edit->answer.result != WORLD_ACCEPTED)
        note(cordoner, edit, "failed", edit->answer.detail);
    else if (edit->obstacle)
        note(cordoner, edit, "skipped", edit->obstacle);
    else
        note(cordoner, edit, edit->change == NODE_CORDON ? "cordoned" : "uncordoned", NULL);
}

static bool explain(const struct node_edit *failed, struct error *error) {
    static const struct {
        const char *fault, *mend;
    } words[] = {
        [NODE_CORDON] = {"cannot be cordoned", ", as \"ebbtide rbac\" prints it for this policy"},
        [NODE_UNCORDON] = {"cannot be uncordoned", "; or run \"ebbtide uncordon\" as someone who has one"},
        [NODE_UNMARK] = {"keeps its outdated annotation " MARK_CORDONED_BY, ""},
    };
    return error_set(error, ERROR_FAILED, "%s %s: %s%s", failed->name, words[failed->change].fault,
                     failed->answer.detail, failed->answer.forbidden ? words[failed->change].mend : "");
}

static bool send_all(struct cordoner *cordoner, struct node_edit_list *edits, struct error *error) {
    const struct node_edit *failed = node_edits_send(cordoner->world, edits);
    LIST_EACH (edit, edits) {
        ++*map_counter(&cordoner->edits, edit->name);
        if (edit->change != NODE_UNMARK)
            note_answer(cordoner, edit);
        else if (edit->changed && node_edit_is_done(edit))
            log_info(cordoner->log, "someone else has uncordoned %s, which %s had cordoned", edit->name,
                     edit->rule);
    }
    return !failed || explain(failed, error);
}

bool cordoner_tidy(struct cordoner *cordoner) {
    struct value_list nodes = snapshot_peek(cordoner->world->snapshot, "v1/Node");
    struct node_edit_list edits = {0};
    LIST_EACH (node, &nodes) {
        const char *name = VALUE_TEXT(*node, "metadata", "name"),
                   *rule = VALUE_TEXT(*node, "metadata", "annotations", MARK_CORDONED_BY);
        if (marks_cordon_is_stale(*node) && edits_of(cordoner, name) < MOST_EDITS && !cordoner->untidy)
            LIST_PUSH(&edits,
                      (struct node_edit){NODE_UNMARK, keep(cordoner, name), .rule = keep(cordoner, rule)});
    }
    struct error error = {0};
    if (edits.count > 0 && !send_all(cordoner, &edits, &error) && !cordoner->world->stopped) {
        log_warning(cordoner->log, "%s", error.message);
        cordoner->untidy = true;
    }
    free(edits.items);
    return edits.count > 0;
}

/* A write that got no answer may have been carried out. After a stop, the next run goes on with them. */
static void take_back(struct cordoner *cordoner, const struct node_edit_list *cordons) {
    struct node_edit_list edits = {0};
    LIST_EACH (edit, cordons)
        if (edit->changed && (node_edit_is_done(edit) || edit->answer.result == WORLD_UNCERTAIN))
            LIST_PUSH(&edits, (struct node_edit){NODE_UNCORDON, edit->name, edit->rule,
                                                 .reason = "not all of the plan's nodes could be cordoned"});
    if (!cordoner->world->stopped)
        send_all(cordoner, &edits, &(struct error){0});
    free(edits.items);
}

static enum cordoner_result lift(struct cordoner *cordoner, const struct plan *plan, struct error *error) {
    struct node_edit_list edits = {0};
    LIST_EACH (row, &plan->uncordons)
        if (edits_of(cordoner, value_get_text(*row, "node")) < MOST_EDITS)
            LIST_PUSH(&edits, edit_of(NODE_UNCORDON, *row));
    enum cordoner_result result = plan->uncordons.count == 0          ? CORDONER_AS_PLANNED
                                  : edits.count == 0                  ? CORDONER_STUCK
                                  : send_all(cordoner, &edits, error) ? CORDONER_CHANGED
                                                                      : CORDONER_FAILED;
    free(edits.items);
    return result;
}

static enum cordoner_result give_up(struct cordoner *cordoner, const struct value *row, const char *verb) {
    if (!cordoner->warned)
        log_warning(cordoner->log, "no more pods move in this run, since %s would %s %s once again",
                    value_get_text(row, "rule"), verb, value_get_text(row, "node"));
    cordoner->warned = true;
    return CORDONER_STUCK;
}

/* Cordons wait for a plan without uncordons, since one of those may not have come about. */
enum cordoner_result cordoner_carry_out(struct cordoner *cordoner, const struct plan *plan,
                                        struct error *error) {
    enum cordoner_result result = lift(cordoner, plan, error);
    if (result == CORDONER_STUCK)
        return give_up(cordoner, plan->uncordons.items[0], "uncordon");
    if (result != CORDONER_AS_PLANNED || plan->cordons.count == 0)
        return result;
    LIST_EACH (row, &plan->cordons)
        if (edits_of(cordoner, value_get_text(*row, "node")) > 0)
            return give_up(cordoner, *row, "cordon");
    struct node_edit_list edits = {0};
    LIST_EACH (row, &plan->cordons)
        LIST_PUSH(&edits, edit_of(NODE_CORDON, *row));
    bool done = send_all(cordoner, &edits, error);
    if (!done)
        take_back(cordoner, &edits);
    free(edits.items);
    return done ? CORDONER_CHANGED : CORDONER_FAILED;
}

enum cordoner_result cordoner_relieve(struct cordoner *cordoner, struct plan_input question,
                                      struct error *error) {
    struct world *world = cordoner->world;
    if (marks_count_cordons(world->snapshot) == 0)
        return CORDONER_AS_PLANNED;
    question.snapshot = world->snapshot;
    question.now = (int64_t)world->now(world);
    question.only_uncordons = true;
    question.timed = false;
    struct plan plan = {0};
    enum cordoner_result result =
        plan_make(&question, &plan, error) ? lift(cordoner, &plan, error) : CORDONER_FAILED;
    plan_free(&plan);
    return result;
}

void cordoner_rehearse(struct cordoner *cordoner, const struct plan *plan) {
    const struct value_list *lists[] = {[NODE_CORDON] = &plan->cordons, [NODE_UNCORDON] = &plan->uncordons};
    for (size_t change = COUNT_OF(lists); change-- > 0;) {
        LIST_EACH (row, lists[change]) {
            struct node_edit edit = edit_of((enum node_change)change, *row);
            note(cordoner, &edit, "dry-run", NULL);
        }
    }
}

static void hand_over(struct value_pool *pool, const struct value_list *rows, struct value_list *reported) {
    reported->count = 0;
    LIST_EACH (row, rows)
        LIST_PUSH(reported, value_copy(pool, *row));
}

void cordoner_close(struct cordoner *cordoner, struct plan *report) {
    if (report) {
        hand_over(report->pool, &cordoner->cordons, &report->cordons);
        hand_over(report->pool, &cordoner->uncordons, &report->uncordons);
    }
    free(cordoner->cordons.items);
    free(cordoner->uncordons.items);
    map_clear(&cordoner->edits, free);
    if (cordoner->pool)
        value_pool_free(cordoner->pool);
}

bool cordoner_has_work_left(const struct snapshot *snapshot) {
    struct value_list nodes = snapshot_peek(snapshot, "v1/Node"), pods = snapshot_peek(snapshot, "v1/Pod");
    struct map ours = {0};
    LIST_EACH (node, &nodes)
        if (marks_cordoned_by(*node))
            *map_place_address(&ours, VALUE_PATH(*node, "metadata", "name")) = &ours;
    bool found = false;
    for (size_t i = 0; i < pods.count && ours.count > 0 && !found; i++) {
        const struct value *name = VALUE_PATH(pods.items[i], "spec", "nodeName");
        found = name && map_get_address(&ours, name) && pod_is_tenant(pods.items[i]) &&
                !VALUE_PATH(pods.items[i], "metadata", "deletionTimestamp");
    }
    map_clear(&ours, NULL);
    return found;
}
