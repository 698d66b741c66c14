#include "plan/node_set.h"

#include <string.h>

enum {
    NODES_PER_LETTER = 6,
    NO_NODES = 1 << NODES_PER_LETTER,
};

const struct value *node_set_of_helpful(struct planner *planner, const struct forecast *forecast) {
    size_t length = planner->cluster->node_map.count / NODES_PER_LETTER + 1;
    unsigned char *letters = memset(memory_zeroed(length + 1, 1), NO_NODES, length);
    BITS_EACH (index, forecast->words, forecast->helpful[at])
        letters[index / NODES_PER_LETTER] |= (unsigned char)(1 << index % NODES_PER_LETTER);
    const struct value *set = value_new_string(planner->pool, (const char *)letters);
    free(letters);
    return set;
}

void node_set_read(const struct value *set, uint64_t *nodes) {
    const char *letters = value_text(set);
    for (size_t i = 0; letters[i]; i++)
        for (unsigned left = (unsigned)letters[i] & (NO_NODES - 1); left; left &= left - 1)
            bits_put(nodes, i * NODES_PER_LETTER + (size_t)__builtin_ctz(left), true);
}

const struct value *node_set_names(struct planner *planner, const struct value *set) {
    const struct node_list *all = &planner->cluster->nodes;
    uint64_t *nodes = memory_zeroed(bits_words(all->count), sizeof *nodes);
    struct value_list names = {0};
    node_set_read(set, nodes);
    BITS_EACH (index, bits_words(all->count), nodes[at])
        LIST_PUSH(&names, value_new_string(planner->pool, all->items[index]->name));
    free(nodes);
    return value_list_finish(planner->pool, &names);
}
