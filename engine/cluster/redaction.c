#include "cluster/redaction.h"

#include "base/embedded.h"
#include "base/text.h"
#include "base/units.h"
#include "base/yaml.h"

#include <ctype.h>
#include <string.h>

enum {
    PLAIN_LENGTH = 40,
    NUMBER_LENGTH = 12,
    CODE_LENGTH = 4, /* of a word that mixes letters and digits, such as "k8s" or "v1" */
};

/* What stays of a field that has no mapping in the list. Each level keeps what those before it do. */
enum level {
    LEVEL_SHAPE, /* objects and booleans */
    LEVEL_NUMBERS,
    LEVEL_PLAIN,
    LEVEL_WHOLE,
};

struct mask {
    const struct value *fields; /* a mapping of the list, or NULL */
    enum level level;
};

struct redaction {
    const struct snapshot *whole;
    const struct value *private_words, *keep;
    bool *matched;         /* for each of `keep` */
    const char *namespace; /* of the current object */
};

static bool sounds_private(const struct redaction *redaction, const char *text) {
    VALUE_EACH (word, redaction->private_words)
        if (strcasestr(text, value_text(word)))
            return true;
    return false;
}

/* What is made at random mixes letters with digits, or has capitals anywhere. */
static bool is_word(const char *text, size_t length) {
    size_t digits = 0, capitals = 0;
    for (size_t i = 0; i < length; i++) {
        digits += isdigit((unsigned char)text[i]) != 0;
        capitals += isupper((unsigned char)text[i]) != 0;
    }
    if (digits == length)
        return length <= NUMBER_LENGTH;
    return length <= CODE_LENGTH || (digits == 0 && capitals * 4 <= length + 3);
}

/* Text without letters, such as a cron schedule, may have any punctuation. */
static bool is_words(const char *text) {
    bool has_letters = false, is_name = isalnum((unsigned char)*text);
    for (const char *at = text; *at; at += *at != '\0') {
        const char *start = at;
        for (; isalnum((unsigned char)*at); at++)
            has_letters |= isalpha((unsigned char)*at) != 0;
        if (!is_word(start, (size_t)(at - start)) || (unsigned char)*at > '~')
            return false;
        is_name = is_name && strchr("-_./,", *at);
    }
    return is_name || !has_letters;
}

static bool is_measure(const char *text) {
    struct error error;
    return isdigit((unsigned char)*text) && (timestamp_parse(text, &(int64_t){0}, &error) ||
                                             (strspn(text, "0123456789") <= NUMBER_LENGTH &&
                                              (duration_parse(text, &(double){0}, &error) ||
                                               quantity_parse(text, &(struct quantity){0}, &error))));
}

static bool is_plain(const struct redaction *redaction, const char *text) {
    if (strlen(text) <= PLAIN_LENGTH &&
        (is_measure(text) || (is_words(text) && !sounds_private(redaction, text))))
        return true;
    return snapshot_get(redaction->whole, "v1/Pod", redaction->namespace, text) ||
           snapshot_get(redaction->whole, "v1/Node", NULL, text);
}

static struct mask mask_of(const struct value *listed) {
    if (value_type(listed) == VALUE_OBJECT)
        return (struct mask){listed, LEVEL_NUMBERS};
    return (struct mask){NULL, value_is_text(listed, "plain") ? LEVEL_PLAIN : LEVEL_WHOLE};
}

static struct mask mask_of_member(const struct redaction *redaction, struct mask outer, const char *key) {
    size_t position = value_key_position(outer.fields, key);
    if (text_equal(value_key_at(outer.fields, position), key))
        return mask_of(value_at(outer.fields, position));
    for (size_t i = 0; i < value_count(outer.fields); i++) {
        const char *pattern = value_key_at(outer.fields, i);
        if (pattern[1] && strchr(pattern, '*') && text_glob(pattern, key))
            return mask_of(value_at(outer.fields, i));
    }
    if (sounds_private(redaction, key))
        return (struct mask){NULL, LEVEL_SHAPE};
    const struct value *others = value_get(outer.fields, "*");
    return others ? mask_of(others) : (struct mask){NULL, outer.level};
}

static bool is_asked_for(struct redaction *redaction, const char *path) {
    bool asked = false;
    for (const char *end = path; end; end = strchr(end, '.'), end = end ? end + 1 : NULL)
        for (size_t i = 0; i < value_count(redaction->keep); i++)
            if (text_glob(value_text(value_at(redaction->keep, i)), end))
                asked = redaction->matched[i] = true;
    return asked;
}

/* NULL if it is left out. `path` is NULL where nothing more can be asked for. */
static const struct value *redact(struct redaction *redaction, const struct value *value, struct mask mask,
                                  const char *path);

/* A list goes whole if an item does, since the others would move up. */
static const struct value *redact_items(struct redaction *redaction, const struct value *array,
                                        struct mask mask, const char *path) {
    struct value_pool *pool = redaction->whole->pool;
    struct value_list items = {0};
    VALUE_EACH (item, array) {
        const struct value *kept = redact(redaction, item, mask, path);
        if (!kept) {
            value_list_clear(pool, &items);
            return NULL;
        }
        LIST_PUSH(&items, kept);
    }
    return value_list_finish(pool, &items);
}

static const struct value *redact_members(struct redaction *redaction, const struct value *object,
                                          struct mask mask, const char *path) {
    struct value_member *members = memory_zeroed(value_count(object), sizeof *members);
    size_t count = 0;
    for (size_t i = 0; i < value_count(object); i++) {
        const char *key = value_key_at(object, i);
        char *inner = path ? text_format("%s.%s", path, key) : NULL;
        const struct value *kept =
            redact(redaction, value_at(object, i), mask_of_member(redaction, mask, key), inner);
        if (kept)
            members[count++] = (struct value_member){key, kept};
        free(inner);
    }
    const struct value *redacted = value_new_object(redaction->whole->pool, members, count);
    free(members);
    return redacted;
}

static const struct value *redact(struct redaction *redaction, const struct value *value, struct mask mask,
                                  const char *path) {
    if (is_asked_for(redaction, path) || mask.level == LEVEL_WHOLE)
        return value_retain(value);
    switch (value_type(value)) {
    case VALUE_OBJECT:
        return redact_members(redaction, value, mask, path);
    case VALUE_ARRAY:
        return redact_items(redaction, value, mask, path);
    case VALUE_STRING:
        return mask.level == LEVEL_PLAIN && is_plain(redaction, value_text(value)) ? value_retain(value)
                                                                                   : NULL;
    case VALUE_NUMBER:
        return mask.level >= LEVEL_NUMBERS ? value_retain(value) : NULL;
    default:
        return value_retain(value);
    }
}

static struct mask mask_of_kind(const struct value *list, const char *kind) {
    const struct value *kinds = value_get(list, "kinds");
    for (size_t i = 0; i < value_count(kinds); i++)
        if (snapshot_same_kind(value_key_at(kinds, i), kind))
            return mask_of(value_at(kinds, i));
    return mask_of(value_get(list, "other"));
}

/* Every object keeps the name without which snapshot_put() fails. */
static void redact_kind(struct redaction *redaction, struct snapshot *saved, const char *name,
                        struct mask mask) {
    struct snapshot_kind *kind = snapshot_declare(saved, name);
    struct value_list objects = snapshot_list(redaction->whole, name);
    bool may_ask = value_count(redaction->keep) > 0 && !snapshot_same_kind(name, "v1/Secret");
    for (size_t i = 0; i < objects.count; i++) {
        const struct value *object = objects.items[i];
        redaction->namespace = VALUE_TEXT(object, "metadata", "namespace");
        const struct value *kept =
            redact(redaction, object, mask, may_ask ? VALUE_TEXT(object, "kind") : NULL);
        snapshot_put(saved, kind, kept, &(struct error){0});
        value_release(saved->pool, kept);
    }
    free(objects.items);
}

struct snapshot *redaction_apply(const struct snapshot *whole, const struct value *keep, struct log *log) {
    static const char file[] = "config/snapshot/fields.yaml";
    const char *text = embedded_text(file);
    const struct value *documents = yaml_load(whole->pool, file, text, strlen(text), &(struct error){0});
    const struct value *list = value_get(value_at(documents, 0), "data");
    struct redaction redaction = {.whole = whole,
                                  .private_words = value_get(list, "private"),
                                  .keep = keep,
                                  .matched = memory_zeroed(value_count(keep), sizeof(bool))};
    struct snapshot *saved = snapshot_new_like(whole);
    for (size_t i = 0; i < whole->kinds.count; i++) {
        const char *kind = snapshot_kind_name(whole->kinds.items[i]);
        redact_kind(&redaction, saved, kind, mask_of_kind(list, kind));
    }
    for (size_t i = 0; i < value_count(keep); i++)
        if (!redaction.matched[i])
            log_warning(log, "--keep %s adds nothing: it names no field that is left out, or only a Secret's",
                        value_text(value_at(keep, i)));
    free(redaction.matched);
    value_release(whole->pool, documents);
    return saved;
}
