#include "kube/remote.h"

#include "base/text.h"
#include "base/units.h"
#include "kube/edit.h"
#include "kube/event.h"
#include "kube/eviction.h"

#include <math.h>
#include <string.h>

enum {
    TIME_SECONDS = 5
};

static double now(const struct world *world) {
    return clock_monotonic() + ((const struct kube_remote *)world)->offset;
}

static void for_each_text(struct world_request *request, void (*visit)(const char **text)) {
    const char **texts[] = {&request->kind,        &request->namespace, &request->name,    &request->uid,
                            &request->reason,      &request->note,      &request->version, &request->digest,
                            &request->api_version, &request->series};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        if (*texts[i])
            visit(texts[i]);
}

static void copy_text(const char **text) {
    *text = text_copy(*text);
}

static void free_text(const char **text) {
    free((char *)*text);
}

static const struct value *judged_pod(const struct world *world, const struct world_request *request) {
    const struct value *pod = snapshot_get(world->snapshot, "v1/Pod", request->namespace, request->name);
    return text_equal(VALUE_TEXT(pod, "metadata", "resourceVersion"), request->version) ? pod : NULL;
}

static void send_request(struct world *world, const struct world_request *request) {
    static void (*const beginnings[])(struct errand *) = {
        [WORLD_EVICT] = eviction_begin, [WORLD_EDIT] = edit_begin, [WORLD_NOTE] = event_begin};
    struct kube_remote *remote = (struct kube_remote *)world;
    struct errand *errand = memory_zeroed(1, sizeof *errand);
    *errand = (struct errand){.client = remote->client, .request = *request, .read_at = remote->read_at};
    if (request->verb == WORLD_EVICT)
        errand->object = value_retain(judged_pod(world, request));
    for_each_text(&errand->request, copy_text);
    errand->request.not_after -= remote->offset;
    if (remote->lease && request->verb == WORLD_EVICT)
        errand->request.not_after = fmin(errand->request.not_after, kube_lease_held_until(remote->lease));
    beginnings[request->verb](errand);
    LIST_PUSH(&remote->errands, errand);
    world->unanswered += !request->aside;
}

static void advance_errands(struct kube_remote *remote) {
    for (size_t i = 0; i < remote->errands.count; i++) {
        struct errand *errand = remote->errands.items[i];
        if (remote->world.stopped && errand->request.verb == WORLD_EVICT && errand->transfer.queued)
            errand_end(errand, WORLD_LATE, NULL);
        errand_advance(errand);
    }
}

/* Whoever is answered may send another request. */
static bool deliver_answers(struct kube_remote *remote) {
    size_t delivered = 0;
    for (size_t i = 0; i < remote->errands.count;) {
        struct errand **place = &remote->errands.items[i], *errand = *place;
        if (errand->hear) {
            i++;
            continue;
        }
        memmove(place, place + 1, (--remote->errands.count - i) * sizeof(struct errand *));
        remote->world.unanswered -= !errand->request.aside;
        if (errand->outdated && errand->object && remote->mirror)
            kube_mirror_doubt(remote->mirror, errand->object);
        errand->request.answered(errand->request.context, &errand->answer);
        errand_clear(errand);
        for_each_text(&errand->request, free_text);
        free(errand);
        delivered++;
    }
    return delivered > 0;
}

static double seconds_to_next_start(const struct kube_remote *remote) {
    double first = INFINITY;
    for (size_t i = 0; i < remote->errands.count; i++)
        if (remote->errands.items[i]->transfer.queued)
            first = fmin(first, remote->errands.items[i]->transfer.start_at);
    return first - clock_monotonic();
}

static void note_step(struct kube_remote *remote) {
    if (remote->stepped_at)
        *remote->stepped_at = clock_monotonic();
}

static void wait_for_news(struct world *world, double until) {
    struct kube_remote *remote = (struct kube_remote *)world;
    const struct world before = *world;
    note_step(remote);
    until = fmin(until, now(world) + 1);
    for (;;) {
        double patience = pulse_beat(remote->client->pulse, until - now(world));
        world->stopped = pulse_is_cancelled(remote->client->pulse);
        advance_errands(remote);
        if (world->listening && !world->stopped)
            world->blind = !kube_mirror_follow(remote->mirror);
        if (deliver_answers(remote) || world->changes.count != before.changes.count ||
            world->blind != before.blind || world->stopped != before.stopped || now(world) >= until)
            return;
        transfers_poll(remote->client, fmin(patience, seconds_to_next_start(remote)));
    }
}

static bool refresh(struct world *world, struct error *error) {
    struct kube_remote *remote = (struct kube_remote *)world;
    note_step(remote);
    advance_errands(remote);
    bool fresh = kube_mirror_refresh(remote->mirror, error);
    world->stopped = pulse_is_cancelled(remote->client->pulse);
    world->proven_at = kube_mirror_proven_at(remote->mirror) + remote->offset;
    world->blind = false;
    remote->read_at = clock_monotonic();
    return fresh;
}

/* A world's clock cannot be corrected later. If this fails, so will the requests that matter, and say why. */
static void ask_the_time(struct kube_client *client) {
    struct kube_request request = {.path = "/version", .timeout = TIME_SECONDS, .once = true};
    struct kube_reply reply = {0};
    kube_request(client, &request, &reply, &(struct error){0});
    kube_reply_clear(client, &reply);
}

struct world *kube_remote_open(struct kube_remote *remote, struct snapshot *snapshot) {
    if (remote->client->clock.confirmed_at == 0)
        ask_the_time(remote->client);
    remote->offset = kube_client_now(remote->client) - clock_monotonic();
    remote->read_at = clock_monotonic();
    remote->world = (struct world){.snapshot = snapshot,
                                   .stopped = pulse_is_cancelled(remote->client->pulse),
                                   .now = now,
                                   .send = send_request,
                                   .wait = wait_for_news,
                                   .refresh = refresh};
    if (remote->mirror) {
        remote->world.proven_at = kube_mirror_proven_at(remote->mirror) + remote->offset;
        kube_mirror_tell(remote->mirror, &remote->world.changes);
    }
    return &remote->world;
}

void kube_remote_close(struct kube_remote *remote) {
    remote->world.listening = false;
    if (remote->mirror)
        kube_mirror_tell(remote->mirror, NULL);
    while (remote->errands.count > 0)
        wait_for_news(&remote->world, INFINITY);
    value_list_clear(remote->world.snapshot->pool, &remote->world.changes);
    free(remote->errands.items);
}
