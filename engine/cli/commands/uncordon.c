#include "base/json.h"
#include "base/text.h"
#include "cli/session.h"
#include "cluster/marks.h"
#include "daemon/cordon.h"
#include "moves/node_edit.h"

static const struct value *choose(struct session *session, struct error *error) {
    struct value_list names = {0};
    LIST_EACH (name, &session->arguments->operands)
        LIST_PUSH(&names, value_new_string(session->pool, *name));
    if (names.count > 0)
        return cordon_choose(session->snapshot, value_list_finish(session->pool, &names), NULL, error);
    struct value_list nodes = snapshot_list(session->snapshot, "v1/Node");
    LIST_EACH (node, &nodes)
        if (marks_cordoned_by(*node))
            LIST_PUSH(&names, value_retain(VALUE_PATH(*node, "metadata", "name")));
    free(nodes.items);
    return value_list_finish(session->pool, &names);
}

/* Tells whether the node is open, or would be. */
static bool tell(struct session *session, const struct node_edit *edit, bool dry_run) {
    bool open = edit->answer.result == WORLD_ACCEPTED && !edit->stays_cordoned;
    if (!open)
        printer_line(session->printer, STYLE_BAD, "%s stays cordoned: %s", edit->name,
                     edit->answer.result == WORLD_ACCEPTED ? edit->obstacle
                     : edit->answer.result == WORLD_LATE   ? "it was not tried"
                                                           : edit->answer.detail);
    else if (edit->obstacle)
        printer_line(session->printer, STYLE_PLAIN, "%s is not cordoned.", edit->name);
    else
        printer_line(session->printer, STYLE_PLAIN, "%s %s.", dry_run ? "Would uncordon" : "Uncordoned",
                     edit->name);
    return open;
}

static bool uncordon(struct session *session, struct error *error) {
    bool dry_run = arguments_have(session->arguments, FLAG_DRY_RUN);
    if (!session_load_cluster(session, json_build(session->pool, "[{'kind':'v1/Node'}]"), KUBE_CURRENT,
                              error))
        return false;
    const struct value *names = choose(session, error);
    if (!names)
        return false;
    struct node_edit_list edits = {0};
    VALUE_EACH (name, names)
        LIST_PUSH(&edits, (struct node_edit){NODE_UNCORDON, value_text(name), .trial = dry_run});
    session->remote.client = session->client;
    node_edits_send(kube_remote_open(&session->remote, session->snapshot), &edits);
    size_t shut = 0;
    LIST_EACH (edit, &edits)
        shut += !tell(session, edit, dry_run);
    if (edits.count == 0)
        printer_line(session->printer, STYLE_PLAIN, "ebbtide holds no node cordoned.");
    free(edits.items);
    return shut == 0 || error_set(error, ERROR_FAILED, "%s %s cordoned", printer_count(shut, "node").text,
                                  shut == 1 ? "stays" : "stay");
}

const struct command command_uncordon = {
    .name = "uncordon",
    .operands = "[NODE...]",
    .most_operands = SIZE_MAX,
    .summary = "Give back the nodes that a rule has cordoned",
    .description =
        "Without names it takes them all. Another's cordon stays, and so does that of a drain. The rule\n"
        "may cordon them again after its cooldown; \"ebbtide pause\" prevents that.",
    .examples = "ebbtide uncordon\n"
                "ebbtide uncordon node-1 --dry-run",
    .flags = FLAGS_OF_SERVER | TAKES(DRY_RUN),
    .run = uncordon,
};
