#include "simulation/what_if.h"

#include "base/text.h"
#include "base/units.h"
#include "cluster/marks.h"

#include <string.h>

enum {
    MOST_LABEL_BYTES = 63
};

enum subject {
    OF_NOTHING,
    OF_A_NODE,
    OF_A_ZONE,
    OF_ANY_ZONE,
};

struct what_if_kind {
    const char *name;
    enum subject subject;
    char *(*apply)(struct model *model, const char *subject);
};

const char *what_if_zone_of(const struct value *node) {
    return VALUE_TEXT(node, "metadata", "labels", "topology.kubernetes.io/zone");
}

static const char *name_of(const struct value *node) {
    return VALUE_TEXT(node, "metadata", "name");
}

/* References, since the model is about to change. */
static struct value_list nodes_in(const struct snapshot *snapshot, const char *zone) {
    struct value_list nodes = snapshot_list(snapshot, "v1/Node");
    LIST_KEEP(&nodes, text_equal(what_if_zone_of(*item), zone));
    LIST_EACH (node, &nodes)
        value_retain(*node);
    return nodes;
}

static bool is_down(const struct value *node) {
    return (object_ready_condition(node) && !object_is_ready(node)) ||
           (value_is_true(VALUE_PATH(node, "spec", "unschedulable")) && !marks_cordoned_by(node));
}

static char *add_copy(struct model *model, const char *like, const char *stem, const char *zone) {
    char *name = NULL;
    for (int number = 1; !name || snapshot_get(model_truth(model), "v1/Node", NULL, name); number++) {
        free(name);
        name = text_format("%s-new-%d", stem, number);
    }
    model_add_node(model, like, name, zone);
    return name;
}

static char *lose_node(struct model *model, const char *name) {
    model_lose_node(model, name);
    return text_format("the node %s is lost", name);
}

static char *add_node(struct model *model, const char *like) {
    if (is_down(snapshot_get(model_truth(model), "v1/Node", NULL, like))) {
        model_add_node(model, like, like, NULL);
        return text_format("the node %s is back", like);
    }
    char *name = add_copy(model, like, like, NULL),
         *told = text_format("the node %s is added, like %s", name, like);
    free(name);
    return told;
}

static char *tell_of_zone(struct model *model, struct value_list *nodes, const char *zone, const char *fate) {
    char *told = text_format("the zone %s %s, with %zu node%s", zone, fate, nodes->count,
                             nodes->count == 1 ? "" : "s");
    value_list_clear(model_truth(model)->pool, nodes);
    return told;
}

static char *lose_zone(struct model *model, const char *zone) {
    struct value_list nodes = nodes_in(model_truth(model), zone);
    LIST_EACH (node, &nodes)
        model_lose_node(model, name_of(*node));
    return tell_of_zone(model, &nodes, zone, "is lost");
}

static struct value_list largest_zone(const struct snapshot *snapshot) {
    struct value_list nodes = snapshot_list(snapshot, "v1/Node");
    struct map sizes = {0};
    const char *largest = NULL;
    int64_t most = 0;
    LIST_EACH (node, &nodes) {
        const char *zone = what_if_zone_of(*node);
        int64_t size = ++*map_counter(&sizes, zone ? zone : "");
        largest = size > most ? zone : largest;
        most = size > most ? size : most;
    }
    map_clear(&sizes, free);
    free(nodes.items);
    return nodes_in(snapshot, largest);
}

static char *add_zone(struct model *model, const char *zone) {
    struct value_list nodes = nodes_in(model_truth(model), zone);
    if (nodes.count > 0) {
        bool returns = false;
        LIST_EACH (node, &nodes)
            if (is_down(*node))
                returns = model_add_node(model, name_of(*node), name_of(*node), NULL) || returns;
        return tell_of_zone(model, &nodes, zone, returns ? "is back" : "is up already and stays as it is");
    }
    free(nodes.items);
    nodes = largest_zone(model_truth(model));
    LIST_EACH (node, &nodes)
        free(add_copy(model, name_of(*node), zone, zone));
    return tell_of_zone(model, &nodes, zone, "is added");
}

static char *stop_starts(struct model *model, const char *subject) {
    (void)subject;
    model_settings(model)->faults.never_starts = 1;
    return text_copy("new pods stop starting");
}

static char *resume_starts(struct model *model, const char *subject) {
    (void)subject;
    model_settings(model)->faults.never_starts = 0;
    return text_copy("new pods start again");
}

static const struct what_if_kind kinds[] = {
    {"lose-node", OF_A_NODE, lose_node},      {"add-node", OF_A_NODE, add_node},
    {"lose-zone", OF_A_ZONE, lose_zone},      {"add-zone", OF_ANY_ZONE, add_zone},
    {"stop-starts", OF_NOTHING, stop_starts}, {"resume-starts", OF_NOTHING, resume_starts},
};

char *what_if_apply(const struct what_if *what_if, struct model *model) {
    return what_if->kind->apply(model, what_if->subject);
}

static bool refuse_name(struct error *error, const char *what, const struct text_suggestion *suggestion,
                        const char *otherwise) {
    if (suggestion->nearest)
        return error_set(error, ERROR_INPUT, "there is no %s \"%s\"; did you mean \"%s\"?", what,
                         suggestion->misspelt, suggestion->nearest);
    return error_set(error, ERROR_INPUT, "there is no %s \"%s\"%s", what, suggestion->misspelt, otherwise);
}

static bool find_kind(struct what_if *what_if, const char *name, struct error *error) {
    struct text_suggestion suggestion = {.misspelt = name};
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        what_if->kind = &kinds[i];
        if (text_equal(kinds[i].name, name))
            return true;
        text_suggest(&suggestion, kinds[i].name);
    }
    return refuse_name(error, "event", &suggestion,
                       "; there are lose-node, add-node, lose-zone, add-zone, stop-starts and resume-starts");
}

static bool is_label_value(const char *text) {
    size_t length = strspn(text, "-_.abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789");
    return length > 0 && length <= MOST_LABEL_BYTES && !text[length] && !strchr("-_.", text[0]) &&
           !strchr("-_.", text[length - 1]);
}

static bool check_subject(const struct what_if *what_if, const struct snapshot *snapshot,
                          struct error *error) {
    enum subject subject = what_if->kind->subject;
    const char *what = subject == OF_A_NODE ? "node" : "zone";
    if (subject == OF_NOTHING)
        return !what_if->subject || error_set(error, ERROR_INPUT, "%s takes no name", what_if->kind->name);
    if (!what_if->subject || !*what_if->subject)
        return error_set(error, ERROR_INPUT, "name the %s, as in %s=NAME@2d", what, what_if->kind->name);
    if (subject == OF_ANY_ZONE && !is_label_value(what_if->subject))
        return error_set(error, ERROR_INPUT, "a zone's name is a label value, such as eu-west-1a");
    struct text_suggestion suggestion = {.misspelt = what_if->subject};
    struct value_list nodes = snapshot_peek(snapshot, "v1/Node");
    LIST_EACH (node, &nodes) {
        const char *name = subject == OF_A_NODE ? name_of(*node) : what_if_zone_of(*node);
        if (subject == OF_ANY_ZONE || text_equal(name, what_if->subject))
            return true;
        if (name)
            text_suggest(&suggestion, name);
    }
    return refuse_name(error, what, &suggestion, " in the snapshot");
}

static bool read_one(struct what_if *what_if, char *text, double period, struct error *error) {
    char *when = strchr(text, '@');
    if (when)
        *when++ = '\0';
    char *subject = strchr(text, '=');
    if (subject)
        *subject++ = '\0';
    what_if->subject = subject ? text_copy(subject) : NULL;
    if (!find_kind(what_if, text, error) || (when && !duration_parse(when, &what_if->after, error)))
        return false;
    return what_if->after < period ||
           error_set(error, ERROR_INPUT, "the simulation ends after %s", duration_format(period).text);
}

bool what_if_read(struct what_if_list *list, const struct value *texts, const struct snapshot *snapshot,
                  double period, struct error *error) {
    VALUE_EACH (given, texts) {
        char *text = text_copy(value_text_or(given, ""));
        LIST_PUSH(list, (struct what_if){0});
        struct what_if *what_if = &list->items[list->count - 1];
        bool read = read_one(what_if, text, period, error) && check_subject(what_if, snapshot, error);
        free(text);
        if (!read)
            return error_prefix(error, "what if %s: ", value_text_or(given, ""));
    }
    return true;
}

void what_if_clear(struct what_if_list *list) {
    LIST_EACH (what_if, list)
        free(what_if->subject);
    free(list->items);
}
