#include "base/json.h"

#include "base/json_tree.h"

#include <math.h>
#include <string.h>

enum {
    EXCERPT_LENGTH = 24,
    /* cJSON's tree can take 50 times its text, so of a longer text it sees one scalar at a time. */
    TREE_TEXT_LIMIT = 256 << 10,
};

static const char too_deep[] = "the JSON is nested too deeply";

/* `items` and `members` are the children of every container that is being converted, innermost last. */
struct conversion {
    struct value_pool *pool;
    struct value_list items;
    struct {
        LIST_OF(struct value_member);
    } members;
    const char *refusal;
    const char *text;
    size_t length, at;
};

static const struct value *convert(struct conversion *conversion, const cJSON *node, int depth);

static const struct value *convert_array(struct conversion *conversion, const cJSON *node, int depth) {
    size_t first = conversion->items.count;
    for (const cJSON *child = node->child; child; child = child->next) {
        const struct value *item = convert(conversion, child, depth + 1);
        LIST_PUSH(&conversion->items, item);
    }
    size_t count = conversion->items.count - first;
    conversion->items.count = first;
    return value_new_array(conversion->pool, count ? conversion->items.items + first : NULL, count);
}

static const struct value *convert_object(struct conversion *conversion, const cJSON *node, int depth) {
    size_t first = conversion->members.count;
    for (const cJSON *child = node->child; child; child = child->next) {
        struct value_member member = {child->string, convert(conversion, child, depth + 1)};
        LIST_PUSH(&conversion->members, member);
    }
    size_t count = conversion->members.count - first;
    conversion->members.count = first;
    return value_new_object(conversion->pool, count ? conversion->members.items + first : NULL, count);
}

static const struct value *refuse(struct conversion *conversion, const char *refusal) {
    conversion->refusal = refusal;
    return value_new_null(conversion->pool);
}

static const struct value *convert(struct conversion *conversion, const cJSON *node, int depth) {
    switch (node->type) {
    case cJSON_String:
        return value_new_string(conversion->pool, node->valuestring);
    case cJSON_Number:
        return isfinite(node->valuedouble) ? value_new_number(conversion->pool, node->valuedouble)
                                           : refuse(conversion, "a number is too large; put it in quotes");
    case cJSON_True:
    case cJSON_False:
        return value_new_boolean(conversion->pool, node->type == cJSON_True);
    case cJSON_Array:
    case cJSON_Object:
        if (depth >= VALUE_DEPTH_LIMIT)
            return refuse(conversion, too_deep);
        return (node->type == cJSON_Array ? convert_array : convert_object)(conversion, node, depth);
    default:
        return value_new_null(conversion->pool);
    }
}

static const struct value *read_tree(struct conversion *conversion, int depth) {
    cJSON *tree = json_tree_parse(conversion->text, conversion->length, &conversion->at);
    const struct value *value = tree ? convert(conversion, tree, depth) : NULL;
    json_tree_free(tree);
    return value;
}

/* Passes what cJSON takes for spaces, and gives NUL at the end. */
static char peek(struct conversion *conversion) {
    for (; conversion->at < conversion->length; conversion->at++)
        if ((unsigned char)conversion->text[conversion->at] > ' ')
            return conversion->text[conversion->at];
    return '\0';
}

static bool take(struct conversion *conversion, char mark) {
    bool found = peek(conversion) == mark;
    conversion->at += found;
    return found;
}

static const struct value *read_in_pieces(struct conversion *conversion, int depth);

/* An object's children are its keys and values in turn. */
static bool read_children(struct conversion *conversion, bool is_object, struct value_list *children,
                          int depth) {
    char closing = is_object ? '}' : ']';
    if (take(conversion, closing))
        return true;
    for (;;) {
        bool is_key = is_object && children->count % 2 == 0;
        const struct value *child =
            !is_key || peek(conversion) == '"' ? read_in_pieces(conversion, depth + 1) : NULL;
        if (!child)
            return false;
        LIST_PUSH(children, child);
        if (!take(conversion, is_key ? ':' : ','))
            return !is_key && take(conversion, closing);
    }
}

static const struct value *object_of(struct value_pool *pool, const struct value_list *children) {
    size_t count = children->count / 2;
    struct value_member *members = memory_zeroed(count, sizeof *members);
    for (size_t i = 0; i < count; i++)
        members[i] = (struct value_member){value_text(children->items[2 * i]),
                                           value_retain(children->items[(2 * i) + 1])};
    const struct value *object = value_new_object(pool, members, count);
    free(members);
    return object;
}

static const struct value *read_in_pieces(struct conversion *conversion, int depth) {
    bool is_object = take(conversion, '{');
    if (!is_object && !take(conversion, '['))
        return peek(conversion) != '\xEF' ? read_tree(conversion, depth)
                                          : NULL; /* cJSON would pass a byte order mark */
    if (depth >= VALUE_DEPTH_LIMIT) {
        conversion->refusal = too_deep;
        return NULL;
    }
    struct value_list children = {0};
    const struct value *value = NULL;
    if (read_children(conversion, is_object, &children, depth)) {
        value = is_object ? object_of(conversion->pool, &children)
                          : value_new_array(conversion->pool, children.items, children.count);
        children.count = is_object ? children.count : 0;
    }
    value_list_clear(conversion->pool, &children);
    return value;
}

/* `at` is then where the reading ended. */
static const struct value *read_text(struct conversion *conversion, const char *text, size_t length) {
    const char *nul = memchr(text, '\0', length);
    if (nul) {
        conversion->at = (size_t)(nul - text);
        return NULL;
    }
    char *mended = json_tree_mend(text, length);
    conversion->text = mended ? mended : text;
    /* cJSON 1.7.15 reads one byte too far when the text ends in a comma. */
    for (conversion->length = length; conversion->length > 0 && text[conversion->length - 1] == ',';)
        conversion->length--;
    const struct value *value = (length > TREE_TEXT_LIMIT ? read_in_pieces : read_tree)(conversion, 0);
    while (value && conversion->at < length && strchr(" \t\r\n", text[conversion->at]))
        conversion->at++;
    free(mended);
    free(conversion->items.items);
    free(conversion->members.items);
    return value;
}

static void describe_fault(const char *rest, size_t length, struct error *error) {
    int shown = 0;
    while ((size_t)shown < length && shown < EXCERPT_LENGTH && !strchr("\r\n", rest[shown]))
        shown++;
    if (shown > 0)
        error_set(error, ERROR_INPUT, "invalid JSON near `%.*s`; %s", shown, rest,
                  *rest == '\\' ? "double a backslash that is meant as text"
                                : "check the commas, quotes and brackets");
    else if (length > 0 && !*rest)
        error_set(error, ERROR_INPUT, "invalid JSON: it holds a NUL byte; save it as UTF-8 text");
    else
        error_set(error, ERROR_INPUT, "invalid JSON: it ends too early");
}

const struct value *json_parse_locating(struct value_pool *pool, const char *text, size_t length,
                                        size_t *fault, struct error *error) {
    struct conversion conversion = {.pool = pool};
    const struct value *value = read_text(&conversion, text, length);
    *fault = conversion.at;
    if (value && *fault == length && !conversion.refusal)
        return value;
    value_release(pool, value);
    if (conversion.refusal && (!value || *fault == length)) {
        *fault = 0;
        error_set(error, ERROR_INPUT, "%s", conversion.refusal);
    } else {
        describe_fault(text + *fault, length - *fault, error);
    }
    return NULL;
}

const struct value *json_parse(struct value_pool *pool, const char *text, size_t length,
                               struct error *error) {
    size_t fault = 0;
    return json_parse_locating(pool, text, length, &fault, error);
}
