#include "plan/node_set.h"

#include <string.h>

enum {
    NODES_PER_LETTER = 6,
    NO_NODES = 1 << NODES_PER_LETTER,
};

const char *node_set_of_helpful(struct planner *planner, const struct forecast *forecast) {
    size_t length = planner->cluster->node_map.count / NODES_PER_LETTER + 1;
    unsigned char *letters = memset(memory_zeroed(length + 1, 1), NO_NODES, length);
    BITS_EACH (index, forecast->words, forecast->helpful[at])
        letters[index / NODES_PER_LETTER] |= (unsigned char)(1 << index % NODES_PER_LETTER);
    const char *set = value_text(value_new_string(planner->pool, (const char *)letters));
    free(letters);
    return set;
}

bool node_set_has(const char *set, const struct node *node) {
    return set[node->index / NODES_PER_LETTER] >> node->index % NODES_PER_LETTER & 1;
}

const struct value *node_set_names(struct planner *planner, const char *set) {
    struct value_list names = {0};
    LIST_EACH (node, &planner->cluster->nodes)
        if (node_set_has(set, *node))
            LIST_PUSH(&names, value_new_string(planner->pool, (*node)->name));
    return value_list_finish(planner->pool, &names);
}
