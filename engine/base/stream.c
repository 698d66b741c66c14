#include "base/stream.h"

#include "base/json.h"

#include <endian.h>
#include <stdint.h>
#include <string.h>

/* The cutter follows only strings and brackets, and leaves the grammar to the parser. It keeps the text
 * of the current document, less its items, and after that the text of the current item. */

/* What an open bracket is. Keys are looked at only where the role is not ROLE_OTHER. */
enum role {
    ROLE_OTHER,
    ROLE_DOCUMENT,
    ROLE_ITEMS,
    ROLE_OBJECT,
    ROLE_METADATA,
};

/* Where kept text resumes after a gap, so that a fault's line can be found. */
struct mark {
    size_t offset, line;
};

struct stream {
    struct value_pool *pool;
    struct stream_sink sink;
    struct {
        LIST_OF(char);
    } kept;
    struct {
        LIST_OF(struct mark);
    } marks;
    size_t object_mark;  /* the mark where the current item or document begins */
    const char *unsaved; /* within a chunk, the start of the bytes that are yet to be kept, if any */
    size_t line, depth;
    size_t string_offset; /* of the last string's opening quote, in `kept` */
    size_t skip_depth;    /* the depth of the metadata whose managedFields is going by, or 0 */
    size_t buried;        /* how many brackets are open below the deepest level that is kept */
    unsigned char roles[VALUE_DEPTH_LIMIT + 1], next_role;
    char last_in_list; /* `[`, `,` or the `}` of an item */
    bool in_string, escaped, kind_is_next, keeps_items;
};

static const bool is_structure[256] = {
    ['"'] = true, ['\n'] = true, ['{'] = true, ['}'] = true,
    ['['] = true, [']'] = true,  [':'] = true, [','] = true,
};

struct stream *stream_new(struct value_pool *pool, struct stream_sink sink) {
    struct stream *stream = memory_zeroed(1, sizeof *stream);
    *stream = (struct stream){.pool = pool, .sink = sink, .line = 1};
    return stream;
}

void stream_free(struct stream *stream) {
    if (!stream)
        return;
    free(stream->kept.items);
    free(stream->marks.items);
    free(stream);
}

static bool fail(const struct stream *stream, const char *message, struct error *error) {
    return error_set(error, ERROR_INPUT, "%zu: %s", stream->line, message);
}

static bool is_between_objects(const struct stream *stream) {
    return stream->depth == 0 || stream->roles[stream->depth] == ROLE_ITEMS;
}

static void resume_keeping(struct stream *stream, const char *from) {
    stream->unsaved = from;
    LIST_PUSH(&stream->marks, (struct mark){stream->kept.count, stream->line});
}

static bool keep_until(struct stream *stream, const char *end, struct error *error) {
    size_t length = (size_t)(end - stream->unsaved);
    const struct mark *start = &stream->marks.items[stream->object_mark];
    if (stream->kept.count + length - start->offset > STREAM_OBJECT_LIMIT)
        return error_set(
            error, ERROR_INPUT,
            "%zu: this object is over the limit of %d MiB, which no cluster stores; is a bracket missing?",
            start->line, STREAM_OBJECT_LIMIT >> 20);
    stream->kept.items =
        memory_reserve(stream->kept.items, &stream->kept.capacity, stream->kept.count + length, 1);
    memcpy(stream->kept.items + stream->kept.count, stream->unsaved, length);
    stream->kept.count += length;
    stream->unsaved = end;
    return true;
}

static size_t line_at(const struct stream *stream, size_t offset) {
    const struct mark *mark = &stream->marks.items[stream->marks.count - 1];
    while (mark->offset > offset)
        mark--;
    size_t line = mark->line;
    for (size_t i = mark->offset; i < offset; i++)
        line += stream->kept.items[i] == '\n';
    return line;
}

static bool deliver(struct stream *stream, const char *end, struct error *error) {
    if (!keep_until(stream, end, error))
        return false;
    struct mark start = stream->marks.items[stream->object_mark];
    size_t fault = 0;
    const struct value *object = json_parse_locating(stream->pool, stream->kept.items + start.offset,
                                                     stream->kept.count - start.offset, &fault, error);
    if (!object)
        return error_prefix(error, "%zu: ", line_at(stream, start.offset + fault));
    stream->kept.count = start.offset;
    stream->marks.count = stream->object_mark;
    stream->object_mark = 0;
    stream->unsaved = NULL;
    bool accepted = (stream->depth ? stream->sink.item : stream->sink.document)(stream->sink.context, object,
                                                                                start.line, error);
    value_release(stream->pool, object);
    return accepted;
}

static void begin_object(struct stream *stream, const char *at, enum role role) {
    stream->object_mark = stream->marks.count;
    resume_keeping(stream, at);
    stream->roles[++stream->depth] = role;
    stream->next_role = ROLE_OTHER;
}

static bool step_between_documents(struct stream *stream, const char *at, struct error *error) {
    if ((unsigned char)*at < ' ' || (unsigned char)*at > '~')
        return fail(stream,
                    "invalid JSON: the encoding changes here, as when gzip, UTF-16 and UTF-8 are joined; "
                    "give each part as a file of its own",
                    error);
    if (*at != '{')
        return fail(stream, "invalid JSON: expected the { that starts an object", error);
    stream->keeps_items = stream->kind_is_next = false;
    begin_object(stream, at, ROLE_DOCUMENT);
    return true;
}

static bool step_between_items(struct stream *stream, const char *at, struct error *error) {
    bool after_item = stream->last_in_list == '}';
    if (*at == '{' && !after_item) {
        stream->last_in_list = '}';
        begin_object(stream, at, ROLE_OBJECT);
    } else if (*at == ',' && after_item) {
        stream->last_in_list = ',';
    } else if (*at == ']' && stream->last_in_list != ',') {
        stream->depth--;
        resume_keeping(stream, at);
    } else {
        return fail(stream,
                    after_item ? "invalid JSON: expected a comma or ] after an item"
                               : "expected an object as the next of `items`",
                    error);
    }
    return true;
}

static bool last_string_is(const struct stream *stream, const char *quoted) {
    size_t length = strlen(quoted);
    return stream->kept.count - stream->string_offset >= length &&
           memcmp(stream->kept.items + stream->string_offset, quoted, length) == 0;
}

static bool end_key(struct stream *stream, const char *colon, struct error *error) {
    if (!keep_until(stream, colon + 1, error))
        return false;
    if (stream->string_offset < stream->marks.items[stream->marks.count - 1].offset ||
        stream->string_offset >= stream->kept.count)
        return true;
    enum role role = stream->roles[stream->depth];
    if (role == ROLE_METADATA && last_string_is(stream, "\"managedFields\"")) {
        stream->kept.count = stream->string_offset;
        stream->skip_depth = stream->depth;
        stream->unsaved = NULL;
    } else if (role != ROLE_METADATA && last_string_is(stream, "\"metadata\"")) {
        stream->next_role = ROLE_METADATA;
    } else if (role == ROLE_DOCUMENT) {
        stream->kind_is_next = last_string_is(stream, "\"kind\"");
        if (last_string_is(stream, "\"object\""))
            stream->next_role = ROLE_OBJECT;
        else if (last_string_is(stream, "\"items\"") && !stream->keeps_items)
            stream->next_role = ROLE_ITEMS;
    }
    stream->string_offset = SIZE_MAX;
    return true;
}

static bool end_kind(struct stream *stream, const char *end, struct error *error) {
    static const char ending[] = "List\"";
    stream->kind_is_next = false;
    if (!keep_until(stream, end, error))
        return false;
    stream->keeps_items =
        memcmp(stream->kept.items + stream->kept.count - strlen(ending), ending, strlen(ending)) != 0;
    return true;
}

/* The dropped member takes one comma with it: the one after it, or else the one before. */
static void end_skip(struct stream *stream, const char *at) {
    stream->skip_depth = 0;
    resume_keeping(stream, at + (*at == ','));
    char *last = stream->kept.items + stream->kept.count - 1;
    while ((unsigned char)*last <= ' ')
        last--;
    if (*at != ',' && *last == ',')
        *last = ' ';
}

static bool open_buried(struct stream *stream, const char *at, struct error *error) {
    static const char stand_in[] = "null";
    if (stream->depth + ++stream->buried > STREAM_DEPTH_LIMIT)
        return error_set(error, ERROR_INPUT, "%zu: the JSON is nested over the limit of %d levels",
                         stream->line, STREAM_DEPTH_LIMIT);
    if (!stream->unsaved)
        return true;
    if (!keep_until(stream, at, error))
        return false;
    stream->unsaved = stand_in;
    bool fits = keep_until(stream, stand_in + strlen(stand_in), error);
    stream->unsaved = NULL;
    return fits;
}

static bool close_buried(struct stream *stream, const char *at) {
    if (--stream->buried == 0 && !stream->skip_depth)
        resume_keeping(stream, at + 1);
    return true;
}

static bool open_bracket(struct stream *stream, const char *at, struct error *error) {
    if (stream->depth == VALUE_DEPTH_LIMIT)
        return open_buried(stream, at, error);
    enum role role = (stream->next_role == ROLE_ITEMS) == (*at == '[') ? stream->next_role : ROLE_OTHER;
    stream->roles[++stream->depth] = role;
    stream->next_role = ROLE_OTHER;
    stream->kind_is_next = false;
    if (role != ROLE_ITEMS)
        return true;
    bool fits = keep_until(stream, at + 1, error);
    stream->last_in_list = '[';
    stream->unsaved = NULL;
    return fits;
}

static bool step_inside(struct stream *stream, const char *at, struct error *error) {
    switch (*at) {
    case '"':
        stream->in_string = true;
        if (stream->unsaved)
            stream->string_offset = stream->kept.count + (size_t)(at - stream->unsaved);
        return true;
    case ':':
        return stream->roles[stream->depth] == ROLE_OTHER || stream->skip_depth || end_key(stream, at, error);
    case '{':
    case '[':
        return open_bracket(stream, at, error);
    case ',':
    case '}':
    case ']':
        stream->next_role = ROLE_OTHER;
        stream->kind_is_next = false;
        stream->string_offset = SIZE_MAX;
        if (stream->depth == stream->skip_depth)
            end_skip(stream, at);
        if (*at == ',')
            return true;
        if (stream->buried)
            return close_buried(stream, at);
        stream->depth--;
        return !is_between_objects(stream) || deliver(stream, at + 1, error);
    default:
        stream->line += *at == '\n';
        return true;
    }
}

/* Returns the end of the string, or of the chunk if the string goes on. */
static const char *skip_string(struct stream *stream, const char *at, const char *end) {
    at += stream->escaped;
    stream->escaped = false;
    while (at < end) {
        const char *quote = memchr(at, '"', (size_t)(end - at)), *stop = quote ? quote : end, *run = stop;
        while (run > at && run[-1] == '\\')
            run--;
        bool escaped = (stop - run) % 2;
        if (!quote) {
            stream->escaped = escaped;
            break;
        }
        at = quote + 1;
        if (!escaped) {
            stream->in_string = false;
            return at;
        }
    }
    return end;
}

/* The offset of the first quote, backslash or newline among sixteen bytes, or else 16. */
static size_t plain_length(const char *at) {
    char __attribute__((vector_size(16))) bytes;
    uint64_t halves[2];
    memcpy(&bytes, at, sizeof bytes);
    bytes = (__typeof__(bytes))((bytes == '"') | (bytes == '\\') | (bytes == '\n'));
    memcpy(halves, &bytes, sizeof halves);
    if (halves[0])
        return (size_t)__builtin_ctzll(le64toh(halves[0])) / 8;
    return halves[1] ? 8 + ((size_t)__builtin_ctzll(le64toh(halves[1])) / 8) : 16;
}

/* The closing quote of a string that ends well before the chunk does, and on its line; or else NULL. */
static const char *closing_quote(const char *at, const char *end) {
    for (at++; end - at > 17;) {
        size_t length = plain_length(at);
        at += length;
        if (length < 16 && (*at != '\\' || at[1] == '\n'))
            return *at == '"' ? at : NULL;
        at += length < 16 ? 2 : 0;
    }
    return NULL;
}

/* Nine tenths of a pod lie where no key matters. This passes them, and stops at whatever needs more care. */
static const char *skim(struct stream *stream, const char *at, const char *end) {
    size_t depth = stream->depth;
    for (; at + 1 < end; at++) {
        if (*at == '"') {
            const char *quote = closing_quote(at, end);
            if (!quote)
                break;
            at = quote;
        } else if (*at == '{' || *at == '[') {
            if (depth == VALUE_DEPTH_LIMIT)
                break;
            stream->roles[++depth] = ROLE_OTHER;
        } else if (*at == '}' || *at == ']') {
            if (stream->roles[depth - 1] != ROLE_OTHER)
                break;
            depth--;
        } else {
            stream->line += *at == '\n';
        }
    }
    stream->depth = depth;
    return at;
}

/* Returns where to go on, or NULL. */
static const char *step(struct stream *stream, const char *at, const char *end, struct error *error) {
    bool fine = true;
    if (stream->in_string) {
        const char *next = skip_string(stream, at, end);
        if (memchr(at, '\n', (size_t)(next - at)))
            fine = fail(stream, "invalid JSON: a string is not closed on this line; add the missing quote",
                        error);
        else if (stream->kind_is_next && !stream->in_string)
            fine = end_kind(stream, next, error);
        return fine ? next : NULL;
    }
    if (!is_between_objects(stream)) {
        if (stream->roles[stream->depth] == ROLE_OTHER && !stream->buried)
            at = skim(stream, at, end);
        while (at + 1 < end && !is_structure[(unsigned char)*at])
            at++;
        fine = step_inside(stream, at, error);
    } else if (*at == '\n') {
        stream->line++;
    } else if (*at != ' ' && *at != '\r' && *at != '\t') {
        fine = (stream->depth ? step_between_items : step_between_documents)(stream, at, error);
    }
    return fine ? at + 1 : NULL;
}

bool stream_feed(struct stream *stream, const char *bytes, size_t length, struct error *error) {
    if (length == 0)
        return true;
    const char *end = bytes + length;
    stream->unsaved = is_between_objects(stream) || stream->skip_depth || stream->buried ? NULL : bytes;
    for (const char *at = bytes; at != end;) {
        at = step(stream, at, end, error);
        if (!at)
            return false;
    }
    return !stream->unsaved || keep_until(stream, end, error);
}

bool stream_finish(struct stream *stream, struct error *error) {
    return stream->depth == 0 ||
           error_set(
               error, ERROR_INPUT,
               "%zu: the JSON is cut short inside the object that starts on line %zu; get it again, whole",
               stream->line, stream->marks.items[stream->object_mark].line);
}
