#include "kube/event.h"

#include "base/identity.h"
#include "base/json.h"
#include "base/text.h"
#include "base/units.h"

#include <math.h>
#include <string.h>
#include <xxhash.h>

enum {
    TRIES = 10,
    STEM_BYTES = 200,
    NOTE_BYTES = 1024,
    TIMEOUT_SECONDS = 5, /* an Event is not worth holding up the work for */
};

static char *fit_note(const char *text) {
    char *note = text_printable(text);
    size_t length = 0;
    while (note[length] && length + text_character_length(note + length) <= NOTE_BYTES)
        length += text_character_length(note + length);
    note[length] = '\0';
    return note;
}

/* Any process comes to the same name for a series, so the runs of a CronJob count on. */
static char *series_name(const struct world_request *event) {
    char *key = text_format("%s/%s/%s", event->uid, event->reason, event->series);
    size_t length = strnlen(event->name, STEM_BYTES);
    while (length > 1 && strchr(".-", event->name[length - 1]))
        length--;
    char *name = text_format("%.*s.%016llx", (int)length, event->name,
                             (unsigned long long)XXH3_64bits(key, strlen(key)));
    free(key);
    return name;
}

static char *format_event(const struct world_request *event, double time, bool in_series) {
    char *host = identity_host();
    char *note = fit_note(event->note);
    char *name = in_series ? series_name(event) : text_format("%s-", event->name);
    const char *action = event->namespace                        ? "Evict"
                         : text_equal(event->reason, "Cordoned") ? "Cordon"
                                                                 : "Uncordon";
    const char *usual_kind = event->namespace ? "Pod" : "Node";
    char *body = json_format(
        "{'apiVersion':'events.k8s.io/v1','kind':'Event','metadata':{%s:%s},'eventTime':%s,"
        "'type':%s,'reportingController':'ebbtide','reportingInstance':%s,'action':%s,'reason':%s,"
        "'note':%s,'regarding':{'apiVersion':%s,'kind':%s,'namespace':%s,'name':%s,'uid':%s}}",
        in_series ? "name" : "generateName", name, timestamp_format_micro(time).text,
        event->warning ? "Warning" : "Normal", host, action, event->reason, note,
        event->api_version ? event->api_version : "v1", event->kind ? event->kind : usual_kind,
        event->namespace, event->name, event->uid);
    free(name);
    free(host);
    free(note);
    return body;
}

/* A repeat that a later one has overtaken only counts, so the note stays that of the latest. */
static char *format_repeat(const struct errand *errand, const struct value *old) {
    const struct value *series = value_get(old, "series");
    double count = fmin(fmax(value_number(value_get(series, "count"), 1), 1) + 1, INT32_MAX);
    const char *last = series ? value_get_text(series, "lastObservedTime") : value_get_text(old, "eventTime");
    struct units_text time = timestamp_format_micro(errand->noted_at);
    bool overtaken = strcmp(last, time.text) > 0;
    char *note = overtaken ? text_copy(value_get_text(old, "message")) : fit_note(errand->request.note);
    char *body =
        json_format("{'metadata':{'resourceVersion':%v},'message':%s,'count':%f,'lastTimestamp':%s,"
                    "'series':{'count':%f,'lastObservedTime':%s}}",
                    VALUE_PATH(old, "metadata", "resourceVersion"), note, count,
                    timestamp_format((int64_t)errand->noted_at).text, count, overtaken ? last : time.text);
    free(note);
    return body;
}

static void hear_creation(struct errand *errand) {
    if (errand->transfer.reply.status / 100 == 2)
        errand_end(errand, WORLD_ACCEPTED, NULL);
    else
        errand_end(errand, WORLD_REJECTED, errand_fault(errand, "create", "events.events.k8s.io").message);
}

static void create(struct errand *errand, bool in_series, void (*hear)(struct errand *)) {
    char *namespace = kube_escape(errand->request.namespace ? errand->request.namespace : "default");
    struct kube_request request = {
        "POST", text_format("/apis/events.k8s.io/v1/namespaces/%s/events", namespace),
        format_event(&errand->request, errand->noted_at, in_series), .timeout = TIMEOUT_SECONDS};
    errand_ask(errand, request, 0, hear);
    free(namespace);
}

/* Only the core group lets an Event's note change. */
static void ask_of_series(struct errand *errand, char *patch, void (*hear)(struct errand *)) {
    char *namespace = kube_escape(errand->request.namespace), *name = series_name(&errand->request);
    char *escaped = kube_escape(name);
    struct kube_request request = {patch ? "PATCH" : NULL,
                                   text_format("/api/v1/namespaces/%s/events/%s", namespace, escaped),
                                   patch,
                                   patch ? "application/merge-patch+json" : NULL,
                                   TIMEOUT_SECONDS,
                                   .once = true};
    errand_ask(errand, request, 0, hear);
    free(escaped);
    free(name);
    free(namespace);
}

static void hear_series(struct errand *errand);

/* What cannot be counted, as under a role that may only create Events, stands by itself. */
static void hear_repeat(struct errand *errand) {
    int status = errand->transfer.reply.status;
    if (status / 100 == 2)
        errand_end(errand, WORLD_ACCEPTED, NULL);
    else if (status == 409 && ++errand->tries < TRIES)
        ask_of_series(errand, NULL, hear_series);
    else
        create(errand, false, hear_creation);
}

static void hear_series(struct errand *errand) {
    const struct kube_reply *reply = &errand->transfer.reply;
    if (reply->status == 200 && value_is_text(value_get(reply->body, "kind"), "Event"))
        ask_of_series(errand, format_repeat(errand, reply->body), hear_repeat);
    else
        create(errand, false, hear_creation);
}

static void hear_first(struct errand *errand) {
    if (errand->transfer.reply.status == 409)
        ask_of_series(errand, NULL, hear_series);
    else
        hear_creation(errand);
}

void event_begin(struct errand *errand) {
    bool in_series = errand->request.series != NULL;
    errand->noted_at = kube_client_now(errand->client);
    create(errand, in_series, in_series ? hear_first : hear_creation);
}
