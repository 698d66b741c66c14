#include "cluster/snapshot_intake.h"

#include "base/text.h"
#include "base/units.h"
#include "cluster/snapshot_file.h"

#include <string.h>

enum {
    KIND_LIMIT = 5000
};

struct snapshot_item {
    const struct value *object;
    size_t line;
};

static bool place_fault(struct snapshot_intake *intake, size_t line, struct error *error) {
    if (!intake->fault_is_placed)
        error_prefix(error, "%s:%zu: ", intake->name, line);
    intake->fault_is_placed = true;
    return false;
}

static void release_items(struct snapshot_intake *intake) {
    for (size_t i = 0; i < intake->items.count; i++)
        value_release(intake->snapshot->pool, intake->items.items[i].object);
    intake->items.count = 0;
}

static bool check_kind_count(const struct snapshot *snapshot, struct error *error) {
    return snapshot->kinds.count <= KIND_LIMIT ||
           error_set(error, ERROR_INPUT, "there are over %d kinds; keep those that the rules need",
                     KIND_LIMIT);
}

static bool is_policy(const char *version, const char *kind) {
    if (text_starts_with(version, "ebbtide/"))
        return !text_equal(kind, "BackOff") && !text_equal(kind, "Samples");
    return text_equal(kind, "DeschedulerPolicy") || text_equal(kind, "KubeDescheduler");
}

/* In must-gather's folder, a KubeDescheduler is one of the cluster's objects. */
static bool refuse_stranger(const struct snapshot_intake *intake, const struct value *object,
                            struct error *error) {
    const char *kind = VALUE_TEXT(object, "kind"), *version = VALUE_TEXT(object, "apiVersion");
    if (text_equal(kind, "Status") && text_equal(version, "v1"))
        return error_set(
            error, ERROR_INPUT,
            "this is the API server's Status \"%.300s\", not objects; mend that and get them again",
            value_get_text(object, "message"));
    if (!intake->in_folder && is_policy(version, kind))
        return error_set(error, ERROR_INPUT,
                         "this is a policy, not a cluster's objects; give it with --policy");
    if (text_equal(kind, "Config") && text_equal(version, "v1"))
        return error_set(error, ERROR_INPUT,
                         "this is a kubeconfig, not a cluster's objects; give it with --kubeconfig");
    if (text_starts_with(version, "meta.k8s.io/"))
        return error_set(error, ERROR_INPUT,
                         "this is a summary of objects, not the objects; use `kubectl get -o json`");
    return true;
}

static bool add_object(struct snapshot_intake *intake, const struct value *object, struct error *error) {
    if (value_get(object, "items") && !VALUE_PATH(object, "metadata", "name"))
        return error_set(error, ERROR_INPUT,
                         text_ends_with(VALUE_TEXT(object, "kind"), "List")
                             ? "this list is inside a list; give it as a document of its own"
                             : "this has items and no name, but is no list; write `kind: List`");
    if (intake->in_folder && !value_get(object, "metadata")) {
        intake->passed_over++;
        return true;
    }
    return refuse_stranger(intake, object, error) &&
           snapshot_add_checked(intake->snapshot, object, intake->log, error) &&
           check_kind_count(intake->snapshot, error);
}

static void supply(struct value_pool *pool, struct snapshot_item *item, const char *key, const char *text) {
    if (!value_get(item->object, key))
        item->object = value_amend(pool, item->object, key, value_new_string(pool, text));
}

/* `kind` is NULL in a plain List, whose items must speak for themselves. */
static bool add_items(struct snapshot_intake *intake, const char *version, const char *kind,
                      struct error *error) {
    for (size_t i = 0; i < intake->items.count; i++) {
        struct snapshot_item *item = &intake->items.items[i];
        if (kind) {
            supply(intake->snapshot->pool, item, "apiVersion", version);
            supply(intake->snapshot->pool, item, "kind", kind);
        }
        if (!add_object(intake, item->object, error))
            return place_fault(intake, item->line, error);
    }
    return true;
}

static bool add_typed_list(struct snapshot_intake *intake, const char *version, const char *list_kind,
                           struct error *error) {
    if (!version)
        return error_set(error, ERROR_INPUT, "this %.63s has no apiVersion; add it", list_kind);
    char *kind = text_format("%s/%.*s", version, (int)(strlen(list_kind) - strlen("List")), list_kind);
    snapshot_declare(intake->snapshot, kind);
    intake->pod_lists += text_equal(kind, "v1/Pod");
    intake->event_lists += text_equal(kind, "v1/Event");
    bool added = check_kind_count(intake->snapshot, error) &&
                 add_items(intake, version, kind + strlen(version) + 1, error);
    free(kind);
    return added;
}

/* 34 for "1.34" and for "v1.34.2-gke.100", or 0. */
static int minor_version(const struct value *version) {
    const char *text = value_text_or(version, "");
    text += *text == 'v';
    size_t digits = text_starts_with(text, "1.") ? strspn(text + 2, "0123456789") : 0;
    return digits > 0 && digits <= 3 ? (int)strtol(text + 2, NULL, 10) : 0;
}

static bool read_version(struct snapshot *snapshot, const struct value *version, struct error *error) {
    int minor = minor_version(version);
    if (!minor)
        return error_set(error, ERROR_INPUT,
                         "ebbtide.kubernetes must be a version in quotes, such as \"1.34\"");
    if (snapshot->by_kubelets || minor > snapshot->kubernetes)
        snapshot->kubernetes = minor;
    snapshot->by_kubelets = false;
    return true;
}

void snapshot_intake_infer_version(struct snapshot *snapshot) {
    if (snapshot->kubernetes && !snapshot->by_kubelets)
        return;
    struct value_list nodes = snapshot_list(snapshot, "v1/Node");
    for (size_t i = 0; i < nodes.count; i++) {
        int minor = minor_version(VALUE_PATH(nodes.items[i], "status", "nodeInfo", "kubeletVersion"));
        if (minor > snapshot->kubernetes)
            snapshot->kubernetes = minor;
    }
    snapshot->by_kubelets = snapshot->kubernetes > 0;
    free(nodes.items);
}

static bool read_header(struct snapshot *snapshot, const struct value *header, struct error *error) {
    double format = value_number(value_get(header, "format"), 0);
    const struct value *taken = value_get(header, "taken"), *version = value_get(header, "kubernetes");
    int64_t taken_at = 0;
    if (format > SNAPSHOT_FILE_FORMAT)
        return error_set(error, ERROR_INPUT,
                         "this snapshot has format %g, and this ebbtide reads format %d; use a newer ebbtide",
                         format, SNAPSHOT_FILE_FORMAT);
    if (format != SNAPSHOT_FILE_FORMAT || value_type(value_get(header, "kinds")) != VALUE_ARRAY)
        return error_set(
            error, ERROR_INPUT,
            "the key `ebbtide` needs a format number and a list of kinds; save the snapshot again");
    if (taken && !timestamp_parse(value_text_or(taken, ""), &taken_at, error))
        return error_prefix(error, "ebbtide.taken: ");
    if (version && !read_version(snapshot, version, error))
        return false;
    if (taken_at > snapshot->taken_at)
        snapshot->taken_at = taken_at;
    VALUE_EACH (kind, value_get(header, "kinds")) {
        if (!strchr(value_text_or(kind, ""), '/'))
            return error_set(error, ERROR_INPUT, "ebbtide.kinds must hold names such as \"v1/Pod\"");
        snapshot_declare(snapshot, value_text(kind));
        if (!check_kind_count(snapshot, error))
            return false;
    }
    return true;
}

static bool add_list(struct snapshot_intake *intake, const struct value *list, const char *kind,
                     struct error *error) {
    const struct value *items = value_get(list, "items"), *header = value_get(list, "ebbtide");
    if (!refuse_stranger(intake, list, error) || (header && !read_header(intake->snapshot, header, error)))
        return false;
    if (*value_text_or(VALUE_PATH(list, "metadata", "continue"), ""))
        return error_set(error, ERROR_INPUT,
                         "this is one page of a longer list, since metadata.continue is set; get the whole "
                         "list with `kubectl get -o json`");
    bool has_items = text_equal(value_key_at(list, value_key_position(list, "items")), "items");
    if (!has_items || (items && (value_type(items) != VALUE_ARRAY || value_count(items) > 0)))
        return error_set(error, ERROR_INPUT,
                         "this %.63s needs its objects written out as a list under `items`; is it cut short?",
                         kind);
    if (text_equal(kind, "List"))
        return add_items(intake, NULL, NULL, error);
    return add_typed_list(intake, VALUE_TEXT(list, "apiVersion"), kind, error);
}

/* A custom resource may have an `items` of its own, which came before its kind. */
static bool add_with_own_items(struct snapshot_intake *intake, const struct value *document,
                               struct error *error) {
    struct value_pool *pool = intake->snapshot->pool;
    struct value_list items = {0};
    for (size_t i = 0; i < intake->items.count; i++)
        LIST_PUSH(&items, value_retain(intake->items.items[i].object));
    const struct value *whole = value_with(pool, document, "items", value_list_finish(pool, &items));
    bool added = add_object(intake, whole, error);
    value_release(pool, whole);
    return added;
}

static bool add_document(struct snapshot_intake *intake, const struct value *document, struct error *error) {
    const char *kind = VALUE_TEXT(document, "kind");
    bool named = *value_text_or(VALUE_PATH(document, "metadata", "name"), "");
    if (text_equal(kind, "List") || (text_ends_with(kind, "List") && !named))
        return add_list(intake, document, kind, error);
    if (intake->items.count == 0)
        return add_object(intake, document, error);
    if (named)
        return add_with_own_items(intake, document, error);
    return error_set(error, ERROR_INPUT,
                     "these items lack the `kind: List` that kubectl prints after them, so the file seems "
                     "cut short; get it again, whole");
}

static void count_object(struct snapshot_intake *intake) {
    log_progress(intake->log, "reading %s: %zu objects", intake->name, ++intake->objects);
}

static bool take_item(void *context, const struct value *item, size_t line, struct error *error) {
    struct snapshot_intake *intake = context;
    (void)error;
    LIST_PUSH(&intake->items, (struct snapshot_item){value_retain(item), line});
    count_object(intake);
    return true;
}

static bool take_document(void *context, const struct value *document, size_t line, struct error *error) {
    struct snapshot_intake *intake = context;
    bool added = add_document(intake, document, error);
    release_items(intake);
    intake->documents++;
    count_object(intake);
    return added || place_fault(intake, line, error);
}

struct stream_sink snapshot_intake_sink(struct snapshot_intake *intake) {
    return (struct stream_sink){take_item, take_document, intake};
}

void snapshot_intake_clear(struct snapshot_intake *intake) {
    release_items(intake);
    free(intake->items.items);
}
