#include "kube/event.h"

#include "base/identity.h"
#include "base/json.h"
#include "base/text.h"
#include "base/units.h"

enum {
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

static char *format_event(const struct world_request *event, double now) {
    char *host = identity_host();
    char *note = fit_note(event->note);
    char *prefix = text_format("%s-", event->name);
    const char *action = event->namespace                        ? "Evict"
                         : text_equal(event->reason, "Cordoned") ? "Cordon"
                                                                 : "Uncordon";
    char *body = json_format(
        "{'apiVersion':'events.k8s.io/v1','kind':'Event','metadata':{'generateName':%s},'eventTime':%s,"
        "'type':%s,'reportingController':'ebbtide','reportingInstance':%s,'action':%s,'reason':%s,"
        "'note':%s,'regarding':{'apiVersion':'v1','kind':%s,'namespace':%s,'name':%s,'uid':%s}}",
        prefix, timestamp_format_micro(now).text, event->warning ? "Warning" : "Normal", host, action,
        event->reason, note, event->namespace ? "Pod" : "Node", event->namespace, event->name, event->uid);
    free(prefix);
    free(host);
    free(note);
    return body;
}

static void hear(struct errand *errand) {
    if (errand->transfer.reply.status / 100 == 2)
        errand_end(errand, WORLD_ACCEPTED, NULL);
    else
        errand_end(errand, WORLD_REJECTED, errand_fault(errand, "create", "events.events.k8s.io").message);
}

void event_begin(struct errand *errand) {
    char *namespace = kube_escape(errand->request.namespace ? errand->request.namespace : "default");
    struct kube_request request = {
        "POST", text_format("/apis/events.k8s.io/v1/namespaces/%s/events", namespace),
        format_event(&errand->request, kube_client_now(errand->client)), .timeout = TIMEOUT_SECONDS};
    errand_ask(errand, request, 0, hear);
    free(namespace);
}
