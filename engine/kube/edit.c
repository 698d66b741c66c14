#include "kube/edit.h"

#include "base/json.h"
#include "base/text.h"
#include "base/units.h"

enum {
    TRIES = 7,
    FIRST_PAUSE_MILLISECONDS = 25,
    TIMEOUT_SECONDS = 5,
};

/* Each kind is edited with the verbs that its role grants. Every role that can plan may list nodes and pods,
 * so one is read as a list of one. */
static const struct manner {
    const char *kind, *resource;
    bool listed, patched;
} manners[] = {
    {"Node", "nodes", .listed = true, .patched = true},
    {"Pod", "pods", .listed = true, .patched = true},
    {.kind = "ConfigMap", .resource = "configmaps"},
};

static const struct manner *manner_of(const struct errand *errand) {
    const struct manner *manner = manners;
    while (!text_ends_with(errand->request.kind, manner->kind))
        manner++;
    return manner;
}

static char *path_of(const struct errand *errand, const char *before, const char *name, const char *after) {
    char *namespace = errand->request.namespace ? kube_escape(errand->request.namespace) : NULL;
    char *escaped = kube_escape(name);
    char *path =
        text_format("/api/v1/%s%s%s%s%s%s%s", namespace ? "namespaces/" : "", namespace ? namespace : "",
                    namespace ? "/" : "", manner_of(errand)->resource, before, escaped, after);
    free(escaped);
    free(namespace);
    return path;
}

static void ask(struct errand *errand, struct kube_request request, double delay,
                void (*hear)(struct errand *)) {
    request.timeout = TIMEOUT_SECONDS;
    request.once = true;
    request.tidies = errand->request.tidies;
    errand_ask(errand, request, delay, hear);
}

static void hear_read(struct errand *errand);

static void read_object(struct errand *errand, double delay) {
    const char *before = manner_of(errand)->listed ? "?fieldSelector=metadata.name%3D" : "/";
    ask(errand, (struct kube_request){.path = path_of(errand, before, errand->request.name, "")}, delay,
        hear_read);
}

/* Trying again also disarms a write that is still on its way: it names a resourceVersion that has passed. */
static void fail(struct errand *errand, struct error fault, bool hopeless) {
    bool unwanted = pulse_is_cancelled(errand->client->pulse) && !errand->request.tidies;
    int status = errand->transfer.reply.status;
    errand->answer.forbidden = status == 403;
    if (hopeless && !errand->unsure)
        errand_end(errand, status == 401 || status == 403 ? WORLD_DENIED : WORLD_REJECTED, fault.message);
    else if (hopeless || unwanted || ++errand->tries >= TRIES ||
             clock_monotonic() >= errand->request.not_after)
        errand_end(errand, WORLD_UNCERTAIN, fault.message);
    else
        read_object(errand, (FIRST_PAUSE_MILLISECONDS << (errand->tries - 1)) / 1000.0);
}

static void fail_by_reply(struct errand *errand, const char *verb) {
    const struct kube_reply *reply = &errand->transfer.reply;
    bool turned_down = reply->status / 100 == 4, creates = text_equal(verb, "create");
    errand->unsure |= errand->transfer.request.body && reply->delivery != KUBE_NOT_SENT && !turned_down;
    bool of_status = errand->request.of_status && errand->transfer.request.body;
    fail(errand, errand_fault(errand, verb, of_status ? "pods/status" : manner_of(errand)->resource),
         turned_down && (reply->status != 404 || creates) && reply->status != 409 && reply->status != 429);
}

/* A gateway's own page is no answer. */
static bool holds(const struct kube_reply *reply, const char *kind) {
    return reply->status / 100 == 2 && text_starts_with(VALUE_TEXT(reply->body, "kind"), kind);
}

static void set_object(struct errand *errand, const struct value *object) {
    value_release(errand->client->pool, errand->object);
    errand->object = value_retain(object);
}

/* As RFC 7386 has it. */
static const struct value *merge_patch(struct value_pool *pool, const struct value *old,
                                       const struct value *new) {
    if (value_type(old) != VALUE_OBJECT || value_type(new) != VALUE_OBJECT)
        return value_copy(pool, new);
    const struct value *patch = json_build(pool, "{}"), *sides[] = {old, new};
    for (size_t side = 0; side < COUNT_OF(sides); side++) {
        for (size_t i = 0; i < value_count(sides[side]); i++) {
            const char *key = value_key_at(sides[side], i);
            if (value_get(old, key) != value_get(new, key))
                patch = value_amend(pool, patch, key,
                                    merge_patch(pool, value_get(old, key), value_get(new, key)));
        }
    }
    return patch;
}

/* A list is replaced whole, so the resourceVersion is what keeps another writer's taint. */
static char *format_patch(const struct errand *errand, const struct value *wanted) {
    struct value_pool *pool = errand->client->pool;
    const struct value *patch = merge_patch(pool, errand->object, wanted);
    const struct value *version = value_retain(VALUE_PATH(errand->object, "metadata", "resourceVersion"));
    patch = value_amend(pool, patch, "metadata",
                        value_with(pool, value_get(patch, "metadata"), "resourceVersion", version));
    char *body = json_format("%v", patch);
    value_release(pool, patch);
    return body;
}

static bool needs_change(struct errand *errand, const struct value **wanted) {
    *wanted = errand->request.revise(errand->request.context, errand->object);
    return *wanted != errand->object;
}

static void hear_write(struct errand *errand) {
    const struct manner *manner = manner_of(errand);
    if (!holds(&errand->transfer.reply, manner->kind)) {
        fail_by_reply(errand, manner->patched ? "patch" : errand->object ? "update" : "create");
        return;
    }
    const struct value *wanted = NULL;
    struct error undone = {0};
    error_set(&undone, ERROR_FAILED, "cannot patch %s: admission control undid the change", manner->resource);
    set_object(errand, errand->transfer.reply.body);
    if (manner->patched && needs_change(errand, &wanted))
        fail(errand, undone, false);
    else
        errand_end(errand, WORLD_ACCEPTED, NULL);
    value_release(errand->client->pool, wanted);
}

static void write_object(struct errand *errand, const struct value *wanted) {
    const char *name = errand->request.name;
    struct kube_request request = {.method = errand->object ? "PUT" : "POST"};
    if (manner_of(errand)->patched) {
        request = (struct kube_request){
            "PATCH",
            path_of(errand, "/", name,
                    errand->request.of_status ? "/status?fieldManager=ebbtide" : "?fieldManager=ebbtide"),
            format_patch(errand, wanted), .content_type = "application/merge-patch+json"};
    } else {
        request.path = path_of(errand, errand->object ? "/" : "", errand->object ? name : "", "");
        request.body = json_format("%v", wanted);
    }
    ask(errand, request, 0, hear_write);
}

static void hear_read(struct errand *errand) {
    const struct manner *manner = manner_of(errand);
    const struct kube_reply *reply = &errand->transfer.reply;
    bool absent = reply->status == 404 && !manner->listed;
    if (!absent && !holds(reply, manner->kind)) {
        fail_by_reply(errand, manner->listed ? "list" : "get");
        return;
    }
    set_object(errand, absent           ? NULL
                       : manner->listed ? value_at(value_get(reply->body, "items"), 0)
                                        : reply->body);
    const struct value *wanted = NULL;
    if (needs_change(errand, &wanted))
        write_object(errand, wanted);
    else
        errand_end(errand, WORLD_ACCEPTED, NULL);
    value_release(errand->client->pool, wanted);
}

void edit_begin(struct errand *errand) {
    read_object(errand, 0);
}
