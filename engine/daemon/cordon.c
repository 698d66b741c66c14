#include "daemon/cordon.h"

#include "base/map.h"
#include "base/text.h"
#include "cluster/selector.h"
#include "moves/node_edit.h"

#include <string.h>

static bool refuse_unknown(const struct value_list *nodes, const char *name, struct error *error) {
    struct text_suggestion suggestion = {.misspelt = name};
    LIST_EACH (node, nodes)
        text_suggest(&suggestion, VALUE_TEXT(*node, "metadata", "name"));
    if (suggestion.nearest)
        return error_set(error, ERROR_INPUT, "there is no node \"%s\"; did you mean \"%s\"?", name,
                         suggestion.nearest);
    return error_set(error, ERROR_INPUT, "there is no node \"%s\"; \"kubectl get nodes\" lists them", name);
}

const struct value *cordon_choose(const struct snapshot *snapshot, const struct value *named,
                                  const struct value *selector, struct error *error) {
    struct value_list nodes = snapshot_list(snapshot, "v1/Node"), chosen = {0};
    struct map wanted = {0};
    bool found = true;
    VALUE_EACH (typed, named) {
        const char *name = value_text(typed);
        name += text_starts_with(name, "node/") ? strlen("node/") : 0;
        *map_place(&wanted, name) = &wanted;
        found =
            found && (snapshot_get(snapshot, "v1/Node", NULL, name) || refuse_unknown(&nodes, name, error));
    }
    LIST_EACH (node, &nodes) {
        const struct value *metadata = value_get(*node, "metadata");
        if (map_get(&wanted, value_get_text(metadata, "name")) ||
            selector_matches(selector, value_get(metadata, "labels")))
            LIST_PUSH(&chosen, value_retain(value_get(metadata, "name")));
    }
    found =
        found && (chosen.count > 0 || error_set(error, ERROR_INPUT, "no node has the labels of --selector"));
    const struct value *names = found ? value_list_finish(snapshot->pool, &chosen) : NULL;
    value_list_clear(snapshot->pool, &chosen);
    map_clear(&wanted, NULL);
    free(nodes.items);
    return names;
}

struct snapshot *cordon_imagine(const struct snapshot *snapshot, const struct value *names) {
    struct snapshot *copy = snapshot_copy(snapshot);
    VALUE_EACH (name, names) {
        const struct value *node =
            node_handed_over(copy->pool, snapshot_get(copy, "v1/Node", NULL, value_text(name)));
        snapshot_put(copy, snapshot_declare(copy, "v1/Node"), node, &(struct error){0});
        value_release(copy->pool, node);
    }
    return copy;
}

bool cordon_nodes(struct world *world, const struct value *names, struct log *log, struct error *error) {
    struct node_edit_list edits = {0};
    VALUE_EACH (name, names)
        LIST_PUSH(&edits, (struct node_edit){NODE_HAND_OVER, .name = value_text(name)});
    const struct node_edit *failed = node_edits_send(world, &edits);
    LIST_EACH (edit, &edits)
        if (node_edit_is_done(edit))
            log_info(log, edit->changed ? "cordoned %s" : "%s is cordoned already", edit->name);
    bool done =
        !failed || error_set(error, ERROR_FAILED, "nothing is evicted, since %s cannot be cordoned: %s",
                             failed->name, failed->answer.detail);
    free(edits.items);
    return done;
}

const char *cordon_find_open(const struct snapshot *snapshot, const struct value *names) {
    VALUE_EACH (name, names) {
        const struct value *node = snapshot_get(snapshot, "v1/Node", NULL, value_text(name));
        if (node && !value_is_true(VALUE_PATH(node, "spec", "unschedulable")))
            return value_text(name);
    }
    return NULL;
}
