#include "cluster/snapshot_file.h"

#include "base/file.h"
#include "base/text.h"
#include "base/yaml.h"
#include "cluster/dump_logs.h"
#include "cluster/snapshot_folder.h"
#include "cluster/snapshot_intake.h"

#include <string.h>

struct reading {
    struct snapshot_intake *intake;
    struct dump_logs text;
    char chunk[DUMP_LOGS_CHUNK_SIZE + 1];
    size_t chunk_length, chunk_used;
};

static bool next_chunk(struct reading *reading) {
    reading->chunk_used = 0;
    reading->chunk_length = dump_logs_read(&reading->text, reading->chunk);
    reading->chunk[reading->chunk_length] = '\0';
    return reading->chunk_length > 0;
}

static bool feed_chunks(struct reading *reading, struct stream *stream, struct error *error) {
    do {
        if (!stream_feed(stream, reading->chunk + reading->chunk_used,
                         reading->chunk_length - reading->chunk_used, error))
            return false;
    } while (next_chunk(reading));
    return true;
}

/* A bare array, as from `jq .items`, is read as the items of a List. */
static bool feed_array(struct reading *reading, struct stream *stream, struct error *error) {
    static const char opening[] = "{\"kind\":\"List\",\"items\":";
    if (!stream_feed(stream, opening, strlen(opening), error) || !feed_chunks(reading, stream, error))
        return false;
    size_t documents = reading->intake->documents;
    struct error closing = {0};
    /* Unless the array has ended, a fault in the added brace would only hide that the text is cut short. */
    if (stream_feed(stream, "}", 1, &closing) && reading->intake->documents > documents)
        return true;
    if (reading->intake->fault_is_placed)
        return error_set(error, closing.kind, "%s", closing.message);
    return error_set(error, ERROR_INPUT, "1: this array is cut short or has text after it; give one, whole");
}

static bool read_json(struct reading *reading, bool is_array, struct error *error) {
    struct snapshot_intake *intake = reading->intake;
    struct stream *stream = stream_new(intake->snapshot->pool, snapshot_intake_sink(intake));
    bool fine = (is_array ? feed_array : feed_chunks)(reading, stream, error) && stream_finish(stream, error);
    stream_free(stream);
    if (fine || intake->fault_is_placed)
        return fine;
    bool is_between_objects = text_ends_with(error->message, "the { that starts an object");
    return error_set(
        error, ERROR_INPUT, "%s:%s%s", intake->name, error->message,
        is_between_objects ? "; remove any ---, comment or other text that stands between objects" : "");
}

/* A pipe cannot be rewound, so this gives the chunk that was looked at, and then the rest. */
static ssize_t read_from_start(void *context, char *buffer, size_t size) {
    struct reading *reading = context;
    if (reading->chunk_used == reading->chunk_length && !next_chunk(reading))
        return 0;
    size_t left = reading->chunk_length - reading->chunk_used, length = left < size ? left : size;
    memcpy(buffer, reading->chunk + reading->chunk_used, length);
    reading->chunk_used += length;
    return (ssize_t)length;
}

static bool read_yaml(struct reading *reading, struct error *error) {
    struct snapshot_intake *intake = reading->intake;
    FILE *in = memory_check(fopencookie(reading, "r", (cookie_io_functions_t){.read = read_from_start}));
    bool fine = yaml_stream(intake->snapshot->pool, intake->name, in, snapshot_intake_sink(intake), error);
    fclose(in);
    return fine;
}

static const char *after_spaces(const char *text) {
    return text + strspn(text, " \t\r\n");
}

/* YAML may start with a brace too, but then seldom quotes its first key. */
static bool starts_json_object(const char *text) {
    return *text == '{' && strchr("\"}", *after_spaces(text + 1));
}

static bool read_text(struct reading *reading, struct error *error) {
    next_chunk(reading);
    const char *start = after_spaces(reading->chunk);
    bool is_array = *start == '[', is_json = starts_json_object(after_spaces(start + is_array));
    bool is_description = text_starts_with(start, "Name:  ");
    if (is_json ? read_json(reading, is_array, error) : read_yaml(reading, error))
        return dump_logs_finish(&reading->text, error);
    return is_description &&
           error_set(
               error, ERROR_INPUT,
               "%s:1: this is what `kubectl describe` prints, not the objects; use `kubectl get -o json`",
               reading->intake->name);
}

static bool read_file(struct snapshot_intake *intake, const char *path, struct error *error) {
    struct input *input = input_open(path, error);
    if (!input)
        return false;
    size_t documents = intake->documents;
    struct reading *reading = memory_zeroed(1, sizeof *reading);
    reading->intake = intake;
    reading->text.input = input;
    intake->name = input_name(input);
    bool fine = read_text(reading, error);
    free(reading);
    /* A failed read is the cause of whatever the parser then found. */
    return input_close(input, error) && fine &&
           (intake->documents > documents ||
            error_set(error, ERROR_INPUT, "%s:1: the snapshot is empty; did the command that wrote it fail?",
                      intake->name));
}

static bool read_folder(struct snapshot_intake *intake, const char *path, struct snapshot_folder *folder,
                        struct error *error) {
    if (!snapshot_folder_list(folder, path, error))
        return false;
    for (size_t i = 0; i < folder->count; i++) {
        size_t passed_over = intake->passed_over;
        if (!read_file(intake, folder->items[i], error))
            return false;
        if (intake->passed_over > passed_over)
            log_warning(intake->log, "%s: passed over what has no metadata, and so is no object of a cluster",
                        folder->items[i]);
    }
    return intake->objects > intake->passed_over ||
           error_set(error, ERROR_INPUT,
                     "%s has no .json or .yaml file with a cluster's objects; is it the right folder?", path);
}

/* kubectl's dump and must-gather both have a PodList and an EventList for each namespace that they cover. */
static void warn_of_partial_dump(const struct snapshot_intake *intake, const char *name) {
    if (intake->pod_lists > 0 && intake->event_lists > 0)
        log_warning(
            intake->log,
            "%s is a dump of %zu namespace%s; if the cluster has more, its nodes are fuller than they "
            "look and the plan may move pods to room that is taken; dump with --all-namespaces, or use "
            "`ebbtide snapshot`",
            name, intake->pod_lists, intake->pod_lists == 1 ? "" : "s");
}

bool snapshot_file_read(struct snapshot *snapshot, const char *path, struct log *log, struct error *error) {
    bool is_folder = !text_equal(path, "-") && file_is_folder(path);
    struct snapshot_intake intake = {.snapshot = snapshot, .log = log, .in_folder = is_folder};
    struct snapshot_folder folder = {0};
    bool fine = is_folder ? read_folder(&intake, path, &folder, error) : read_file(&intake, path, error);
    log_progress_end(log);
    snapshot_intake_infer_version(snapshot);
    if (fine && !folder.has_every_namespace)
        warn_of_partial_dump(&intake, is_folder ? path : intake.name);
    snapshot_intake_clear(&intake);
    snapshot_folder_clear(&folder);
    return fine;
}
