#include "base/yaml.h"

#include "base/map.h"
#include "base/text.h"
#include "base/yaml_events.h"
#include "base/yaml_scalar.h"

/* A node's weight is about its size as JSON, with every alias spelt out. Values share what aliases
 * repeat, but whoever walks or prints them does not. */
enum {
    NODE_WEIGHT = 4,
    ALIAS_GROWTH_LIMIT = 100,
};

struct anchor {
    const struct value *value;
    size_t weight, height;
};

struct mapping {
    LIST_OF(struct value_member);
    struct map keys; /* owns the members' keys */
    const struct value *merged;
};

struct reader {
    struct yaml_events events;
    struct value_pool *pool;
    const struct stream_sink *sink; /* NULL when whole documents are loaded */
    struct error *error;
    struct map anchors, lines;
    size_t depth, deepest;
    size_t object_depth, metadata_depth; /* of the keys of the object for the sink, and of its metadata */
    char *mended;                        /* the current scalar, if it held a NUL */
    size_t object_weight, written_weight, aliased_weight;
};

static size_t current_line(const struct reader *reader) {
    return reader->events.current.start_mark.line + 1;
}

__attribute__((format(printf, 3, 4))) static bool fail(struct reader *reader, size_t line, const char *format,
                                                       ...) {
    va_list arguments;
    va_start(arguments, format);
    char *message = text_format_list(format, arguments);
    va_end(arguments);
    error_set(reader->error, ERROR_INPUT, "%s:%zu: %s", reader->events.name, line, message);
    free(message);
    return false;
}

static bool advance(struct reader *reader) {
    return yaml_events_next(&reader->events, reader->error);
}

static bool is_at(const struct reader *reader, yaml_event_type_t type) {
    return reader->events.current.type == type;
}

static bool account(struct reader *reader, size_t weight, size_t height) {
    reader->object_weight += weight;
    *(is_at(reader, YAML_ALIAS_EVENT) ? &reader->aliased_weight : &reader->written_weight) += weight;
    if (reader->depth + height > reader->deepest)
        reader->deepest = reader->depth + height;
    if (reader->deepest > VALUE_DEPTH_LIMIT)
        return fail(reader, current_line(reader), "the YAML is nested over the limit of %d levels",
                    VALUE_DEPTH_LIMIT);
    if (reader->object_weight > STREAM_OBJECT_LIMIT)
        return fail(reader, current_line(reader),
                    "this object, with any aliases spelt out, is over the limit of %d MiB",
                    STREAM_OBJECT_LIMIT >> 20);
    if (reader->aliased_weight > STREAM_OBJECT_LIMIT + ALIAS_GROWTH_LIMIT * reader->written_weight)
        return fail(reader, current_line(reader),
                    "aliases make the file over %d times larger; spell them out", ALIAS_GROWTH_LIMIT);
    return true;
}

/* Takes over `path`, which is NULL where lines are not wanted. */
static const struct value *read_node(struct reader *reader, char *path, size_t line);

static const struct value *read_alias(struct reader *reader) {
    const char *name = (const char *)reader->events.current.data.alias.anchor;
    const struct anchor *anchor = map_get(&reader->anchors, name);
    if (!anchor) {
        fail(reader, current_line(reader), "*%s names no anchor that ends before it; if it is text, quote it",
             name);
        return NULL;
    }
    return account(reader, anchor->weight, anchor->height) ? value_retain(anchor->value) : NULL;
}

/* Lent until the next event. Strings are C strings throughout, so NUL is read as U+FFFD, as it is in JSON. */
static const char *scalar_text(struct reader *reader) {
    static const char replacement[] = "\ufffd";
    size_t length = reader->events.current.data.scalar.length;
    const char *text = (const char *)reader->events.current.data.scalar.value, *end = text + length;
    if (strlen(text) == length)
        return text;
    reader->mended = memory_resize(reader->mended, length + 1, sizeof replacement - 1);
    char *out = stpcpy(reader->mended, text);
    while ((text += strlen(text)) < end)
        out = stpcpy(stpcpy(out, replacement), ++text);
    return reader->mended;
}

/* Text from a web page has no-break spaces, with which "a: b" is one word. kubectl leaves them unquoted in
 * values, so in a snapshot they are refused only where `is_structure`: in a key, or as the whole document. */
static bool check_spaces(struct reader *reader, bool is_structure) {
    const yaml_event_t *event = &reader->events.current;
    return event->data.scalar.style != YAML_PLAIN_SCALAR_STYLE || (reader->sink && !is_structure) ||
           !strstr((const char *)event->data.scalar.value, "\u00a0") ||
           fail(reader, current_line(reader),
                "this holds a no-break space (U+00A0); type a plain space, or quote the text");
}

static const struct value *read_scalar(struct reader *reader) {
    const yaml_event_t *event = &reader->events.current;
    const char *tag = (const char *)event->data.scalar.tag;
    bool typed = text_equal(tag, YAML_INT_TAG) || text_equal(tag, YAML_FLOAT_TAG) ||
                 text_equal(tag, YAML_BOOL_TAG) || text_equal(tag, YAML_NULL_TAG);
    if (tag && !typed && !text_equal(tag, YAML_STR_TAG) && !text_equal(tag, YAML_TIMESTAMP_TAG)) {
        fail(reader, current_line(reader), "YAML reads %s as a tag; if it is text, quote it", tag);
        return NULL;
    }
    if (!check_spaces(reader, reader->depth == 0))
        return NULL;
    bool plain = typed || (!tag && event->data.scalar.style == YAML_PLAIN_SCALAR_STYLE);
    const char *text = scalar_text(reader);
    const struct value *value =
        plain ? yaml_scalar_resolve(reader->pool, text) : value_new_string(reader->pool, text);
    if (!value)
        fail(reader, current_line(reader), "%s is not a finite number; if it is text, quote it", text);
    return value;
}

static const struct value *read_sequence(struct reader *reader, const char *path) {
    struct value_list items = {0};
    while (advance(reader)) {
        if (is_at(reader, YAML_SEQUENCE_END_EVENT))
            return value_list_finish(reader->pool, &items);
        const struct value *item =
            read_node(reader, path ? text_format("%s/%zu", path, items.count) : NULL, current_line(reader));
        if (!item)
            break;
        LIST_PUSH(&items, item);
    }
    value_list_clear(reader->pool, &items);
    return NULL;
}

/* Most are skipped unread, but an alias or a merge key can still bring them in. */
static const struct value *without_managed_fields(struct value_pool *pool, const struct value *object) {
    const struct value *metadata = value_get(object, "metadata");
    if (!text_equal(value_key_at(metadata, value_key_position(metadata, "managedFields")), "managedFields"))
        return value_retain(object);
    return value_with(pool, object, "metadata", value_with(pool, metadata, "managedFields", NULL));
}

/* Reads an item or a document, and hands it to the sink. */
static bool stream_object(struct reader *reader) {
    size_t line = current_line(reader), outer_weight = reader->object_weight;
    bool is_item = reader->depth > 0, accepted = true;
    size_t outer_depth = reader->object_depth;
    reader->object_weight = 0;
    reader->object_depth = reader->depth + 1;
    const struct value *node = read_node(reader, NULL, line);
    reader->object_depth = outer_depth;
    reader->object_weight = outer_weight;
    if (!node)
        return false;
    if (value_type(node) == VALUE_OBJECT) {
        const struct value *object = without_managed_fields(reader->pool, node);
        accepted = (is_item ? reader->sink->item : reader->sink->document)(reader->sink->context, object,
                                                                           line, reader->error);
        value_release(reader->pool, object);
    } else if (is_item) {
        accepted = fail(reader, line, "expected an object as the next of `items`");
    } else if (value_type(node) != VALUE_NULL) {
        accepted = fail(reader, line,
                        "expected a Kubernetes object, as `kubectl get -o yaml` or `-o json` prints, with no "
                        "other text around it");
    }
    value_release(reader->pool, node);
    return accepted;
}

static const struct value *stream_items(struct reader *reader) {
    reader->depth++;
    while (advance(reader)) {
        if (is_at(reader, YAML_SEQUENCE_END_EVENT)) {
            reader->depth--;
            return value_new_array(reader->pool, NULL, 0);
        }
        if (!stream_object(reader))
            break;
    }
    return NULL;
}

static bool starts_list(const struct reader *reader, const struct mapping *mapping, const char *key) {
    if (!reader->sink || reader->depth != 1 || !text_equal(key, "items") ||
        !is_at(reader, YAML_SEQUENCE_START_EVENT))
        return false;
    for (size_t i = 0; i < mapping->count; i++)
        if (text_equal(mapping->items[i].key, "kind"))
            return text_ends_with(value_text_or(mapping->items[i].value, "List"), "List");
    return true;
}

static bool can_merge(const struct value *source) {
    if (value_type(source) != VALUE_ARRAY)
        return value_type(source) == VALUE_OBJECT;
    VALUE_EACH (item, source)
        if (value_type(item) != VALUE_OBJECT)
            return false;
    return true;
}

/* A key is its text as typed, so `on` and `1.10` stay what they look like. */
static const char *read_key(struct reader *reader, struct mapping *mapping) {
    if (!is_at(reader, YAML_SCALAR_EVENT)) {
        fail(reader, current_line(reader),
             "a key must be text; quote it, or fill in the {{ template }} first");
        return NULL;
    }
    if (!check_spaces(reader, true))
        return NULL;
    const char *key = scalar_text(reader);
    void **place = map_place(&mapping->keys, key);
    bool starts_object = text_equal(key, "apiVersion") || text_equal(key, "kind");
    const char *mend =
        starts_object ? "keep one, or put --- between documents" : "merge the two, or keep one";
    bool fine = *place
                    ? fail(reader, current_line(reader), "the key \"%.100s\" is given twice; %s", key, mend)
                    : account(reader, NODE_WEIGHT + strlen(key), 0);
    *place = mapping;
    return fine ? mapping->keys.items[mapping->keys.count - 1].key : NULL;
}

static const char *anchor_name(const struct reader *reader) {
    const yaml_event_t *event = &reader->events.current;
    return (const char *)(event->type == YAML_SCALAR_EVENT           ? event->data.scalar.anchor
                          : event->type == YAML_MAPPING_START_EVENT  ? event->data.mapping_start.anchor
                          : event->type == YAML_SEQUENCE_START_EVENT ? event->data.sequence_start.anchor
                                                                     : NULL);
}

/* Builds only what has an anchor, since an alias may yet name it. */
static bool skip_node(struct reader *reader) {
    if (anchor_name(reader)) {
        const struct value *anchored = read_node(reader, NULL, current_line(reader));
        value_release(reader->pool, anchored);
        return anchored != NULL;
    }
    if (is_at(reader, YAML_SCALAR_EVENT) || is_at(reader, YAML_ALIAS_EVENT))
        return true;
    bool fine = account(reader, 0, 1) && advance(reader);
    reader->depth++;
    while (fine && !is_at(reader, YAML_MAPPING_END_EVENT) && !is_at(reader, YAML_SEQUENCE_END_EVENT))
        fine = skip_node(reader) && advance(reader);
    reader->depth--;
    return fine;
}

static const struct value *read_value(struct reader *reader, const char *key, const char *path, size_t line) {
    size_t outer_depth = reader->metadata_depth;
    if (reader->depth == reader->object_depth && text_equal(key, "metadata"))
        reader->metadata_depth = reader->depth + 1;
    const struct value *value = read_node(reader, path ? text_format("%s/%s", path, key) : NULL, line);
    reader->metadata_depth = outer_depth;
    return value;
}

static bool read_member(struct reader *reader, struct mapping *mapping, const char *path) {
    size_t line = current_line(reader);
    const char *key = read_key(reader, mapping);
    bool merges = text_equal(key, "<<") && reader->events.current.data.scalar.plain_implicit;
    if (!key || !advance(reader))
        return false;
    if (reader->depth == reader->metadata_depth && text_equal(key, "managedFields"))
        return skip_node(reader);
    const struct value *value =
        starts_list(reader, mapping, key) ? stream_items(reader) : read_value(reader, key, path, line);
    if (!value)
        return false;
    if (!merges) {
        LIST_PUSH(mapping, (struct value_member){key, value});
        return true;
    }
    mapping->merged = value;
    return can_merge(value) ||
           fail(reader, line, "<< takes a mapping or a list of mappings, such as *defaults");
}

/* The mapping's own keys win, and then the earlier source. */
static void merge(struct mapping *mapping, const struct value *source) {
    for (size_t i = 0; i < value_count(source); i++) {
        const char *key = value_key_at(source, i);
        if (!key) {
            merge(mapping, value_at(source, i));
        } else if (!map_get(&mapping->keys, key)) {
            *map_place(&mapping->keys, key) = mapping;
            LIST_PUSH(mapping, (struct value_member){key, value_retain(value_at(source, i))});
        }
    }
}

static const struct value *read_mapping(struct reader *reader, const char *path) {
    struct mapping mapping = {0};
    bool fine = advance(reader);
    while (fine && !is_at(reader, YAML_MAPPING_END_EVENT))
        fine = read_member(reader, &mapping, path) && advance(reader);
    if (fine)
        merge(&mapping, mapping.merged);
    const struct value *object = value_new_object(reader->pool, mapping.items, mapping.count);
    value_release(reader->pool, mapping.merged);
    map_clear(&mapping.keys, NULL);
    free(mapping.items);
    if (!fine)
        value_release(reader->pool, object);
    return fine ? object : NULL;
}

static const struct value *read_content(struct reader *reader, const char *path) {
    size_t weight = NODE_WEIGHT + (path ? strlen(path) : 0);
    if (is_at(reader, YAML_ALIAS_EVENT))
        return account(reader, weight, 0) ? read_alias(reader) : NULL;
    if (is_at(reader, YAML_SCALAR_EVENT))
        return account(reader, weight + reader->events.current.data.scalar.length, 0) ? read_scalar(reader)
                                                                                      : NULL;
    if (!account(reader, weight, 1))
        return NULL;
    reader->depth++;
    const struct value *value =
        (is_at(reader, YAML_MAPPING_START_EVENT) ? read_mapping : read_sequence)(reader, path);
    reader->depth--;
    return value;
}

static void define_anchor(struct reader *reader, const char *name, struct anchor anchor) {
    void **place = map_place(&reader->anchors, name);
    if (!*place)
        *place = memory_zeroed(1, sizeof anchor);
    struct anchor *known = *place;
    value_retain(anchor.value);
    value_release(reader->pool, known->value);
    *known = anchor;
}

static void note_line(struct reader *reader, const char *path, size_t line) {
    void **place = map_place(&reader->lines, path);
    if (!*place)
        *place = (void *)value_new_number(reader->pool, (double)line);
}

static const struct value *read_node(struct reader *reader, char *path, size_t line) {
    char *anchor = anchor_name(reader) ? text_copy(anchor_name(reader)) : NULL;
    size_t weight_before = reader->object_weight, deepest_before = reader->deepest;
    reader->deepest = reader->depth;
    if (path)
        note_line(reader, path, line);
    const struct value *value = read_content(reader, path);
    if (value && anchor)
        define_anchor(
            reader, anchor,
            (struct anchor){value, reader->object_weight - weight_before, reader->deepest - reader->depth});
    if (deepest_before > reader->deepest)
        reader->deepest = deepest_before;
    free(anchor);
    free(path);
    return value;
}

static const struct value *take_lines(struct reader *reader) {
    struct value_member *members = memory_zeroed(reader->lines.count, sizeof *members);
    for (size_t i = 0; i < reader->lines.count; i++)
        members[i] = (struct value_member){reader->lines.items[i].key, reader->lines.items[i].data};
    const struct value *lines = value_new_object(reader->pool, members, reader->lines.count);
    free(members);
    map_clear(&reader->lines, NULL);
    return lines;
}

static bool load_document(struct reader *reader, struct value_list *documents) {
    const struct value *data = read_node(reader, text_copy(""), current_line(reader));
    struct value_member members[] = {{"data", data}, {"lines", take_lines(reader)}};
    if (value_type(data) != VALUE_NULL) {
        LIST_PUSH(documents, value_new_object(reader->pool, members, COUNT_OF(members)));
        return true;
    }
    bool empty = data != NULL;
    value_release(reader->pool, data);
    value_release(reader->pool, members[1].value);
    return empty;
}

static void forget_anchors(struct reader *reader) {
    for (size_t i = 0; i < reader->anchors.count; i++)
        value_release(reader->pool, ((struct anchor *)reader->anchors.items[i].data)->value);
    map_clear(&reader->anchors, free);
}

/* A bare sequence, as from `yq .items`, is read as the items of a List. */
static bool stream_document(struct reader *reader) {
    if (!is_at(reader, YAML_SEQUENCE_START_EVENT))
        return stream_object(reader);
    size_t line = current_line(reader);
    const struct value *items = stream_items(reader);
    if (!items)
        return false;
    struct value_member members[] = {{"items", items}, {"kind", value_new_string(reader->pool, "List")}};
    const struct value *list = value_new_object(reader->pool, members, COUNT_OF(members));
    bool accepted = reader->sink->document(reader->sink->context, list, line, reader->error);
    value_release(reader->pool, list);
    return accepted;
}

/* Without `documents`, they go to the sink. */
static bool read_documents(struct reader *reader, const char *name, FILE *in, struct value_list *documents) {
    bool fine = true;
    yaml_events_open(&reader->events, name, in);
    while (fine && !is_at(reader, YAML_STREAM_END_EVENT)) {
        if (is_at(reader, YAML_DOCUMENT_START_EVENT))
            fine =
                advance(reader) && (documents ? load_document(reader, documents) : stream_document(reader));
        forget_anchors(reader);
        fine = fine && advance(reader);
    }
    yaml_events_close(&reader->events);
    free(reader->mended);
    return fine;
}

const struct value *yaml_load(struct value_pool *pool, const char *name, const char *text, size_t length,
                              struct error *error) {
    struct reader reader = {.pool = pool, .error = error};
    struct value_list documents = {0};
    FILE *in = memory_check(fmemopen((void *)text, length, "r"));
    bool fine = read_documents(&reader, name, in, &documents);
    fclose(in);
    if (!fine) {
        value_list_clear(pool, &documents);
        return NULL;
    }
    return value_list_finish(pool, &documents);
}

bool yaml_stream(struct value_pool *pool, const char *name, FILE *in, struct stream_sink sink,
                 struct error *error) {
    struct reader reader = {.pool = pool, .sink = &sink, .error = error};
    return read_documents(&reader, name, in, NULL);
}
